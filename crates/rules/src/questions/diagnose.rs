//! Finds dead rules, rules that only their order keeps apart, states that accept no input, and
//! steps that never end.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;
use wherefore_source::Span;
use wherefore_system::{Answer, Budget, Entry, Evidence, Failure, Results, Violation};

use super::{Closed, Coverage, Inquiry, OBSTACLE, UNDECIDED, note_size};
use crate::RuleSystem;
use crate::abstraction::Doubt;
use crate::code::{End, Guard, Op, Pc, RuleId};
use crate::evidence::Claim;
use crate::graph::{Graph, Paths};
use crate::range::Range;
use crate::rounds::{Engine, Rounds};
use crate::step::{Label, Mark, Recording};
use crate::witness::Run;

/// The four questions: their ids and what each requires.
const QUESTIONS: [(&str, &str); 4] = [
    ("dead-rules", "every rule can fire"),
    ("overlaps", "no two rules are enabled together"),
    ("stuck-states", "every reachable state accepts some input"),
    ("termination", "every step ends"),
];

/// Something that a run may come to. Rules go by their place, since inlining copies them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Event {
    Fires(Place),
    Overlap(Place, Place),
    /// After a step whose last rule is here.
    Stuck(Option<Place>),
    Diverges(Place),
}

type Place = Span;

#[derive(Clone, Copy)]
enum Target {
    Edge(u32),
    Node(u32),
}

impl Event {
    fn question(self) -> usize {
        match self {
            Self::Fires(_) => 0,
            Self::Overlap(..) => 1,
            Self::Stuck(_) => 2,
            Self::Diverges(_) => 3,
        }
    }
}

pub fn diagnose(system: &RuleSystem, budget: &Budget, results: &Results) -> Result<(), Failure> {
    let question = |index: usize| Entry {
        description: Some(QUESTIONS[index].1.into()),
        ..Entry::new(QUESTIONS[index].0)
    };
    (0..QUESTIONS.len()).for_each(|index| results.put(question(index)));
    let inquiry = Inquiry::new(system, Recording { rules: true, ..Recording::default() }, budget)?;
    let mut diagnosis = Diagnosis::new(&inquiry, results);
    // Without the directed search, every witness is a shortest one.
    let mut rounds = Rounds::new(&inquiry.steppers, &[Engine::Search, Engine::Abstraction]);
    let (mut open, mut has_closed) = (BTreeSet::from_iter(0..QUESTIONS.len()), false);
    while !open.is_empty() {
        let Some(round) = rounds.next(|goal| goal == OBSTACLE || diagnosis.is_open(goal))? else {
            break;
        };
        note_size(results, &round, &mut has_closed);
        let paths = round.shortest_paths();
        let (coverage, mut doubts) = (inquiry.coverage(&round, &paths), Vec::new());
        let present = diagnosis.examine(&round, &paths, &mut doubts)?;
        if matches!(coverage, Coverage::Whole) {
            diagnosis.rule_out_all_but(&present, &round);
        }
        open.retain(|&index| {
            let count = diagnosis.faults[index];
            let is_settled = diagnosis.candidates.iter().all(|event| event.question() != index)
                && diagnosis.has_proof;
            results.put(match &coverage {
                _ if count > 0 => question(index).answered(Answer::Violated(Violation {
                    remark: (!is_settled).then(|| "there may be more".into()),
                    ..Violation::untraced(format!("{count} found, listed below"))
                })),
                _ if is_settled => inquiry.proved(question(index), &round),
                Coverage::Blocked(reason) => question(index).unknown(reason),
                _ => question(index),
            });
            !is_settled && !matches!(coverage, Coverage::Blocked(_))
        });
        doubts.extend(coverage.doubt());
        drop(round);
        rounds.note(&doubts);
    }
    let undecided = open.into_iter().filter(|&index| diagnosis.faults[index] == 0);
    undecided.for_each(|index| results.put(question(index).unknown(UNDECIDED)));
    Ok(())
}

struct Diagnosis<'a> {
    inquiry: &'a Inquiry<'a>,
    results: &'a Results,
    /// For each branch of the code, its place if it counts as a rule.
    places: Vec<Option<Place>>,
    /// Events that are neither shown nor ruled out. Before the first proof, others may turn up.
    candidates: BTreeSet<Event>,
    shown: BTreeSet<Event>,
    has_proof: bool,
    /// The events that have misled, by the number of their goal.
    goals: Vec<Event>,
    /// For each question, how many entries it has.
    faults: [usize; 4],
}

impl<'a> Diagnosis<'a> {
    fn new(inquiry: &'a Inquiry<'a>, results: &'a Results) -> Self {
        let system = inquiry.system;
        let places: Vec<_> =
            (0..system.code.rules.len() as RuleId).map(|rule| place_of(system, rule)).collect();
        let candidates = places.iter().flatten().map(|&place| Event::Fires(place)).collect();
        let (shown, goals, faults) = Default::default();
        Self { inquiry, results, places, candidates, shown, has_proof: false, goals, faults }
    }

