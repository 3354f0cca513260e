//! Executes the flow on the words of a circuit, with states merged where paths meet.

use rustc_hash::FxHashMap;
use wherefore_circuit::{Graph, Node, Op};
use wherefore_system::Budget;

use super::forks::{Forks, Ways};
use super::words::{Values, Words};
use super::{Read, Step};
use crate::tuning::{MAX_CIRCUIT_NODES, MAX_ROUNDS, MAX_VISITS, NODE_WORK, OPEN_ROUNDS};
use crate::{Component, Edge, Flow, Goal, NOWHERE, NodeId, Obstacle, Origin, Unbuilt};

#[derive(Clone, Default)]
pub(super) struct State {
    /// Two paths that meet differ only after their common start, which keeps their choice small.
    path: Vec<Test>,
    pub(super) values: Values,
}

#[derive(Clone, Copy, PartialEq)]
struct Test {
    holds: Node,
    /// This test and all before it.
    all: Node,
    /// The same in terms of forks, if that is known.
    ways: Option<Ways>,
}

impl State {
    /// When a run is in this state.
    pub(super) fn guard(&self, graph: &mut Graph) -> Node {
        self.path.last().map_or_else(|| graph.truth(true), |test| test.all)
    }

    fn ways(&self) -> Option<Ways> {
        self.path.last().map_or(Some(Ways::ALL), |test| test.ways)
    }

    /// False if no run is left.
    fn assume(&mut self, graph: &mut Graph, holds: Node, ways: Option<Ways>) -> bool {
        let before = self.guard(graph);
        let all = graph.and(before, holds);
        if all != before {
            self.path.push(Test { holds, all, ways });
        }
        graph.as_constant(all) != Some(0)
    }
}

pub(super) struct Unroller<'a> {
    flow: &'a Flow,
    budget: &'a Budget,
    pub(super) step: Step,
    /// `None` before the first step, where nothing is probed and loops have no bound.
    probe_widths: Option<Vec<u32>>,
    /// The states that wait at nodes.
    frontier: FxHashMap<NodeId, State>,
    /// The highest rank to which a fork has not led, because its test was constant.
    refused_rank: usize,
    visits: usize,
    forks: Forks,
    /// What the edges of the current node have tested so far, without negations.
    tested: Vec<Node>,
    /// The number of the first of those among all tests.
    first_test: usize,
}

impl<'a> Unroller<'a> {
    pub(super) fn new(flow: &'a Flow, probe_widths: Option<Vec<u32>>, budget: &'a Budget) -> Self {
        let (step, frontier, forks, tested) = Default::default();
        Self {
            flow,
            budget,
            step,
            probe_widths,
            frontier,
            refused_rank: 0,
            visits: 0,
            forks,
            tested,
            first_test: 0,
        }
    }

    pub(super) fn leave(&mut self, node: NodeId) -> Option<State> {
        self.frontier.remove(&node)
    }

    /// The state at a node, if every run gets there.
    pub(super) fn sole_state(&mut self, node: NodeId) -> Option<State> {
        self.leave(node).filter(|state| state.path.is_empty())
    }

    pub(super) fn finish(mut self) -> Step {
        debug_assert!(self.frontier.is_empty(), "every path has been followed to its end");
        if self.step.probes.is_empty() {
            let zero = |&width| self.step.circuit.graph.constant(width, 0);
            self.step.probes = self.probe_widths.iter().flatten().map(zero).collect();
        }
        self.step
    }

    pub(super) fn sequence(&mut self, components: &[Component]) -> Result<(), Unbuilt> {
        components.iter().try_for_each(|component| match component {
            Component::Node(node) => self.node(*node),
            Component::Loop(head, body) => self.unroll(component, *head, body),
        })
    }

