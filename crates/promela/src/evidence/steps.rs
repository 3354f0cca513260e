//! A move as people read it.

use wherefore_source::Sources;
use wherefore_system::{Change, Location, Step};

use crate::program::{Action, Area, Meaning, Program};
use crate::run::{Machine, Move, Who};

fn parts(taken: &Move) -> impl Iterator<Item = (Who, u32)> {
    [(taken.who, taken.transition)].into_iter().chain(taken.partner)
}

/// One step for each process that takes part, with no effects yet.
pub(super) fn headings(program: &Program, taken: &Move, sources: &Sources) -> Vec<Step> {
    let heading = |(who, transition): (Who, u32)| {
        let statement =
            &program.statements[program.transitions[transition as usize].statement as usize];
        Step {
            actor: Some(program.actor(statement.proctype, who.pid)),
            location: Location::of(statement.span, sources),
            text: Some(statement.text.clone()),
            ..Step::default()
        }
    };
    parts(taken).map(heading).collect()
}

/// The machine has just taken the move, from the state `before`.
pub(super) fn describe(
    machine: &Machine<'_>,
    before: &[u64],
    taken: &Move,
    is_valid: bool,
    sources: &Sources,
) -> Vec<Step> {
    let (program, before) = (machine.program, bytemuck::cast_slice::<u64, u8>(before));
    let mut steps = headings(program, taken, sources);
    let last = steps.len() - 1;
    for (index, (who, transition)) in parts(taken).enumerate().filter(|_| is_valid) {
        let (transition, step) = (&program.transitions[transition as usize], &mut steps[index]);
        match transition.action {
            Action::Exit => continue,
            Action::Send(_) => step.outputs.push(message(machine, '!')),
            Action::Receive(_) => step.outputs.push(message(machine, '?')),
            _ => {}
        }
        let own = &program.proctypes[machine.location(who).proctype as usize].frame;
        for (area, base) in
            [(&program.globals, 0), (own, who.frame)].into_iter().filter(|_| index == last)
        {
            step.changes.extend(changes(machine, area, base, before));
        }
    }
    steps
}

fn changes(
    machine: &Machine<'_>,
    area: &Area,
    base: u32,
    before: &[u8],
) -> impl Iterator<Item = Change> {
    area.leaves.iter().filter_map(move |leaf| {
        let value = leaf.cell.load(machine.bytes(), base + leaf.offset);
        let change = || Change::global(leaf.name.clone(), show(machine, value, leaf.meaning));
        (value != leaf.cell.load(before, base + leaf.offset)).then(change)
    })
}

/// `channel!values` or `channel?values`.
fn message(machine: &Machine<'_>, direction: char) -> String {
    let fields = &machine.ports[machine.last_channel as usize - 1].kind.fields;
    let values =
        machine.message.iter().zip(fields).map(|(&value, field)| show(machine, value, field.2));
    let channel = show(machine, machine.last_channel, Meaning::Channel);
    format!("{channel}{direction}{}", values.collect::<Vec<_>>().join(","))
}

fn show(machine: &Machine<'_>, value: i32, meaning: Meaning) -> String {
    let index = (value as usize).wrapping_sub(1);
    let name = match meaning {
        Meaning::Truth if matches!(value, 0 | 1) => Some((value == 1).to_string()),
        Meaning::Mtype(set) => machine.program.mtypes[set as usize].1.get(index).cloned(),
        Meaning::Channel => machine.ports.get(index).map(|port| match port.owner {
            None => port.channel.name.clone(),
            Some(pid) => {
                let proctype = machine.location(machine.processes[usize::from(pid)]).proctype;
                format!("{}:{}", machine.program.actor(proctype, pid), port.channel.name)
            }
        }),
        _ => None,
    };
    name.unwrap_or_else(|| value.to_string())
}