    fn is_open(&self, goal: usize) -> bool {
        self.candidates.contains(&self.goals[goal])
    }

    /// Tries to show each event of the graph, and returns them all.
    fn examine(
        &mut self,
        graph: &'_ Graph,
        paths: &Paths,
        doubts: &mut Vec<Doubt>,
    ) -> Result<BTreeSet<Event>, Failure> {
        let nearest = self.nearest(graph, paths);
        let mut is_sure = vec![true; graph.node_count];
        for (node, edge) in
            paths.order.iter().filter_map(|&it| Some((it, graph.edge(paths.last_edge(it)?))))
        {
            is_sure[node as usize] = is_sure[edge.from as usize] && edge.is_certain;
        }
        let mut due = Vec::new();
        for (&event, &target) in &nearest {
            let is_due = !self.shown.contains(&event)
                && (!self.has_proof
                    || self.candidates.contains(&event)
                    || matches!(event, Event::Stuck(_)));
            match (event, target) {
                _ if !is_due => {}
                // A path of certain edges is a run, and a rule that fires needs no trace.
                (Event::Fires(_), Target::Edge(id))
                    if graph.edge(id).is_certain && is_sure[graph.edge(id).from as usize] =>
                {
                    self.shown.insert(event);
                    self.candidates.remove(&event);
                }
                (_, Target::Edge(id)) => due.push((event, paths.through(id), Vec::new())),
                (_, Target::Node(node)) => {
                    due.push((event, paths.to(node), graph.edge_ids(node).collect()))
                }
            }
        }
        let follower = self.inquiry.follower(graph);
        let runs: Vec<_> = due
            .par_iter()
            .map(|(event, path, _)| follower.path(path, |run| self.shows(run, *event)))
            .collect();
        self.inquiry.budget.check()?;
        for ((event, path, beyond), run) in due.into_iter().zip(runs) {
            match run {
                Ok(run) => self.report(event, &run)?,
                Err(astray) => {
                    self.candidates.insert(event);
                    let goal = self
                        .goals
                        .iter()
                        .position(|&known| known == event)
                        .unwrap_or(self.goals.len());
                    self.goals.extend((goal == self.goals.len()).then_some(event));
                    // A state that only looks stuck owes that to its own uncertain edges.
                    let whole = [&path[..], &beyond].concat();
                    let astray = if astray.0 == path.len() {
                        crate::witness::Astray(whole.len())
                    } else {
                        astray
                    };
                    doubts.extend(astray.doubt(goal, graph, &whole));
                }
            }
        }
        Ok(nearest.into_keys().collect())
    }

    /// For each event of the graph where it is nearest to the start.
    fn nearest(&self, graph: &Graph, paths: &Paths) -> BTreeMap<Event, Target> {
        let (mut nearest, mut is_seen) = (BTreeMap::new(), vec![false; graph.labels.len()]);
        for &node in paths.order.iter().filter(|&&node| (node as usize) < graph.finished_nodes()) {
            if !graph.restrained.contains(&node)
                && !graph
                    .edge_ids(node)
                    .any(|id| graph.makes_progress(id) && self.is_ordinary(graph.label(id)))
                && !self.is_past_input(graph, paths, node)
            {
                let rule = paths.last_edge(node).and_then(|id| {
                    self.places[self.inquiry.system.main_rule(graph.label(id))? as usize]
                });
                nearest.entry(Event::Stuck(rule)).or_insert(Target::Node(node));
            }
            for id in graph
                .edge_ids(node)
                .filter(|&id| !std::mem::replace(&mut is_seen[graph.edge(id).label as usize], true))
            {
                for event in self.events(graph.label(id)) {
                    nearest.entry(event).or_insert(Target::Edge(id));
                }
            }
        }
        nearest
    }

    /// Whether all the step's reads succeed.
    fn is_ordinary(&self, label: &Label) -> bool {
        crate::graph::is_ordinary(self.inquiry.system, label)
    }

    /// Whether nothing more can be read there, which is not the rules' fault.
    fn is_past_input(&self, graph: &Graph, paths: &Paths, node: u32) -> bool {
        paths.last_edge(node).is_some_and(|id| !self.is_ordinary(graph.label(id)))
    }

    fn events(&self, label: &Label) -> Vec<Event> {
        let place = |rule: RuleId| self.places[rule as usize];
        let marks = label.marks.iter().filter_map(|&mark| match mark {
            Mark::Fired(rule) => place(rule).map(Event::Fires),
            Mark::Overlap(first, second) => Some(Event::Overlap(place(first)?, place(second)?)),
        });
        let endless = match label.end {
            End::Diverges(pc) => Some(Event::Diverges(self.inquiry.system.code.spans[pc as usize])),
            _ => None,
        };
        marks.chain(endless).collect()
    }

