//! Decides errors and formulas. All properties share each graph.

use std::sync::OnceLock;

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use wherefore_program::interpret::{Fault, Overflow};
use wherefore_system::{Answer, Budget, Entry, Failure, Results};

use super::temporal::Temporal;
use super::{Coverage, Inquiry, OBSTACLE, Property, Requirement, UNDECIDED, note_size};
use crate::RuleSystem;
use crate::abstraction::Doubt;
use crate::code::{End, Op};
use crate::evidence::{Claim, Ending, check_certificate};
use crate::graph::{Graph, Paths};
use crate::rounds::{Engine, Round, Rounds};
use crate::step::Recording;

/// The search for an overflow ends after so many edges or graphs. A counter takes billions of steps
/// to overflow, and would keep a check that is otherwise done from ever ending.
const MAX_OVERFLOW_EDGES: usize = 1 << 20;
const MAX_OVERFLOW_ROUNDS: u64 = 64;
/// Sums and products overflow soonest under one input. So many are tried, of the first abstract graph.
const MAX_HELD_INPUTS: usize = 64;

#[derive(Clone, Debug, Default)]
pub struct CheckOptions {
    /// Run this engine alone.
    pub engine: Option<Engine>,
    /// Have each graph that proves something checked apart from the engines.
    pub certify: bool,
}

/// What one graph says about one property.
pub(super) enum Status {
    Violated(Box<Entry>),
    /// The graph has no violation. The entry may have gained warnings.
    Absent(Box<Entry>),
    /// It has one that the program does not follow.
    Misled(Option<Doubt>),
    /// No graph will tell, for this reason.
    Blocked(String),
}

pub fn check(
    system: &RuleSystem,
    properties: &[Property],
    options: &CheckOptions,
    budget: &Budget,
    results: &Results,
) -> Result<(), Failure> {
    properties.iter().for_each(|property| results.put(property.entry.clone()));
    let is_trapping = |it: &Property| !std::ptr::eq(system.for_property(&it.entry.id), system);
    let (overflow, others): (Vec<_>, Vec<_>) = properties.iter().cloned().partition(is_trapping);
    let Some(trapping) = system.trapping.as_deref().filter(|_| !overflow.is_empty()) else {
        return decide(system, &others, options, budget, (results, results));
    };
    let unused = Results::default();
    let statistics = if others.is_empty() { results } else { &unused };
    let outcomes = rayon::join(
        || decide(trapping, &overflow, options, budget, (results, statistics)),
        || decide(system, &others, options, budget, (results, results)),
    );
    match outcomes {
        (Err(Failure::Stopped(_)), Err(failure)) | (Err(failure), _) => Err(failure),
        (Ok(()), outcome) => outcome,
    }
}

