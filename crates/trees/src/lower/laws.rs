//! The laws of a static tree's events, by the rules that they have become.

use wherefore_commands::{Laws, Reading};
use wherefore_source::Diagnostic;
use wherefore_system::safety::Measure;

use crate::law::{Expressions, Function, Law};
use crate::tree::{Event, FaultTree, Kind, Rates};

pub(super) struct TreeLaws {
    expressions: Expressions,
    /// By rule, with the event's name.
    laws: Vec<(String, Result<Law, Diagnostic>)>,
    is_monotone: bool,
}

impl TreeLaws {
    pub(super) fn new(
        tree: &FaultTree,
        events: &[usize],
        is_monotone: bool,
    ) -> Result<Self, Diagnostic> {
        let mut expressions = tree.expressions.clone();
        let mut laws = Vec::new();
        for &event in events {
            let (name, span) = (tree.name(event), tree.elements[event].span);
            let plain = |expression| Ok(Law { factor: None, expression });
            let law = match tree.elements[event].kind {
                Kind::Event(Event::Law(Some(law))) => Ok(law),
                Kind::Event(Event::Initial(chance)) => plain(expressions.constant(chance, span)),
                Kind::Event(Event::Rated(rates)) => {
                    let operands =
                        vec![expressions.constant(rates.failure, span), expressions.time(span)];
                    plain(expressions.apply(Function::Exponential, operands, span)?)
                }
                _ => Err(Diagnostic::error(span, format!("`{name}` has no probability"))),
            };
            laws.push((name.to_owned(), law));
        }
        Ok(Self { expressions, laws, is_monotone })
    }

    fn known(&self) -> impl Iterator<Item = Law> {
        self.laws.iter().filter_map(|it| it.1.as_ref().ok().copied())
    }
}

impl Laws for TreeLaws {
    fn read(&self, rule: usize, reading: Reading) -> [f64; 2] {
        self.laws[rule].1.as_ref().map_or([f64::NAN; 2], |&law| self.expressions.read(law, reading))
    }

    fn breaks(&self, end: f64) -> Vec<f64> {
        self.expressions.breaks(end)
    }

    fn is_complete(&self) -> bool {
        self.known().count() == self.laws.len()
    }

    fn is_timed(&self) -> bool {
        self.known().any(|law| self.expressions.is_timed(law))
    }

    fn is_uncertain(&self) -> bool {
        self.known().any(|law| self.expressions.is_uncertain(law))
    }

    fn check(&self, measure: Measure, time: f64) -> Result<(), Diagnostic> {
        let (expressions, reading) = (&self.expressions, Reading::at(time));
        if !self.is_monotone && [Measure::Reach, Measure::Frequency].contains(&measure) {
            return Err(Diagnostic::general(format!(
                "--measure {} needs a tree without negation",
                measure.name()
            )));
        }
        for (name, law) in &self.laws {
            let law = law.clone()?;
            let ([probability, frequency], built_in) =
                (expressions.read(law, reading), expressions.built_in(law, reading));
            let is_lasting = !expressions.is_timed(law)
                || built_in.is_some_and(|(function, values)| function.is_lasting(&values));
            let when = if expressions.is_timed(law) && time.is_finite() {
                format!(" at the time {time}")
            } else {
                String::new()
            };
            let message = match measure {
                _ if probability.is_nan() && time.is_infinite() => {
                    format!("`{name}` has no probability in the long run")
                }
                _ if !(0.0..=1.0).contains(&probability) => format!(
                    "the probability of `{name}`{when} is {probability}, and not from 0 to 1"
                ),
                Measure::Reach if !is_lasting => format!(
                    "--measure reach needs events that are never repaired, and `{name}` may be"
                ),
                Measure::Frequency if frequency.is_nan() => {
                    format!("--measure frequency needs a rate of failure, and `{name}` has none")
                }
                _ => continue,
            };
            return Err(Diagnostic::error(expressions.span(law), message));
        }
        Ok(())
    }
}

impl FaultTree {
    /// With rates for the laws, as a Markov chain needs. Any other law is refused.
    pub(super) fn with_rates(&self, is_relevant: &[bool]) -> Result<Self, Diagnostic> {
        let mut tree = self.clone();
        for (element, _) in tree.elements.iter_mut().zip(is_relevant).filter(|it| *it.1) {
            let Kind::Event(event) = &mut element.kind else { continue };
            let built_in = |law: Law| {
                self.expressions.built_in(law, Reading::at(1.0)).filter(|_| law.factor.is_none())
            };
            let (failure, repair) = match event {
                Event::Rated(_) => continue,
                Event::Law(Some(law))
                    if let Some((Function::Exponential, values)) = built_in(*law) =>
                {
                    (values[0], 0.0)
                }
                Event::Law(Some(law))
                    if let Some((Function::Glm, values)) = built_in(*law)
                        && values[0] == 0.0 =>
                {
                    (values[1], values[2])
                }
                _ => {
                    let error = Diagnostic::error(
                        element.span,
                        "`check` needs events with constant rates, and this one has none",
                    );
                    return Err(error.with_help("`explain` takes it"));
                }
            };
            *event = Event::Rated(Rates { failure, dormancy: 1.0, phases: 1, repair });
        }
        Ok(tree)
    }
}
