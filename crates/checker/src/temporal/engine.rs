//! The engine of one task: it translates the formula, searches in batches, and publishes.

use std::sync::{Arc, Mutex};

use wherefore_explore::{Exhausted, Layers};
use wherefore_ltl::Automaton;
use wherefore_system::{
    Answer, Assumption, Budget, Entry, Failure, Flags, Halt, Proof, Stop, Subject,
};

use super::ledger::{Ledger, lock};
use super::search::{Found, Search};
use super::{Goal, Strategy, Task};
use crate::tuning::{BUFFER_BYTES, MAX_BATCH_WORK, STATE_WORK, STEP_WORK};
use crate::{Engine, Publisher, batch};

pub(super) struct Searcher<'a, S> {
    task: &'a Task<'a, S>,
    index: usize,
    strategy: Strategy,
    publisher: &'a Publisher<'a>,
    ledger: &'a Mutex<Ledger>,
    automaton: Option<Automaton>,
    /// Whether the translation has outlasted a turn. It starts again in the next.
    is_translating: bool,
    /// Whether a finite run may refute the formula.
    ends_early: bool,
    attempt: Option<Attempt<'a, S>>,
}

/// The search of one subject in one set of layers.
struct Attempt<'a, S> {
    subject: Arc<S>,
    layers: Layers<'a>,
    search: Search,
    /// The work that has been reported for it.
    reported: u64,
}

impl<S: Subject> Attempt<'_, S> {
    fn work(&self) -> u64 {
        let Search { expanded, transitions, .. } = self.search;
        let step_work = STEP_WORK + self.search.graph().states.width() as u64;
        expanded * STATE_WORK + transitions * step_work + self.subject.work()
    }

    /// Threads idle at both ends of a batch, so a search without rivals overruns a short turn.
    fn batch(&self, ledger: &Ledger, turn: &Budget) -> Result<usize, Stop> {
        let state_work = (self.work() / self.search.expanded.max(1)).max(1);
        let work = if ledger.has_rivals() { turn.work_left() } else { u64::MAX };
        let spare = BUFFER_BYTES.min(ledger.held() as usize);
        batch::size(self.search.graph(), work.min(MAX_BATCH_WORK) / state_work, spare, turn)
    }
}

