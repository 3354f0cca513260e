//! Reads answers and solutions in all their forms.

use wherefore_report::Report;
use wherefore_source::{Diagnostic, FileId, SourceFile, Sources};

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
        let is_prose = ["reachable", "Formula is"].iter().any(|words| file.text.contains(words));
        let sheet = if is_prose { Self::of_prose(file) } else { Self::of_rows(file)? };
        if sheet.answers.is_empty() && !sheet.rules_out_other_errors {
            Err(refuse("it has no answer"))
        } else {
            Ok(sheet)
        }
    }

    fn of_prose(file: &SourceFile) -> Self {
        let (mut sheet, mut formulas) = (Self::default(), 0..);
        for line in file.text.lines().map(str::trim) {
            let entry = match line.split_whitespace().collect::<Vec<_>>()[..] {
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
        for (line, span) in
            file.lines().filter(|(line, _)| !line.trim().is_empty() && !line.starts_with('#'))
        {
            let fields: Vec<_> =
                line.split([',', ';', '\t']).map(|field| field.trim().trim_matches('"')).collect();
            let parsed = row(&fields);
            let is_title = || sheet.answers.is_empty() && fields[0].parse::<i64>().is_err();
            if fields.iter().all(|field| field.is_empty()) || (parsed.is_none() && is_title()) {
                continue;
            }
            let Some((question, answer)) = parsed else {
                let forms = "a row is `index,yes|no,confidence` with a confidence from 0 to 9, `problem,n,true|false` or `n,true|false`";
                return Err(Diagnostic::error(span, "this is not an answer").with_help(forms));
            };
            if sheet.answers.insert(question, answer).is_some() {
                return Err(Diagnostic::error(span, "this question has an answer already"));
            }
        }
        Ok(sheet)
    }
}

/// A row without a confidence has the least that counts.
fn row(fields: &[&str]) -> Option<(Question, Answer)> {
    let truth = |word: &str| match word.to_ascii_lowercase().as_str() {
        "yes" | "true" => Some(true),
        "no" | "false" => Some(false),
        _ => None,
    };
    let (question, is_yes, confidence) = match *fields {
        [index, word, confidence] if let Some(is_yes) = truth(word) => {
            let question = match index.parse().ok()? {
                label @ ..GLOBAL_ERROR => Question::Error(label),
                GLOBAL_ERROR => Question::GlobalError,
                later => Question::Formula(later - GLOBAL_ERROR - 1),
            };
            (question, is_yes, confidence.parse().ok().filter(|&weight| weight <= FULL_CONFIDENCE)?)
        }
        [_, number, word] | [number, word] => {
            (Question::Numbered(number.parse().ok()?), truth(word)?, 1)
        }
        _ => return None,
    };
    Some((question, Answer { is_yes, confidence }))
}
