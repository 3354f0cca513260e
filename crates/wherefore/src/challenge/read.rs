//! Reads answers and solutions in all their forms.

use std::collections::BTreeSet;

use wherefore_report::Report;
use wherefore_source::{Diagnostic, FileId, SourceFile, Sources, space};
use wherefore_system::Verdict;

use super::{Answer, FULL_CONFIDENCE, GLOBAL_ERROR, Question, Sheet};

impl Sheet {
    pub(crate) fn read(sources: &Sources, file: FileId) -> Result<Self, Diagnostic> {
        let file = sources.file(file);
        let refuse =
            |why: &str| Diagnostic::general(format!("cannot read {}: {why}", file.path.display()));
        if file.text.trim_start().starts_with('{') {
            return Report::from_json(&file.text)
                .map(|report| Self::of_report(&report))
                .map_err(|why| refuse(&why));
        }
        let prose = Self::of_prose(file);
        let sheet = if prose.is_empty() { Self::of_rows(file)? } else { prose };
        if sheet.is_empty() { Err(refuse("it has no answer")) } else { Ok(sheet) }
    }

    fn is_empty(&self) -> bool {
        self.answers.is_empty() && !self.rules_out_other_errors
    }

    fn of_prose(file: &SourceFile) -> Self {
        let (mut sheet, mut formulas) = (Self::default(), 0..);
        for (line, _) in file.lines() {
            let entry = match space::words(line).collect::<Vec<_>>()[..] {
                ["All", "other", "errors", "unreachable"] => {
                    sheet.rules_out_other_errors = true;
                    None
                }
                [id, word @ ("reachable" | "unreachable"), ..] => {
                    Question::of_id(id).zip(Some(word == "reachable"))
                }
                ["Formula", "is", word, ..] => {
                    formulas.next().map(Question::Formula).zip(Some(word != "not"))
                }
                _ => None,
            };
            sheet.answers.extend(entry.map(|(question, is_yes)| {
                (question, Answer { is_yes, confidence: FULL_CONFIDENCE })
            }));
        }
        sheet
    }

    fn of_rows(file: &SourceFile) -> Result<Self, Diagnostic> {
        let mut sheet = Self::default();
        let lines = file.lines().filter(|(line, _)| !line.starts_with('#'));
        let rows = Vec::from_iter(lines.map(|(line, span)| {
            let fields =
                line.split([',', ';', '\t']).map(|field| space::trim(field).trim_matches('"'));
            (Vec::from_iter(fields), span)
        }));
        // Spreadsheets add columns that are empty throughout; one empty field is a missing value.
        let has_answer =
            |row: &[&str]| row.iter().any(|it| truth(it).is_some() || verdict(it).is_some());
        let cells =
            rows.iter().filter(|row| has_answer(&row.0)).flat_map(|row| row.0.iter().enumerate());
        let used = BTreeSet::from_iter(cells.filter(|it| !it.1.is_empty()).map(|it| it.0));
        for (fields, span) in rows {
            let Some(first) = fields.iter().find(|field| !field.is_empty()) else { continue };
            let has_question = first.parse::<i64>().is_ok() || Question::of_id(first).is_some();
            if sheet.answers.is_empty() && !has_answer(&fields) && !has_question {
                continue;
            }
            let parsed = row(&Vec::from_iter(used.iter().map_while(|&at| fields.get(at).copied())));
            let Some((question, answer)) = parsed else {
                let forms = "a row is `index,yes|no,confidence` with a confidence from 0 to 9, `problem,n,true|false`, `n,true|false` or `id,holds|violated`";
                return Err(Diagnostic::error(span, "this is not an answer").with_help(forms));
            };
            if sheet.answers.insert(question, answer).is_some() {
                return Err(Diagnostic::error(span, "this question has an answer already"));
            }
        }
        Ok(sheet)
    }
}

fn truth(word: &str) -> Option<bool> {
    match word.to_ascii_lowercase().as_str() {
        "yes" | "true" => Some(true),
        "no" | "false" => Some(false),
        _ => None,
    }
}

fn verdict(word: &str) -> Option<Verdict> {
    [Verdict::Holds, Verdict::Violated]
        .into_iter()
        .find(|it| it.to_string().eq_ignore_ascii_case(word))
}

/// A numbered row without a confidence has the least that counts.
fn row(fields: &[&str]) -> Option<(Question, Answer)> {
    let (question, is_yes, confidence) = match *fields {
        [index, word, confidence] if let Some(is_yes) = truth(word) => {
            let question = match index.parse().ok()? {
                label @ ..GLOBAL_ERROR => Question::Error(label),
                GLOBAL_ERROR => Question::GlobalError,
                later => Question::Formula(later - GLOBAL_ERROR - 1),
            };
            (question, is_yes, confidence.parse().ok().filter(|&weight| weight <= FULL_CONFIDENCE)?)
        }
        [id, word] if let Some(verdict) = verdict(word) => {
            let question = Question::of_id(id)?;
            (question, verdict == question.yes(), FULL_CONFIDENCE)
        }
        // With `yes` or `no` it would be a row of 2012 that has lost its confidence.
        [_, number, word] | [number, word] => {
            (Question::Numbered(number.parse().ok()?), word.to_ascii_lowercase().parse().ok()?, 1)
        }
        _ => return None,
    };
    Some((question, Answer { is_yes, confidence }))
}
