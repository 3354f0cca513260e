//! The product of an abstract graph with a few of the counters that its boxes ignore.
//!
//! Most edges neither test nor move a given counter, so the product needs few steps. One error
//! seldom depends on more than two or three counters, while a program may have dozens.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;
use wherefore_system::Stop;

use super::fixpoint::Fixpoint;
use super::precision::Partition;
use crate::code::End;
use crate::graph::{Graph, NOWHERE, Region};
use crate::range::{Range, gcd};
use crate::step::Steppers;
use crate::tuning::MAX_MODULUS;

/// For each counter of the product, the number of the class that its value lies in.
type Classes = SmallVec<[u32; 4]>;

struct Counter {
    position: u32,
    whole: Range,
    partition: Partition,
    modulus: u64,
}

pub(super) struct Product<'a, 's> {
    steppers: &'a Steppers<'s>,
    base: &'a Fixpoint,
    counters: Vec<Counter>,
    classes: IndexSet<Range, FxBuildHasher>,
    /// For each edge, the counters that it tests or moves, by their index.
    touched: Vec<SmallVec<[usize; 2]>>,
    /// What an edge makes of the classes of the counters that it touches.
    effects: FxHashMap<(u32, Classes), Vec<Classes>>,
}

impl<'a, 's> Product<'a, 's> {
    pub(super) fn new(
        steppers: &'a Steppers<'s>,
        base: &'a Fixpoint,
        counters: Vec<(u32, Partition)>,
    ) -> Self {
        let system = steppers.system;
        let counter = |(position, partition): (u32, Partition)| {
            let steps = system.counter_steps(position as usize).unwrap_or_default().iter();
            let modulus =
                steps.filter(|&&step| step > 0 && partition.level > 1).fold(1, |known, &step| {
                    Some(known / gcd(known, step) * step)
                        .filter(|&m| m <= MAX_MODULUS)
                        .unwrap_or(known)
                });
            Counter { position, whole: system.whole_range(position as usize), partition, modulus }
        };
        let counters: Vec<Counter> = counters.into_iter().map(counter).collect();
        let touched = base.outcomes.iter().map(|outcome| {
            let touches = |at: u32| outcome.blamed.contains(&at) || outcome.change(at).is_some();
            let is_followed = !matches!(outcome.label.end, End::Unknown(_) | End::Diverges(_));
            (0..counters.len())
                .filter(|&index| is_followed && touches(counters[index].position))
                .collect()
        });
        let (touched, (classes, effects)) = (touched.collect(), Default::default());
        Self { steppers, base, counters, classes, touched, effects }
    }

    /// `None` if it needs more than `max_nodes`.
    pub(super) fn build(mut self, max_nodes: usize) -> Result<Option<Graph>, Stop> {
        let base = &*self.base.graph;
        let mut graph = base.with_same_labels();
        let starts: Vec<Range> =
            self.counters.iter().map(|c| base.regions[0].shared[c.position as usize]).collect();
        let start = starts.into_iter().map(|range| self.class_id(range)).collect::<Classes>();
        let mut nodes = IndexSet::<_, FxBuildHasher>::from_iter([(0, start)]);
        while let Some((node, classes)) = nodes.get_index(graph.finished_nodes()).cloned() {
            self.steppers.budget.check()?;
            if nodes.len() > max_nodes {
                return Ok(None);
            }
            let first = graph.edges().len();
            for id in base.edge_ids(node) {
                let (edge, successors) = (base.edge(id), self.successors(id, &classes));
                let is_certain = edge.is_certain && successors.len() == 1;
                for after in successors {
                    let to = match edge.to {
                        NOWHERE => NOWHERE,
                        to => nodes.insert_full((to, after)).0 as u32,
                    };
                    graph.add_numbered_edge(edge.label, to, is_certain);
                    graph.origins.push(id);
                }
            }
            mark_lone_edges(&mut graph, first);
            let ranges = self
                .counters
                .iter()
                .zip(classes)
                .map(|(c, id)| (c.position, self.classes[id as usize]));
            graph
                .regions
                .push(Region { counters: ranges.collect(), ..base.regions[node as usize].clone() });
            graph.finish_node();
        }
        graph.node_count = nodes.len();
        Ok(Some(graph))
    }

