//! Traces, and their replay. This runs the program as it was read, one statement at a time, with no
//! reduction, no store and no automaton: it shares with a search only what single statements mean.

mod simulation;
mod steps;

use wherefore_ltl::{holds_on_lasso, is_bad_prefix};
use wherefore_source::Sources;
use wherefore_system::{Location, Trace, significant};

use crate::Demand;
use crate::program::Program;
use crate::run::{CLAIM, Machine, Move};
use simulation::Simulation;

/// The trace of a run, given the moves of each of its steps.
pub(crate) fn record(
    program: &Program,
    claim: Option<u32>,
    steps: &[Vec<Move>],
    loop_start: Option<usize>,
    sources: &Sources,
) -> Result<Trace, String> {
    let (mut simulation, mut trace) = (Simulation::new(program, claim, sources)?, Trace::default());
    let (prefix, cycle) = steps.split_at(loop_start.unwrap_or(steps.len()));
    simulation.take_all(prefix, &mut trace)?;
    // Variables that the search has cleared may need one round to get their lasting values.
    for _ in (0..2).filter(|_| loop_start.is_some()) {
        let before = significant(&simulation.machine.words).to_vec();
        trace.loop_start = Some(trace.steps.len());
        simulation.take_all(cycle, &mut trace)?;
        if significant(&simulation.machine.words) == before {
            break;
        }
    }
    trace.end = simulation.fault.map(|(fault, _)| fault.described().to_owned());
    Ok(trace)
}

/// A state between two steps of the system.
struct Rest {
    state: Vec<u64>,
    /// How many steps of the trace come before it.
    position: usize,
    /// The pids that can move from it, and those that move before the next.
    enabled: Vec<u8>,
    moved: Vec<u8>,
}

/// Confirms that a trace violates a property, and says what happens at its end.
pub(crate) fn replay(
    program: &Program,
    demand: &Demand,
    trace: &Trace,
    is_fair: bool,
    sources: &Sources,
) -> Result<Option<String>, String> {
    let mut simulation = Simulation::new(program, demand.claim(), sources)?;
    let (mut rests, mut position) = (Vec::new(), 0);
    loop {
        if simulation.is_at_rest() {
            let enabled =
                simulation.moves_of_processes().iter().map(|found| found.who.pid).collect();
            rests.push(Rest {
                state: simulation.machine.words.clone(),
                position,
                enabled,
                moved: Vec::new(),
            });
        }
        if position == trace.steps.len() {
            break;
        }
        let cause = |cause: String| format!("step {}: {cause}", position + 1);
        let taken = simulation.repeat(&trace.steps[position..]).map_err(cause)?;
        let pids = [taken.who]
            .into_iter()
            .chain(taken.partner.map(|partner| partner.0))
            .map(|who| who.pid);
        position += pids.clone().count();
        rests.last_mut().into_iter().for_each(|rest| rest.moved.extend(pids.clone()));
    }
    let cycle =
        trace.loop_start.map(|start| cycle_of(&rests, start, position, is_fair)).transpose()?;
    let mut machine = Machine::new(program);
    let fault = simulation.fault.filter(|&(_, pid)| (pid == CLAIM) == demand.claim().is_some());
    match (demand, cycle, fault) {
        (Demand::Assertions | Demand::Never(_), None, Some((fault, _))) => {
            Ok(Some(fault.described().into()))
        }
        (Demand::EndStates, None, _)
            if simulation.is_at_rest() && simulation.moves_of_processes().is_empty() =>
        {
            stuck(&simulation.machine, sources).map(Some)
        }
        (&Demand::Never(claim), None, _)
            if simulation.machine.location(simulation.machine.claim(claim)).is_final =>
        {
            Ok(Some("the claim reaches its end".into()))
        }
        (&Demand::Never(claim), Some(cycle), _) if cycle.start < rests.len() - 1 => {
            let is_accepting = |rest: &Rest| {
                machine.load(&rest.state);
                machine.location(machine.claim(claim)).is_accepting || machine.is_accepting()
            };
            rests[cycle]
                .iter()
                .any(is_accepting)
                .then_some(None)
                .ok_or("the loop passes no accept label".into())
        }
        (Demand::Temporal(temporal), cycle, _) => {
            let valuation = |rest: &Rest| {
                machine.load(&rest.state);
                temporal.valuation(&machine).map_err(|fault| fault.described())
            };
            let word = rests.iter().map(valuation).collect::<Result<Vec<_>, _>>()?;
            let is_violated = match cycle {
                None => is_bad_prefix(&temporal.formula, &word),
                Some(cycle) if cycle.end == rests.len() && !temporal.stutters => false,
                Some(cycle) => {
                    !holds_on_lasso(&temporal.formula, &word[..cycle.start], &word[cycle])
                }
            };
            let end =
                trace.loop_start.is_none().then(|| "the formula is false, whatever follows".into());
            is_violated.then_some(end).ok_or("the run does not violate the formula".into())
        }
        _ => Err("the run does not end in a violation".into()),
    }
}

/// The rests that repeat for ever.
fn cycle_of(
    rests: &[Rest],
    start: usize,
    end: usize,
    is_fair: bool,
) -> Result<std::ops::Range<usize>, String> {
    let first = rests
        .iter()
        .position(|rest| rest.position == start)
        .ok_or("the loop starts inside a step")?;
    let last = &rests[rests.len() - 1];
    if last.position != end || significant(&last.state) != significant(&rests[first].state) {
        return Err("the loop does not return to the state that it started from".into());
    } else if start == end && !last.enabled.is_empty() {
        return Err("the run stops although a process can move".into());
    }
    let cycle = first..rests.len() - usize::from(start < end);
    let is_starved = |pid: &&u8| {
        rests[cycle.clone()]
            .iter()
            .all(|rest| rest.enabled.contains(pid) && !rest.moved.contains(pid))
    };
    match last.enabled.iter().find(is_starved).filter(|_| is_fair) {
        Some(pid) => Err(format!("the loop is not fair to process {pid}")),
        None => Ok(cycle),
    }
}

fn stuck(machine: &Machine<'_>, sources: &Sources) -> Result<String, String> {
    let waiting =
        machine.processes.iter().filter(|&&who| !machine.location(who).is_valid_end).map(|&who| {
            let location = machine.location(who);
            let line = Location::of(location.span, sources).map_or(0, |place| place.line);
            format!("{} at line {line}", machine.program.actor(location.proctype, who.pid))
        });
    match waiting.collect::<Vec<_>>().join(", ") {
        none if none.is_empty() => Err("all processes are at a valid end".into()),
        list => Ok(format!("nothing can move; blocked: {list}")),
    }
}
