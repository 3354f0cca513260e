//! Decides which procedures are inlined. The others get summaries.

use wherefore_graph::reverse_postorder;
use wherefore_program::{Action, BlockId, ProcId, Program, Table};

use crate::tuning::MAX_INLINED_SIZE;

pub(super) struct CallPlan {
    /// Those that a run may enter, callers first where that is possible.
    pub(super) used: Vec<ProcId>,
    pub(super) is_summarised: Table<ProcId, bool>,
    /// How many copies of each the flow has.
    pub(super) copies: Table<ProcId, usize>,
    /// Whether one copy may be entered more than once.
    is_repeated: Table<ProcId, bool>,
}

impl CallPlan {
    pub(super) fn new(program: &Program, entry: ProcId, inlines_all: bool) -> Self {
        let callees = program.procedures.map(|procedure| Vec::from_iter(procedure.callees()));
        let used = program.call_order(entry);
        let (mut sites, mut sizes) = (callees.map(|_| 0), callees.map(|_| 0usize));
        used.iter().flat_map(|&it| &callees[it]).for_each(|&callee| sites[callee] += 1);
        let mut is_summarised = callees.map(|_| false);
        for &id in used.iter().rev() {
            let own = &program.procedures[id];
            let inlined = callees[id].iter().filter(|&&it| !is_summarised[it]).map(|&it| sizes[it]);
            sizes[id] =
                inlined.fold(own.blocks.len() + own.actions().count(), usize::saturating_add);
            let reached = reverse_postorder(callees.len(), id, |it| callees[it].iter().copied());
            let is_recursive = reached.into_iter().any(|it| callees[it].contains(&id));
            let is_costly = sites[id] > 1 && sizes[id] > MAX_INLINED_SIZE;
            is_summarised[id] = is_recursive || (is_costly && !inlines_all);
        }
        let mut copies = is_summarised.map(|_| 0usize);
        for &id in &used {
            if is_summarised[id] || id == entry {
                copies[id] = 1;
            }
            for &callee in callees[id].iter().filter(|&&it| !is_summarised[it]) {
                copies[callee] = copies[callee].saturating_add(copies[id]);
            }
        }
        let mut is_repeated = is_summarised.clone();
        let allocates = |&id: &ProcId| {
            program.procedures[id].actions().any(|it| matches!(it, Action::Allocate { .. }))
        };
        let has_heap = used.iter().any(allocates);
        for &id in used.iter().filter(|_| has_heap) {
            for (block, body) in program.procedures[id].blocks.iter() {
                for callee in body.callees() {
                    is_repeated[callee] = is_repeated[callee]
                        || is_repeated[id]
                        || program.procedures[id].comes_back(block, |_| false);
                }
            }
        }
        Self { used, is_summarised, copies, is_repeated }
    }

    /// Whether a run may pass one copy of a block more than once.
    pub(super) fn repeats(&self, program: &Program, id: ProcId, block: BlockId) -> bool {
        self.is_repeated[id] || program.procedures[id].comes_back(block, |_| false)
    }
}