    /// A round in which a constant test keeps every run inside, as in `for (i = 0; i < 8; i++)`,
    /// does not count towards the lower of the two bounds.
    fn unroll(
        &mut self,
        whole: &Component,
        head: NodeId,
        body: &[Component],
    ) -> Result<(), Unbuilt> {
        if !self.frontier.contains_key(&head) {
            return Ok(());
        }
        let last_rank = self.flow.nodes[head].rank + whole.nodes().len() - 1;
        let (mut rounds, mut open_rounds) = (0, 0);
        while self.frontier.contains_key(&head) {
            let is_spent =
                open_rounds >= OPEN_ROUNDS || (rounds >= MAX_ROUNDS && self.probe_widths.is_some());
            if is_spent && let Some(state) = self.leave(head) {
                let construct =
                    format!("a loop inside a step with more than {} rounds", rounds - 1);
                let when = state.guard(&mut self.step.circuit.graph);
                self.step
                    .obstacles
                    .push((Obstacle { construct, span: self.flow.nodes[head].span }, when));
                break;
            }
            let outer = std::mem::take(&mut self.refused_rank);
            self.node(head)?;
            self.sequence(body)?;
            rounds += 1;
            open_rounds += usize::from(self.refused_rank <= last_rank);
            self.refused_rank = self.refused_rank.max(outer);
        }
        Ok(())
    }

    pub(super) fn node(&mut self, id: NodeId) -> Result<(), Unbuilt> {
        let Some(mut state) = self.leave(id) else { return Ok(()) };
        let node = &self.flow.nodes[id];
        self.budget.spend(NODE_WORK)?;
        self.visits += 1;
        if self.visits > MAX_VISITS || self.step.circuit.graph.len() > MAX_CIRCUIT_NODES {
            return Err(Unbuilt::TooLarge);
        }
        let guard = state.guard(&mut self.step.circuit.graph);
        self.step.entered.extend(node.block.map(|block| (node.procedure, block, guard)));
        if self.flow.probed == Some(id) {
            self.probe(&state.values, guard)?;
        }
        self.first_test += std::mem::take(&mut self.tested).len();
        let mut fork = None;
        for (position, edge) in node.edges.iter().enumerate() {
            let is_last = position + 1 == node.edges.len();
            let own = if is_last { std::mem::take(&mut state) } else { state.clone() };
            self.pass(id, edge, own, &mut fork)?;
        }
        Ok(())
    }

    /// `fork` is the test of the node's first edge, once that is passed.
    fn pass(
        &mut self,
        from: NodeId,
        edge: &Edge,
        mut state: State,
        fork: &mut Option<Node>,
    ) -> Result<(), Unbuilt> {
        let (flow, step) = (self.flow, &mut self.step);
        let guard = state.guard(&mut step.circuit.graph);
        let mut words = Words::new(flow, &mut step.circuit, &state.values);
        for input in edge.inputs.iter().filter(|it| matches!(it.origin, Origin::Statement)) {
            let word = words.variable(input.variables[0])?[0];
            let (Op::Input(input), Some(block)) = (words.graph().op(word), flow.nodes[from].block)
            else {
                return Err(Unbuilt::Inexpressible("an input in the middle of a block"));
            };
            step.reads.push(Read { block, when: guard, input });
        }
        edge.inputs.iter().try_for_each(|input| words.compute(input))?;
        let tests = edge.conditions.iter().map(|it| words.condition(it.holds));
        let mut tests = tests.collect::<Result<Vec<_>, _>>()?;
        // As words, `x < 5` and `x >= 5` would not look like opposites.
        if let Some(first) = tests.first_mut() {
            *first = fork.map_or(*first, |other| words.graph().not(other));
            *fork = Some(*first);
        }
        let updates = edge.updates.iter().map(|&(to, value)| Ok((to, words.stored(value, to)?)));
        let updates = updates.collect::<Result<Vec<_>, Unbuilt>>()?;
        let fits = words.fits();
        for (condition, holds) in edge.conditions.iter().zip(tests) {
            if let Some((goal, when)) = condition.otherwise.zip(self.failing(&state, holds)) {
                self.hit(goal, when, &state.values)?;
            }
            if !self.assume(&mut state, holds) {
                if flow.nodes[from].edges.len() > 1 {
                    self.refused_rank = self.refused_rank.max(flow.nodes[edge.to].rank);
                }
                return Ok(());
            }
        }
        if let Some(when) = self.failing(&state, fits) {
            let construct = "an offset that is far outside every object".into();
            self.step.obstacles.push((Obstacle { construct, span: flow.nodes[from].span }, when));
        }
        if edge.to != NOWHERE && self.assume(&mut state, fits) {
            state.values.extend(updates);
            self.arrive(edge.to, state);
        }
        Ok(())
    }

