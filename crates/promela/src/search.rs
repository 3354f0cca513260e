//! The system that is searched for one property: the model, reduced as far as the property allows,
//! and for a formula or a claim its product with that.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use wherefore_ltl::Automaton;
use wherefore_source::{Diagnostic, Sources, Span};
use wherefore_system::{Budget, Expander, Flags, Halt, Label, Successors, System, significant};

use crate::evidence::{self, Path};
use crate::program::{Control, Expr, Probe, Program};
use crate::reduce::{Reduction, reduce};
use crate::run::{Fault, Log, Machine, Move, Runner, Seen};
use crate::{Demand, Promela, Property, Violation};

/// Whether a larger automaton has accepting cycles is left to the search for them.
const MAX_INSPECTED_STATES: usize = 500;

pub struct Search<'a> {
    model: &'a Promela,
    property: &'a Property,
    program: Program,
    budget: &'a Budget,
    /// Accepts the violations of a formula. Its state is the first word of a state.
    automaton: Option<Automaton>,
    is_fair: bool,
    /// Whether a formula may be refuted by a finite run, with `Flags::REFUTED`.
    pub ends_early: bool,
    seen: Mutex<Seen>,
}

/// How a run shows a violation.
#[derive(Clone, Copy, Debug)]
pub enum Ending<'a> {
    /// Its last state has the flag that the property is about.
    Flagged,
    /// It repeats from this state on; each step has its index among its source's successors.
    Loop(usize, &'a [usize]),
}

impl<'a> Search<'a> {
    /// The search for `assertions` also serves `end-states`, and the reverse.
    pub fn new(
        model: &'a Promela,
        property: &'a Property,
        reduction: Reduction,
        is_fair: bool,
        budget: &'a Budget,
    ) -> Result<Self, Halt> {
        let (mut program, mut automaton) = (model.program.clone(), None);
        // Reordering steps changes what is fair, and what a property that counts steps sees.
        let in_order = reduction.min(Reduction::DeadVariables);
        match &property.demand {
            Demand::Assertions | Demand::EndStates => reduce(&mut program, reduction, &[], None),
            Demand::Unsupported(reason) => return Err(reason.clone().into()),
            Demand::Never(claim) => reduce(&mut program, in_order, &[], Some(*claim)),
            Demand::Temporal(temporal) => {
                reduce(
                    &mut program,
                    if is_fair || temporal.has_next { in_order } else { reduction },
                    &temporal.atoms,
                    None,
                );
                automaton = Some(Automaton::of_violations(&temporal.formula, None, budget)?);
            }
        }
        Ok(Self {
            model,
            property,
            program,
            budget,
            automaton,
            is_fair,
            ends_early: true,
            seen: Mutex::default(),
        })
    }

    /// The marks that a cycle must have to be a violation.
    pub fn all_marks(&self) -> u64 {
        if self.is_fair { u64::MAX } else { self.own_marks() }
    }

    fn own_marks(&self) -> u64 {
        self.automaton.as_ref().map_or(1, Automaton::all_marks)
    }

    /// Whether some violations show only as cycles. If not, a search for flags finds them all.
    pub fn needs_cycles(&self) -> bool {
        let Some(automaton) = &self.automaton else {
            let is_claim = matches!(self.property.demand, Demand::Never(_));
            return is_claim && self.program.locations.iter().any(|location| location.is_accepting);
        };
        if automaton.state_count() > MAX_INSPECTED_STATES {
            return true;
        }
        let reachable_from = |start: u32| {
            let (mut is_found, mut pending) = (vec![false; automaton.state_count()], vec![start]);
            while let Some(state) = pending.pop() {
                if !std::mem::replace(&mut is_found[state as usize], true) {
                    pending.extend(automaton.transitions(state).iter().map(|arc| arc.target));
                }
            }
            is_found
        };
        let reachable: Vec<_> = (0..automaton.state_count() as u32).map(reachable_from).collect();
        let leads_back = |from: u32, to: u32| reachable[from as usize][to as usize];
        let may_accept_later = |state: u32| {
            let mut arcs = automaton.transitions(state).iter();
            arcs.any(|arc| {
                (arc.marks != 0 || automaton.all_marks() == 0) && leads_back(arc.target, state)
            })
        };
        let mut states = (0..automaton.state_count() as u32)
            .filter(|&state| !(self.ends_early && automaton.accepts_everything(state)));
        states.any(may_accept_later)
    }

    /// Whether partial-order reduction leaves out any states.
    pub fn reorders(&self) -> bool {
        self.program.locations.iter().any(|location| location.independence != Default::default())
    }

    fn seen(&self) -> MutexGuard<'_, Seen> {
        self.seen.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Whether the search was interrupted because an `xr` or `xs` cannot be relied on.
    pub fn has_met_trespass(&self) -> bool {
        self.seen().trespass
    }

    /// Whether some run ends at a statement that has no meaning.
    pub fn has_met_invalid_statement(&self) -> bool {
        self.seen().invalid
    }

    /// Whether an atomic sequence or a d_step can loop for ever. No step stands for that.
    pub fn has_met_divergence(&self) -> bool {
        self.seen().divergence
    }

