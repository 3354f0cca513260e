//! Decides errors and formulas. All properties share each graph.

use std::sync::OnceLock;

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use wherefore_checker::Share;
use wherefore_program::interpret::{Fault, Overflow};
use wherefore_system::{Answer, Budget, Entry, Failure, Results};

use super::symbolic::{self, Verdicts};
use super::temporal::Temporal;
use super::vacuity::{self, UNTESTED_ASSERTION};
use super::{Coverage, Inquiry, NO_STEP, OBSTACLE, Property, Requirement, UNDECIDED, note_size};
use crate::RuleSystem;
use crate::abstraction::Doubt;
use crate::circuit::Purpose;
use crate::code::{End, Op, Pc};
use crate::evidence::{Claim, Ending, check_certificate};
use crate::graph::{Graph, Paths};
use crate::rounds::{Engine, Round, Rounds, listing_delay};
use crate::step::Recording;
use crate::tuning::{
    LAST_RESORT_WORK, MAX_HELD_INPUTS, MAX_OVERFLOW_EDGES, MAX_OVERFLOW_ROUNDS, OVERFLOW_WORK,
};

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
    /// The graph has no violation. The entry may have gained doubts, and has all if it is settled.
    Absent {
        entry: Box<Entry>,
        is_settled: bool,
    },
    /// It has one that the program does not follow.
    Misled(Option<Doubt>),
    /// No graph will tell, for this reason.
    Blocked(String),
    /// As `Blocked`, but a circuit may tell.
    Declined(&'static str),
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
    let recording = Recording {
        every_input: options.certify,
        regions: options.certify,
        ..Recording::default()
    };
    // A part, so that the count of work is of these engines alone.
    let budget = &budget.part(None);
    let inquiry = Inquiry::new(system, recording, budget)?;
    let engines: Vec<_> =
        Engine::all().filter(|&it| options.engine.is_none_or(|only| only == it)).collect();
    // RERS has a hundred formulas on a few states, which listing decides sooner than they are encoded.
    let purpose =
        if system.is_rers && options.engine.is_none() { Purpose::Safety } else { Purpose::All };
    let verdicts = Verdicts::new(&inquiry, properties, purpose, (results, statistics));
    let mut listing = Listing { open: (0..properties.len()).collect(), ..Listing::default() };
    let open_ids = || properties.iter().map(|it| &it.entry.id).filter(|id| results.is_open(id));
    let is_limited = system.reactor.overflow == Overflow::Fault;
    if is_limited && options.engine.is_none() {
        verdicts.limit(OVERFLOW_WORK + listing_delay(system));
    }
    let (lack, progress) = std::thread::scope(|scope| {
        let mut rounds = Rounds::new(&inquiry.steppers, &engines);
        let on_circuit = match options.engine {
            None => symbolic::portfolio(system),
            Some(Engine::Symbolic(engine)) => vec![(engine, Share::EVEN)],
            Some(_) => Vec::new(),
        };
        rounds.portfolio.add_symbolic(scope, &verdicts, on_circuit);
        loop {
            listing.open.retain(|&goal| results.is_open(&properties[goal].entry.id));
            let is_spent =
                listing.edges > MAX_OVERFLOW_EDGES || listing.rounds > MAX_OVERFLOW_ROUNDS;
            if listing.open.is_empty() || (is_limited && is_spent) {
                rounds.retire();
            }
            if !rounds.has_more() && (is_limited || options.engine.is_none()) {
                verdicts.limit(LAST_RESORT_WORK);
            }
            let goes_on = rounds.turn(|goal| goal == OBSTACLE || listing.open.contains(&goal));
            let progress = rounds.portfolio.progress();
            if !progress.is_empty()
                && (goes_on.is_err() || budget.check().is_err() || listing.is_due())
            {
                open_ids().for_each(|id| results.note_progress(id, &progress));
            }
            if !goes_on? {
                return Ok::<_, Failure>((rounds.portfolio.lack(), progress));
            } else if let Some(round) = rounds.take()? {
                note_size(statistics, &round, &mut listing.has_closed);
                let doubts = listing.examine(&inquiry, &round, options, properties, results)?;
                statistics.set_count("rounds", listing.rounds);
                rounds.note(&doubts);
            }
        }
    })?;
    if let Some(lack) =
        lack.filter(|_| listing.open.iter().any(|&it| results.is_open(&properties[it].entry.id)))
    {
        open_ids().for_each(|id| results.note_progress(id, &progress));
        return Err(lack.into());
    }
    for (goal, Property { entry, .. }) in
        properties.iter().enumerate().filter(|it| results.is_open(&it.1.entry.id))
    {
        let reason = match options.engine {
            Some(Engine::Symbolic(_)) => {
                verdicts.reason(goal).unwrap_or_else(|| format!("not decided ({progress})"))
            }
            _ => listing.reason(system, goal),
        };
        results.put(entry.clone().unknown(reason));
    }
    let mut unsettled = verdicts.unsettled(options.engine.is_some());
    if vacuity::is_affordable(system) {
        unsettled.extend(listing.unsettled);
    }
    vacuity::settle(system, unsettled.into_iter().map(|goal| &properties[goal]), budget, results)
}

