//! Why properties hold. Only this module makes an [`Argument`], so it has every way to a `holds`.

use std::sync::Arc;

use wherefore_flow::NodeId;
use wherefore_smt::{Answer, Term, Terms};
use wherefore_system::Evidence;

use super::{Checked, Checker, show};
use crate::oracle::Oracle;
use crate::worker::{GiveUp, Worker};
use crate::{Engine, Invariant};

const UNROLLED: &str = "every run was unrolled to its end, and none violates it";

#[derive(Clone, Debug)]
pub struct Argument {
    pub engine: Engine,
    pub invariants: Vec<Invariant>,
    /// What each round of refinement changed.
    pub rounds: Vec<String>,
    method: String,
    properties: Arc<[usize]>,
}

impl Evidence for Argument {
    fn method(&self) -> String {
        self.method.clone()
    }
}

impl Argument {
    /// Those that it shows.
    pub(crate) fn properties(&self) -> &[usize] {
        &self.properties
    }

    /// For the properties that are still open when every run has been submitted to the board.
    fn exhaustive(worker: &Worker<'_>, method: String) -> Result<Self, GiveUp> {
        worker.board.check_provable()?;
        let properties = worker.board.open_properties().into();
        Ok(Self {
            engine: worker.engine,
            invariants: Vec::new(),
            rounds: Vec::new(),
            method,
            properties,
        })
    }

    /// The program has only these runs, and the reference interpreter has made them all.
    pub(crate) fn by_execution(
        worker: &Worker<'_>,
        runs: u64,
        is_folded: bool,
    ) -> Result<Self, GiveUp> {
        let executed = match runs {
            1 if is_folded => "its one run was executed, with its long loops folded".into(),
            1 => "its one run was executed".into(),
            _ => format!("all its {runs} runs were executed"),
        };
        Self::exhaustive(worker, format!("the program reads no input, and {executed}"))
    }

    /// An unrolling reaches no open goal. It is a proof if no run goes beyond it, by one of `cuts`.
    pub(crate) fn by_unrolling(
        oracle: &mut Oracle<'_>,
        terms: &mut Terms,
        cuts: Vec<Term>,
    ) -> Result<Option<Self>, GiveUp> {
        let is_cut = terms.or(cuts);
        if !matches!(oracle.solve(terms, is_cut)?, Answer::Unsatisfiable) {
            return Ok(None);
        }
        Self::exhaustive(oracle.worker, UNROLLED.into()).map(Some)
    }

    /// An unrolling on bits has every run, and each ending that it allows has been submitted.
    pub(crate) fn by_bits(worker: &Worker<'_>) -> Result<Self, GiveUp> {
        Self::exhaustive(worker, UNROLLED.into())
    }
}

impl Checker<'_, '_> {
    /// For those of the properties that the invariants show by induction of this depth.
    pub(crate) fn argument(
        &mut self,
        checked: &Checked,
        properties: &[usize],
        depth: usize,
        method: String,
    ) -> Result<Argument, GiveUp> {
        let properties = self.safe(checked, properties, depth)?.into();
        let invariant = |node: NodeId| {
            let (lemmas, place) = (checked.0.get(&node)?, &self.flow.nodes[node]);
            let formula = show::show(self.flow, self.terms, lemmas)?;
            let plain = show::plain(
                self.oracle.worker.board.task.program,
                self.flow,
                self.terms,
                place,
                lemmas,
            );
            Some(Invariant {
                point: place.point?,
                procedure: place.procedure,
                span: place.span,
                formula,
                plain,
            })
        };
        let invariants = self.flow.cutpoints().into_iter().filter_map(invariant).collect();
        let engine = self.oracle.worker.engine;
        Ok(Argument { engine, invariants, rounds: Vec::new(), method, properties })
    }
}