fn decide(
    system: &RuleSystem,
    properties: &[Property],
    options: &CheckOptions,
    budget: &Budget,
    (results, statistics): (&Results, &Results),
) -> Result<(), Failure> {
    let recording =
        Recording { every_input: options.certify, regions: options.certify, rules: false };
    let inquiry = Inquiry::new(system, recording, budget)?;
    let all = [Engine::Search, Engine::Directed, Engine::Abstraction];
    let mut rounds =
        Rounds::new(&inquiry.steppers, options.engine.as_ref().map_or(&all, std::slice::from_ref));
    let (mut open, mut has_closed, mut count): (Vec<usize>, _, _) =
        ((0..properties.len()).collect(), false, 0);
    let (mut obstacle, mut suspect, mut edges, mut has_held) = (None, None, 0, false);
    let is_limited = system.reactor.overflow == Overflow::Fault;
    while !(open.is_empty()
        || is_limited && (edges > MAX_OVERFLOW_EDGES || count > MAX_OVERFLOW_ROUNDS))
    {
        let Some(round) = rounds.next(|goal| goal == OBSTACLE || open.contains(&goal))? else {
            break;
        };
        count += 1;
        statistics.set_count("rounds", count);
        let paths = round.shortest_paths();
        let examination = Examination {
            inquiry: &inquiry,
            options,
            coverage: inquiry.coverage(&round, &paths),
            errors: nearest_errors(system, &round, &paths),
            paths,
            surest: OnceLock::new(),
            round: &round,
            temporal: OnceLock::new(),
            certificate: OnceLock::new(),
        };
        note_size(statistics, &round, &mut has_closed);
        obstacle = round.obstacle().or(obstacle);
        suspect = round.overflow().or(suspect);
        edges += round.edges().len();
        let examine =
            |&goal: &usize| Ok((goal, examination.examine(goal, &properties[goal], results)?));
        let remaining: Vec<_> = open.par_iter().map(examine).collect::<Result<_, Failure>>()?;
        open = remaining.iter().filter(|entry| entry.1.is_some()).map(|entry| entry.0).collect();
        if let [goal] = open[..]
            && is_limited
            && round.is_abstract()
            && !std::mem::replace(&mut has_held, true)
            && let Some(entry) = examination.hold_inputs(&properties[goal].entry)?
        {
            results.put(entry);
            return Ok(());
        }
        let mut doubts: Vec<Doubt> =
            remaining.into_iter().filter_map(|entry| entry.1.flatten()).collect();
        doubts.extend(examination.coverage.doubt());
        drop(examination);
        drop(round);
        rounds.note(&doubts);
    }
    let reason = match (obstacle, suspect) {
        (Some(pc), _) => system.obstacle(pc),
        (None, Some(pc)) => format!(
            "the arithmetic at {} may overflow, though no run that was tried shows it",
            system.place(system.code.spans[pc as usize])
        ),
        (None, None) => UNDECIDED.into(),
    };
    open.into_iter().for_each(|goal| results.put(properties[goal].entry.clone().unknown(&reason)));
    Ok(())
}

impl Property {
    pub fn formula(&self) -> Option<&wherefore_ltl::Formula> {
        match &self.requirement {
            Requirement::Formula(formula) => Some(formula),
            Requirement::Unreachable => None,
        }
    }
}

/// For each error's id, the edge that is nearest to the start.
fn nearest_errors(system: &RuleSystem, graph: &Graph, paths: &Paths) -> FxHashMap<String, u32> {
    let (mut errors, mut is_seen) = (FxHashMap::default(), vec![false; graph.labels.len()]);
    for id in paths.order.iter().flat_map(|&node| graph.edge_ids(node)) {
        if !std::mem::replace(&mut is_seen[graph.edge(id).label as usize], true)
            && let Some(violated) = Ending::of(graph.label(id).end).violation(system)
        {
            errors.entry(violated).or_insert(id);
        }
    }
    errors
}

struct Examination<'a, 's> {
    inquiry: &'a Inquiry<'s>,
    options: &'a CheckOptions,
    round: &'a Round<'a>,
    paths: Paths<'a>,
    surest: OnceLock<(Paths<'a>, FxHashMap<String, u32>)>,
    coverage: Coverage,
    errors: FxHashMap<String, u32>,
    temporal: OnceLock<Temporal<'a, 's>>,
    certificate: OnceLock<Result<(), String>>,
}

impl<'a, 's> Examination<'a, 's> {
    fn temporal(&self) -> &Temporal<'a, 's> {
        self.temporal.get_or_init(|| Temporal::new(self.inquiry, self.round))
    }

    /// `None` once the property is answered, or else what may help to answer it.
    fn examine(
        &self,
        goal: usize,
        property: &Property,
        results: &Results,
    ) -> Result<Option<Option<Doubt>>, Failure> {
        let entry = property.entry.clone();
        let status = match &property.requirement {
            Requirement::Unreachable => self.reachability(goal, entry)?,
            Requirement::Formula(formula) => self.temporal().status(
                goal,
                entry,
                formula,
                (&self.paths, matches!(self.coverage, Coverage::Whole)),
            )?,
        };
        self.inquiry.budget.check()?;
        results.put(match (status, &self.coverage) {
            (Status::Violated(entry), _) => *entry,
            (Status::Blocked(reason), _) => property.entry.clone().unknown(reason),
            (Status::Absent(entry), Coverage::Whole) if self.allows_no_step() => {
                entry.unknown("the assumptions allow no step at all")
            }
            (Status::Absent(entry), Coverage::Whole) => {
                self.certified(self.inquiry.proved(*entry, self.round))?
            }
            (Status::Absent(entry), Coverage::Blocked(reason)) => entry.unknown(reason),
            (Status::Absent(_), Coverage::Partial(_)) => return Ok(Some(None)),
            (Status::Misled(doubt), _) => return Ok(Some(doubt)),
        });
        Ok(None)
    }