    fn successors(&mut self, edge: u32, classes: &Classes) -> SmallVec<[Classes; 1]> {
        let touched = self.touched[edge as usize].clone();
        if touched.is_empty() {
            return smallvec::smallvec![classes.clone()];
        }
        let key = (edge, touched.iter().map(|&index| classes[index]).collect());
        if !self.effects.contains_key(&key) {
            let effect = self.effect(edge, &touched, &key.1);
            self.effects.insert(key.clone(), effect);
        }
        let with = |moved: &Classes| {
            let mut after = classes.clone();
            touched.iter().zip(moved).for_each(|(&index, &class)| after[index] = class);
            after
        };
        self.effects[&key].iter().map(with).collect()
    }

    fn effect(&mut self, edge: u32, touched: &[usize], classes: &Classes) -> Vec<Classes> {
        let (graph, own) = (&self.base.graph, &self.base.outcomes[edge as usize]);
        let mut before = graph.regions[graph.edge(edge).from as usize].ranges();
        for (&index, &class) in touched.iter().zip(classes) {
            before[self.counters[index].position as usize] = self.classes[class as usize];
        }
        let outcomes = self.steppers.ranges(|stepper| {
            stepper.load(before.iter().copied());
            stepper.outcomes_on(&own.label.inputs)
        });
        let mut found = Vec::new();
        for outcome in outcomes {
            let is_lost = matches!(outcome.label.end, End::Unknown(_));
            let is_same = (outcome.path, outcome.label.end, outcome.label.conditions)
                == (own.path, own.label.end, own.label.conditions);
            let mut combinations = Vec::from_iter((is_lost || is_same).then(Classes::new));
            for (&index, &class) in touched.iter().zip(classes) {
                let Counter { position, whole, .. } = self.counters[index];
                let next = match outcome.change(position) {
                    _ if is_lost => self.classes_of(index, whole),
                    Some(value) => self.classes_of(index, value.range),
                    None => vec![class],
                };
                let longer = |start: &Classes| {
                    next.iter()
                        .map(|&c| start.iter().copied().chain([c]).collect())
                        .collect::<Vec<_>>()
                };
                combinations = combinations.iter().flat_map(longer).collect();
            }
            found.extend(combinations);
        }
        found.sort_unstable();
        found.dedup();
        found
    }

    fn classes_of(&mut self, index: usize, range: Range) -> Vec<u32> {
        let Counter { whole, modulus, ref partition, .. } = self.counters[index];
        let mut classes = Vec::new();
        for piece in range.pieces(&partition.cuts) {
            let cell = whole.piece_at(&partition.cuts, piece.lo);
            let members = piece.values().take(modulus as usize);
            classes.extend(
                members.filter_map(|member| Range::congruent(cell.lo, cell.hi, member, modulus)),
            );
        }
        classes.into_iter().map(|class| self.class_id(class)).collect()
    }

    fn class_id(&mut self, class: Range) -> u32 {
        self.classes.insert_full(class).0 as u32
    }
}

/// In a closed graph, the only edge for its inputs is taken by every state.
fn mark_lone_edges(graph: &mut Graph, first: usize) {
    let ids = first as u32..graph.edges().len() as u32;
    let open: SmallVec<[u32; 8]> = ids.filter(|&id| !graph.edge(id).is_certain).collect();
    for &id in &open {
        let is_rival =
            |&other: &u32| other != id && graph.label(id).may_share_inputs(graph.label(other));
        graph.rows.items[id as usize].is_certain = !open.iter().any(is_rival);
    }
}
