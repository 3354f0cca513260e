//! Counts, sums and lists the sets of a family. Only listing takes time for each set.

use std::collections::BinaryHeap;

use ordered_float::OrderedFloat;
use rustc_hash::{FxHashMap, FxHashSet};
use wherefore_integer::Int;

use super::family::{Families, Family};
use super::table::Node;
use crate::catalogue::Fault;

impl Families {
    /// Just the nodes of one family, children first. The two terminals come first, and the family
    /// itself last unless it is [`Family::NEVER`], which has the first terminal alone.
    pub(crate) fn nodes(&self, family: Family) -> Vec<Node> {
        let mut nodes = self.table.nodes[..2.min(family.0 as usize + 1)].to_vec();
        let mut places = FxHashMap::from_iter([(0, 0), (1, 1)]);
        let mut pending = Vec::from_iter((family.0 > 1).then_some(family.0));
        while let Some(&number) = pending.last() {
            let node = self.node(Family(number));
            match (places.get(&node.low), places.get(&node.high)) {
                (Some(&low), Some(&high)) => {
                    places.insert(number, nodes.len() as u32);
                    nodes.push(Node { low, high, ..node });
                    pending.pop();
                }
                (None, _) => pending.push(node.low),
                (_, None) => pending.push(node.high),
            }
        }
        nodes
    }

    /// How many sets there are of size 0, 1 and so on.
    pub(crate) fn counts(&self, family: Family) -> Vec<Int> {
        if family == Family::NEVER {
            return Vec::new();
        }
        let (nodes, mut counts) = (self.nodes(family), Vec::new());
        let mut smaller = vec![Int::default(); nodes.len()];
        loop {
            let mut own = vec![Int::default(), Int::from(i32::from(counts.is_empty()))];
            for node in &nodes[2..] {
                own.push(&own[node.low as usize] + &smaller[node.high as usize]);
            }
            if own.iter().all(Int::is_zero) {
                break;
            }
            counts.push(own[nodes.len() - 1].clone());
            smaller = own;
        }
        counts
    }

    /// The sum over its sets of the product of their faults' weights, and for each fault the part
    /// that the sets with it have.
    pub(crate) fn sums(
        &self,
        family: Family,
        weight: &dyn Fn(Fault) -> f64,
    ) -> (f64, FxHashMap<Fault, f64>) {
        let (nodes, mut below) = (self.nodes(family), vec![0.0, 1.0]);
        let weight = |node: &Node| weight(self.fault_at(node.level).0);
        for node in nodes.iter().skip(2) {
            below.push(below[node.low as usize] + weight(node) * below[node.high as usize]);
        }
        let (mut above, mut parts) = (vec![0.0; nodes.len()], FxHashMap::default());
        above[nodes.len() - 1] = 1.0;
        for (index, node) in nodes.iter().enumerate().skip(2).rev() {
            let with = above[index] * weight(node);
            above[node.low as usize] += above[index];
            above[node.high as usize] += with;
            if let (fault, 0) = self.fault_at(node.level) {
                *parts.entry(fault).or_default() += with * below[node.high as usize];
            }
        }
        (below[nodes.len() - 1], parts)
    }

    /// For each fault in the family, the size of the smallest set that has it.
    pub(crate) fn orders(&self, family: Family) -> FxHashMap<Fault, usize> {
        let (nodes, mut below) = (self.nodes(family), vec![usize::MAX, 0]);
        for node in nodes.iter().skip(2) {
            below.push(below[node.low as usize].min(below[node.high as usize] + 1));
        }
        let (mut above, mut orders) = (vec![usize::MAX; nodes.len()], FxHashMap::default());
        above[nodes.len() - 1] = 0;
        for (index, node) in nodes.iter().enumerate().skip(2).rev() {
            let (low, high, depth) = (node.low as usize, node.high as usize, above[index]);
            above[low] = above[low].min(depth);
            above[high] = above[high].min(depth + 1);
            let least = orders.entry(self.fault_at(node.level).0).or_insert(usize::MAX);
            *least = (depth + 1 + below[high]).min(*least);
        }
        orders
    }

    /// Up to `limit` sets by the rising sum of their faults' costs. The faults of each are rising.
    pub(crate) fn cheapest(
        &self,
        family: Family,
        cost: &dyn Fn(Fault) -> f64,
        limit: usize,
    ) -> Vec<Vec<Fault>> {
        let (nodes, mut least) = (self.nodes(family), vec![f64::INFINITY, 0.0]);
        let fault = |node: &Node| self.fault_at(node.level).0;
        for node in nodes.iter().skip(2) {
            least.push(least[node.low as usize].min(cost(fault(node)) + least[node.high as usize]));
        }
        // Each entry stands for the sets that go on from a node, after some faults.
        let entry = |spent: f64, node: usize, set| {
            (OrderedFloat(-spent - least[node]), node, OrderedFloat(spent), set)
        };
        let mut pending = BinaryHeap::from([entry(0.0, nodes.len() - 1, Vec::new())]);
        let mut sets = Vec::new();
        while let Some((_, mut at, OrderedFloat(mut spent), mut set)) = pending.pop()
            && at != 0
            && sets.len() < limit
        {
            while at > 1 {
                let (node, own) = (&nodes[at], cost(fault(&nodes[at])));
                let (low, high) = (node.low as usize, node.high as usize);
                let with = [&set[..], &[fault(node)]].concat();
                if least[low] < own + least[high] {
                    pending.push(entry(spent + own, high, with));
                    at = low;
                } else {
                    pending.extend((low != 0).then(|| entry(spent, low, set.clone())));
                    (at, spent, set) = (high, spent + own, with);
                }
            }
            set.sort_unstable();
            sets.push(set);
        }
        sets
    }

    /// How many of its sets have no faults but these, which are rising. It stops counting at `limit`.
    pub(crate) fn count_within(&self, family: Family, faults: &[Fault], limit: usize) -> usize {
        self.within(family, faults, limit, &mut FxHashSet::default())
    }

    fn within(
        &self,
        family: Family,
        faults: &[Fault],
        limit: usize,
        barren: &mut FxHashSet<Family>,
    ) -> usize {
        let (mut at, mut count) = (family, 0);
        while at > Family::ALWAYS && count < limit {
            let node = self.node(at);
            let high = Family(node.high);
            if faults.binary_search(&self.fault_at(node.level).0).is_ok() && !barren.contains(&high)
            {
                let more = self.within(high, faults, limit - count, barren);
                barren.extend((more == 0).then_some(high));
                count += more;
            }
            at = Family(node.low);
        }
        limit.min(count + usize::from(at == Family::ALWAYS))
    }
}