impl<'a, S: Subject + 'a> Searcher<'a, S> {
    pub(super) fn new(
        task: &'a Task<'a, S>,
        index: usize,
        strategy: Strategy,
        publisher: &'a Publisher<'a>,
        ledger: &'a Mutex<Ledger>,
    ) -> Self {
        debug_assert!(task.formula.is_none() || task.goals.len() == 1);
        Self {
            task,
            index,
            strategy,
            publisher,
            ledger,
            automaton: None,
            is_translating: false,
            ends_early: true,
            attempt: None,
        }
    }

    fn open_goals(&self) -> impl Iterator<Item = &'a Goal<'a>> {
        self.task.goals.iter().filter(|goal| self.publisher.results.is_open(goal.id))
    }

    fn note_progress(&self, line: &str) {
        self.open_goals().for_each(|goal| self.publisher.results.note_progress(goal.id, line));
    }

    fn run(&mut self, turn: &Budget) -> Result<(), Failure> {
        if let (Some(formula), None) = (self.task.formula, &self.automaton) {
            self.note_progress("the formula's automaton was not finished");
            let was_translating = std::mem::replace(&mut self.is_translating, true);
            self.automaton = Some(Automaton::of_violations_in_turn(formula, turn)?);
            self.is_translating = false;
            if was_translating {
                // This turn was cut for an engine that starts again, and is too long for a search.
                return Err(Stop::Turn.into());
            }
        }
        if self.attempt.is_none() {
            self.start(Arc::new((self.task.subject)()?), turn)?;
        }
        while self.open_goals().next().is_some() {
            turn.spend(0)?;
            self.search_batch(turn)?;
        }
        Ok(())
    }

    fn start(&mut self, subject: Arc<S>, turn: &Budget) -> Result<(), Stop> {
        let mut layers = match &self.automaton {
            Some(automaton) => Layers::product(subject.clone(), automaton, self.ends_early, turn)?,
            None => Layers::none(subject.clone()),
        };
        if self.strategy.is_fair {
            layers = layers.fair(self.task.place);
        }
        let search = Search::new(layers.top(), self.strategy);
        self.attempt = Some(Attempt { subject, layers, search, reported: 0 });
        Ok(())
    }

    fn attempt(&self) -> &Attempt<'a, S> {
        self.attempt.as_ref().expect("the search has started")
    }

    fn search_batch(&mut self, turn: &Budget) -> Result<(), Failure> {
        let flags = Vec::from_iter(self.open_goals().map(|goal| goal.flag));
        let attempt = self.attempt.as_mut().expect("the search has started");
        let batch = attempt.batch(&lock(self.ledger), turn).map_err(Halt::from);
        let (search, system) = (&mut attempt.search, attempt.layers.top());
        let outcome = batch.and_then(|batch| search.advance(system, &flags, batch, turn));
        let outcome =
            outcome.or_else(|halt| search.salvage(system, &flags, turn).map(Some).ok_or(halt));
        let work = attempt.work();
        turn.count(work - std::mem::replace(&mut attempt.reported, work));

        let total = lock(self.ledger).record(self.index, attempt.search.size());
        self.publisher.results.set_size(total.states, total.transitions);
        let (progress, exhausted) =
            (attempt.search.graph().progress(), attempt.search.exhausted(&flags));
        self.note_progress(&progress);
        turn.set_progress(progress);
        match (outcome, exhausted) {
            (Ok(Some(found)), _) => self.publish(found, turn),
            (Ok(None), Some(exhausted)) => {
                for goal in self.open_goals() {
                    self.publisher.results.put(self.without_violation(goal, &exhausted));
                }
                Ok(())
            }
            (Ok(None), None) => Ok(()),
            (Err(Halt::Stopped(Stop::Interrupted)), _)
                if turn.check().is_ok()
                    && let Some(fallback) = self.attempt().subject.fallback() =>
            {
                tracing::debug!(task = self.name(), "a reduction has proved unsound");
                Ok(self.start(Arc::new(fallback), turn)?)
            }
            (Err(halt), _) => Err(halt.into()),
        }
    }

    fn publish(&mut self, (flag, witness): Found, turn: &Budget) -> Result<(), Failure> {
        let Attempt { subject, layers, .. } = self.attempt();
        let (subject, is_finite) = (Arc::clone(subject), witness.loop_start.is_none());
        let replay = subject.replay(flag, &layers.project(witness)?, self.publisher.sources);
        if matches!(replay, Ok(None)) && is_finite && self.automaton.is_some() {
            // Not every run that refutes a formula shows that on its face, but a lasso does.
            debug_assert!(self.ends_early && flag == Flags::REFUTED);
            self.ends_early = false;
            return Ok(self.start(subject, turn)?);
        }
        let goal = self.open_goals().find(|goal| goal.flag == flag).expect("it was searched for");
        self.publisher.found(self.publisher.entry(goal.id), S::METHOD, replay)
    }

    fn without_violation(&self, goal: &Goal<'_>, exhausted: &Exhausted) -> Entry {
        let (attempt, mut entry) = (self.attempt(), self.publisher.entry(goal.id));
        let coverage = attempt.layers.coverage();
        let reservations = attempt.subject.reservations(goal.flag, coverage);
        if let Some(gap) = &reservations.gap {
            return entry.unknown(self.publisher.in_place(gap));
        }
        reservations.assumptions.iter().for_each(|assumption| entry.assume(assumption));
        if self.strategy.is_fair && coverage.needs_cycles {
            entry.assume(&Assumption::WeakFairness);
        }
        entry.doubts.extend(reservations.doubts.iter().map(|it| self.publisher.in_place(it)));
        entry.answered(Answer::Holds(Proof::of(exhausted).qualified(reservations.qualification)))
    }

    fn give_up(&self, reason: &str) {
        for goal in self.open_goals() {
            self.publisher.results.put(self.publisher.entry(goal.id).unknown(reason));
        }
    }
}

impl<'a, S: Subject + 'a> Engine for Searcher<'a, S> {
    fn name(&self) -> &str {
        self.task.goals.first().map_or("", |goal| goal.id)
    }

    fn advance(&mut self, turn: &Budget) -> Result<(), Failure> {
        let mut outcome = self.run(turn);
        match &outcome {
            Err(Failure::Stopped(Stop::Turn)) => return outcome,
            Err(Failure::Stopped(Stop::Memory)) if turn.check().is_ok() => {
                if lock(self.ledger).defer(self.index) {
                    tracing::debug!(task = self.name(), "waits for memory");
                    self.attempt = None;
                    wherefore_explore::release_free_memory();
                    return Ok(());
                }
                // The others go on, and may end for another reason.
                self.give_up(&format!("{}: {}", Stop::Memory, turn.progress()));
            }
            Err(Failure::Input(error)) if self.strategy.isolates_errors => {
                self.give_up(&self.publisher.in_place(error));
                outcome = Ok(());
            }
            _ => {}
        }
        lock(self.ledger).end(self.index);
        outcome
    }

    fn restarts(&self) -> bool {
        self.is_translating
    }
}
