//! The factored tree. It is checked to have exactly the cut sets that it was made from.

mod factor;
mod fingerprint;

use indexmap::IndexSet;
use wherefore_system::safety::{Node, NodeKind};
use wherefore_system::{Budget, Failure, Stop};

use crate::catalogue::Fault;
use crate::cuts::CutSets;
use crate::diagram::{Families, Family};
use crate::profile::Profiles;
use crate::sets::Sets;
use crate::study::Study;
use crate::tuning::TREE;
use factor::Factoring;

pub(crate) struct Planter<'a> {
    pub study: &'a Study<'a>,
    pub profiles: &'a Profiles<'a>,
    pub sets: &'a Sets,
}

impl Planter<'_> {
    /// If all sets make too large a tree, it has the listed ones and an undeveloped event.
    pub(crate) fn tree(&self, cuts: &mut CutSets, budget: &Budget) -> Result<Vec<Node>, Failure> {
        let mut listed = Family::NEVER;
        for set in self.sets.minimal.iter().take(self.study.question.settings.listed) {
            let own = cuts.families.of_set(&set.faults)?;
            listed = cuts.families.either(listed, own)?;
        }
        for family in [cuts.minimal, listed] {
            let rest = match (family == cuts.minimal, cuts.missing_from) {
                (false, _) => Some("the cut sets that are not listed"),
                (true, missing) => missing.map(|_| "the cut sets that were not found"),
            };
            let part = TREE.of(budget);
            cuts.families.set_budget(&part);
            let outcome = self.of_family(&mut cuts.families, family, rest, &part);
            cuts.families.set_budget(&Budget::unlimited());
            if !matches!(outcome, Err(Failure::Stopped(_))) {
                return outcome;
            }
        }
        Ok(Vec::new())
    }

    fn of_family(
        &self,
        families: &mut Families,
        family: Family,
        rest: Option<&str>,
        budget: &Budget,
    ) -> Result<Vec<Node>, Failure> {
        let mut factoring = Factoring { families, budget, gates: IndexSet::new() };
        let mut top = factoring.factor(family)?;
        if rest.is_some() || factoring.gates[top].kind == NodeKind::Event {
            let gate = &factoring.gates[top];
            let mut inputs =
                if gate.kind == NodeKind::Or { gate.inputs.clone() } else { vec![top] };
            inputs.extend(rest.map(|_| factoring.add(NodeKind::Undeveloped, 0, Vec::new())));
            top = factoring.add(NodeKind::Or, 0, inputs);
        }
        let mut is_used = Vec::from_iter((0..factoring.gates.len()).map(|it| it == top));
        for (index, gate) in factoring.gates.iter().enumerate().rev() {
            if is_used[index] {
                gate.inputs.iter().for_each(|&input| is_used[input] = true);
            }
        }
        let cut_sets = factoring.cut_sets(&is_used)?;
        if cut_sets[top] != family {
            return Err(Failure::Internal("the factored tree has other cut sets".into()));
        }
        let (Factoring { gates, .. }, order) =
            (factoring, Vec::from_iter((0..=top).rev().filter(|&it| is_used[it])));
        let place = |gate: usize| order.partition_point(|&it| it > gate);
        let node = |&index: &usize| {
            let gate = &gates[index];
            let (fault, occurrence) = families.fault_at(gate.number);
            let mut node = Node {
                kind: gate.kind,
                inputs: gate.inputs.iter().copied().map(place).collect(),
                ..Node::default()
            };
            match gate.kind {
                NodeKind::Event => {
                    node.name = Some(self.study.view.catalogue.name(fault));
                    node.count = (occurrence > 0).then_some(occurrence as usize + 1);
                }
                NodeKind::Vote => node.count = Some(gate.number as usize),
                NodeKind::Undeveloped => node.label = rest.map(String::from),
                _ => {}
            }
            node
        };
        let mut nodes = Vec::from_iter(order.iter().map(node));
        if gates[top].kind == NodeKind::Or {
            let inputs = Vec::from_iter(
                gates[top].inputs.iter().filter(|&&it| gates[it].kind != NodeKind::Undeveloped),
            );
            let shares =
                self.shares(families, &Vec::from_iter(inputs.iter().map(|&&it| cut_sets[it])))?;
            inputs
                .iter()
                .zip(shares)
                .for_each(|(&&input, share)| nodes[place(input)].share = Some(share));
            let mut sorted = std::mem::take(&mut nodes[0].inputs);
            sorted.sort_by_key(|&it| {
                std::cmp::Reverse(nodes[it].share.map(ordered_float::OrderedFloat))
            });
            nodes[0].inputs = sorted;
        }
        Ok(nodes)
    }

    /// Each family's part of the cut sets' sum, or none.
    fn shares(&self, families: &mut Families, parts: &[Family]) -> Result<Vec<f64>, Stop> {
        let (sets, study) = (self.sets, self.study);
        let Some(sum) = sets.sum.filter(|sum| sum.minimal > 0.0) else { return Ok(Vec::new()) };
        if sets.is_product {
            let probability = |fault: Fault| {
                self.profiles.probability(fault, study.longest().and_then(|it| study.times[it]))
            };
            return Ok(parts
                .iter()
                .map(|&part| families.sums(part, &probability).0 / sum.minimal)
                .collect());
        }
        let mut shares = vec![0.0; parts.len()];
        for set in sets.minimal.iter().chain(&sets.further) {
            let own = families.of_set(&set.extends.map_or(set, |it| &sets.minimal[it]).faults)?;
            for (share, &part) in shares.iter_mut().zip(parts) {
                if families.without(own, part)? == Family::NEVER {
                    *share += sets.figure_of(set) / (sum.minimal + sum.further);
                    break;
                }
            }
        }
        Ok(shares)
    }
}
