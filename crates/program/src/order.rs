//! Orders and loops of control-flow graphs and of the call graph.

use wherefore_graph::reverse_postorder;

use crate::{Action, Block, BlockId, ProcId, Procedure, Program, Table};

impl Block {
    pub fn callees(&self) -> impl Iterator<Item = ProcId> {
        self.statements.iter().filter_map(|statement| match statement.action {
            Action::Call { callee, .. } => Some(callee),
            _ => None,
        })
    }
}

impl Procedure {
    /// Once for each call.
    pub fn callees(&self) -> impl Iterator<Item = ProcId> {
        self.blocks.values().iter().flat_map(Block::callees)
    }

    /// The blocks that `start` reaches, in reverse postorder, which follows the source.
    pub fn block_order(&self, start: BlockId) -> Vec<BlockId> {
        let successors = |block| self.blocks[block].terminator.successors().rev();
        reverse_postorder(self.blocks.len(), start, successors)
    }

    /// Which blocks are the target of an edge that goes back in `order`. Every cycle has one.
    pub fn loop_heads(&self, order: &[BlockId]) -> Table<BlockId, bool> {
        let (mut passed, mut heads) = (self.blocks.map(|_| false), self.blocks.map(|_| false));
        for &block in order {
            passed[block] = true;
            for next in self.blocks[block].terminator.successors() {
                heads[next] |= passed[next];
            }
        }
        heads
    }

    /// Whether a path leads from a block to itself without passing one that is avoided.
    pub fn comes_back(&self, start: BlockId, is_avoided: impl Fn(BlockId) -> bool) -> bool {
        let successors = |block| {
            let is_passed = !is_avoided(block);
            self.blocks[block].terminator.successors().filter(move |_| is_passed)
        };
        let reached = reverse_postorder(self.blocks.len(), start, successors);
        reached.into_iter().flat_map(successors).any(|next| next == start)
    }
}

impl Program {
    /// The procedures that `entry` may call, callers first. A call that goes back is recursive.
    pub fn call_order(&self, entry: ProcId) -> Vec<ProcId> {
        reverse_postorder(self.procedures.len(), entry, |caller| self.procedures[caller].callees())
    }

    /// Which procedures have a block with the property, or call one that has.
    pub fn procedures_with(
        &self,
        entry: ProcId,
        property: impl Fn(&Block) -> bool,
    ) -> Table<ProcId, bool> {
        let mut marked = self.procedures.map(|_| false);
        for procedure in self.call_order(entry).into_iter().rev() {
            let mut blocks = self.procedures[procedure].blocks.values().iter();
            marked[procedure] =
                blocks.any(|it| property(it) || it.callees().any(|callee| marked[callee]));
        }
        marked
    }
}
