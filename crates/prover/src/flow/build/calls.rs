//! Decides which procedures are inlined. The others get summaries.

use rustc_hash::FxHashSet;
use wherefore_program::{Action, BlockId, ProcId, Procedure, Program, Table};

/// A procedure of more statements, with all that is inlined in it, is inlined only at a sole call.
const MAX_INLINED_SIZE: usize = 1500;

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
    pub(super) fn new(program: &Program, entry: ProcId) -> Self {
        let callees: Table<ProcId, Vec<ProcId>> = program.procedures.map(|procedure| {
            let callee = |action: &Action| {
                if let Action::Call { callee, .. } = action { Some(*callee) } else { None }
            };
            procedure.actions().filter_map(callee).collect()
        });
        let used = callers_first(&callees, &[entry]);
        let (mut sites, mut sizes) = (callees.map(|_| 0), callees.map(|_| 0usize));
        used.iter().flat_map(|&it| &callees[it]).for_each(|&callee| sites[callee] += 1);
        let mut is_summarised = callees.map(|_| false);
        for &id in used.iter().rev() {
            let own = &program.procedures[id];
            let inlined = callees[id].iter().filter(|&&it| !is_summarised[it]).map(|&it| sizes[it]);
            sizes[id] =
                inlined.fold(own.blocks.len() + own.actions().count(), usize::saturating_add);
            let is_recursive = callers_first(&callees, &callees[id]).contains(&id);
            is_summarised[id] = is_recursive || (sites[id] > 1 && sizes[id] > MAX_INLINED_SIZE);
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
                for statement in &body.statements {
                    if let Action::Call { callee, .. } = statement.action {
                        is_repeated[callee] = is_repeated[callee]
                            || is_repeated[id]
                            || is_in_loop(&program.procedures[id], block);
                    }
                }
            }
        }
        Self { used, is_summarised, copies, is_repeated }
    }

    /// Whether a run may pass one copy of a block more than once.
    pub(super) fn repeats(&self, program: &Program, id: ProcId, block: BlockId) -> bool {
        self.is_repeated[id] || is_in_loop(&program.procedures[id], block)
    }
}

fn is_in_loop(procedure: &Procedure, block: BlockId) -> bool {
    let (mut seen, mut open) = (FxHashSet::default(), vec![block]);
    while let Some(next) = open.pop().filter(|_| !seen.contains(&block)) {
        open.extend(procedure.blocks[next].terminator.successors().filter(|&it| seen.insert(it)));
    }
    seen.contains(&block)
}

fn callers_first(callees: &Table<ProcId, Vec<ProcId>>, roots: &[ProcId]) -> Vec<ProcId> {
    let (mut seen, mut order) = (FxHashSet::default(), Vec::new());
    let mut open: Vec<_> = roots.iter().map(|&root| (root, false)).collect();
    while let Some((id, is_done)) = open.pop() {
        if is_done {
            order.push(id);
        } else if seen.insert(id) {
            open.push((id, true));
            open.extend(callees[id].iter().map(|&callee| (callee, false)));
        }
    }
    order.reverse();
    order
}
