//! Computes signals from a word, with a few registers. The same code runs on numbers and builds circuits.

use super::signals::{Id, Signal, Signals};
use super::since::{Counter, Memory};
use crate::{FIRST_OF_STEP, LAST_OF_STEP};

/// Truth values and unsigned counters, as one kind of value.
pub trait Words<T> {
    fn constant(&mut self, width: u32, value: u64) -> T;
    fn not(&mut self, operand: T) -> T;
    fn and(&mut self, left: T, right: T) -> T;
    fn or(&mut self, left: T, right: T) -> T;
    fn choose(&mut self, condition: T, then: T, otherwise: T) -> T;
    fn at_most(&mut self, counter: T, bound: u64) -> T;
    /// A result that does not fit is never chosen.
    fn increment(&mut self, counter: T) -> T;
}

#[derive(Clone, Copy, Debug)]
pub struct Register {
    pub width: u32,
    pub initial: u64,
}

/// What an observer reads at one position.
pub struct Moment<'a, T> {
    /// Those of the timed formula.
    pub atoms: &'a [T],
    pub is_first_of_step: T,
    pub is_last_of_step: T,
    pub guesses: &'a [T],
}

#[derive(Clone, Debug)]
pub struct Observer {
    signals: Signals,
    outputs: Vec<Id>,
    registers: Vec<Register>,
    /// Where the registers of each signal start, and where the last ones end.
    offsets: Vec<usize>,
}

impl Observer {
    /// `None` if it takes more than `limit` registers.
    pub(super) fn new(signals: Signals, outputs: Vec<Id>, limit: usize) -> Option<Self> {
        let (mut registers, mut offsets) = (Vec::new(), vec![0]);
        for (id, &signal) in signals.list.iter().enumerate() {
            match signal {
                Signal::Before(_) => registers.push(Counter(1).register(0)),
                Signal::Since { low, high, .. } => {
                    registers.extend(Memory::of(low, high).registers().take(limit + 1));
                }
                Signal::Timer(_) => registers.push(Counter(signals.spans[&id] + 1).register(0)),
                _ => {}
            }
            offsets.push(Some(registers.len()).filter(|&count| count <= limit)?);
        }
        Some(Self { signals, outputs, registers, offsets })
    }

    pub fn registers(&self) -> &[Register] {
        &self.registers
    }

    /// How many truth values it guesses at each position.
    pub fn guesses(&self) -> usize {
        self.signals.guesses
    }

    /// Gives the atoms of the plain formula, and moves the registers on to the next position.
    pub fn read<T: Copy>(
        &self,
        words: &mut impl Words<T>,
        registers: &mut [T],
        moment: &Moment<'_, T>,
    ) -> Vec<T> {
        let (mut values, ticks) = (Vec::with_capacity(self.offsets.len()), moment.is_last_of_step);
        for (id, &signal) in self.signals.list.iter().enumerate() {
            let own = &mut registers[self.offsets[id]..self.offsets[id + 1]];
            values.push(match signal {
                Signal::Constant(value) => words.constant(1, value.into()),
                Signal::Atom(index) => moment.atoms[index],
                Signal::FirstOfStep => moment.is_first_of_step,
                Signal::LastOfStep => ticks,
                Signal::Guess(index) => moment.guesses[index],
                Signal::Not(a) => words.not(values[a]),
                Signal::And(a, b) => words.and(values[a], values[b]),
                Signal::Before(a) => std::mem::replace(&mut own[0], values[a]),
                Signal::Since { keep, start, low, high } => {
                    Memory::of(low, high).read(words, own, [values[keep], values[start], ticks])
                }
                Signal::Timer(start) => {
                    let counter = Counter(self.signals.spans[&id] + 1);
                    let count = counter.started(words, own[0], values[start]);
                    let (is_full, advanced) =
                        (counter.is_full(words, count), counter.advanced(words, count, ticks));
                    let ends = words.and(is_full, ticks);
                    std::mem::replace(&mut own[0], counter.set(words, advanced, ends, 0))
                }
                Signal::AtMost(a, bound) => words.at_most(values[a], bound.into()),
            });
        }
        self.outputs.iter().map(|&id| values[id]).collect()
    }

    pub(crate) fn start(&self) -> Vec<u64> {
        self.registers.iter().map(|register| register.initial).collect()
    }

    /// For each combination of guesses: the registers after a letter, and the plain formula's valuation.
    pub(crate) fn outcomes(
        &self,
        registers: &[u64],
        valuation: u64,
    ) -> impl Iterator<Item = (Vec<u64>, u64)> {
        let bits = |word: u64| std::array::from_fn::<u64, 64, _>(|bit| word >> bit & 1);
        let atoms = bits(valuation);
        (0..1 << self.guesses()).map(move |guesses| {
            let moment = Moment {
                atoms: &atoms,
                is_first_of_step: u64::from(valuation & FIRST_OF_STEP != 0),
                is_last_of_step: u64::from(valuation & LAST_OF_STEP != 0),
                guesses: if self.guesses() == 0 { &[] } else { &bits(guesses) },
            };
            let mut after = registers.to_vec();
            let outputs = self.read(&mut Numbers, &mut after, &moment);
            (after, outputs.into_iter().rev().fold(0, |all, bit| all << 1 | bit))
        })
    }
}

struct Numbers;

impl Words<u64> for Numbers {
    fn constant(&mut self, _: u32, value: u64) -> u64 {
        value
    }

    fn not(&mut self, operand: u64) -> u64 {
        operand ^ 1
    }

    fn and(&mut self, left: u64, right: u64) -> u64 {
        left & right
    }

    fn or(&mut self, left: u64, right: u64) -> u64 {
        left | right
    }

    fn choose(&mut self, condition: u64, then: u64, otherwise: u64) -> u64 {
        if condition == 1 { then } else { otherwise }
    }

    fn at_most(&mut self, counter: u64, bound: u64) -> u64 {
        u64::from(counter <= bound)
    }

    fn increment(&mut self, counter: u64) -> u64 {
        counter + 1
    }
}
