//! The answer files of the RERS challenge, and its marking.

mod marks;
mod read;

use std::collections::BTreeMap;
use std::fmt::Write;

use wherefore_report::Report;
use wherefore_system::Verdict;

pub(crate) use marks::Marks;

const FULL_CONFIDENCE: u32 = 9;
/// In the form of 2012, indices below this are error labels, this is `globalError`, and formulas
/// follow it.
const GLOBAL_ERROR: u32 = 60;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Question {
    Error(u32),
    GlobalError,
    Formula(u32),
    /// Later years have one file for errors and one for formulas, and neither says which it is.
    Numbered(u32),
}

/// Yes means that an error is reachable, or that a formula is satisfied.
#[derive(Clone, Copy, Debug)]
struct Answer {
    is_yes: bool,
    confidence: u32,
}

#[derive(Debug, Default)]
pub(crate) struct Sheet {
    answers: BTreeMap<Question, Answer>,
    /// Whether it says that every error that it does not list is unreachable.
    rules_out_other_errors: bool,
}

impl Question {
    fn of_id(id: &str) -> Option<Self> {
        let number = |prefix| id.strip_prefix(prefix)?.parse().ok();
        let global = (id == "globalError").then_some(Self::GlobalError);
        global.or(number("error_").map(Self::Error)).or(number("ltl_").map(Self::Formula))
    }

    /// The verdict that answers it with yes.
    fn yes(self) -> Verdict {
        if matches!(self, Self::Formula(_)) { Verdict::Holds } else { Verdict::Violated }
    }

    fn id(self) -> String {
        match self {
            Self::Error(number) => format!("error_{number}"),
            Self::GlobalError => "globalError".into(),
            Self::Formula(number) => format!("ltl_{number}"),
            Self::Numbered(number) => number.to_string(),
        }
    }
}

impl Sheet {
    /// What is shown has full confidence, and what is unknown has no answer.
    pub(crate) fn of_report(report: &Report) -> Self {
        let answers = report.results.iter().filter_map(|finding| {
            let (question, verdict) = (Question::of_id(&finding.id)?, finding.verdict?);
            (verdict != Verdict::Unknown).then_some((
                question,
                Answer { is_yes: verdict == question.yes(), confidence: FULL_CONFIDENCE },
            ))
        });
        Self { answers: answers.collect(), rules_out_other_errors: false }
    }

    fn has_formulas(&self) -> bool {
        self.answers.keys().any(|question| matches!(question, Question::Formula(_)))
    }

    /// In the form of 2012, unless a problem's number is given or that form has no room for a label.
    pub(crate) fn submission(&self, problem: Option<u32>) -> Result<String, String> {
        let fits_2012 = self
            .answers
            .keys()
            .all(|question| !matches!(question, Question::Error(GLOBAL_ERROR..)));
        let has_errors = self.answers.keys().any(|question| matches!(question, Question::Error(_)));
        let is_2012 = problem.is_none() && fits_2012;
        if !is_2012 && has_errors && self.has_formulas() {
            return Err(
                "this form of submission holds errors or formulas, not both; choose with --only"
                    .into(),
            );
        }
        let mut text = String::new();
        for (&question, &Answer { is_yes, confidence }) in &self.answers {
            let index = match question {
                Question::Formula(number) if is_2012 => {
                    u64::from(GLOBAL_ERROR) + 1 + u64::from(number)
                }
                Question::GlobalError if is_2012 => GLOBAL_ERROR.into(),
                Question::GlobalError => continue,
                Question::Error(number)
                | Question::Formula(number)
                | Question::Numbered(number) => number.into(),
            };
            let _ = match problem {
                _ if is_2012 => {
                    writeln!(text, "{index},{},{confidence}", if is_yes { "yes" } else { "no" })
                }
                Some(problem) => writeln!(text, "{problem},{index},{is_yes}"),
                None => writeln!(text, "{index},{is_yes}"),
            };
        }
        Ok(text)
    }
}
