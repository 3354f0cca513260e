//! The searches against plain algorithms on random graphs.

use std::collections::VecDeque;

use wherefore_explore::{Graph, Order, Plan};
use wherefore_system::{
    Budget, Expander, Flags, Halt, Label, Predicate, Stop, Successors, System, significant,
};

/// Each node's arcs, as targets with marks.
struct Table(Vec<Vec<(usize, u64)>>);

impl Table {
    fn random(seed: u64, nodes: usize, most_arcs: usize) -> Self {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut arcs = |node| {
            let count = random.usize(usize::from(node < 3)..=most_arcs);
            (0..count).map(|_| (random.usize(..nodes), random.u64(..4) & random.u64(..4))).collect()
        };
        Self((0..nodes).map(&mut arcs).collect())
    }

    /// The nodes in breadth-first order, with their distances.
    fn reachable(&self, start: usize) -> Vec<(usize, usize)> {
        let (mut seen, mut queue) = (vec![false; self.0.len()], VecDeque::from([(start, 0)]));
        seen[start] = true;
        let mut found = Vec::new();
        while let Some((node, distance)) = queue.pop_front() {
            found.push((node, distance));
            let new = self.0[node].iter().filter(|arc| !std::mem::replace(&mut seen[arc.0], true));
            queue.extend(new.map(|arc| (arc.0, distance + 1)));
        }
        found
    }
}

/// Later nodes have longer states, so the store must widen as it goes.
fn encoded(node: usize) -> Vec<u64> {
    vec![node as u64; 1 + (node + 1).ilog10() as usize]
}

impl System for Table {
    fn initial(&self, out: &mut Successors) -> Result<(), Halt> {
        out.push(&encoded(0), Label::default());
        Ok(())
    }

    fn expander(&self) -> Box<dyn Expander + '_> {
        Box::new(self)
    }
}

impl Expander for &Table {
    fn expand(&mut self, state: &[u64], out: &mut Successors) -> Result<Flags, Halt> {
        let arcs = &self.0[state[0] as usize];
        for &(target, marks) in arcs {
            let mut words = encoded(target);
            words.resize(words.len().max(state.len()), 0);
            out.push(&words, Label { marks, event: target as u32, ..Label::default() });
        }
        Ok(if arcs.is_empty() { Flags::DEADLOCK } else { Flags::NONE })
    }
}

fn explored(table: &Table, plan: &Plan<'_>, threads: usize) -> Graph {
    let (pool, mut graph) =
        (rayon::ThreadPoolBuilder::new().num_threads(threads), Graph::default());
    pool.build().unwrap().install(|| graph.explore(table, plan, &Budget::unlimited())).unwrap();
    graph
}

fn nodes(graph: &Graph) -> Vec<usize> {
    (0..graph.states.len() as u32).map(|id| graph.states.get(id)[0] as usize).collect()
}

fn assert_has_the_arcs(graph: &Graph, table: &Table) {
    let (nodes, mut expanded) = (nodes(graph), 0);
    for (id, &node) in (0..).zip(&nodes) {
        let Some(edges) = graph.edges(id) else { continue };
        let arcs = || table.0[node].iter().map(|arc| arc.0);
        assert!(edges.clone().map(|edge| nodes[graph.targets[edge] as usize]).eq(arcs()));
        assert!(edges.map(|edge| graph.events[edge] as usize).eq(arcs()));
        expanded += 1;
    }
    assert_eq!(expanded, graph.expanded);
}

