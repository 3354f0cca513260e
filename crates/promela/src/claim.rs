//! Where a never claim can accept a cycle.

use wherefore_graph::{Components, OUTSIDE};
use wherefore_system::{Budget, Stop};

use crate::program::Program;

pub(crate) struct Claim {
    pub proctype: u32,
    /// Whether it or some process has an accept label.
    pub may_accept: bool,
    frame: usize,
    /// By location: its component, if the claim can accept while it stays there.
    components: Vec<Option<u32>>,
}

impl Claim {
    /// On each step from a state in which the claim or a process is at an accept label.
    pub(crate) const MARK: u64 = 1;

    pub(crate) fn new(program: &Program, proctype: u32, budget: &Budget) -> Result<Self, Stop> {
        let (own, locations) = (&program.proctypes[proctype as usize], &program.locations);
        let mut accepting = locations.iter().filter(|location| location.is_accepting);
        let processes_accept =
            accepting.any(|at| program.proctypes[at.proctype as usize].claim_frame.is_none());
        let arcs = |location: usize| {
            let is_marked = processes_accept || locations[location].is_accepting;
            let transitions = program.transitions_at(&locations[location]).iter();
            transitions.map(move |transition| (u32::from(transition.target), is_marked))
        };
        let start = [usize::from(own.start)].into_iter();
        let found = Components::marked(locations.len(), start, true, arcs, budget)?;
        let accepts = |&it: &u32| it != OUTSIDE && found.accepting[it as usize];
        Ok(Self {
            proctype,
            may_accept: processes_accept
                || locations[own.locations.clone()].iter().any(|at| at.is_accepting),
            frame: own.claim_frame.unwrap_or(0) as usize,
            components: found.of_node.iter().map(|&it| Some(it).filter(accepts)).collect(),
        })
    }

    pub(crate) fn component(&self, state: &[u64]) -> Option<u32> {
        let bytes = &bytemuck::cast_slice::<u64, u8>(state)[self.frame..];
        self.components[usize::from(u16::from_le_bytes([bytes[0], bytes[1]]))]
    }
}
