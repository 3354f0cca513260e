//! Inputs for trial runs. Each input statement keeps one habit for a whole run, since a long loop
//! is often got through only by values that are all equal, all rising or all non-zero.

use fastrand::Rng;
use rustc_hash::FxHashMap;
use wherefore_program::interpret::{Address, Environment, Memory};
use wherefore_program::{ExprId, InputSource, Program, Type};
use wherefore_source::Span;

use crate::run::World;

#[derive(Clone, Copy)]
enum Habit {
    Varied,
    Below(i64),
    Uniform,
    /// The next value and the step to the one after.
    Progression(i64, i64),
    /// This value so many more times, and then varied ones.
    Until(i64, u32),
}

/// In each of the first runs, all inputs have one of these habits.
const OPENINGS: [Habit; 6] = [
    Habit::Varied,
    Habit::Progression(3, 1),
    Habit::Progression(3, -1),
    Habit::Progression(0, 0),
    Habit::Progression(2, 0),
    Habit::Below(12),
];

pub(crate) struct Chance<'a> {
    rng: Rng,
    constants: &'a [i64],
    /// Early runs keep to small numbers, which give small arrays and short traces.
    is_modest: bool,
    opening: Option<Habit>,
    habits: FxHashMap<Span, Habit>,
    pub(crate) answers: u64,
}

/// The numbers that the program mentions.
pub(crate) fn constants(program: &Program) -> Vec<i64> {
    let ids = (0..program.exprs.len()).map(ExprId::from);
    let mut all: Vec<_> = ids.filter_map(|id| program.exprs.as_constant(id)).chain([0]).collect();
    all.sort_unstable();
    all.dedup();
    all
}

impl<'a> Chance<'a> {
    pub(crate) fn new(seed: u64, constants: &'a [i64]) -> Self {
        let mut rng = Rng::with_seed(seed);
        let is_modest = seed < 24 || rng.bool();
        Self {
            rng,
            constants,
            is_modest,
            opening: OPENINGS.get(seed as usize).copied(),
            habits: FxHashMap::default(),
            answers: 0,
        }
    }

    fn varied(&mut self, ty: Type) -> i64 {
        let (rng, (min, max)) = (&mut self.rng, ty.bounds());
        match rng.u8(..if self.is_modest { 8 } else { 16 }) {
            0 => 0,
            1 => 1,
            2..=5 => rng.i64(2..10),
            6 => rng.i64(-3..0).max(min as i64),
            7 => rng.i64(..).rem_euclid(40),
            8..=11 => {
                self.constants[rng.usize(..self.constants.len())].wrapping_add(rng.i64(-2..=2) / 2)
            }
            12 => (max as i64).wrapping_sub(rng.i64(0..2)),
            13 => (min as i64).wrapping_add(rng.i64(0..2)),
            _ => rng.i64(..) >> rng.u32(..64),
        }
    }

    fn habit(&mut self, ty: Type) -> Habit {
        let value = self.varied(ty);
        match self.rng.u8(..10) {
            0..=2 => Habit::Varied,
            3 => Habit::Below(self.rng.i64(2..12)),
            4 if !self.is_modest => Habit::Uniform,
            4..=6 => Habit::Progression(value, 0),
            7 => Habit::Progression(value, if self.rng.bool() { 1 } else { -1 }),
            _ => Habit::Until(value, 1 << self.rng.u32(..if self.is_modest { 6 } else { 16 })),
        }
    }

    /// Whole numbers by the habit, and later also fractions, extremes and any bits.
    fn real(&mut self, ty: Type, span: Span) -> i64 {
        let whole = self.next(Type::I32, span) as f64;
        let extremes = [0, 1, ty.infinity() - 1, ty.infinity(), ty.nan()];
        let sign = if self.rng.bool() { ty.sign_bit() } else { 0 };
        match self.rng.u8(..if self.is_modest { 4 } else { 8 }) {
            _ if self.opening.is_some() => ty.float(whole),
            0..=2 => ty.float(whole),
            3 | 4 => ty.float(whole / f64::from(1 << self.rng.u8(1..8))),
            5 => sign | extremes[self.rng.usize(..extremes.len())],
            6 => ty.wrap(self.varied(ty)),
            _ => ty.wrap(self.rng.i64(..)),
        }
    }

    fn next(&mut self, ty: Type, span: Span) -> i64 {
        if ty.is_float() {
            return self.real(ty, span);
        }
        self.answers += 1;
        let mut habit =
            self.habits.get(&span).copied().or(self.opening).unwrap_or_else(|| self.habit(ty));
        let value = match &mut habit {
            Habit::Varied | Habit::Until(_, 0) => self.varied(ty),
            Habit::Below(limit) => self.rng.i64(0..*limit),
            Habit::Uniform => self.rng.i64(..),
            Habit::Progression(next, step) => std::mem::replace(next, next.wrapping_add(*step)),
            Habit::Until(value, left) => {
                *left -= 1;
                *value
            }
        };
        self.habits.insert(span, habit);
        if ty == Type::Bool { i64::from(value != 0) } else { value }
    }
}

impl Environment for Chance<'_> {
    fn input(&mut self, source: &InputSource, ty: Type, span: Span) -> Option<i64> {
        if let InputSource::StdinStatus { .. } = source {
            // One read in eight fails.
            return Some(self.rng.i64(0..16));
        }
        let value = self.next(ty, span);
        Some(if *source == InputSource::StdinByte { value & 0xff } else { value })
    }

    fn undefined(&mut self, memory: &Memory, address: Address, span: Span) -> Option<i64> {
        Some(self.next(memory.object(address.object)?.shape.cell_type(address.offset as u64), span))
    }
}

impl World for Chance<'_> {}