    /// False if no run is left.
    fn assume(&mut self, state: &mut State, holds: Node) -> bool {
        let graph = &mut self.step.circuit.graph;
        let (atom, outcome) = match graph.op(holds) {
            Op::Constant(_) => return state.assume(graph, holds, None),
            Op::Not(atom) => (atom, false),
            _ => (holds, true),
        };
        let at = self.tested.iter().position(|&it| it == atom).unwrap_or_else(|| {
            self.tested.push(atom);
            self.tested.len() - 1
        });
        let ways = state.ways().and_then(|it| self.forks.then(it, self.first_test + at, outcome));
        state.assume(graph, holds, ways)
    }

    /// When a run is in the state and fails the test, unless plainly none does.
    fn failing(&mut self, state: &State, holds: Node) -> Option<Node> {
        let graph = &mut self.step.circuit.graph;
        let (guard, fails) = (state.guard(graph), graph.not(holds));
        Some(graph.and(guard, fails)).filter(|&when| graph.as_constant(when) != Some(0))
    }

    fn hit(&mut self, goal: Goal, when: Node, values: &Values) -> Result<(), Unbuilt> {
        match goal {
            Goal::Obstacle(at) => self.step.obstacles.push((self.flow.obstacles[at].clone(), when)),
            Goal::Property(at) => {
                let hit = self.step.hits.entry(at).or_insert(when);
                *hit = self.step.circuit.graph.or(*hit, when);
                self.probe(values, when)?;
            }
        }
        Ok(())
    }

    /// The ends of a step exclude each other, so the first one needs no test.
    fn probe(&mut self, values: &Values, when: Node) -> Result<(), Unbuilt> {
        let mut words = Words::new(self.flow, &mut self.step.circuit, values);
        let wanted = self.flow.probes.iter().zip(self.probe_widths.iter().flatten());
        for (at, (&term, &width)) in wanted.enumerate() {
            let value = words.word(term, width)?;
            match self.step.probes.get_mut(at) {
                Some(others) => *others = words.graph().ite(when, value, *others),
                None => self.step.probes.push(value),
            }
        }
        Ok(())
    }

    /// Puts a state at a node. No run may be both in it and in the state that is already there.
    pub(super) fn arrive(&mut self, node: NodeId, mut state: State) {
        if let Some(other) = self.leave(node) {
            let graph = &mut self.step.circuit.graph;
            let shared = state.path.iter().zip(&other.path).take_while(|(a, b)| a == b).count();
            let [is_own, is_other] = [&state, &other]
                .map(|it| graph.all(it.path[shared..].iter().map(|test| test.holds)));
            let merged = |variable| {
                let (own, theirs) = (state.values.get(variable)?, other.values.get(variable)?);
                let cells = own.iter().zip(&**theirs).map(|(&a, &b)| graph.ite(is_other, b, a));
                Some((*variable, if own == theirs { own.clone() } else { cells.collect() }))
            };
            state.values = self.flow.nodes[node].live.iter().filter_map(merged).collect();
            let ways = state.ways().zip(other.ways()).and_then(|(a, b)| self.forks.union(a, b));
            state.path.truncate(shared);
            if ways.is_none() || ways != state.ways() {
                let either = graph.or(is_own, is_other);
                state.assume(graph, either, ways);
            }
        }
        self.frontier.insert(node, state);
    }
}