    fn shows(&self, run: &Run, event: Event) -> bool {
        if !matches!(event, Event::Stuck(_)) {
            return run.labels.last().is_some_and(|label| self.events(label).contains(&event));
        }
        let (before, state) = (
            Vec::from_iter(run.state.iter().copied().map(Range::single)),
            &self.inquiry.system.state,
        );
        let outcomes = self.inquiry.steppers.ranges(|stepper| {
            stepper.load(before.iter().copied());
            stepper.outcomes()
        });
        outcomes.iter().all(|outcome| match outcome.label.end {
            _ if !self.is_ordinary(&outcome.label) => true,
            End::Rejected | End::Retry => true,
            End::Next => {
                outcome.label.output.is_empty()
                    && outcome.after(&before)[1..state.live_end] == before[1..state.live_end]
            }
            _ => false,
        })
    }

    fn report(&mut self, event: Event, run: &Run) -> Result<(), Failure> {
        self.shown.insert(event);
        self.candidates.remove(&event);
        let (kind, places, description, claim) = match event {
            Event::Fires(_) => return Ok(()),
            Event::Overlap(first, second) => {
                let (a, b) = (self.line(first), self.line(second));
                let text = format!(
                    "the rules at lines {a} and {b} are enabled together; the first wins by its place"
                );
                ("overlap", vec![first, second], text, Claim::Runs)
            }
            Event::Stuck(rule) => {
                let after = rule.map_or(String::new(), |place| {
                    format!(" after the rule at line {}", self.line(place))
                });
                (
                    "stuck",
                    Vec::from_iter(rule),
                    format!("no input has any effect{after}"),
                    Claim::Runs,
                )
            }
            Event::Diverges(place) => (
                "diverges",
                vec![place],
                format!("the loop at line {} may never end", self.line(place)),
                Claim::Diverges,
            ),
        };
        let entry = self.entry(kind, &places, description);
        let confirmed = self.inquiry.confirm(&entry.id, &run.witness, claim)?;
        self.results.put(entry.violated(confirmed.trace, confirmed.method));
        self.faults[event.question()] += 1;
        Ok(())
    }

    /// A closed graph has just these events.
    fn rule_out_all_but(&mut self, present: &BTreeSet<Event>, graph: &Graph) {
        self.has_proof = true;
        for event in
            self.candidates.extract_if(.., |event| !present.contains(event)).collect::<Vec<_>>()
        {
            if let Event::Fires(place) = event {
                let entry = self.entry(
                    "dead",
                    &[place],
                    format!("the rule at line {} can never fire", self.line(place)),
                );
                let violation = Violation::untraced(Closed::of(graph).method());
                self.results.put(entry.answered(Answer::Violated(violation)));
                self.faults[0] += 1;
            }
        }
    }

    fn line(&self, place: Place) -> u32 {
        self.inquiry.system.location(place).map_or(0, |location| location.line)
    }

    /// Its id has the lines, and a count if another entry has the same ones.
    fn entry(&self, kind: &str, places: &[Place], description: String) -> Entry {
        let stem =
            places.iter().fold(kind.to_owned(), |id, &place| format!("{id}:{}", self.line(place)));
        let mut ids =
            std::iter::once(stem.clone()).chain((2..).map(|count| format!("{stem}#{count}")));
        let id = ids.find(|id| self.results.get(id).is_none()).unwrap_or(stem.clone());
        let location = places.first().and_then(|&place| self.inquiry.system.location(place));
        Entry { description: Some(description), location, ..Entry::new(id) }
    }
}

/// A branch that only leads to an error, a rejection or the exit guards the rules; it is not one.
fn place_of(system: &RuleSystem, rule: RuleId) -> Option<Place> {
    let code = &system.code;
    let rule = code.rules[rule as usize];
    let aborts = |start: Pc| {
        let run = std::iter::successors(Some(start), |&pc| match code.ops[pc as usize] {
            Op::Assign { .. } | Op::Store { .. } | Op::Forget { .. } | Op::Print(_) => {
                Some(code.landing(pc + 1))
            }
            _ => None,
        });
        run.last().is_some_and(|pc| matches!(code.ops[pc as usize], Op::Stop(_) | Op::Reject))
    };
    let is_assumption =
        matches!(code.ops[rule.otherwise as usize], Op::Stop(End::Rejected | End::Error(_)));
    let is_fixed = matches!(code.guards[rule.guard as usize], Guard::Const(true));
    let span = code.spans[rule.at as usize];
    (rule.is_written && !aborts(rule.then) && !is_assumption && !is_fixed && !span.is_none())
        .then_some(span)
}
