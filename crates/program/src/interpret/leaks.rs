//! Allocated objects to which no pointer leads any more.

use rustc_hash::FxHashSet;

use super::machine::Stray;
use super::{Fault, Halt, Machine};

impl Machine<'_> {
    pub(super) fn find_leaks(&mut self, locals_count: bool) -> Result<(), Halt> {
        let (memory, program) = (&self.memory, self.program);
        if memory.allocated.is_empty() {
            return Ok(());
        }
        let roots = program.variables.iter().filter(|(_, it)| locals_count || it.owner.is_none());
        let shadowed = self.frames().iter().flat_map(|frame| &frame.shadowed).map(|it| it.1);
        let mut pending: Vec<u32> =
            roots.filter_map(|(id, _)| memory.home(id)).chain(shadowed).collect();
        let mut reached = FxHashSet::from_iter(pending.iter().copied());
        while let Some(number) = pending.pop() {
            let pointees = memory.pointees(number, program.data_model);
            pending.extend(pointees.into_iter().filter(|&it| reached.insert(it)));
        }
        let Some(&lost) = memory.allocated.iter().find(|it| !reached.contains(it)) else {
            return Ok(());
        };
        self.stray = Some(Stray::Lost(lost));
        Err(Halt::Fault(Fault::Leak))
    }
}