    /// After a complete search: the assertions that no run reaches, in any use of their inline.
    pub fn unreached_assertions(&self) -> Vec<Span> {
        let (seen, mut is_reached) = (self.seen(), BTreeMap::new());
        for (number, &span) in self.program.assertions.iter().enumerate() {
            *is_reached.entry(span).or_insert(false) |= seen.asserted.get(number) == Some(&true);
        }
        is_reached.into_iter().filter(|entry| !entry.1).map(|entry| entry.0).collect()
    }

    /// After a complete search: the `p` of each `[] (p -> ...)` that is never true.
    pub fn unmet_triggers(&self) -> Vec<&str> {
        let Demand::Temporal(temporal) = &self.property.demand else { return Vec::new() };
        let met = self.seen().triggers;
        let unmet =
            temporal.triggers.iter().zip(0..u64::BITS).filter(|(_, bit)| met >> bit & 1 == 0);
        unmet.map(|(trigger, _)| trigger.1.as_str()).collect()
    }

    /// An accept label that counts for the property, and that a step can pass without stopping.
    /// Spin sees some of these and not others.
    pub fn hidden_accept_label(&self) -> Option<Span> {
        let (program, demand) = (&self.program, &self.property.demand);
        let reads_labels =
            matches!(demand, Demand::Temporal(it) if it.atoms == [Expr::probe(Probe::Accepting)]);
        let counts = |proctype: u32| match program.proctypes[proctype as usize].claim_frame {
            Some(_) => demand.claim() == Some(proctype),
            None => reads_labels || demand.claim().is_some(),
        };
        let inner = program.transitions.iter().filter(|each| each.then != Control::Release);
        let mut targets = inner.map(|each| &program.locations[usize::from(each.target)]);
        targets.find(|at| at.is_accepting && counts(at.proctype)).map(|at| at.span)
    }

    fn product<'s>(&'s self, budget: &'s Budget) -> Product<'s> {
        let runner = Runner::new(&self.program, budget);
        Product {
            search: self,
            runner,
            inner: Successors::default(),
            claimed: Successors::default(),
            state: Vec::new(),
        }
    }

    /// The run through `states` that violates `property`, replayed on the model.
    pub fn evidence(
        &self,
        property: &Property,
        states: &[&[u64]],
        ending: Ending<'_>,
        sources: &Sources,
    ) -> Result<Violation, String> {
        let (mut product, mut path) = (self.product(&self.model.budget), Path::default());
        let mut expand = |state: &[u64]| {
            let mut successors = Successors::default();
            product.runner.log = Some(Log::default());
            product.expand(state, &mut successors).map_err(|halt| halt.to_string())?;
            Ok::<_, String>((successors, product.runner.log.take().unwrap_or_default()))
        };
        for (at, pair) in states.windows(2).enumerate() {
            let (successors, mut log) = expand(pair[0])?;
            let index = match ending {
                Ending::Loop(_, indices) => Some(indices[at]),
                Ending::Flagged => successors
                    .iter()
                    .position(|(state, _)| significant(state) == significant(pair[1])),
            };
            if matches!(ending, Ending::Loop(start, _) if start == at) {
                path.loop_start = Some(path.moves.len());
            }
            path.moves.extend(log.steps.swap_remove(index.ok_or("a step is impossible")?));
        }
        if let (Ending::Flagged, Demand::Assertions | Demand::Never(_)) = (ending, &property.demand)
        {
            path.moves.extend(expand(states[states.len() - 1])?.1.failure.into_iter().flatten());
        }
        let (program, demand) = (&self.model.program, &property.demand);
        path.close_loop(program, demand.claim())?;
        evidence::judge(program, demand, path, self.is_fair, sources)?
            .ok_or_else(|| "the run does not violate the property".into())
    }
}

pub(crate) fn initial(program: &Program, claim: Option<u32>) -> Result<Machine<'_>, Diagnostic> {
    let mut machine = Machine::new(program);
    let invalid =
        |fault: Fault| Diagnostic::general(format!("in the initial values, {}", fault.described()));
    machine.start(claim).map_err(invalid).map(|()| machine)
}

impl System for Search<'_> {
    fn initial(&self, out: &mut Successors) -> Result<(), Halt> {
        let mut state = initial(&self.program, self.property.demand.claim())?.words;
        state.splice(..0, self.automaton.iter().map(|_| u64::from(Automaton::INITIAL)));
        out.push(&state, Label::default());
        Ok(())
    }

    fn expander(&self) -> Box<dyn Expander + '_> {
        Box::new(self.product(self.budget))
    }
}

struct Product<'a> {
    search: &'a Search<'a>,
    runner: Runner<'a>,
    inner: Successors,
    claimed: Successors,
    state: Vec<u64>,
}

impl Drop for Product<'_> {
    fn drop(&mut self) {
        self.search.seen().add(&self.runner);
    }
}

