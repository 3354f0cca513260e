//! Makes a program's state space smaller without changing what a property can see of it.

mod independence;
mod liveness;

use crate::program::{Action, Expr, Probe, Program};
use crate::run::Machine;

/// Each includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reduction {
    None,
    DeadVariables,
    /// Partial-order reduction for statements that only one process can see.
    PrivateSteps,
    /// Also for channels that processes have declared their own with `xr` and `xs`.
    OwnChannels,
}

/// What an expression or a transition depends on and changes.
#[derive(Clone, Debug, Default)]
struct Footprint {
    reads: Vec<u32>,
    writes: Vec<u32>,
    probes: Vec<Probe>,
}

impl Footprint {
    fn add(&mut self, expr: &Expr) {
        expr.clone().walk(&mut |part| match part {
            Expr::Slot(slot) => self.reads.push(slot.variable),
            Expr::Element(place) => self.reads.push(place.slot.variable),
            Expr::Probe(probe) => self.probes.push((**probe).clone()),
            _ => {}
        });
    }

    fn of(action: &mut Action) -> Self {
        let mut footprint = Self { writes: action.written(), ..Self::default() };
        action.operands().into_iter().for_each(|operand| footprint.add(operand));
        footprint
    }
}

/// Who looks at what.
struct Usage {
    /// By transition.
    footprints: Vec<Footprint>,
    /// By variable: whether something reads it other than a transition of a process that can name it.
    is_watched: Vec<bool>,
    /// Those of the whole program and the property.
    probes: Vec<Probe>,
    property: Footprint,
}

impl Usage {
    fn new(program: &mut Program, atoms: &[Expr], claim: Option<u32>) -> Self {
        let mut footprints: Vec<_> =
            program.transitions.iter_mut().map(|each| Footprint::of(&mut each.action)).collect();
        let (mut property, mut outside) = (Footprint::default(), Footprint::default());
        atoms.iter().for_each(|atom| property.add(atom));
        for (proctype, index) in program.proctypes.iter().zip(0..) {
            proctype.provided.iter().for_each(|clause| outside.add(clause));
            // A new process reads its own variables before any is cleared.
            let mut opening = Footprint::default();
            proctype.frame.initial.iter().for_each(|(_, value)| opening.add(value));
            proctype.exclusive.iter().for_each(|declared| opening.add(&declared.channel));
            outside.reads.extend(
                opening
                    .reads
                    .iter()
                    .filter(|&&read| program.variables[read as usize].owner.is_none()),
            );
            outside.probes.extend(opening.probes);
            let locations = program.locations[proctype.locations.clone()]
                .iter()
                .filter(|_| proctype.claim_frame.is_some());
            for transition in locations.flat_map(|location| location.transitions.clone()) {
                let own = &mut footprints[transition as usize];
                if claim == Some(index) {
                    property.reads.extend(own.reads.iter().chain(&own.writes));
                } else {
                    *own = Footprint::default();
                }
            }
        }
        let all = footprints.iter().chain([&property, &outside]);
        let probes: Vec<Probe> =
            all.flat_map(|footprint| footprint.probes.iter().cloned()).collect();
        let remote = probes.iter().filter_map(|probe| {
            if let Probe::Remote(_, place) = probe { Some(&place.slot.variable) } else { None }
        });
        let mut is_watched = vec![false; program.variables.len()];
        remote
            .chain(&property.reads)
            .chain(&outside.reads)
            .for_each(|&variable| is_watched[variable as usize] = true);
        Self { footprints, is_watched, probes, property }
    }
}

/// Replaces the global numbers that nothing writes by their values. Most channels are such.
pub(crate) fn fold_constants(program: &mut Program) {
    let mut machine = Machine::new(program);
    if machine.start(None).is_err() {
        return;
    }
    let (initial, mut is_written) =
        (machine.bytes().to_vec(), vec![false; program.variables.len()]);
    let written = program.transitions.iter().flat_map(|transition| transition.action.written());
    written.for_each(|variable| is_written[variable as usize] = true);
    for operand in
        program.transitions.iter_mut().flat_map(|transition| transition.action.operands())
    {
        operand.walk(&mut |part| match *part {
            Expr::Slot(slot) if !slot.is_local && !is_written[slot.variable as usize] => {
                *part = Expr::Constant(slot.cell.load(&initial, slot.offset));
            }
            _ => {}
        });
    }
}

/// `atoms`, and the claim with this number, are what the property reads.
pub(crate) fn reduce(
    program: &mut Program,
    reduction: Reduction,
    atoms: &[Expr],
    claim: Option<u32>,
) {
    if reduction >= Reduction::DeadVariables {
        let usage = Usage::new(program, atoms, claim);
        let is_scratch = liveness::clear_dead_variables(program, &usage);
        if reduction >= Reduction::PrivateSteps {
            independence::mark(program, &usage, &is_scratch, reduction == Reduction::OwnChannels);
        }
    }
}
