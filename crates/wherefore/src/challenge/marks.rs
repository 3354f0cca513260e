//! The rule of 2012: a right answer earns its confidence, and a wrong one loses twice that.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{Answer, FULL_CONFIDENCE, Question, Sheet};

/// Its fields are the JSON that `wherefore score` writes.
#[derive(Debug, Default, Serialize)]
pub(crate) struct Marks {
    pub(crate) score: i64,
    /// With every question of the solution answered rightly, at the top confidence of the form.
    pub(crate) maximum: i64,
    pub(crate) right: usize,
    pub(crate) wrong: Vec<String>,
    pub(crate) unanswered: usize,
    /// Answers to questions that the solution does not have.
    pub(crate) unmarked: usize,
}

impl Marks {
    pub(crate) fn new(answers: &Sheet, solution: &Sheet) -> Result<Self, String> {
        let (given, mut truth) = (answers.named_like(solution), solution.named_like(answers));
        for &question in given.keys().filter(|question| {
            solution.rules_out_other_errors && !matches!(question, Question::Formula(_))
        }) {
            truth.entry(question).or_insert(Answer { is_yes: false, confidence: FULL_CONFIDENCE });
        }
        let is_weighted =
            !answers.answers.keys().any(|question| matches!(question, Question::Numbered(_)));
        let top = if is_weighted { FULL_CONFIDENCE } else { 1 };
        let mut marks = Self { maximum: truth.len() as i64 * i64::from(top), ..Self::default() };
        for (question, expected) in &truth {
            match given.get(question).filter(|answer| answer.confidence > 0) {
                Some(answer) if answer.is_yes == expected.is_yes => {
                    marks.right += 1;
                    marks.score += i64::from(answer.confidence);
                }
                Some(answer) => {
                    marks.wrong.push(question.id());
                    marks.score -= 2 * i64::from(answer.confidence);
                }
                None => marks.unanswered += 1,
            }
        }
        marks.unmarked = given.keys().filter(|question| !truth.contains_key(question)).count();
        match marks.unmarked > 0 && marks.unmarked == given.len() {
            true => Err("the answers and the solution have no question in common".into()),
            false => Ok(marks),
        }
    }
}

impl Sheet {
    /// Bare numbers are formulas if the other sheet has formulas, and else errors.
    fn named_like(&self, other: &Self) -> BTreeMap<Question, Answer> {
        let named = |question| match question {
            Question::Numbered(number) if other.has_formulas() => Question::Formula(number),
            Question::Numbered(_)
                if matches!(other.answers.keys().next(), Some(Question::Numbered(_))) =>
            {
                question
            }
            Question::Numbered(number) => Question::Error(number),
            _ => question,
        };
        self.answers.iter().map(|(&question, &answer)| (named(question), answer)).collect()
    }
}