impl Product<'_> {
    /// Puts the model's steps into `self.inner`, with the marks of fairness above the property's.
    /// Gives the moves of each if there is a log.
    fn expand_model(&mut self, stutters: bool) -> Result<Vec<Vec<Move>>, Halt> {
        let (search, runner) = (self.search, &mut self.runner);
        let shift = search.own_marks().count_ones();
        if search.is_fair && runner.machine.processes.len() as u32 + shift > u64::BITS {
            let message = format!(
                "with this property, --fair supports at most {} processes",
                u64::BITS - shift
            );
            return Err(Diagnostic::error(search.property.span, message).into());
        }
        let outer = runner.log.as_mut().map(std::mem::take);
        self.inner.truncate(0);
        runner.expand(&mut self.inner)?;
        let mut logged =
            outer.and_then(|outer| runner.log.replace(outer)).unwrap_or_default().steps;
        if stutters && !runner.could_move {
            self.inner.push(&runner.machine.words, Label::default());
            logged.extend(runner.log.iter().map(|_| Vec::new()));
        }
        for label in self.inner.labels_mut() {
            label.marks = if search.is_fair {
                (label.marks | !runner.enabled).unbounded_shl(shift)
            } else {
                0
            };
        }
        Ok(logged)
    }

    fn expand_with_automaton(
        &mut self,
        state: &[u64],
        out: &mut Successors,
    ) -> Result<Flags, Halt> {
        let Search {
            automaton: Some(automaton),
            property: Property { demand: Demand::Temporal(temporal), span, .. },
            ..
        } = self.search
        else {
            unreachable!("only a formula has an automaton");
        };
        self.runner.machine.load(&state[1..]);
        let invalid = |fault: Fault| {
            Diagnostic::error(*span, format!("in this formula, {}", fault.described()))
        };
        let valuation = temporal.valuation(&self.runner.machine).map_err(invalid)?;
        let arcs = || automaton.enabled(state[0] as u32, valuation);
        for ((trigger, _), bit) in temporal.triggers.iter().zip(0..u64::BITS) {
            let met = &mut self.runner.seen.triggers;
            // The search sees all states only if the automaton can wait at its start.
            let is_pruned = || {
                state[0] as u32 == Automaton::INITIAL
                    && arcs().all(|arc| arc.target != Automaton::INITIAL)
            };
            if *met >> bit & 1 == 0
                && (is_pruned() || self.runner.machine.holds(trigger) != Ok(false))
            {
                *met |= 1 << bit;
            }
        }
        if self.search.ends_early && arcs().any(|arc| automaton.accepts_everything(arc.target)) {
            return Ok(Flags::REFUTED);
        } else if arcs().next().is_none() {
            return Ok(Flags::NONE);
        }
        let logged = self.expand_model(temporal.stutters)?;
        // The search follows the first step first, and marks lead to violations.
        for has_marks in [true, false] {
            for arc in arcs().filter(|arc| (arc.marks != 0) == has_marks) {
                for (target, label) in self.inner.iter() {
                    self.state.clear();
                    self.state.push(arc.target.into());
                    self.state.extend_from_slice(target);
                    out.push(&self.state, Label { marks: label.marks | arc.marks, ..label });
                }
                self.runner.log.iter_mut().for_each(|log| log.steps.extend_from_slice(&logged));
            }
        }
        Ok(Flags::NONE)
    }

    /// The claim moves first, and then the model.
    fn expand_with_claim(
        &mut self,
        claim: u32,
        state: &[u64],
        out: &mut Successors,
    ) -> Result<Flags, Halt> {
        let machine = &mut self.runner.machine;
        machine.load(state);
        let claim = machine.claim(claim);
        let mark = u64::from(machine.location(claim).is_accepting || machine.is_accepting());
        self.claimed.truncate(0);
        if machine.location(claim).is_final
            || self.runner.expand_claim(claim, &mut self.claimed)?.contains(Flags::FAILURE)
        {
            return Ok(Flags::REFUTED);
        }
        let openings =
            self.runner.log.as_mut().map(|log| std::mem::take(&mut log.steps)).unwrap_or_default();
        let mut openings = openings.into_iter();
        for index in 0..self.claimed.len() {
            let opening = openings.next().unwrap_or_default();
            self.runner.machine.load(self.claimed.state(index));
            if self.runner.machine.location(claim).is_final {
                self.runner.log.iter_mut().for_each(|log| log.failure = Some(opening.clone()));
                return Ok(Flags::REFUTED);
            }
            let logged = self.expand_model(true)?;
            self.inner.iter().for_each(|(target, label)| {
                out.push(target, Label { marks: label.marks | mark, ..label })
            });
            if let Some(log) = &mut self.runner.log {
                log.steps.extend(logged.iter().map(|rest| [&opening[..], rest].concat()));
            }
        }
        Ok(Flags::NONE)
    }
}

impl Expander for Product<'_> {
    fn expand(&mut self, state: &[u64], out: &mut Successors) -> Result<Flags, Halt> {
        match self.search.property.demand {
            Demand::Temporal(_) => self.expand_with_automaton(state, out),
            Demand::Never(claim) => self.expand_with_claim(claim, state, out),
            _ => self.runner.expand_state(state, out),
        }
    }
}
