//! Causes are found while the model is still being explored.

use wherefore_cause::explain;
use wherefore_explore::Order;
use wherefore_source::{Diagnostic, Sources, Span};
use wherefore_system::explanation::Explanation;
use wherefore_system::{
    Budget, Event, Expander, Flags, Halt, Label, Model, Predicate, Results, Successors, System,
    Trace, Weights,
};

use crate::question;

const HAZARD: u64 = u64::MAX;

/// Counts for ever by `tick`. It can `fail` at 40, and `jump` at 3 and then `fail`.
struct Counter<'a> {
    /// Called with each count that is expanded.
    watch: &'a (dyn Fn(u64) + Sync),
}

impl Expander for &Counter<'_> {
    fn expand(&mut self, state: &[u64], out: &mut Successors) -> Result<Flags, Halt> {
        let mut step = |event, to| out.push(&[to], Label { event, ..Label::default() });
        (self.watch)(state[0]);
        match state[0] {
            3 => step(1, 40),
            40 => step(0, HAZARD),
            _ => {}
        }
        step(2, state[0] + 1);
        Ok(Flags::NONE)
    }
}

impl System for Counter<'_> {
    fn initial(&self, out: &mut Successors) -> Result<(), Halt> {
        out.push(&[0], Label::default());
        Ok(())
    }

    fn expander(&self) -> Box<dyn Expander + '_> {
        Box::new(self)
    }
}

impl Model for Counter<'_> {
    fn weights(&self) -> Weights {
        Weights::None
    }

    fn event(&self, event: u32, _: &Sources) -> Event {
        let name = ["fail", "jump", "tick"][event as usize].into();
        Event { name, actor: String::new(), span: Span::NONE }
    }

    fn condition(&self, text: Span, _: &Sources) -> Result<Predicate<'_>, Diagnostic> {
        Err(Diagnostic::error(text, "a counter has no conditions"))
    }

    fn trace(&self, _: &[&[u64]], _: &[u32], _: &Sources) -> Result<Trace, String> {
        Ok(Trace::default())
    }
}

fn sizes(explanation: &Explanation) -> Vec<usize> {
    explanation.causes.iter().map(|cause| cause.events.len()).collect()
}

#[test]
fn an_exploration_that_is_interrupted_early_has_causes_to_show() {
    for (order, expected) in [(Order::Breadth, &[5, 41][..]), (Order::Depth, &[5])] {
        let (sources, results, budget) =
            (Sources::default(), Results::default(), Budget::unlimited());
        let watch = |count| _ = (count == 1000).then(|| budget.cancel());
        let model = Counter { watch: &watch };
        let mut question = question(&model, &sources, |state| state == HAZARD);
        question.order = order;
        assert!(explain(&question, &budget, &results).automata.is_err());
        let explanation = results.snapshot().explanation.unwrap();
        assert_eq!((&sizes(&explanation)[..], explanation.all_minimal_found), (expected, false));
    }
}

#[test]
fn the_exploration_of_an_endless_model_ends_once_the_smallest_causes_are_known() {
    let (sources, results) = (Sources::default(), Results::default());
    let model = Counter { watch: &|_| {} };
    let mut question = question(&model, &sources, |state| state == HAZARD);
    question.max_causes = 1;
    explain(&question, &Budget::unlimited(), &results).automata.unwrap();
    let explanation = results.snapshot().explanation.unwrap();
    assert_eq!(explanation.causes[0].events, ["tick", "tick", "tick", "jump", "fail"]);
    assert_eq!(explanation.limit.as_deref(), Some("the limit of 1 causes"));
}
