//! Terms with their known parts folded, or with other variables.

use rustc_hash::FxHashMap;
use wherefore_commands::{Field, Formulas, Operator, Term};

/// Gives the value of a term that has just one in all states of interest.
pub(crate) type Known<'a> = &'a dyn Fn(&Term) -> Option<f64>;

/// A term, with bounds on its values.
type Bounded = (Term, [f64; 2]);

/// Rewrites each shared term once. Those that it is given must outlive it.
pub(super) struct Rewriter<'a> {
    known: Known<'a>,
    /// Where a variable moves to, and its least and greatest value.
    variable: &'a dyn Fn(Field) -> (Field, [f64; 2]),
    formulas: Formulas,
    done: FxHashMap<usize, Bounded>,
}

impl<'a> Rewriter<'a> {
    pub(super) fn new(known: Known<'a>, variable: &'a dyn Fn(Field) -> (Field, [f64; 2])) -> Self {
        Self { known, variable, formulas: Formulas::default(), done: FxHashMap::default() }
    }

    pub(super) fn term(&mut self, term: &Term) -> Term {
        self.bounded(term).0
    }

    fn bounded(&mut self, term: &Term) -> Bounded {
        let identity = term.application().map(wherefore_commands::Application::identity);
        if let Some(done) = identity.and_then(|identity| self.done.get(&identity)) {
            return done.clone();
        }
        let result = match (term.constant().or_else(|| (self.known)(term)), term) {
            (Some(value), _) => constant(value),
            (None, Term::Variable(field)) => {
                let (field, bounds) = (self.variable)(*field);
                (Term::Variable(field), bounds)
            }
            (None, _) => self.application(term),
        };
        self.done.extend(identity.map(|identity| (identity, result.clone())));
        result
    }

    fn application(&mut self, term: &Term) -> Bounded {
        let application = term.application().expect("neither a constant nor a variable");
        let (operator, [first, second, third]) = (application.operator, &application.operands);
        let first = self.bounded(first);
        match (operator, first.0.constant().map(|value| value != 0.0)) {
            (Operator::And, Some(false)) | (Operator::Or, Some(true)) => return first,
            (Operator::And | Operator::Or, Some(_)) | (Operator::If, Some(true)) => {
                return self.bounded(second);
            }
            (Operator::If, Some(false)) => return self.bounded(third),
            _ => {}
        }
        let (second, third) = (self.bounded(second), self.bounded(third));
        match (operator, first.0.constant(), second.0.constant()) {
            (Operator::And, _, Some(1.0)) | (Operator::Or, _, Some(0.0)) => return first,
            (_, Some(a), Some(b)) if let Some(value) = application.of(a, b) => {
                return constant(value);
            }
            _ => {}
        }
        let bounds = operator.bounds([first.1, second.1, third.1]);
        // Constants whose operation has no value stay, so that the interpreter reports it.
        if bounds[0] == bounds[1] && (first.0.constant().is_none() || second.0.constant().is_none())
        {
            return constant(bounds[0]);
        }
        (term.with_operands([first.0, second.0, third.0], &self.formulas), bounds)
    }
}

fn constant(value: f64) -> Bounded {
    (Term::Constant(value), [value; 2])
}
