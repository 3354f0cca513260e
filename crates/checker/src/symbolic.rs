//! The engines that work on a circuit, for any language that has one.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::thread::Scope;

use wherefore_circuit::{Circuit, Run, Words};
use wherefore_diagrams::{Error, Reachable, Relation};
use wherefore_sat::{Bounded, Ic3, Induction, Lemmas, Outcome, Problem, Search};
use wherefore_system::{Budget, Evidence, Failure, Stop};

use wherefore_walk::Walker;

use crate::tuning::WALKING_DELAY_PER_NODE;
use crate::{Portfolio, Share, Threaded};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Symbolic {
    /// Shortest runs, up to a rising bound.
    Bounded,
    Induction,
    Ic3,
    /// All reachable states, as a decision diagram.
    Diagrams,
    /// IC3 with lemmas on whole words, which also rules out lassos.
    Lemmas,
    /// Random runs that hold their inputs.
    Random,
}

/// A circuit, and the owner of its bad conditions.
pub trait Goals: Sync {
    /// Each engine asks in its first turn, so it can be built late. It must not end a turn. The
    /// error says why there is none.
    fn circuit(&self, budget: &Budget) -> Result<Result<&Circuit, &str>, Failure>;

    /// Whether the engines should have another turn.
    fn is_needed(&self) -> bool;

    /// Whether some other engine is filling the memory, and will give it back if it fails.
    fn has_rival_for_memory(&self) -> bool {
        false
    }

    /// Once false, it stays so.
    fn is_open(&self, bad: usize) -> bool;

    /// The circuit has this run. It must still be replayed on the model that the circuit stands for.
    fn reached(&self, bad: usize, found: &Found<'_>) -> Result<(), Failure>;

    fn unreachable(
        &self,
        bad: usize,
        engine: Symbolic,
        evidence: &dyn Evidence,
    ) -> Result<(), Failure>;

    /// Gets all that the diagrams can tell. It is called again if they outgrow their store.
    fn analyse(&self, relation: &Relation<'_>, reachable: &Reachable) -> Result<(), Error> {
        (0..relation.circuit().bad.len()).try_for_each(|bad| decide(self, bad, relation, reachable))
    }
}

/// What the first engine that needs it makes for all.
#[derive(Default)]
struct Shared<'a> {
    problem: OnceLock<Arc<Problem>>,
    words: OnceLock<Arc<Words>>,
    walker: OnceLock<Option<Mutex<Walker<'a>>>>,
}

pub struct Found<'a> {
    pub engine: Symbolic,
    pub run: &'a Run,
    /// The values of the latches along it, at the end of each of its rows.
    pub states: &'a [Vec<u128>],
    pub is_shortest: bool,
}

/// Tells the owner of an open condition what the diagrams say of it.
pub fn decide(
    goals: &(impl Goals + ?Sized),
    bad: usize,
    relation: &Relation<'_>,
    reachable: &Reachable,
) -> Result<(), Error> {
    if !goals.is_open(bad) {
        return Ok(());
    }
    let (circuit, engine) = (relation.circuit(), Symbolic::Diagrams);
    let targets = relation.satisfying(reachable.states(), circuit.bad[bad].condition)?;
    if relation.store.is_empty(&targets) {
        return Ok(goals.unreachable(bad, engine, reachable)?);
    }
    let (run, is_shortest) = relation.run_to(bad, &targets)?;
    let states = &run.confirm(circuit, bad, relation.store.budget())?;
    Ok(goals.reached(bad, &Found { engine, run: &run, states, is_shortest })?)
}

impl Symbolic {
    /// Those for any circuit.
    pub const ALL: [Self; 4] = [Self::Bounded, Self::Induction, Self::Ic3, Self::Diagrams];
    /// With those that suit only a step that takes any inputs, and has timers.
    pub const FOR_CONTROLLERS: [Self; 6] =
        [Self::Bounded, Self::Induction, Self::Ic3, Self::Diagrams, Self::Lemmas, Self::Random];

