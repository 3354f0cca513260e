//! A rule system as a circuit, for the engines that never list states.
//!
//! `cycle` rewrites the program so that each round of one loop is a step, and the flow turns that
//! round into a circuit. `view` says what can be seen of such a step, as a `Label` does of a
//! concrete one, and `monitors` watch that for formulas and assumptions. `endless` looks for the
//! violations that go on for ever. `reading` and `linger` add what formulas need that count steps.
//! `behaviour` is a step with all that it has `printed`, for the comparison of versions, and
//! `inputs` tells which inputs of a run matter, for causes.

mod behaviour;
mod cycle;
mod endless;
mod inputs;
mod lines;
mod linger;
mod marks;
mod monitors;
mod observed;
mod printed;
mod reading;
mod view;

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use wherefore_checker::Found;
use wherefore_circuit::{Circuit, EventSimulator, Node, Run, Simulator};
use wherefore_flow::{Obstacle, Read, Step, Subject, Unbuilt};
use wherefore_ltl::Formula;
use wherefore_program::ErrorId;
use wherefore_program::interpret::Halt;
use wherefore_system::{Budget, Stop};

use crate::prepare::flow::tested_assertions;
use crate::questions::vacuity::{NO_ENDLESS_RUN, UNTESTED_ASSERTION};
use crate::witness::Witness;
use crate::{Property, RuleSystem, Runs};
pub(crate) use behaviour::Behaviour;
use cycle::Rewritten;
use endless::{Endless, Loops};
pub(crate) use lines::may_print_letter;
pub(crate) use marks::Sign;
pub(crate) use printed::Forms;
use view::View;

/// The flow's number for the end of a run that is no error.
const FINISHED: usize = usize::MAX;

/// The bad states are, in this order: the properties that have one, the steps that cannot be
/// followed, and those that only qualify a `holds`.
pub(crate) struct Encoding {
    pub(crate) circuit: Circuit,
    /// By property: its bad states, or why it has none. A formula may have one for the runs that
    /// end or are cut off, and one for lassos.
    pub(crate) properties: Vec<Result<Range<usize>, &'static str>>,
    /// No property holds unless this is out of reach.
    pub(crate) lost: usize,
    /// Or if this is, for then the assumptions allow no step at all.
    pub(crate) taken: Option<usize>,
    pub(crate) vacuities: Vec<Vacuity>,
    obstacles: Vec<(Obstacle, Node)>,
    reads: Vec<SiteRead>,
    /// The number of inputs that are the program's. The others are choices of the monitors.
    own_inputs: usize,
    /// The latch that says that the program has ended the run, and steps only let time pass.
    is_over: Option<Node>,
}

/// What the bad states of an encoding are to show.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    /// Errors, and the formulas whose every violation shows in a finite run.
    Safety,
    All,
    /// The properties hold. They have no bad states, and all their doubts have one.
    Doubts,
}

/// A doubt about a property that holds, if the bad state is out of reach.
pub(crate) struct Vacuity {
    pub(crate) property: usize,
    pub(crate) bad: usize,
    pub(crate) doubt: String,
}

#[derive(Clone, Copy)]
struct SiteRead {
    site: u32,
    when: Node,
    input: usize,
}