/// How far the graphs have come.
#[derive(Default)]
struct Listing {
    /// The properties that a graph may still decide.
    open: Vec<usize>,
    /// Those that have met a limit of the graphs, which a circuit may not have.
    blocked: FxHashMap<usize, String>,
    /// Those that hold, and may have doubts that their graph does not show.
    unsettled: Vec<usize>,
    turns: u64,
    rounds: u64,
    edges: usize,
    has_closed: bool,
    has_held_inputs: bool,
    obstacle: Option<Pc>,
    overflow: Option<Pc>,
}

impl Listing {
    /// Whether to note the progress after this turn, in case the next does not end in time.
    fn is_due(&mut self) -> bool {
        self.turns += 1;
        self.turns.is_power_of_two() || self.turns.is_multiple_of(8)
    }

    /// Answers what the graph can, and gives what may help with the rest.
    fn examine(
        &mut self,
        inquiry: &Inquiry<'_>,
        round: &Round,
        options: &CheckOptions,
        properties: &[Property],
        results: &Results,
    ) -> Result<Vec<Doubt>, Failure> {
        let (system, paths) = (inquiry.system, round.shortest_paths());
        let examination = Examination {
            inquiry,
            options,
            coverage: inquiry.coverage(round, &paths),
            errors: nearest_errors(system, round, &paths),
            paths,
            surest: OnceLock::new(),
            round,
            temporal: OnceLock::new(),
            certificate: OnceLock::new(),
        };
        self.rounds += 1;
        self.edges += round.edges().len();
        self.obstacle = round.obstacle().or(self.obstacle);
        self.overflow = round.overflow().or(self.overflow);
        let examine =
            |&goal: &usize| Ok((goal, examination.examine(goal, &properties[goal], results)?));
        let outcomes: Vec<_> = self.open.par_iter().map(examine).collect::<Result<_, Failure>>()?;
        let mut doubts = Vec::new();
        self.open.clear();
        for (goal, outcome) in outcomes {
            match outcome {
                Outcome::Answered => {}
                Outcome::Unsettled => self.unsettled.push(goal),
                Outcome::Blocked(reason) => _ = self.blocked.insert(goal, reason),
                Outcome::Open(doubt) => {
                    self.open.push(goal);
                    doubts.extend(doubt);
                }
            }
        }
        tracing::debug!(
            round = self.rounds,
            nodes = round.node_count,
            is_closed = round.is_closed,
            open = self.open.len(),
            "a graph"
        );
        if let [goal] = self.open[..]
            && system.reactor.overflow == Overflow::Fault
            && round.is_abstract()
            && !std::mem::replace(&mut self.has_held_inputs, true)
            && let Some(entry) = examination.hold_inputs(&properties[goal].entry)?
        {
            results.put(entry);
        }
        doubts.extend(examination.coverage.doubt());
        Ok(doubts)
    }

