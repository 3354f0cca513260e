//! The user's own gates, names and labels, for the report.

use wherefore_system::safety::{Node, NodeKind};

use crate::tree::{FaultTree, Kind};

impl FaultTree {
    /// All below a hazard, each before its inputs and with its element. What has no symbol of its
    /// own is told in the labels.
    pub fn picture(&self, hazard: usize) -> Vec<(usize, Node)> {
        let is_shown = self.below([hazard]);
        let shown = indexmap::IndexSet::<usize>::from_iter(
            self.order.iter().rev().copied().filter(|&it| is_shown[it]),
        );
        let mut remarks =
            Vec::from_iter(self.elements.iter().map(|it| Vec::from_iter(it.label.clone())));
        for element in &self.elements {
            let names = |inputs: &[usize]| {
                Vec::from_iter(inputs.iter().map(|&it| self.name(it))).join(", ")
            };
            for (place, &input) in element.inputs.iter().enumerate() {
                let (before, after) = (&element.inputs[..place], &element.inputs[place + 1..]);
                remarks[input].extend(match element.kind {
                    Kind::Dependency(1.0) if place > 0 => {
                        Some(format!("also fails with {}", names(&before[..1])))
                    }
                    Kind::Dependency(chance) if place > 0 => Some(format!(
                        "also fails with {}, at a chance of {chance}",
                        names(&before[..1])
                    )),
                    Kind::Sequence if place > 0 => {
                        Some(format!("only after {}", names(&before[place - 1..])))
                    }
                    Kind::Exclusion => {
                        Some(format!("not after {}", names(&[before, after].concat())))
                    }
                    _ => None,
                });
            }
        }
        let node = |&index: &usize| {
            let element = &self.elements[index];
            let (kind, count) = match element.kind {
                Kind::And => (NodeKind::And, None),
                Kind::Or => (NodeKind::Or, None),
                Kind::Vote(needed) => (NodeKind::Vote, Some(needed)),
                Kind::Not => (NodeKind::Not, None),
                Kind::Xor => (NodeKind::Xor, None),
                Kind::PriorityAnd => (NodeKind::PriorityAnd, None),
                Kind::PriorityOr => (NodeKind::PriorityOr, None),
                Kind::Spare => (NodeKind::Spare, None),
                _ => (NodeKind::Event, None),
            };
            let inputs = element.inputs.iter().filter_map(|it| shown.get_index_of(it)).collect();
            let label = Some(remarks[index].join("; ")).filter(|it| !it.is_empty());
            (
                index,
                Node { kind, name: element.name.clone(), label, inputs, count, ..Node::default() },
            )
        };
        shown.iter().map(node).collect()
    }
}
