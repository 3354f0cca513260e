//! Sets a variable to 0 when its value will not be read again, so that states which differ in
//! nothing else become one. That applies to locals, and to globals that only carry values within
//! one step, such as those that models declare `hidden`.

use super::Usage;
use crate::program::{Action, Control, Extent, Program, Type};
use crate::tuning::MAX_LIVE_LOCATIONS;

/// Says for each variable whether it is a global that is 0 between any two steps.
pub(super) fn clear_dead_variables(program: &mut Program, usage: &Usage) -> Vec<bool> {
    let (count, mut sources) = (program.locations.len(), Vec::new());
    let (mut incoming, mut can_rest) = (vec![Vec::new(); count], vec![false; count]);
    program.proctypes.iter().for_each(|proctype| can_rest[proctype.start as usize] = true);
    for (index, location) in program.locations.iter().enumerate() {
        let options = program.transitions_at(location);
        let never_blocks = options
            .iter()
            .any(|each| !each.action.may_block() || matches!(each.action, Action::Else));
        can_rest[index] |= !location.is_in_d_step && (program.has_schedule || !never_blocks);
        for transition in options {
            incoming[transition.target as usize].push(sources.len());
            can_rest[transition.target as usize] |=
                transition.then == Control::Release || matches!(transition.action, Action::Send(_));
            sources.push(index);
        }
    }
    // For each variable, the transitions that read it and those that write it.
    let mut uses = vec![(Vec::new(), Vec::new()); program.variables.len()];
    for (transition, footprint) in usage.footprints.iter().enumerate() {
        footprint.reads.iter().for_each(|&variable| uses[variable as usize].0.push(transition));
        footprint.writes.iter().for_each(|&variable| uses[variable as usize].1.push(transition));
    }
    let mut is_scratch = vec![false; uses.len()];
    let (mut is_live, mut live, mut work) = (vec![false; count], Vec::<usize>::new(), 0);
    for (index, (readers, writers)) in
        uses.iter().enumerate().filter(|(index, _)| !usage.is_watched[*index])
    {
        let (member, owner) = (&program.variables[index].member, program.variables[index].owner);
        let is_set_whole = member.length.is_none() && matches!(member.of_type, Type::Scalar(..));
        work += live.len();
        if work > MAX_LIVE_LOCATIONS {
            break;
        }
        live.drain(..).for_each(|location| is_live[location] = false);
        let mut pending = Vec::from_iter(readers.iter().map(|&at| sources[at]));
        while let Some(location) = pending.pop() {
            if !std::mem::replace(&mut is_live[location], true) {
                let keeps = |transition: &&usize| {
                    !is_set_whole || writers.binary_search(transition).is_err()
                };
                pending.extend(
                    incoming[location].iter().filter(keeps).map(|&transition| sources[transition]),
                );
                live.push(location);
            }
        }
        if owner.is_none() && live.iter().any(|&location| can_rest[location]) {
            continue;
        }
        is_scratch[index] = owner.is_none();
        let size = program.size_of(member.of_type) * member.length.unwrap_or(1);
        let extent = Extent { is_local: owner.is_some(), offset: member.offset, size };
        let leaving =
            live.iter().flat_map(|&location| program.locations[location].transitions.clone());
        let mut candidates: Vec<usize> =
            leaving.map(|at| at as usize).chain(writers.iter().copied()).collect();
        candidates.sort_unstable();
        candidates.dedup();
        for transition in candidates {
            let transition = &mut program.transitions[transition];
            transition.clears.extend((!is_live[transition.target as usize]).then_some(extent));
        }
        match owner.map(|owner| &mut program.proctypes[owner as usize]) {
            Some(proctype) => {
                proctype.frame.clears.extend((!is_live[proctype.start as usize]).then_some(extent))
            }
            None => program.globals.clears.push(extent),
        }
    }
    is_scratch
}