    pub fn name(self) -> &'static str {
        match self {
            Self::Bounded => "bmc",
            Self::Induction => "k-induction",
            Self::Ic3 => "ic3",
            Self::Diagrams => "diagrams",
            Self::Lemmas => "lemmas",
            Self::Random => "random",
        }
    }

    /// For the thread of an engine that asks one circuit after another.
    pub fn run_alone(self, goals: &dyn Goals, turn: &Budget) -> Result<(), Failure> {
        self.run(goals, &Shared::default(), turn)
    }

    /// An engine that a rival has left no memory waits for its end, and starts again.
    fn run<'a>(
        self,
        goals: &'a dyn Goals,
        shared: &Shared<'a>,
        turn: &Budget,
    ) -> Result<(), Failure> {
        match self.attempt(goals, shared, turn) {
            Err(Failure::Stopped(Stop::Memory)) if goals.has_rival_for_memory() => {
                while goals.has_rival_for_memory() {
                    turn.spend(turn.work_left())?;
                }
                self.attempt(goals, shared, turn)
            }
            outcome => outcome,
        }
    }

    fn attempt<'a>(
        self,
        goals: &'a dyn Goals,
        shared: &Shared<'a>,
        turn: &Budget,
    ) -> Result<(), Failure> {
        let circuit = match goals.circuit(turn)? {
            Ok(circuit) => circuit,
            Err(reason) => {
                turn.set_progress(reason.to_owned());
                return Ok(());
            }
        };
        let problem = || match shared.problem.get() {
            Some(problem) => Ok(Arc::clone(problem)),
            None => Problem::new(circuit.clone(), turn)
                .map(|it| Arc::clone(shared.problem.get_or_init(|| it.into()))),
        };
        if matches!(self, Self::Lemmas | Self::Random) {
            turn.spend(WALKING_DELAY_PER_NODE * circuit.graph.len() as u64)?;
        }
        let words = || shared.words.get_or_init(|| Words::of(circuit).into());
        let new_walker = || Walker::new(circuit, words().clone(), turn).map(Mutex::new);
        let walker = || shared.walker.get_or_init(new_walker).as_ref();
        let mut search: Box<dyn Search + '_> = match self {
            Self::Bounded => Box::new(Bounded::new(problem()?)),
            Self::Induction => Box::new(Induction::new(problem()?)),
            Self::Ic3 => Box::new(Ic3::new(problem()?)),
            Self::Lemmas => Box::new(Lemmas::new(circuit, words(), walker())),
            Self::Random => return walker().map_or(Ok(()), |it| walk(circuit, it, goals, turn)),
            Self::Diagrams => {
                let analyse =
                    |relation: &Relation<'_>| goals.analyse(relation, &relation.reachable()?);
                return wherefore_diagrams::analyse(circuit, turn, analyse);
            }
        };
        self.search(&mut *search, circuit, goals, turn)
    }

    fn search(
        self,
        search: &mut dyn Search,
        circuit: &Circuit,
        goals: &dyn Goals,
        turn: &Budget,
    ) -> Result<(), Failure> {
        // A quota of its own hands control back before each pause, so that progress can be noted.
        let slice = turn.part(None);
        loop {
            slice.allow(turn.work_left());
            let outcome = search.advance(&|bad| goals.is_open(bad), &slice);
            if let Some(bad) = (0..circuit.bad.len()).rev().find(|&bad| goals.is_open(bad)) {
                turn.set_progress(search.progress(bad));
            }
            match outcome {
                Err(Failure::Stopped(Stop::Turn)) => turn.spend(0)?,
                Err(failure) => return Err(failure),
                Ok(None) => return Ok(()),
                Ok(Some((bad, Outcome::Holds(proof)))) => goals.unreachable(bad, self, &proof)?,
                Ok(Some((bad, Outcome::Violated(run)))) => {
                    let (states, is_shortest) = (
                        &run.confirm(circuit, bad, turn)?,
                        matches!(self, Self::Bounded | Self::Induction),
                    );
                    goals.reached(bad, &Found { engine: self, run: &run, states, is_shortest })?;
                }
            }
        }
    }
}

fn walk(
    circuit: &Circuit,
    walker: &Mutex<Walker<'_>>,
    goals: &dyn Goals,
    turn: &Budget,
) -> Result<(), Failure> {
    let mut open = Vec::from_iter(0..circuit.bad.len());
    loop {
        open.retain(|&bad| goals.is_open(bad));
        if open.is_empty() {
            return Ok(());
        }
        let mut walker = walker.lock().unwrap_or_else(PoisonError::into_inner);
        walker.seek(&open);
        let mut found = Vec::new();
        while found.is_empty() && turn.work_left() > 0 {
            found = walker.walk(turn)?;
        }
        let (walks, steps) = walker.progress();
        drop(walker);
        // The longest first, since its owner may learn of the others from it.
        for (bad, run) in found.iter().rev().filter(|it| goals.is_open(it.0)) {
            let states = &run.confirm(circuit, *bad, turn)?;
            goals.reached(
                *bad,
                &Found { engine: Symbolic::Random, run, states, is_shortest: false },
            )?;
        }
        turn.set_progress(format!("{walks} runs of up to {steps} steps"));
        turn.spend(0)?;
    }
}

impl<'scope> Portfolio<'scope> {
    /// Adds engines that share the goals, and the bits of their circuit.
    pub fn add_symbolic(
        &mut self,
        scope: &'scope Scope<'scope, '_>,
        goals: &'scope dyn Goals,
        engines: impl IntoIterator<Item = (Symbolic, Share)>,
    ) {
        let shared = Arc::new(Shared::default());
        for (engine, share) in engines {
            let shared = Arc::clone(&shared);
            let work = move |turn: &Budget| engine.run(goals, &shared, turn);
            self.add(
                Threaded::new(scope, engine.name(), work).needed_while(|| goals.is_needed()),
                share,
            );
        }
    }
}
