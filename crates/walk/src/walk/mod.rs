//! One walk after another, each from a state of the archive.

mod linger;

use std::collections::BTreeMap;
use std::sync::Arc;

use fastrand::Rng;
use wherefore_circuit::{Circuit, EVALUATION_WORK, EventSimulator, Node, Run, Words};
use wherefore_system::{Budget, Stop};

use crate::archive::{Archive, Place};
use crate::choice::{Aim, Chooser};
use crate::leap::Leaper;
use crate::path::Path;
use crate::steer::Steering;
use crate::tuning::{
    FOCUS, MAX_MOVES, MAX_REPLAY_WORK, MAX_STEPS, MOVES_PER_WALK, NEAR_INPUTS, NEIGHBOURS,
    NOISE_STEPS, REPLAY_WORK_PER_NODE, SAMPLES, SETUP_WORK_PER_NODE, STEP_WORK, WAIT_DIVISOR,
    WALK_WORK,
};

pub struct Walker<'a> {
    circuit: &'a Circuit,
    words: Arc<Words>,
    chooser: Chooser,
    simulator: EventSimulator,
    leaper: Leaper,
    archive: Archive,
    rng: Rng,
    initial: Vec<u128>,
    /// By latch: some of those that it has a say in.
    followers: Vec<Vec<usize>>,
    /// By bad condition, once it is needed.
    near_inputs: BTreeMap<usize, Vec<usize>>,
    /// The bad conditions that are sought.
    open: Vec<usize>,
    /// By bad condition.
    found: BTreeMap<usize, Find>,
    samples: Vec<Box<[u128]>>,
    max_steps: u64,
    replay_work: u64,
    /// The current run is this path, and then so many steps under these inputs.
    path: Path,
    inputs: Arc<[u128]>,
    held: u64,
    /// Whether the run has marked a loop, after which none of its states is kept.
    is_closing: bool,
    /// Beside the simulator's.
    work: u64,
    /// Of all work, that of holding inputs for long and of repeating loops. It is kept to half.
    lingering_work: u64,
    /// The work when a latch last had a class for the first time.
    latest_news: u64,
    /// The inputs that are not 0.
    noise: u64,
    walks: u64,
    deepest: u64,
}

/// The shortest run that seems to reach a bad condition. A long one waits for a shorter one.
struct Find {
    path: Path,
    /// The work when the first was found.
    since: u64,
}

/// The run cannot go on.
struct Ended;

impl<'a> Walker<'a> {
    /// A latch without an initial value starts at 0. `None` if that is no initial state.
    pub fn new(circuit: &'a Circuit, words: Arc<Words>, budget: &Budget) -> Option<Self> {
        let mut simulator = EventSimulator::new(circuit, []);
        let initial = Vec::from_iter(circuit.latches.iter().map(|it| it.initial.unwrap_or(0)));
        simulator.set_state(initial.iter().copied());
        if !circuit.is_initial(|node| simulator.value(node)) {
            return None;
        }
        let (mut followers, mut neighbours) = (vec![Vec::new(); circuit.latches.len()], Vec::new());
        for (index, latch) in circuit.latches.iter().enumerate().filter(|it| !words.is_ghost[it.0])
        {
            let near = circuit.nearest_latches(latch.next, FOCUS);
            near.iter().for_each(|&it| followers[it].push(index));
            let others = near.into_iter().filter(|&other| other != index);
            neighbours.extend(others.take(NEIGHBOURS).map(|other| [index, other]));
        }
        let nodes = circuit.graph.len() as u64 + 1;
        budget.count(nodes * SETUP_WORK_PER_NODE);
        let (inputs, mut archive) =
            (Arc::from(vec![0; circuit.inputs.len()]), Archive::new(circuit, &words, neighbours));
        initial.iter().enumerate().for_each(|(latch, &value)| _ = archive.set(latch, value));
        archive.note_start();
        archive.places.push(Place {
            state: initial[..].into(),
            inputs: Arc::clone(&inputs),
            path: Path::default(),
            latch: 0,
            visits: 0,
        });
        Some(Self {
            circuit,
            chooser: Chooser::new(&words),
            simulator,
            leaper: Leaper::new(circuit, &words.is_ghost),
            words,
            archive,
            rng: Rng::with_seed(1),
            initial,
            followers,
            near_inputs: BTreeMap::new(),
            open: Vec::new(),
            found: BTreeMap::new(),
            samples: Vec::new(),
            max_steps: MAX_STEPS.min(MAX_REPLAY_WORK / REPLAY_WORK_PER_NODE / nodes),
            replay_work: REPLAY_WORK_PER_NODE * nodes,
            path: Path::default(),
            inputs,
            held: 0,
            is_closing: false,
            work: 0,
            lingering_work: 0,
            latest_news: 0,
            noise: 0,
            walks: 0,
            deepest: 0,
        })
    }