    /// Without a rejection in the code, only an assumption can turn an input down.
    fn allows_no_step(&self) -> bool {
        let (system, graph) = (self.inquiry.system, &**self.round);
        let has_rejections = system.code.ops.iter().any(|op| matches!(op, Op::Reject));
        let is_step = |id: u32| match graph.label(id) {
            label if system.is_start(&label.inputs) => label.end != End::Next,
            label => {
                !matches!(label.end, End::Rejected | End::Retry)
                    && !system.is_past_input(&label.inputs, label.end)
            }
        };
        (!system.assumptions.is_empty() || !has_rejections)
            && !(0..graph.edges().len() as u32).any(is_step)
    }

    fn reachability(&self, goal: usize, mut entry: Entry) -> Result<Status, Failure> {
        let Some(&edge) = self.errors.get(&entry.id) else {
            if matches!(self.coverage, Coverage::Whole)
                && self.inquiry.system.is_never_tested(&entry.id)
            {
                entry.doubts.push("no run gets as far as this assertion".into());
            }
            return Ok(Status::Absent(entry.into()));
        };
        let follower = self.inquiry.follower(self.round);
        let mut path = self.paths.through(edge);
        let run = follower.path(&path, |_| true).or_else(|_| {
            let (paths, errors) = self.surest.get_or_init(|| {
                let paths = self.round.surest_paths();
                let errors = nearest_errors(self.inquiry.system, self.round, &paths);
                (paths, errors)
            });
            path = paths.through(errors[&entry.id]);
            follower.path(&path, |_| true)
        });
        Ok(match run {
            Ok(run) => {
                let confirmed =
                    self.inquiry.confirm(&entry.id, &run.witness, Claim::Reaches(&entry.id))?;
                Status::Violated(entry.violated(confirmed.trace, confirmed.method).into())
            }
            Err(astray) => Status::Misled(astray.doubt(goal, self.round, &path)),
        })
    }

    fn hold_inputs(&self, entry: &Entry) -> Result<Option<Entry>, Failure> {
        let (graph, follower) = (&**self.round, self.inquiry.follower(self.round));
        let mut is_seen = vec![false; graph.labels.len()];
        let edges = self.paths.order.iter().flat_map(|&node| graph.edge_ids(node)).filter(|&id| {
            graph.label(id).end == End::Next
                && !std::mem::replace(&mut is_seen[graph.edge(id).label as usize], true)
        });
        let overflows = |end| matches!(end, End::Fault(Fault::Overflow, _));
        for edge in edges.take(MAX_HELD_INPUTS) {
            self.inquiry.budget.check()?;
            let (path, inputs) = (self.paths.through(edge), graph.label(edge).inputs.iter());
            let extremes: (Vec<_>, Vec<_>) = inputs.map(|it| (it.range.hi, it.range.lo)).unzip();
            let hold = |inputs: &[i64]| follower.hold(&path, inputs, overflows);
            if let Some(witness) = hold(&extremes.0).or_else(|| hold(&extremes.1)) {
                let shown = self.inquiry.confirm(&entry.id, &witness, Claim::Reaches(&entry.id))?;
                return Ok(Some(entry.clone().violated(shown.trace, shown.method)));
            }
        }
        Ok(None)
    }

    fn certified(&self, entry: Entry) -> Result<Entry, Failure> {
        if !self.options.certify {
            return Ok(entry);
        }
        let Inquiry { system, budget, .. } = *self.inquiry;
        let outcome =
            self.certificate.get_or_init(|| check_certificate(system, self.round.whole(), budget));
        budget.check()?;
        Ok(match (outcome, entry.answer.clone()) {
            (Err(why), _) => entry.unknown(format!("the certificate was not confirmed: {why}")),
            (Ok(()), Answer::Holds(proof)) => {
                entry.answered(Answer::Holds(proof.qualified("; certificate checked")))
            }
            (Ok(()), _) => entry,
        })
    }
}
