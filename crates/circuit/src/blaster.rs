//! The bits of the nodes of a growing graph that has inputs and no latches, made as they are needed.

use std::ops::Range;

use wherefore_system::{Budget, Stop};

use crate::{Aig, Gate, Graph, Lit, Node, Op};

#[derive(Default)]
pub struct Blaster {
    pub aig: Aig,
    /// For each node, its place in `pool`: empty until it is blasted.
    places: Vec<Range<u32>>,
    pool: Vec<Lit>,
    /// The inputs that have bits, in the order in which they got them.
    pub inputs: Vec<Node>,
}

impl Blaster {
    /// The lowest first. There are none unless the node has been blasted.
    pub fn bits(&self, node: Node) -> &[Lit] {
        bits_in(&self.places, &self.pool, node)
    }

    pub fn blast(&mut self, graph: &Graph, root: Node, budget: &Budget) -> Result<&[Lit], Stop> {
        self.places.resize(graph.len(), 0..0);
        let mut pending = vec![root];
        while let Some(&node) = pending.last() {
            let is_missing = |node: &Node| self.places[node.index()].is_empty();
            if !is_missing(&node) {
                pending.pop();
            } else if let Some(operand) = graph.op(node).operands().find(is_missing) {
                pending.push(operand);
            } else {
                let (op, width, before) =
                    (graph.op(node), graph.width(node), self.aig.gates().len());
                let lits = if let Op::Input(index) = op {
                    self.inputs.push(node);
                    (0..width).map(|_| self.aig.push(Gate::Input(index as u32))).collect()
                } else {
                    self.aig.blast(op, width, |it| bits_in(&self.places, &self.pool, it))
                };
                let start = self.pool.len() as u32;
                self.pool.extend(lits);
                self.places[node.index()] = start..start + width;
                budget.spend(
                    crate::tuning::GATE_WORK * (1 + self.aig.gates().len() - before) as u64,
                )?;
                if self.aig.gates().len().ilog2() > before.ilog2() {
                    budget.reserve(2 * self.aig.gates().len() * crate::tuning::BYTES_PER_GATE)?;
                }
            }
        }
        Ok(self.bits(root))
    }
}

fn bits_in<'a>(places: &[Range<u32>], pool: &'a [Lit], node: Node) -> &'a [Lit] {
    places.get(node.index()).map_or(&[], |it| &pool[it.start as usize..it.end as usize])
}