    /// The bad conditions that the next walks aim at.
    pub fn seek(&mut self, bads: &[usize]) {
        if self.open != bads {
            self.open = bads.into();
            self.found.retain(|bad, _| bads.contains(bad));
            self.archive.focus_on(self.circuit, bads);
        }
    }

    /// Takes one walk and counts its work. Gives confirmed runs to the bad conditions that it meets.
    pub fn walk(&mut self, budget: &Budget) -> Result<Vec<(usize, Run)>, Stop> {
        let before = self.total_work();
        _ = self.wander();
        self.deepest = self.deepest.max(self.steps());
        self.walks += 1;
        if !self.is_closing {
            let state = self.simulator.state().collect();
            match self.rng.u64(..self.walks) as usize {
                _ if self.samples.len() < SAMPLES => self.samples.push(state),
                at @ ..SAMPLES => self.samples[at] = state,
                _ => {}
            }
        }
        let (now, replay_work) = (self.total_work(), self.replay_work);
        let is_due =
            |_: &usize, it: &mut Find| now - it.since >= it.path.steps * replay_work / WAIT_DIVISOR;
        let due = self.found.extract_if(.., is_due);
        let mut found = Vec::from_iter(due.map(|(bad, it)| (bad, it.path.run(&self.initial))));
        found.retain(|(bad, run)| {
            let condition = self.circuit.bad[*bad].condition;
            let is_followed = run.follow(&mut self.simulator, budget, |_, _| true);
            is_followed == Ok(true) && self.simulator.holds(condition)
        });
        budget.count(WALK_WORK + self.total_work() - before);
        budget.check().map(|()| found)
    }

    /// States that runs have reached, or seem to have: a leap may have erred.
    pub fn samples(&self) -> impl Iterator<Item = &[u128]> {
        self.archive
            .places
            .iter()
            .map(|place| &*place.state)
            .chain(self.samples.iter().map(|it| &**it))
    }

    /// The number of walks, and the steps of the longest run.
    pub fn progress(&self) -> (u64, u64) {
        (self.walks, self.deepest)
    }

    /// The work when some latch last had a kind of value for the first time.
    pub fn latest_news(&self) -> u64 {
        self.latest_news
    }

    /// The work of all walks.
    pub fn total_work(&self) -> u64 {
        self.work + (self.simulator.evaluations() + 2 * self.archive.lookups) * EVALUATION_WORK
    }

    fn steps(&self) -> u64 {
        self.path.steps + self.held
    }

    fn wander(&mut self) -> Result<(), Ended> {
        let (place, aim) = self.chooser.choose(&self.archive.places, &self.open, &mut self.rng);
        let place = &mut self.archive.places[place];
        place.visits += 1;
        let (state, inputs, mut latch) = (place.state.clone(), place.inputs.clone(), place.latch);
        (self.path, self.held, self.is_closing) = (place.path.clone(), 0, false);
        self.load(&state);
        self.use_inputs(inputs);
        if let Aim::Bad(bad) = aim
            && self.rng.u8(..4) == 0
        {
            self.calm_all_but(bad);
        }
        let most_moves =
            if matches!(aim, Aim::Gap(_)) { MOVES_PER_WALK / 3 } else { MOVES_PER_WALK };
        for _ in 0..self.rng.usize(1..=most_moves) {
            let follower = self.followers.get(latch).and_then(|it| self.rng.choice(it)).copied();
            let is_distracted = self.rng.u8(..4) == 0;
            self.change_inputs(match aim {
                Aim::Gap(latch) => Some(self.circuit.latches[latch].next),
                Aim::Bad(bad) if !is_distracted => Some(self.circuit.target(bad)),
                _ => follower.map(|it| self.circuit.latches[it].next),
            });
            let steps = self.rng.u64(2..16);
            match self.rng.u8(..10) {
                0..2 if self.can_linger() => self.linger(Self::hold)?,
                0..3 => self.take(steps)?,
                _ => self.step()?,
            }
            latch = follower.filter(|_| self.rng.u8(..4) == 0).unwrap_or(latch);
        }
        if self.rng.u8(..4) == 0 && self.can_linger() {
            self.linger(Self::repeat_loop)
        } else {
            Ok(())
        }
    }

    /// Sets the inputs to 0 that are far from a bad condition. What they drive cuts every leap short.
    fn calm_all_but(&mut self, bad: usize) {
        let nearest = || self.circuit.nearest_inputs(self.circuit.target(bad), NEAR_INPUTS);
        let mut inputs = vec![0; self.inputs.len()];
        for &input in self
            .near_inputs
            .entry(bad)
            .or_insert_with(nearest)
            .iter()
            .take(self.rng.usize(..=NEAR_INPUTS))
        {
            inputs[input] = self.inputs[input];
        }
        self.use_inputs(inputs.into());
    }

