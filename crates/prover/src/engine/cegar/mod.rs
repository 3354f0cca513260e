//! Eureka's method. Arrays are reduced to a few kept cells, the resulting linear program is model
//! checked with unions of polyhedra, and a false error trace says which cells to keep next.

mod image;
mod precision;
mod reach;
mod refine;

use wherefore_flow::{Flow, Goal};
use wherefore_smt::Terms;

use crate::oracle::Oracle;
use crate::proof::{Checker, Induction, Invariants};
use crate::worker::{GiveUp, Worker};
use precision::Precision;
use reach::Reach;
use refine::Simulation;

use crate::tuning::CEGAR_PATIENCE;

pub(super) fn run(worker: &Worker<'_>) -> Result<(), GiveUp> {
    let (board, flow) = (worker.board, worker.board.flow(worker)?);
    let (mut terms, mut precision, mut rounds) =
        (flow.terms.clone(), Precision::default(), Vec::new());
    let mut oracle = Oracle::new(worker, CEGAR_PATIENCE);
    loop {
        oracle.patience = oracle.patience.max(worker.budget.work());
        let mut reach = Reach::new(flow, &mut terms, &precision, worker);
        let is_complete = reach.run(true)?;
        let traces = reach.traces();
        let is_hit = |goal| traces.iter().any(|trace| trace.goal == goal);
        let mut unhit = board.open_properties();
        unhit.retain(|&at| !is_hit(Goal::Property(at)));
        let is_blocked = board.obstacle().is_some()
            || traces.iter().any(|it| matches!(it.goal, Goal::Obstacle(_)));
        if is_complete && !is_blocked && !unhit.is_empty() {
            let invariants = reach.invariants();
            let checker = Checker { flow, terms: &mut terms, oracle: &mut oracle };
            conclude(checker, invariants, &unhit, &precision, &rounds)?;
        }
        let mut changes = Vec::new();
        for trace in traces.iter().filter(|trace| board.is_open(trace.goal)) {
            let mut simulation = Simulation { flow, terms: &mut terms, oracle: &mut oracle, trace };
            changes.extend(simulation.refine(&mut precision)?);
        }
        if changes.is_empty() {
            let stuck = traces
                .iter()
                .find(|it| matches!(it.goal, Goal::Obstacle(_)))
                .map(|it| GiveUp::unconfirmed(flow, it.goal));
            let stuck =
                stuck.unwrap_or_else(|| GiveUp::because("a false error trace came back unchanged"));
            changes.push(precision.sharpen().ok_or(stuck)?);
        }
        rounds.push(format!("round {}: {}", rounds.len() + 2, changes.join("; ")));
        worker.progress(format_args!("{}", rounds[rounds.len() - 1]));
    }
}

fn conclude(
    mut checker: Checker<'_, '_>,
    invariants: Invariants,
    properties: &[usize],
    precision: &Precision,
    rounds: &[String],
) -> Result<(), GiveUp> {
    let board = checker.oracle.worker.board;
    let checked = match checker.inductive(invariants)? {
        Induction::Holds(checked) => checked,
        Induction::Fails => {
            return Err(GiveUp::Defect("the polyhedra are not an inductive invariant".into()));
        }
        Induction::Unknown => return Ok(()),
    };
    let kept = Some(precision.describe(checker.flow, checker.terms)).filter(|it| !it.is_empty());
    let method = format!(
        "polyhedra, in round {} of refinement with {} kept; the invariants were checked by SMT",
        rounds.len() + 1,
        kept.unwrap_or_else(|| "no array cells".into()),
    );
    let mut argument = checker.argument(&checked, properties, 0, method)?;
    argument.rounds = rounds.to_vec();
    board.holds(&argument)
}

/// What one coarse pass of the model checker finds, for another engine to build on.
pub(super) fn coarse_invariants(
    flow: &Flow,
    terms: &mut Terms,
    worker: &Worker<'_>,
) -> Result<Invariants, GiveUp> {
    let precision = Precision::default();
    let mut reach = Reach::new(flow, terms, &precision, worker);
    Ok(if reach.run(false)? { reach.invariants() } else { Invariants::new() })
}
