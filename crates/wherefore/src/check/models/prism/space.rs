//! The state space of a PRISM model for one choice of its constants, and its deadlocks.

use rayon::prelude::*;
use wherefore_explore::{Graph, Plan};
use wherefore_markov::{ChoiceRows, Matrix, Process, Time};
use wherefore_prism::Prism;
use wherefore_prism::syntax::Kind;
use wherefore_system::{Assumption, Entry, Failure, Flags, Halt, Location, Model, Trace};

use crate::check::models::replay::{CONFIRMED, concluded};
use crate::check::models::room::Room;
use crate::check::models::{note_progress, unconfirmed};
use crate::job::Job;

pub(super) struct Space {
    pub(super) model: Prism,
    pub(super) graph: Graph,
    /// What the answers to queries rest on.
    pub(super) assumptions: Vec<Assumption>,
    by_choice: Option<ChoiceRows>,
}

fn plan(model: &Prism) -> Plan<'static> {
    Plan { edges: true, choices: model.kind == Kind::Mdp, ..Plan::default() }
}

/// If the probabilities of a command had to be scaled.
pub(crate) fn scaling(job: &Job, model: &Prism) -> Option<Assumption> {
    let place = Location::of(model.scaled_command()?, &job.sources)?;
    Some(Assumption::ScaledProbabilities(place.to_string()))
}

impl Space {
    pub(super) fn for_queries(
        job: &Job,
        model: Prism,
        ids: &[String],
        events: bool,
    ) -> Result<Self, Failure> {
        let mut graph = Graph::default();
        let outcome =
            graph.explore(&model, &Plan { weights: true, events, ..plan(&model) }, &job.budget);
        let mut space = Self::new(job, model, graph, ids, outcome)?;
        space.assumptions.extend(scaling(job, &space.model));
        if space.graph.first_with(Flags::DEADLOCK).is_some() {
            space.assumptions.push(Assumption::DeadlocksRepeat);
            job.remark("in some states no command is enabled; a check without properties shows a way to one");
        }
        Ok(space)
    }

    /// Reports a deadlock as soon as it is found, and then goes on for the size of the model.
    pub(super) fn for_deadlocks(
        job: &Job,
        model: Prism,
        ids: &[String],
        room: &Room,
    ) -> Result<Self, Failure> {
        const METHOD: &str = "a shortest trace, replayed on the model";
        let (mut graph, plan) = (Graph::default(), plan(&model));
        let outcome =
            graph.explore(&model, &Plan { goal: Some(Flags::DEADLOCK), ..plan }, &job.budget);
        let path = graph.first_with(Flags::DEADLOCK).map(|state| graph.path_to(state));
        for id in ids {
            let entry = job.results.get(id).unwrap_or_default();
            job.results.put(match &path {
                Some(path) => deadlock(job, &model, entry, path, METHOD, room)
                    .and_then(|found| found.ok_or("a command is enabled at its end".into()))
                    .map_err(|cause| unconfirmed(id, &cause))?,
                None if let Some(exhausted) = graph.exhausted() => entry.holds(&exhausted),
                None => entry,
            });
        }
        let outcome = outcome.and_then(|()| graph.explore(&model, &plan, &job.budget));
        Self::new(job, model, graph, ids, outcome)
    }

    fn new(
        job: &Job,
        model: Prism,
        mut graph: Graph,
        ids: &[String],
        outcome: Result<(), Halt>,
    ) -> Result<Self, Failure> {
        job.results.set_size(graph.states.len() as u64, graph.transitions);
        if outcome.is_err() {
            note_progress(job, ids.iter().map(String::as_str), &graph.progress());
        }
        outcome?;
        graph.states.close();
        let by_choice =
            (model.kind == Kind::Mdp).then(|| ChoiceRows::new(&graph.starts, &graph.choices));
        let space = Self { model, graph, assumptions: Vec::new(), by_choice };
        let graph = &space.graph;
        let deadlocks = graph.flags.iter().filter(|flags| flags.contains(Flags::DEADLOCK)).count();
        job.results.set_size(graph.states.len() as u64, space.transition_count());
        job.results.set_count("initial_states", graph.initial.into());
        job.results.set_count("deadlocks", deadlocks as u64);
        Ok(space)
    }

    pub(super) fn process(&self) -> Process<'_> {
        let graph = &self.graph;
        let time = if self.model.kind == Kind::Ctmc { Time::Continuous } else { Time::Discrete };
        let matrix =
            Matrix { starts: &graph.starts, columns: &graph.targets, values: &graph.weights };
        Process::new(matrix, time, self.by_choice.as_ref())
    }

    /// As in PRISM, steps of one row to one state count once, and a deadlock has a loop.
    fn transition_count(&self) -> u64 {
        let matrix = self.process().matrix;
        let distinct = |targets: &mut Vec<u32>, row: usize| {
            matrix.targets(row).clone_into(targets);
            let is_first = |&index: &usize| !targets[..index].contains(&targets[index]);
            if targets.len() <= 16 {
                return (0..targets.len()).filter(is_first).count().max(1) as u64;
            }
            targets.sort_unstable();
            targets.chunk_by(|a, b| a == b).count() as u64
        };
        (0..matrix.row_count())
            .into_par_iter()
            .with_min_len(1 << 14)
            .map_init(Vec::new, distinct)
            .sum()
    }
}

/// The violation, if the run through `states` ends in a deadlock.
fn deadlock(
    job: &Job,
    model: &Prism,
    entry: Entry,
    states: &[&[u64]],
    method: &str,
    room: &Room,
) -> Result<Option<Entry>, String> {
    if !model.ends_in_deadlock(states)? {
        return Ok(None);
    }
    let trace = || {
        let end = Some("no command is enabled".into());
        Ok(Trace { end, ..model.trace(states, &[], &job.sources)? })
    };
    room.violated(entry, method, states.len() - 1, trace).map(Some)
}

/// What has become of a stored trace to a deadlock.
pub(super) fn replayed(
    job: &Job,
    model: &Prism,
    entry: Entry,
    trace: &Trace,
    room: &Room,
) -> Entry {
    let outcome = model.follow(trace, &job.sources).and_then(|states| {
        let states: Vec<&[u64]> = states.iter().map(Vec::as_slice).collect();
        deadlock(job, model, entry.clone(), &states, CONFIRMED, room)
    });
    concluded(entry, outcome)
}