#[test]
fn any_number_of_threads_gives_the_graph_of_a_plain_search() {
    for (seed, size) in [(0, 1), (1, 30), (2, 2000), (3, 60_000)] {
        let table = Table::random(seed, size, 6);
        let expected = table.reachable(0);
        for threads in [1, 2, 5] {
            let graph = explored(&table, &Plan::everything(), threads);
            let nodes = nodes(&graph);
            assert!(graph.is_complete() && nodes.iter().eq(expected.iter().map(|found| &found.0)));
            for (id, &(node, distance)) in (0..).zip(&expected) {
                assert_eq!(significant(graph.states.get(id)), significant(&encoded(node)));
                assert_eq!(graph.path_to(id).len(), distance + 1);
            }
            assert_has_the_arcs(&graph, &table);
        }
        let mut graph = Graph::default();
        for limit in [Some(size / 3), None] {
            let plan = Plan { order: Order::Depth, limit, ..Plan::everything() };
            graph.explore(&table, &plan, &Budget::unlimited()).unwrap();
            assert_has_the_arcs(&graph, &table);
        }
        let mut deep = nodes(&graph);
        let mut wide: Vec<_> = expected.iter().map(|found| found.0).collect();
        deep.sort_unstable();
        wide.sort_unstable();
        assert_eq!(deep, wide);
    }
}

/// The deadlock is state 30,000 in breadth-first order.
fn table_with_one_deadlock() -> Table {
    let mut table = Table::random(4, 50_000, 5);
    table.0.iter_mut().for_each(|arcs| arcs.push((1, 0)));
    let last = table.reachable(0)[30_000].0;
    table.0[last].clear();
    table
}

#[test]
fn a_goal_ends_the_search_at_one_state_whatever_the_threads() {
    let table = table_with_one_deadlock();
    let plan = Plan { goal: Some(Flags::DEADLOCK), ..Plan::default() };
    for graph in [1, 2, 5].map(|threads| explored(&table, &plan, threads)) {
        assert_eq!((graph.expanded, graph.first_with(Flags::DEADLOCK)), (30_001, Some(30_000)));
        assert!(!graph.is_complete());
    }
}

#[test]
fn one_flag_of_a_goal_pauses_a_search_that_can_go_on() {
    let table = table_with_one_deadlock();
    for order in [Order::Breadth, Order::Depth] {
        let plan = Plan { order, ..Plan::everything() };
        let goal = Some(Flags::DEADLOCK | Flags::FAILURE);
        let mut graph = explored(&table, &Plan { goal, ..plan }, 2);
        assert!(!graph.is_complete() && graph.first_with(Flags::DEADLOCK).is_some());
        graph.explore(&table, &plan, &Budget::unlimited()).unwrap();
        let whole = explored(&table, &plan, 1);
        assert_eq!((nodes(&graph), &graph.targets), (nodes(&whole), &whole.targets));
    }
}

#[test]
fn a_search_that_has_paused_goes_on_to_the_same_graph() {
    let table = Table::random(5, 30_000, 5);
    let mut graph = explored(&table, &Plan { limit: Some(9999), ..Plan::everything() }, 2);
    assert_eq!(graph.expanded, 9999);
    graph.explore(&table, &Plan::everything(), &Budget::unlimited()).unwrap();
    let whole = explored(&table, &Plan::everything(), 1);
    assert!(
        nodes(&graph) == nodes(&whole)
            && graph.starts == whole.starts
            && graph.targets == whole.targets
    );
}

#[test]
fn stopped_states_are_not_expanded_and_a_spent_budget_is_reported() {
    let table = Table(vec![vec![(1, 0), (2, 0)], vec![(3, 0)], vec![], vec![]]);
    let stop_at: Predicate<'_> = Box::new(|state| Ok(state[0] == 1));
    let graph = explored(&table, &Plan { stop_at: Some(&stop_at), ..Plan::everything() }, 1);
    assert_eq!(graph.flags, [Flags::NONE, Flags::STOPPED, Flags::DEADLOCK]);
    let (budget, mut graph) = (Budget::unlimited(), Graph::default());
    budget.cancel();
    let outcome = graph.explore(&table, &Plan::default(), &budget);
    assert_eq!((outcome, graph.is_complete()), (Err(Halt::Stopped(Stop::Interrupted)), false));
}
