//! Keeps a product with many monitors small.
//!
//! A monitor remembers much that cannot matter in the model at hand, and what several remember
//! multiplies. So each is first run against the model alone, and at each state of the model those
//! of its states are merged that no run into the hazard tells apart.

use smallvec::SmallVec;
use wherefore_graph::Rows;
use wherefore_system::{Budget, Stop};

use crate::graph::{EventGraph, Kind, NEVER};
use crate::interner::Interner;
use crate::product::{Outcome, Product};

/// The least product of a graph with one monitor. Node 0 is the start.
pub(crate) struct Reduced {
    /// By node: the state of the graph, whose edges it has; or else its outcome.
    nodes: Vec<Result<u32, Outcome>>,
    targets: Rows<u32>,
}

impl Reduced {
    pub(crate) fn of(product: &Product, budget: &Budget) -> Result<Self, Stop> {
        let (graph, leaders) = (&product.graph, leaders(product, budget)?);
        let (mut order, mut numbers) = (vec![leaders[0]], vec![NEVER; graph.len()]);
        numbers[leaders[0] as usize] = 0;
        let mut reduced = Self { nodes: Vec::new(), targets: Rows::default() };
        while let Some(&node) = order.get(reduced.nodes.len()) {
            let outcome = || {
                product
                    .outcomes
                    .iter()
                    .find(|outcome| outcome.1 == node)
                    .map_or(Outcome::Safe, |outcome| outcome.0.clone())
            };
            reduced.nodes.push(
                Some(product.states[node as usize])
                    .filter(|&state| state != NEVER)
                    .ok_or_else(outcome),
            );
            for target in graph.steps(node).map(|step| leaders[step.1 as usize]) {
                if numbers[target as usize] == NEVER {
                    numbers[target as usize] = order.len() as u32;
                    order.push(target);
                }
                reduced.targets.items.push(numbers[target as usize]);
            }
            reduced.targets.finish_row();
        }
        Ok(reduced)
    }
}

/// For each node, the one that stands for its class. Nodes of one state start in one class, which
/// is split until its members' edges lead to the same classes.
fn leaders(product: &Product, budget: &Budget) -> Result<Vec<u32>, Stop> {
    let graph = &product.graph;
    let mut leaders: Vec<u32> = (0..graph.len() as u32).collect();
    let mut nodes: Vec<u32> =
        leaders.iter().copied().filter(|&node| product.states[node as usize] != NEVER).collect();
    // Differences flow backwards, so late states go first.
    nodes.sort_by_key(|&node| std::cmp::Reverse(product.states[node as usize]));
    let groups: Vec<&[u32]> = nodes
        .chunk_by(|&a, &b| product.states[a as usize] == product.states[b as usize])
        .filter(|group| group.len() > 1)
        .collect();
    groups
        .iter()
        .for_each(|group| group.iter().for_each(|&node| leaders[node as usize] = group[0]));
    let (mut has_split, mut moves) = (true, Vec::<(u32, u32)>::new());
    while std::mem::take(&mut has_split) {
        budget.check()?;
        for group in &groups {
            let agree = |a: u32, b: u32| {
                graph
                    .steps(a)
                    .zip(graph.steps(b))
                    .all(|(x, y)| leaders[x.1 as usize] == leaders[y.1 as usize])
            };
            for &node in group.iter().filter(|&&node| !agree(node, leaders[node as usize])) {
                let is_home = |&&(other, leader): &&(u32, u32)| {
                    other == leader
                        && leaders[other as usize] == leaders[node as usize]
                        && agree(node, other)
                };
                moves.push((node, moves.iter().find(is_home).map_or(node, |home| home.1)));
            }
            has_split |= !moves.is_empty();
            moves.drain(..).for_each(|(node, leader)| leaders[node as usize] = leader);
        }
    }
    Ok(leaders)
}

/// The product of `base` with all the monitors. There must be at least one.
pub(crate) fn joined(
    base: &EventGraph,
    parts: &[&Reduced],
    budget: &Budget,
) -> Result<Product, Stop> {
    let mut tuples = Interner::<SmallVec<[u32; 4]>>::default();
    tuples.number(SmallVec::from_elem(0, parts.len()));
    let (mut graph, mut states, mut outcomes) = (EventGraph::empty(1), Vec::new(), Vec::new());
    while let Some(tuple) = tuples.values.get_index(graph.len()).cloned() {
        budget.check()?;
        let each = || parts.iter().zip(&tuple).map(|(part, &node)| (part, node as usize));
        let Ok(state) = parts[0].nodes[tuple[0] as usize] else {
            let is_matched = |(part, node): (&&Reduced, usize)| matches!(&part.nodes[node], Err(Outcome::Hazard(matched)) if !matched.is_empty());
            let outcome = match parts[0].nodes[tuple[0] as usize].clone() {
                Err(Outcome::Hazard(_)) => Outcome::Hazard(
                    (0..)
                        .zip(each())
                        .filter(|entry| is_matched(entry.1))
                        .map(|entry| entry.0)
                        .collect(),
                ),
                other => other.err().unwrap_or(Outcome::Safe),
            };
            outcomes.push((outcome.clone(), graph.len() as u32));
            states.push(NEVER);
            graph.finish_state(outcome.kind());
            continue;
        };
        for offset in 0..base.range(state).len() {
            graph.targets.push(tuples.number(
                each().map(|(part, node)| part.targets.row(node as u32)[offset]).collect(),
            ));
        }
        graph.copy_labels(base, state)?;
        states.push(state);
        graph.finish_state(Kind::Plain);
    }
    Ok(Product { graph, states, outcomes })
}
