//! The order in which blocks are executed: a weak topological order (Bourdoncle), in which a loop
//! is finished before what follows it, so that as many states as possible meet.

use rustc_hash::FxHashMap;
use wherefore_graph::Components;
use wherefore_program::{BlockId, Procedure, Table};
use wherefore_system::{Budget, Stop};

#[derive(Clone, Copy)]
pub(crate) enum Step {
    Block(BlockId),
    /// Where the states gather that go round a loop again, with the position of its head.
    Again(usize),
}

pub(crate) struct Schedule {
    pub(crate) steps: Vec<Step>,
    positions: Table<BlockId, usize>,
    /// By the position of a loop's head, that of its [`Step::Again`].
    ends: FxHashMap<usize, usize>,
}

impl Schedule {
    pub(crate) fn of(procedure: &Procedure, budget: &Budget) -> Result<Self, Stop> {
        let positions = procedure.blocks.map(|_| 0);
        let mut this = Self { steps: Vec::new(), positions, ends: FxHashMap::default() };
        this.add(procedure, &procedure.block_order(Procedure::ENTRY), budget)?;
        Ok(this)
    }

    /// Where a state goes that jumps from a position to a block.
    pub(crate) fn next(&self, from: usize, to: BlockId) -> usize {
        let position = self.positions[to];
        if position <= from { self.ends[&position] } else { position }
    }

    pub(crate) fn is_head(&self, position: usize) -> bool {
        self.ends.contains_key(&position)
    }

    pub(crate) fn end_of(&self, head: usize) -> usize {
        self.ends[&head]
    }

    /// The blocks are in reverse postorder.
    fn add(
        &mut self,
        procedure: &Procedure,
        blocks: &[BlockId],
        budget: &Budget,
    ) -> Result<(), Stop> {
        let numbers: FxHashMap<BlockId, u32> = blocks.iter().copied().zip(0..).collect();
        let arcs = |at: usize| {
            let successors = procedure.blocks[blocks[at]].terminator.successors();
            successors.filter_map(|it| numbers.get(&it).copied())
        };
        let components = Components::new(blocks.len(), 0..blocks.len(), arcs, budget)?;
        let mut all = Vec::from_iter(components.iter().zip(&components.accepting).map(
            |(members, &is_loop)| {
                let mut members = members.to_vec();
                members.sort_unstable();
                (members, is_loop)
            },
        ));
        // Between components, the order of their first blocks is a topological one.
        all.sort_unstable();
        for (members, is_loop) in all {
            let (head, start) = (blocks[members[0] as usize], self.steps.len());
            self.positions[head] = start;
            self.steps.push(Step::Block(head));
            if is_loop {
                let body = Vec::from_iter(members[1..].iter().map(|&it| blocks[it as usize]));
                self.add(procedure, &body, budget)?;
                self.ends.insert(start, self.steps.len());
                self.steps.push(Step::Again(start));
            }
        }
        Ok(())
    }
}