impl Encoding {
    pub(crate) fn new(
        system: &RuleSystem,
        properties: &[Property],
        purpose: Purpose,
        budget: &Budget,
    ) -> Result<Self, Unbuilt> {
        let are_proved = purpose == Purpose::Doubts;
        let is_watched = |formula: &Formula| purpose != Purpose::Safety || formula.is_safety();
        let has_formulas = properties.iter().filter_map(Property::formula).any(is_watched);
        let rewritten = Rewritten::new(system, has_formulas)?;
        let numbers: FxHashMap<&str, usize> =
            properties.iter().map(|it| &*it.entry.id).zip(0..).collect();
        // Formulas see the last step of a run too, so an error that is not asked about has a number.
        let number = |id: &str| Some(numbers.get(id).copied().unwrap_or(properties.len()));
        let property_of = &|halt: &Halt| match *halt {
            Halt::Error(error) => number(&system.error_id(error)),
            Halt::Fault(fault) => number(fault.property_id()),
            _ => Some(FINISHED),
        };
        let (mut step, reads, is_over) =
            step_of(system, &rewritten, property_of, system.atoms.are_timed, budget)?;
        let mut view = View::new(system, &rewritten, &mut step, &reads);
        is_over.into_iter().for_each(|it| view.linger(it, &mut step.circuit));
        let state = Vec::from_iter(step.circuit.latches.iter().map(|latch| latch.node));
        let own_inputs = step.circuit.inputs.len();
        let allowed = view.assume(system, &mut step.circuit, budget)?;
        let goes_on = view.moves_on(&mut step.circuit);
        let goes_on = step.circuit.graph.and(goes_on, allowed);
        step.circuit.constraints.push(goes_on);

        let mut loops = None;
        let mut endless = |formula: &Formula, runs, circuit: &mut Circuit| {
            let loops = loops.get_or_insert_with(|| Loops::new(&view, &state, circuit));
            view.endless((system, runs), formula, loops, circuit, budget)
        };
        let (mut bads, mut hints, mut any_run) = (Vec::new(), Vec::new(), [None; 2]);
        let mut any_loops = Vec::new();
        for (at, property) in properties.iter().enumerate() {
            let circuit = &mut step.circuit;
            let seen =
                property.formula().filter(|it| is_watched(it) && rewritten.unknown_text.is_none());
            if let Some(formula) = seen {
                let vacuities = view.vacuities(system, formula, circuit, budget)?;
                hints.extend(vacuities.into_iter().map(|(doubt, when)| (at, doubt, when)));
                // This doubles the latches, which a proof of safety can do without.
                if (are_proved || !formula.is_safety()) && system.needs_endless_run(formula) {
                    let runs = system.runs_for(formula);
                    let known = &mut any_run[usize::from(runs == Runs::All)];
                    if known.is_none() {
                        let ways = endless(&Formula::constant(false), runs, circuit)?.ok();
                        *known =
                            ways.as_ref().map(|it| circuit.graph.or(it.closes, it.falls_silent));
                        any_loops.extend(ways.filter(|it| Some(it.closes) == *known));
                    }
                    hints.extend(known.map(|when| (at, NO_ENDLESS_RUN.into(), when)));
                }
            }
            let never = circuit.graph.truth(false);
            let ways = match property.formula() {
                _ if are_proved => Err("it has been proved"),
                None => Ok((
                    step.hits.get(&at).map_or(never, |&it| circuit.graph.and(it, view.counts)),
                    None,
                )),
                Some(formula) if !is_watched(formula) => Err("no finite run shows every violation"),
                Some(_) if let Some(reason) = rewritten.unknown_text => Err(reason),
                Some(formula) if formula.is_safety() => {
                    Ok((view.violates(system, formula, circuit, budget)?, None))
                }
                Some(formula) => {
                    let by_prefix = view.violates(system, formula, circuit, budget)?;
                    let ways = endless(formula, system.runs_for(formula), circuit)?;
                    ways.map(|it| (circuit.graph.or(by_prefix, it.falls_silent), Some(it)))
                }
            };
            bads.push(ways.map(|(finite, endless)| {
                let finite = circuit.graph.and(finite, allowed);
                add_violations(circuit, &property.entry.id, finite, endless)
            }));
        }
        for (id, when) in tests_of_assertions(system, &rewritten, &mut step) {
            hints.extend(numbers.get(id).map(|&at| (at, UNTESTED_ASSERTION.into(), when)));
        }
        let Step { mut circuit, obstacles, .. } = step;
        let lost = circuit.graph.any(obstacles.iter().map(|it| it.1));
        let lost = circuit.add_bad("not-modelled", lost);
        let taken = (system.may_allow_no_step() && !are_proved).then(|| {
            let taken = circuit.graph.and(view.is_step, allowed);
            circuit.add_bad("a step", taken)
        });
        let vacuity = |(property, doubt, when): (usize, String, Node)| {
            let endless = any_loops.iter().find(|it| it.closes == when);
            let bad = add_hint(&mut circuit, &doubt, (when, allowed), endless);
            Vacuity { property, bad, doubt }
        };
        let vacuities = hints.into_iter().map(vacuity).collect();
        Ok(Self {
            circuit,
            properties: bads,
            lost,
            taken,
            vacuities,
            obstacles,
            reads,
            own_inputs,
            is_over,
        })
    }

    /// What the last step of a run to [`Self::lost`] meets.
    fn obstacle(&self, states: &[Vec<u128>], run: &Run) -> Option<&Obstacle> {
        let mut simulator = Simulator::new(&self.circuit);
        simulator.evaluate(states.last()?, run.inputs.last()?);
        self.obstacles.iter().find(|it| simulator.holds(it.1)).map(|it| &it.0)
    }

    pub(crate) fn obstacle_in_words(&self, system: &RuleSystem, found: &Found<'_>) -> String {
        let met = self.obstacle(found.states, found.run).expect("one of the obstacles");
        let place = system.location(met.span).map(|it| format!(" at {it}"));
        format!("cannot follow {}{}", met.construct, place.unwrap_or_default())
    }

    /// The same run with 0 in each cell that has no value, as a replay has it.
    pub(crate) fn with_zeros(&self, run: &Run) -> Run {
        let initial = self.circuit.latches.iter().map(|it| it.initial.unwrap_or(0)).collect();
        let row = |given: &Vec<u128>| {
            let mut row = given.clone();
            row[..self.own_inputs].fill(0);
            self.reads.iter().for_each(|read| row[read.input] = given[read.input]);
            row
        };
        Run { initial, inputs: run.inputs.iter().map(row).collect(), repeats: run.repeats.clone() }
    }

