//! Checks a recurrent set: a box that a loop of steps maps into itself, with the same letters.

use super::boxes::{check_cases, holds_state};
use super::step::{cell_value, waiting_site};
use super::{Replay, Replayer};
use crate::range::Range;

/// The box is the state in which the replay enters its loop, with these positions widened.
pub(super) fn check(
    replayer: &Replayer,
    replay: &Replay,
    start: usize,
    widened: &[(u32, Range)],
) -> Result<(), String> {
    let (system, machine) = (replayer.system, &replay.at_loop.machine);
    let site = waiting_site(system, machine).ok_or("the loop does not start at an input")?;
    let value = |&slot| Range::single(cell_value(system, machine.memory(), slot).unwrap_or(0));
    let mut ranges: Vec<Range> = system.state.slots.iter().map(value).collect();
    ranges[0] = Range::single(system.code.sites[site as usize].at.into());
    for &(position, range) in widened {
        if !range.includes(std::mem::replace(&mut ranges[position as usize], range)) {
            return Err(format!(
                "the run enters its loop with `{}` outside the recurrent set",
                system.variable_name(position as usize)
            ));
        }
    }
    check_cases(system, replayer.budget, &ranges, |machine| {
        for (number, step) in (start + 1..).zip(&replay.steps[start..]) {
            let given = |index: usize, site| {
                step.label
                    .inputs
                    .get(index)
                    .filter(|input| input.site == site)
                    .map(|input| input.range)
            };
            let seen = machine.step(&given)?;
            let is_rejected = step.ending == super::Ending::Rejected;
            let has_same_letters = seen.conditions == step.label.conditions
                && seen.inputs.len() == step.label.inputs.len()
                && system.names.are_alike(&step.label.output, &seen.output);
            if seen.ending != step.ending || !(is_rejected || has_same_letters) {
                return machine
                    .fail(format!("step {number} differs for some states of the recurrent set"));
            }
        }
        match holds_state(&ranges, &machine.state()?)? {
            true => Ok(Ok(())),
            false => machine.fail("the loop does not come back to where it starts".into()),
        }
    })
}
