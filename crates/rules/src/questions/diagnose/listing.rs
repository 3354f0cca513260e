//! What the graphs say about the events.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;
use wherefore_system::{Failure, Proof};

use super::events::{Event, Question};
use super::findings::Findings;
use crate::abstraction::Doubt;
use crate::code::End;
use crate::graph::{Graph, Paths};
use crate::questions::{Closed, Coverage, Inquiry, note_size};
use crate::range::Range;
use crate::step::Label;
use crate::witness::Run;

#[derive(Clone, Copy)]
enum Target {
    Edge(u32),
    Node(u32),
}

pub(super) struct Listing<'a> {
    inquiry: &'a Inquiry<'a>,
    findings: &'a Findings<'a>,
    /// The events that have misled, by the number of their goal.
    goals: Vec<Event>,
    has_closed: bool,
    /// What a run has met that no graph can follow.
    pub(super) obstacle: Option<String>,
}

impl<'a> Listing<'a> {
    pub(super) fn new(findings: &'a Findings<'a>) -> Self {
        let (goals, has_closed, obstacle) = Default::default();
        Self { inquiry: findings.inquiry, findings, goals, has_closed, obstacle }
    }

    pub(super) fn is_open(&self, goal: usize) -> bool {
        self.findings.is_candidate(self.goals[goal])
    }

    /// Settles what the graph can, and gives what may help with the rest.
    pub(super) fn examine(&mut self, graph: &Graph) -> Result<Vec<Doubt>, Failure> {
        note_size(self.findings.results, graph, &mut self.has_closed);
        let paths = graph.shortest_paths();
        let coverage = self.inquiry.coverage(graph, &paths);
        let mut doubts = Vec::new();
        let present = self.show_events(graph, &paths, &mut doubts)?;
        doubts.extend(coverage.doubt());
        match coverage {
            Coverage::Whole => {
                let proof = Proof::of(&Closed::of(graph));
                Question::ALL
                    .into_iter()
                    .for_each(|it| self.findings.confine(it, &present, &proof));
            }
            Coverage::Blocked(reason) => self.obstacle = Some(reason),
            Coverage::Partial(_) => {}
        }
        Ok(doubts)
    }

    /// Tries to show each event of the graph, and returns them all.
    fn show_events(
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
            match (event, target) {
                _ if !self.findings.is_open(event) => {}
                // A path of certain edges is a run, and a rule that fires needs no trace.
                (Event::Fires(place), Target::Edge(id))
                    if graph.edge(id).is_certain && is_sure[graph.edge(id).from as usize] =>
                {
                    self.findings.fires(place);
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
                Ok(run) => self.findings.show(event, &run.witness)?,
                Err(astray) => {
                    self.findings.suspect(event);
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
                let last = paths.last_edge(node).map(|id| graph.label(id));
                nearest.entry(self.findings.rules.stuck_after(last)).or_insert(Target::Node(node));
            }
            for id in graph
                .edge_ids(node)
                .filter(|&id| !std::mem::replace(&mut is_seen[graph.edge(id).label as usize], true))
            {
                for event in self.findings.rules.events(graph.label(id)) {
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

    fn shows(&self, run: &Run, event: Event) -> bool {
        if !matches!(event, Event::Stuck(_)) {
            return run
                .labels
                .last()
                .is_some_and(|label| self.findings.rules.events(label).contains(&event));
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
}
