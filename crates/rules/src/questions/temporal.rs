//! What one graph says about formulas.

use std::collections::BTreeSet;
use std::sync::OnceLock;

use wherefore_ltl::{Formula, find_bad_prefix, find_lasso, holds_on_lasso, is_bad_prefix};
use wherefore_source::{Diagnostic, nearest_name};
use wherefore_system::{Failure, Finding, Results, Warning};

use super::Inquiry;
use super::check::Status;
use crate::code::End;
use crate::evidence::Claim;
use crate::graph::{Graph, Letter, Letters, NOWHERE};
use crate::step::Label;
use crate::witness::{Astray, Run};

pub(super) struct Temporal<'a, 's> {
    inquiry: &'a Inquiry<'s>,
    graph: &'a Graph,
    letters: Letters,
    /// Without the uncertain edges. A path here is a run, though perhaps not the shortest.
    certain: OnceLock<Letters>,
    /// Set if no run is infinite.
    finiteness: OnceLock<Option<Warning>>,
    counts_finite_runs: bool,
}

/// A path of the graph, and how far the program follows it.
type Attempt = (Vec<u32>, Result<Run, Astray>);

impl<'a, 's> Temporal<'a, 's> {
    pub(super) fn new(
        inquiry: &'a Inquiry<'s>,
        graph: &'a Graph,
        counts_finite_runs: bool,
    ) -> Self {
        let (letters, (certain, finiteness)) =
            (Letters::new(inquiry.system, graph, false), Default::default());
        Self { inquiry, graph, letters, certain, finiteness, counts_finite_runs }
    }

    /// `is_final` says that a formula without a violation in this graph holds.
    pub(super) fn status(
        &self,
        goal: usize,
        mut finding: Finding,
        formula: &Formula,
        is_final: bool,
    ) -> Result<Status, Failure> {
        let system = self.inquiry.system;
        let conditional = Formula::implies(&system.assumptions, formula)?;
        let mut attempt = self.lasso(&self.letters, &conditional)?;
        if matches!(attempt, Some((_, Err(_)))) && self.graph.is_abstract() {
            let certain = self.certain.get_or_init(|| Letters::new(system, self.graph, true));
            attempt =
                self.lasso(certain, &conditional)?.filter(|other| other.1.is_ok()).or(attempt);
        }
        if self.counts_finite_runs && !matches!(attempt, Some((_, Ok(_)))) {
            attempt = self.bad_prefix(formula)?.or(attempt);
        }
        match attempt {
            Some((_, Ok(run))) => {
                let confirmed =
                    self.inquiry.confirm(&finding.id, &run.witness, Claim::Violates(formula))?;
                return Ok(Status::Violated(
                    finding.violated(confirmed.trace, confirmed.method).into(),
                ));
            }
            Some((path, Err(astray))) => {
                return Ok(Status::Misled(astray.doubt(goal, self.graph, &path)));
            }
            None if is_final && !self.counts_finite_runs => {
                finding.warnings.extend(self.warning(&finding.id, formula)?)
            }
            None => {}
        }
        Ok(Status::Absent(finding.into()))
    }

    fn lasso(&self, letters: &Letters, formula: &Formula) -> Result<Option<Attempt>, Failure> {
        let valuations = letters.valuations(self.inquiry.system, formula);
        let Some(lasso) = find_lasso(formula, &letters.graph, &valuations, self.inquiry.budget)?
        else {
            return Ok(None);
        };
        let prefix = letters.steps(&lasso.prefix);
        let path = [&prefix[..], &letters.steps(&lasso.cycle)].concat();
        // With an unknown number in an output, a run on the path may still satisfy the formula.
        let violates = |run: &Run| {
            let (prefix, cycle) = run.labels.split_at(run.witness.loop_start.unwrap_or(0));
            !holds_on_lasso(formula, &self.word(formula, prefix), &self.word(formula, cycle))
        };
        let run = self.inquiry.follower(self.graph).lasso(&path, prefix.len(), violates);
        Ok(Some((path, run)))
    }