    fn reason(&self, system: &RuleSystem, goal: usize) -> String {
        match (self.blocked.get(&goal), self.obstacle, self.overflow) {
            (Some(reason), ..) => reason.clone(),
            (None, Some(pc), _) => system.obstacle(pc),
            (None, None, Some(pc)) => format!(
                "the arithmetic at {} may overflow, though no run that was tried shows it",
                system.place(system.code.spans[pc as usize])
            ),
            (None, None, None) => UNDECIDED.into(),
        }
    }
}

/// What has become of a property in one round.
enum Outcome {
    Answered,
    /// It is answered, but may lack doubts.
    Unsettled,
    Blocked(String),
    /// With what may help to answer it.
    Open(Option<Doubt>),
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
    round: &'a Round,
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

    fn examine(
        &self,
        goal: usize,
        property: &Property,
        results: &Results,
    ) -> Result<Outcome, Failure> {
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
        let is_unsettled = matches!(status, Status::Absent { is_settled: false, .. });
        results.put(match (status, &self.coverage) {
            (Status::Violated(entry), _) => *entry,
            (Status::Blocked(reason), _) => property.entry.clone().unknown(reason),
            (Status::Declined(reason), _) => return Ok(Outcome::Blocked(reason.into())),
            (Status::Absent { entry, .. }, Coverage::Whole) if self.allows_no_step() => {
                entry.unknown(NO_STEP)
            }
            (Status::Absent { entry, .. }, Coverage::Whole) => {
                self.certified(self.inquiry.proved(*entry, self.round))?
            }
            (Status::Absent { entry, .. }, Coverage::Blocked(reason))
                if self.meets_unsupported() =>
            {
                entry.unknown(reason)
            }
            (Status::Absent { .. }, Coverage::Blocked(reason)) => {
                return Ok(Outcome::Blocked(reason.clone()));
            }
            (Status::Absent { .. }, Coverage::Partial(_)) => return Ok(Outcome::Open(None)),
            (Status::Misled(doubt), _) => return Ok(Outcome::Open(doubt)),
        });
        Ok(if is_unsettled { Outcome::Unsettled } else { Outcome::Answered })
    }

    /// Whether some step comes to a construct that is not modelled, and not just to a limit.
    fn meets_unsupported(&self) -> bool {
        let is_unsupported = |pc| matches!(self.inquiry.system.code.ops[pc as usize], Op::Stop(_));
        self.round.obstacle().is_some_and(is_unsupported)
    }

    fn allows_no_step(&self) -> bool {
        let (system, graph) = (self.inquiry.system, &**self.round);
        let is_step = |id: u32| match graph.label(id) {
            label if system.is_start(&label.inputs) => label.end != End::Next,
            label => {
                !matches!(label.end, End::Rejected | End::Retry)
                    && !system.is_past_input(&label.inputs, label.end)
            }
        };
        system.may_allow_no_step() && !(0..graph.edges().len() as u32).any(is_step)
    }

    fn reachability(&self, goal: usize, mut entry: Entry) -> Result<Status, Failure> {
        let Some(&edge) = self.errors.get(&entry.id) else {
            let is_untested =
                self.inquiry.system.is_never_tested(&entry.id, self.round.is_abstract());
            if matches!(self.coverage, Coverage::Whole) && is_untested == Some(true) {
                entry.doubts.push(UNTESTED_ASSERTION.into());
            }
            return Ok(Status::Absent { entry: entry.into(), is_settled: is_untested.is_some() });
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
            self.certificate.get_or_init(|| check_certificate(system, &self.round.whole, budget));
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
