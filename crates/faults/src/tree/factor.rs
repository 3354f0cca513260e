//! Factors a family of cut sets into gates.
//!
//! Faults that can stand for each other become one OR, and those that are always together one AND.
//! Sets that share nothing go under an OR, a product under an AND, and all k of n under a vote. What
//! is left is divided by its most frequent fault.

use std::collections::BTreeMap;

use indexmap::IndexSet;
use petgraph::unionfind::UnionFind;
use rustc_hash::FxHashMap;
use wherefore_integer::Int;
use wherefore_system::safety::NodeKind;
use wherefore_system::{Budget, Stop};

use super::fingerprint::{Fingerprint, point, product};
use crate::diagram::{Families, Family, Node};
use crate::tuning::{FACTOR_NODE_WORK, MAX_GATES};

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Gate {
    pub kind: NodeKind,
    /// The level of an event, or how many inputs a vote needs.
    pub number: u32,
    pub inputs: Vec<usize>,
}

/// The gates that levels stand for.
type Modules = FxHashMap<u32, usize>;

pub(super) struct Factoring<'a> {
    pub families: &'a mut Families,
    pub budget: &'a Budget,
    /// Inputs come before their gates.
    pub gates: IndexSet<Gate>,
}

impl Factoring<'_> {
    pub(super) fn factor(&mut self, family: Family) -> Result<usize, Stop> {
        self.gate_of(family, &Modules::default())
    }

    fn gate_of(&mut self, family: Family, modules: &Modules) -> Result<usize, Stop> {
        let nodes = self.families.nodes(family);
        self.budget.spend((nodes.len() + modules.len()) as u64 * FACTOR_NODE_WORK)?;
        match nodes[..] {
            _ if self.gates.len() > MAX_GATES => return Err(Stop::Memory),
            [_] => return Ok(self.add(NodeKind::Or, 0, Vec::new())),
            [_, _] => return Ok(self.add(NodeKind::And, 0, Vec::new())),
            [_, _, only] => return Ok(self.leaf(only.level, modules)),
            _ => {}
        }
        let print = Fingerprint::of(&nodes, point);
        let (kind, parts) = if let Some(parts) = self.summands(family, &nodes, &print)? {
            (NodeKind::Or, parts)
        } else if let Some((smaller, modules)) = self.merged(family, &print, modules)? {
            return self.gate_of(smaller, &modules);
        } else if let Some(factors) = self.factors(family, &nodes, &print)? {
            (NodeKind::And, factors.into())
        } else if let Some(needed) = self.vote(family, print.cofactors.len()) {
            let inputs = print.cofactors.keys().map(|&level| self.leaf(level, modules)).collect();
            return Ok(self.add(NodeKind::Vote, needed, inputs));
        } else {
            let counts = Fingerprint::of(&nodes, |_| 1).cofactors;
            let level = counts.into_iter().rev().max_by_key(|it| it.1).map_or(0, |it| it.0);
            let (with, without) = (
                self.families.cofactor(family, level, true)?,
                self.families.cofactor(family, level, false)?,
            );
            let with = vec![self.leaf(level, modules), self.gate_of(with, modules)?];
            let inputs =
                vec![self.flat(NodeKind::And, with, modules), self.gate_of(without, modules)?];
            return Ok(self.flat(NodeKind::Or, inputs, modules));
        };
        let inputs =
            parts.into_iter().map(|part| self.gate_of(part, modules)).collect::<Result<_, _>>()?;
        Ok(self.flat(kind, inputs, modules))
    }

    pub(super) fn add(&mut self, kind: NodeKind, number: u32, inputs: Vec<usize>) -> usize {
        self.gates.insert_full(Gate { kind, number, inputs }).0
    }

    fn leaf(&mut self, level: u32, modules: &Modules) -> usize {
        modules.get(&level).copied().unwrap_or_else(|| self.add(NodeKind::Event, level, Vec::new()))
    }

    /// An input of the same kind gives its own inputs, unless it is a module that others may share.
    fn flat(&mut self, kind: NodeKind, inputs: Vec<usize>, modules: &Modules) -> usize {
        let own = |input: usize| match &self.gates[input] {
            gate if gate.kind == kind && modules.values().all(|&module| module != input) => {
                gate.inputs.clone()
            }
            _ => vec![input],
        };
        let inputs = inputs.into_iter().flat_map(own).collect();
        self.add(kind, 0, inputs)
    }

    /// With one level for each class of levels that are alike.
    fn merged(
        &mut self,
        mut family: Family,
        print: &Fingerprint,
        modules: &Modules,
    ) -> Result<Option<(Family, Modules)>, Stop> {
        for kind in [NodeKind::Or, NodeKind::And] {
            let mut classes = indexmap::IndexMap::<u64, Vec<u32>>::new();
            for (&level, &cofactor) in &print.cofactors {
                let key =
                    if kind == NodeKind::Or { cofactor } else { product(cofactor, point(level)) };
                classes.entry(key).or_default().push(level);
            }
            if classes.len() == print.cofactors.len() {
                continue;
            }
            let mut more = modules.clone();
            for class in classes.into_values().filter(|class| class.len() > 1) {
                for &level in &class[1..] {
                    let with = if kind == NodeKind::And {
                        self.families.cofactor(family, level, true)?
                    } else {
                        Family::NEVER
                    };
                    let without = self.families.cofactor(family, level, false)?;
                    family = self.families.either(without, with)?;
                }
                let inputs = class.iter().map(|&level| self.leaf(level, modules)).collect();
                more.insert(class[0], self.flat(kind, inputs, &Modules::default()));
            }
            return Ok(Some((family, more)));
        }
        Ok(None)
    }

    /// The families of the sets that are linked by shared levels, if there are several.
    fn summands(
        &mut self,
        mut family: Family,
        nodes: &[Node],
        print: &Fingerprint,
    ) -> Result<Option<Vec<Family>>, Stop> {
        let places: FxHashMap<u32, usize> = print.cofactors.keys().copied().zip(0..).collect();
        let (mut linked, mut is_under_high) =
            (UnionFind::<usize>::new(places.len()), vec![false; nodes.len()]);
        for (index, node) in nodes.iter().enumerate().skip(2).rev() {
            // All levels below a high edge are in sets with the level above it.
            for child in [Some(node.high), is_under_high[index].then_some(node.low)]
                .into_iter()
                .flatten()
                .filter(|&it| it > 1)
            {
                is_under_high[child as usize] = true;
                linked.union(places[&node.level], places[&nodes[child as usize].level]);
            }
        }
        if (0..places.len()).all(|place| linked.equiv(place, 0)) {
            return Ok(None);
        }
        let mut parts = BTreeMap::<usize, Vec<(u32, Family)>>::new();
        while let Some((level, without, with)) = self.families.top(family) {
            parts.entry(linked.find(places[&level])).or_default().push((level, with));
            family = without;
        }
        let joined = |tops: Vec<(u32, Family)>| {
            tops.into_iter().try_rfold(Family::NEVER, |rest, (level, with)| {
                let own = self.families.of_level(level);
                let own = self.families.both(own, with)?;
                self.families.either(own, rest)
            })
        };
        parts.into_values().map(joined).collect::<Result<_, _>>().map(Some)
    }

    /// Two families whose product it is. A level y is in another factor than x just if F times the
    /// cofactor by both is the product of the cofactors by each.
    fn factors(
        &mut self,
        family: Family,
        nodes: &[Node],
        print: &Fingerprint,
    ) -> Result<Option<[Family; 2]>, Stop> {
        let Some((top, _, with)) = self.families.top(family) else { return Ok(None) };
        let second = Fingerprint::of(&self.families.nodes(with), point).cofactors;
        let is_apart = |level: u32| {
            let both = second.get(&level).copied().unwrap_or(0);
            product(print.value, both) == product(print.cofactors[&top], print.cofactors[&level])
        };
        if !print.cofactors.keys().any(|&level| is_apart(level)) {
            return Ok(None);
        }
        // Fixing one set of a factor leaves the other factor.
        let (mut factors, mut at) = ([family; 2], nodes.len() - 1);
        while at > 1 {
            let other = &mut factors[usize::from(!is_apart(nodes[at].level))];
            *other = self.families.cofactor(*other, nodes[at].level, true)?;
            at = nodes[at].high as usize;
        }
        Ok(Some(factors))
    }

    /// The k for which it has just all sets of k of its levels.
    fn vote(&self, family: Family, levels: usize) -> Option<u32> {
        let counts = self.families.counts(family);
        let (count, smaller) = counts.split_last()?;
        let int = |number: usize| Int::from(number as i64);
        let choices = (0..smaller.len())
            .fold(int(1), |all, it| (&all * &int(levels - it)).div_euclid(&int(it + 1)));
        (smaller.iter().all(Int::is_zero) && *count == choices).then_some(smaller.len() as u32)
    }

    /// By gate: its minimal cut sets, from the gates alone.
    pub(super) fn cut_sets(&mut self, is_used: &[bool]) -> Result<Vec<Family>, Stop> {
        let mut all = Vec::<Family>::new();
        for (gate, &is_used) in self.gates.iter().zip(is_used) {
            let needed = match gate.kind {
                NodeKind::And => gate.inputs.len(),
                NodeKind::Vote => gate.number as usize,
                _ => 1,
            };
            let mut inputs = gate.inputs.iter().rev().map(|&input| all[input]).filter(|_| is_used);
            all.push(match gate.kind {
                NodeKind::Event => self.families.of_level(gate.number),
                NodeKind::And => {
                    inputs.try_fold(Family::ALWAYS, |all, it| self.families.both(all, it))?
                }
                _ => {
                    let mut at_least = vec![Family::NEVER; needed + 1];
                    at_least[0] = Family::ALWAYS;
                    for (input, count) in
                        inputs.flat_map(|input| (1..=needed).rev().map(move |it| (input, it)))
                    {
                        let with = self.families.both(at_least[count - 1], input)?;
                        at_least[count] = self.families.either(at_least[count], with)?;
                    }
                    at_least[needed]
                }
            });
        }
        Ok(all)
    }
}
