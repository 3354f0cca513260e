//! Where a run is tested for leaks: at its end, and in the loops that may keep it from one.

use wherefore_program::{Action, Block, BlockId, ProcId, Procedure, Statement, Terminator};

use crate::lowerer::Lowerer;

impl Lowerer<'_> {
    pub(crate) fn add_leak_tests(&mut self) {
        let Some(entry) = self.program.entry.filter(|_| self.options.checks_leaks) else { return };
        let allocates = |block: &Block| {
            block.statements.iter().any(|it| matches!(it.action, Action::Allocate { .. }))
        };
        let allocating = self.program.procedures_with(entry, allocates);
        if !allocating[entry] {
            return;
        }
        for id in self.program.call_order(entry) {
            self.test_loops(id, allocating[id]);
        }
        // What another function than `main` returns is the caller's to free.
        let locals_count = self.options.entry.is_some();
        let blocks = &mut self.program.procedures[entry].blocks;
        for id in blocks.ids() {
            let block = &mut blocks[id];
            if matches!(block.terminator, Terminator::Return(_)) {
                let action = Action::FindLeaks { locals_count };
                block.statements.push(Statement { action, span: block.span });
            }
        }
    }

    fn test_loops(&mut self, id: ProcId, allocates: bool) {
        let procedure = &mut self.program.procedures[id];
        let order = procedure.block_order(Procedure::ENTRY);
        let heads = procedure.loop_heads(&order);
        for head in order.into_iter().filter(|&it| heads[it]) {
            if allocates || !may_return(procedure, head) {
                let block = &mut procedure.blocks[head];
                let span = if block.span.is_none() { procedure.span } else { block.span };
                let action = Action::FindLeaks { locals_count: true };
                block.statements.insert(0, Statement { action, span });
            }
        }
    }
}

fn may_return(procedure: &Procedure, from: BlockId) -> bool {
    let mut reached = procedure.block_order(from).into_iter();
    reached.any(|it| matches!(procedure.blocks[it].terminator, Terminator::Return(_)))
}