    fn can_linger(&self) -> bool {
        2 * self.lingering_work <= self.total_work()
    }

    fn linger(&mut self, long: fn(&mut Self) -> Result<(), Ended>) -> Result<(), Ended> {
        let before = self.total_work();
        let outcome = long(self);
        self.lingering_work += self.total_work() - before;
        outcome
    }

    fn load(&mut self, state: &[u128]) {
        self.simulator.set_state(state.iter().copied());
        state.iter().enumerate().for_each(|(latch, &value)| _ = self.archive.set(latch, value));
        self.work += 4 * state.len() as u64;
    }

    fn use_inputs(&mut self, inputs: Arc<[u128]>) {
        self.path =
            self.path.then(&self.inputs, std::mem::take(&mut self.held), self.archive.modes);
        self.simulator.set_inputs(inputs.iter().copied());
        self.noise = inputs.iter().filter(|&&value| value != 0).count() as u64;
        self.inputs = inputs;
    }

    /// Changes a few inputs, mostly until the node has changed.
    fn change_inputs(&mut self, aim: Option<Node>) {
        let (mut inputs, before) = (self.inputs.to_vec(), aim.map(|it| self.simulator.value(it)));
        let most = 1 << self.rng.u8(..4);
        for _ in 0..self.rng.usize(..=most) {
            let mut steering =
                Steering { circuit: self.circuit, simulator: &self.simulator, rng: &mut self.rng };
            let aimed =
                aim.filter(|_| steering.rng.u8(..8) > 0).and_then(|it| steering.backtrace(it));
            // Inputs that were set for a reason long past would keep the rest of the circuit busy.
            let set = || (0..inputs.len()).filter(|&input| inputs[input] != 0);
            let reset = aimed.is_none() && steering.rng.bool();
            let stale =
                reset.then(|| set().nth(steering.rng.usize(..set().count().max(1)))).flatten();
            let input = aimed.or(stale).or_else(|| steering.rng.choice(0..inputs.len()));
            let Some(input) = input.filter(|&it| Some(it) != self.circuit.loop_input) else {
                continue;
            };
            inputs[input] = if stale.is_some() {
                0
            } else {
                steering.other_value(input, &self.words.inputs[input])
            };
            self.simulator.set_input(input, inputs[input]);
            self.work += 20 * EVALUATION_WORK + inputs.len() as u64;
            if aim.map(|it| self.simulator.value(it)) != before && self.rng.u8(..4) > 0 {
                break;
            }
        }
        self.use_inputs(inputs.into());
    }

    fn take(&mut self, steps: u64) -> Result<(), Ended> {
        (0..steps).try_for_each(|_| self.step())
    }

    fn step(&mut self) -> Result<(), Ended> {
        for &bad in &self.open {
            if self.simulator.holds(self.circuit.bad[bad].condition)
                && self.found.get(&bad).is_none_or(|known| self.steps() + 1 < known.path.steps)
            {
                let since = self.found.get(&bad).map_or(self.total_work(), |known| known.since);
                self.found.insert(
                    bad,
                    Find { path: self.path.then(&self.inputs, self.held + 1, 0), since },
                );
            }
        }
        self.work += STEP_WORK;
        if self.steps() >= self.max_steps || self.path.moves >= MAX_MOVES || !self.simulator.step()
        {
            return Err(Ended);
        }
        self.held += 1;
        let mut changed = Vec::new();
        for &(latch, value) in self.simulator.moved() {
            changed.extend(self.archive.set(latch, value).then_some(latch));
        }
        self.note(&changed);
        Ok(())
    }

    /// Keeps the state if the new class of one of these latches is news.
    fn note(&mut self, changed: &[usize]) {
        let (length, mut kept) =
            (self.steps() + NOISE_STEPS * (u64::from(self.path.moves) + self.noise), None);
        for &latch in changed {
            if self.is_closing || self.words.is_ghost[latch] {
                continue;
            }
            let Some(news) = self.archive.note(latch, length) else { continue };
            let place = *kept.get_or_insert_with(|| {
                let (state, inputs) = (self.simulator.state().collect(), self.inputs.clone());
                let path = self.path.then(&inputs, self.held, self.archive.modes);
                self.archive.keep(Place { state, inputs, path, latch, visits: 0 }, &mut self.rng)
            });
            self.chooser.note(place, news, &self.followers[latch]);
            if news.is_first {
                (self.archive.places[place].latch, self.latest_news) = (latch, self.total_work());
            }
        }
    }
}