    /// The property that has this bad state.
    pub(crate) fn property_of(&self, bad: usize) -> Option<usize> {
        self.properties.iter().position(|it| it.as_ref().is_ok_and(|it| it.contains(&bad)))
    }

    /// The inputs that the program reads on a run to a bad state.
    pub(crate) fn witness(
        &self,
        system: &RuleSystem,
        (run, bad): (&Run, usize),
        budget: &Budget,
    ) -> Result<Witness, Stop> {
        let circuit = &self.circuit;
        let mut is_lasso = circuit.lassos.iter().any(|lasso| lasso.bad == bad);
        let mut simulator = EventSimulator::new(circuit, self.reads.iter().map(|read| read.when));
        let (mut steps, mut marks) = (Vec::<Arc<[i64]>>::new(), Vec::new());
        run.follow(&mut simulator, budget, |row, simulator| {
            if self.is_over.is_some_and(|it| simulator.holds(it)) {
                is_lasso = false;
                return false;
            }
            let inputs = &run.inputs[row];
            let value = |it: &SiteRead| {
                system.code.sites[it.site as usize].ty.wrap(inputs[it.input] as i64)
            };
            let values = self.reads.iter().filter(|read| simulator.holds(read.when)).map(value);
            let same = steps.last().filter(|last| last.iter().copied().eq(values.clone()));
            steps.push(same.cloned().unwrap_or_else(|| values.collect()));
            marks.push(circuit.loop_input.is_some_and(|input| inputs[input] == 1));
            true
        })?;
        // A loop has closed before the last state.
        steps.truncate(steps.len() - usize::from(is_lasso));
        let loop_start = marks[..steps.len()].iter().rposition(|&mark| mark && is_lasso);
        Ok(Witness { steps, loop_start, is_folded: true, ..Witness::default() })
    }
}

/// The bad states of one property.
fn add_violations(
    circuit: &mut Circuit,
    id: &str,
    finite: Node,
    endless: Option<Endless>,
) -> Range<usize> {
    let first = circuit.add_bad(id, finite);
    if let Some(endless) = endless {
        let bad = circuit.add_bad(id, endless.closes);
        circuit.lassos.push(endless.lasso(bad));
    }
    first..circuit.bad.len()
}

/// The bad state that dispels a doubt: an allowed step, or a loop that closes.
fn add_hint(
    circuit: &mut Circuit,
    doubt: &str,
    (when, allowed): (Node, Node),
    endless: Option<&Endless>,
) -> usize {
    let when = if endless.is_some() { when } else { circuit.graph.and(when, allowed) };
    let bad = circuit.add_bad(doubt, when);
    circuit.lassos.extend(endless.map(|it| it.lasso(bad)));
    circuit.bad[bad].is_minor = true;
    bad
}

/// The step, its inputs, and with `lingers` the latch that says that the run is over.
fn step_of(
    system: &RuleSystem,
    rewritten: &Rewritten,
    property_of: &dyn Fn(&Halt) -> Option<usize>,
    lingers: bool,
    budget: &Budget,
) -> Result<(Step, Vec<SiteRead>, Option<Node>), Unbuilt> {
    let (entry, overflow) = (system.reactor.entry, system.reactor.overflow);
    let subject = Subject { program: &rewritten.program, entry, overflow, property_of };
    let mut step = Step::of(subject, &rewritten.cycle, budget)?;
    let is_over = lingers.then(|| linger::add_end(&mut step)).flatten();
    let site_read =
        |&Read { block, when, input }| SiteRead { site: rewritten.sites[&block], when, input };
    let reads: Vec<_> = step.reads.iter().map(site_read).collect();
    for read in &reads {
        let name = system.names.channel(read.site).unwrap_or("input");
        step.circuit.inputs[read.input].name = name.into();
    }
    Ok((step, reads, is_over))
}

/// For each assertion that only steps can test, when one does.
fn tests_of_assertions<'s>(
    system: &'s RuleSystem,
    rewritten: &Rewritten,
    step: &mut Step,
) -> Vec<(&'s str, Node)> {
    let mut tests = FxHashMap::<ErrorId, Vec<Node>>::default();
    for &(procedure, block, when) in &step.entered {
        for error in tested_assertions(&rewritten.program, procedure, block) {
            tests.entry(error).or_default().push(when);
        }
    }
    let mut found = Vec::new();
    for (id, errors) in &system.guarded_assertions {
        if !errors.iter().any(|error| system.start.tested.contains(error)) {
            let all = errors.iter().filter_map(|error| tests.get(error)).flatten();
            found.push((id.as_str(), step.circuit.graph.any(all.copied())));
        }
    }
    found
}