    fn bad_prefix(&self, formula: &Formula) -> Result<Option<Attempt>, Failure> {
        let valuations = self.letters.valuations(self.inquiry.system, formula);
        let found =
            find_bad_prefix(formula, &self.letters.graph, &valuations, self.inquiry.budget)?;
        Ok(found.map(|edges| {
            let path = self.letters.steps(&edges);
            let violates = |run: &Run| is_bad_prefix(formula, &self.word(formula, &run.labels));
            let run = self.inquiry.follower(self.graph).path(&path, violates);
            (path, run)
        }))
    }

    fn word(&self, formula: &Formula, labels: &[Label]) -> Vec<u64> {
        let system = self.inquiry.system;
        let steps = labels.iter().filter(|label| !matches!(label.end, End::Retry | End::Rejected));
        let letters = steps.flat_map(|label| Letter::of_step(system, label)).flatten();
        letters.map(|letter| letter.valuation(system, formula)).collect()
    }

    /// For a formula that holds on all infinite runs: why that may be less than its owner thinks.
    fn warning(&self, id: &str, formula: &Formula) -> Result<Option<Warning>, Failure> {
        if let Some((_, Ok(run))) = self.bad_prefix(formula)? {
            let trace = self.inquiry.confirm(id, &run.witness, Claim::Violates(formula))?.trace;
            let message = "this run breaks the formula, but it cannot go on for ever and so does not count; \
                           --finite-runs makes it count";
            return Ok(Some(Warning { message: message.into(), trace: Some(trace) }));
        }
        Ok(self
            .finiteness
            .get_or_init(|| (!self.graph.has_cycle()).then(|| self.no_run_is_infinite()))
            .clone())
    }

    fn no_run_is_infinite(&self) -> Warning {
        let paths = self.graph.shortest_paths();
        let ends = |&id: &u32| {
            self.graph.edge(id).to == NOWHERE && self.graph.label(id).end != End::Rejected
        };
        let last = paths.order.iter().flat_map(|&node| self.graph.edge_ids(node)).find(ends);
        let path = last.map_or_else(
            || paths.to(paths.order[paths.order.len() - 1]),
            |edge| paths.through(edge),
        );
        let run = self.inquiry.follower(self.graph).path(&path, |_| true).ok();
        let confirmed =
            run.and_then(|run| self.inquiry.replayer.confirm(&run.witness, Claim::Runs).ok());
        let message = "no run goes on for ever, so every formula holds; --finite-runs makes runs that end count";
        Warning { message: message.into(), trace: confirmed.map(|confirmed| confirmed.trace) }
    }

    /// Warns of each atom that is no variable, and that no step has as an input or an output.
    pub(super) fn warn_of_strangers<'f>(
        &self,
        formulas: impl Iterator<Item = &'f Formula>,
        results: &Results,
    ) {
        let system = self.inquiry.system;
        let mut known: BTreeSet<String> = system.names.fixed().collect();
        known.extend(self.letters.letters.iter().flat_map(|letter| letter.names.iter().cloned()));
        known.extend(system.conditions.iter().map(|condition| condition.0.clone()));
        known.extend((1..system.state.slots.len()).map(|position| system.variable_name(position)));
        let mut warned = BTreeSet::new();
        for atom in formulas.flat_map(Formula::atoms) {
            if known.contains(&atom.text) || !warned.insert(&atom.text) {
                continue;
            }
            let message = format!(
                "`{}` is never true: it is not a variable, and no step accepts or prints it",
                atom.text
            );
            let mut warning = Diagnostic::warning(atom.span, message);
            if let Some(nearest) = nearest_name(&atom.text, known.iter().map(String::as_str)) {
                warning = warning.with_help(format!("the nearest name is `{nearest}`"));
            }
            results.warn(warning.render(&system.sources));
        }
    }
}
