//! The behaviour: a Mealy machine with errors and counters. State 0 is the first.

use fastrand::Rng;

use crate::Settings;

const MAX_COUNTER_STEPS: u32 = 12;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Rule {
    /// It may step one counter.
    Move { to: usize, output: usize, counter: Option<usize> },
    /// With a guard, the input is rejected unless that counter has that value.
    Fail { label: usize, guard: Option<(usize, u32)> },
}

/// Starts at 0, and rises by `stride` until it is at `limit`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Counter {
    pub stride: u32,
    pub limit: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Machine {
    /// By state and input. An input without a rule is rejected.
    pub(crate) rules: Vec<Vec<Option<Rule>>>,
    pub(crate) counters: Vec<Counter>,
    /// The labels that no state has a rule for.
    pub(crate) decoy_labels: Vec<usize>,
    labels: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Response {
    Output(usize),
    Rejected,
    Error(usize),
}

/// A run in progress.
#[derive(Clone, Debug)]
pub struct Run<'a> {
    machine: &'a Machine,
    state: usize,
    counts: Vec<u32>,
}

impl Run<'_> {
    pub fn step(&mut self, input: usize) -> Response {
        match self.machine.rules[self.state][input] {
            Some(Rule::Move { to, output, counter }) => {
                self.state = to;
                if let Some(index) = counter {
                    self.counts[index] = self.machine.counters[index].after(self.counts[index]);
                }
                Response::Output(output)
            }
            Some(Rule::Fail { label, guard }) if guard.is_none_or(|(c, n)| self.counts[c] == n) => {
                Response::Error(label)
            }
            _ => Response::Rejected,
        }
    }
}

impl Counter {
    fn after(self, value: u32) -> u32 {
        (value + self.stride).min(self.limit)
    }
}

impl Machine {
    pub(crate) fn random(settings: &Settings) -> Self {
        let mut rng = Rng::with_seed(settings.seed);
        let counters = (0..settings.counters).map(|_| {
            let stride = rng.u32(1..=4);
            Counter { stride, limit: stride * rng.u32(2..=MAX_COUNTER_STEPS) }
        });
        let mut machine = Self {
            counters: counters.collect(),
            rules: vec![vec![None; settings.inputs]; settings.states],
            decoy_labels: Vec::new(),
            labels: settings.errors,
        };
        machine.add_moves(settings, &mut rng);
        machine.add_errors(&mut rng);
        machine
    }

    fn add_moves(&mut self, settings: &Settings, rng: &mut Rng) {
        // An input has two likely outputs, which makes more formulas true than chance would.
        let random_move = |rng: &mut Rng, input: usize, to| {
            let output = (input + rng.usize(..2)) % settings.outputs;
            let counts = settings.counters > 0 && rng.usize(..3) == 0;
            Some(Rule::Move { to, output, counter: counts.then(|| rng.usize(..settings.counters)) })
        };
        // A spanning tree first, so that every state can be reached.
        let mut free = Vec::new();
        for to in 1..settings.states {
            free.extend((0..settings.inputs).map(|input| (to - 1, input)));
            let (from, input) = free.swap_remove(rng.usize(..free.len()));
            self.rules[from][input] = random_move(rng, input, to);
        }
        for (state, row) in self.rules.iter_mut().enumerate() {
            let certain = rng.usize(..settings.inputs);
            for (input, rule) in row.iter_mut().enumerate() {
                if rule.is_none() && (input == certain || rng.usize(..3) == 0) {
                    // Few moves go far back, so that the start differs from what follows.
                    let least = if rng.usize(..8) == 0 { 0 } else { state / 2 };
                    let to = rng.usize(least..settings.states);
                    *rule = random_move(rng, input, to);
                }
            }
        }
    }

    /// Errors take the place of rejections, so they leave the infinite runs as they are.
    fn add_errors(&mut self, rng: &mut Rng) {
        let slots = self.rules.iter_mut().flatten().filter(|rule| rule.is_none());
        let mut free: Vec<&mut Option<Rule>> = slots.collect();
        rng.shuffle(&mut free);
        for label in 0..self.labels {
            let is_guarded = !self.counters.is_empty() && rng.bool();
            let guard = is_guarded.then(|| {
                let index = rng.usize(..self.counters.len());
                let Counter { stride, limit } = self.counters[index];
                let missed = if rng.bool() { rng.u32(..stride) } else { 0 };
                (index, limit - stride * rng.u32(..2) - missed)
            });
            match (is_guarded || rng.bool()).then(|| free.pop()).flatten() {
                Some(slot) => *slot = Some(Rule::Fail { label, guard }),
                None => self.decoy_labels.push(label),
            }
        }
    }

    pub fn start(&self) -> Run<'_> {
        Run { machine: self, state: 0, counts: vec![0; self.counters.len()] }
    }

    /// By label.
    pub(crate) fn reachable_errors(&self) -> Vec<bool> {
        let values: Vec<_> = (0..self.counters.len()).map(|index| self.values_of(index)).collect();
        let mut is_reachable = vec![false; self.labels];
        for (state, row) in self.rules.iter().enumerate() {
            for rule in row {
                if let Some(Rule::Fail { label, guard }) = *rule {
                    is_reachable[label] = guard.is_none_or(|(c, n)| values[c][state] >> n & 1 == 1);
                }
            }
        }
        is_reachable
    }

    /// By state: the values that a counter can have there, one bit each.
    fn values_of(&self, index: usize) -> Vec<u64> {
        let (mut values, mut pending) = (vec![0u64; self.rules.len()], vec![(0, 0)]);
        while let Some((state, value)) = pending.pop() {
            if values[state] >> value & 1 == 1 {
                continue;
            }
            values[state] |= 1 << value;
            for rule in &self.rules[state] {
                if let Some(Rule::Move { to, counter, .. }) = *rule {
                    let steps = counter == Some(index);
                    pending
                        .push((to, if steps { self.counters[index].after(value) } else { value }));
                }
            }
        }
        values
    }
}
