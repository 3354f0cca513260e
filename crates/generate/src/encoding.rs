//! Hides a state in variables. Each variable holds one digit of the state's code.

use std::fmt::Write;

use fastrand::Rng;
use rustc_hash::FxHashSet;

use crate::{Language, Settings};

pub(crate) const RADIX: u64 = 4;
const TABLE_LENGTH: usize = 6;
/// Keeps the product of two remainders inside 32 bits.
const MODULUS: i32 = 14_999;
/// How far the lowest and the highest range reach.
const OUTER_WIDTH: i32 = 500_000;

enum Kind {
    /// The value of digit 0; the others follow it.
    Enumerated(i32),
    /// Digit `d` is any value above bound `d`, up to bound `d + 1`.
    Ranged([i32; RADIX as usize + 1]),
    /// A pointer to the table of its digit. The tables hold consecutive numbers, from this one.
    Table(i32),
}

pub(crate) struct Encoding {
    variables: Vec<Kind>,
    /// By mode: the machine's states, then the decoys.
    pub codes: Vec<u64>,
    language: Language,
}

impl Encoding {
    pub(crate) fn random(modes: usize, settings: &Settings, rng: &mut Rng) -> Self {
        let digits = ((2 * modes as u64).ilog(RADIX) + 1).max(3);
        let variables = (0..digits).map(|position| match position % 3 {
            1 if settings.arrays => Kind::Table(rng.i32(0..100)),
            0 | 1 if settings.arithmetic => {
                let mut bounds = [rng.i32(-400..0); RADIX as usize + 1];
                (2..bounds.len()).for_each(|d| bounds[d] = bounds[d - 1] + rng.i32(40..250));
                bounds[0] -= OUTER_WIDTH;
                bounds[RADIX as usize] += OUTER_WIDTH;
                Kind::Ranged(bounds)
            }
            _ => Kind::Enumerated(rng.i32(0..30)),
        });
        let variables = variables.collect();
        let mut used = FxHashSet::default();
        let codes = std::iter::repeat_with(|| rng.u64(..RADIX.pow(digits)));
        let codes = codes.filter(|&code| used.insert(code)).take(modes).collect();
        Self { variables, codes, language: settings.language }
    }

    pub(crate) fn digits(&self) -> usize {
        self.variables.len()
    }

    /// Position 0 is the most significant.
    pub(crate) fn digit(&self, code: u64, position: usize) -> usize {
        (code / RADIX.pow((self.digits() - 1 - position) as u32) % RADIX) as usize
    }

    /// Declares the variables, set to the first state.
    pub(crate) fn declare(&self, out: &mut String) {
        for (position, kind) in self.variables.iter().enumerate() {
            let digit = self.digit(self.codes[0], position);
            let _ = match kind {
                Kind::Enumerated(first) => {
                    writeln!(out, "int a{position} = {};", first + digit as i32)
                }
                Kind::Ranged(bounds) => writeln!(out, "int a{position} = {};", bounds[digit + 1]),
                Kind::Table(first) => {
                    for table in 0..RADIX as usize {
                        let cells = (0..TABLE_LENGTH).map(|at| cell(*first, table, at).to_string());
                        let cells = cells.collect::<Vec<_>>().join(", ");
                        let _ = writeln!(out, "int t{position}_{table}[] = {{{cells}}};");
                    }
                    let pointer = if self.language == Language::C { " *" } else { "[] " };
                    writeln!(out, "int{pointer}a{position} = t{position}_{digit};")
                }
            };
        }
    }

    /// A condition that is true exactly when the variable holds this digit.
    pub(crate) fn test(&self, position: usize, digit: usize, rng: &mut Rng, out: &mut String) {
        let _ = match &self.variables[position] {
            Kind::Enumerated(first) => write!(out, "a{position} == {}", first + digit as i32),
            Kind::Ranged(bounds) => match (bounds[digit], bounds[digit + 1]) {
                (_, high) if digit == 0 => write!(out, "a{position} <= {high}"),
                (low, _) if digit + 1 == RADIX as usize => write!(out, "{low} < a{position}"),
                (low, high) => write!(out, "({low} < a{position} && {high} >= a{position})"),
            },
            Kind::Table(first) => {
                let at = rng.usize(..TABLE_LENGTH);
                write!(out, "{} == a{position}[{at}]", cell(*first, digit, at))
            }
        };
    }

    /// Statements that lead from one code to another.
    pub(crate) fn update(&self, from: u64, to: u64, rng: &mut Rng, out: &mut String) {
        for (position, kind) in self.variables.iter().enumerate() {
            let (before, digit) = (self.digit(from, position), self.digit(to, position));
            let _ = match kind {
                Kind::Ranged(bounds) if before != digit || rng.bool() => {
                    // A remainder by `reach` lies strictly between `-reach` and `reach`.
                    let reach = (bounds[digit + 1] - bounds[digit]) / 2;
                    let (middle, source) = (bounds[digit] + reach, self.mixture(position, rng));
                    writeln!(out, "    a{position} = (({source}) % {reach}) + {middle};")
                }
                Kind::Enumerated(first) if before != digit => {
                    writeln!(out, "    a{position} = {};", first + digit as i32)
                }
                Kind::Table(_) if before != digit => {
                    writeln!(out, "    a{position} = t{position}_{digit};")
                }
                _ => Ok(()),
            };
        }
    }

    /// Some arithmetic on a ranged variable that cannot overflow.
    fn mixture(&self, position: usize, rng: &mut Rng) -> String {
        let (other, offset) = (rng.usize(..self.digits()), rng.i32(1..30_000));
        match (&self.variables[other], rng.u8(..3)) {
            (Kind::Ranged(_), 0) => {
                format!("(a{position} % {MODULUS}) * (a{other} % {MODULUS}) + {offset}")
            }
            (_, 1) => format!("a{position} / {} - {offset}", rng.i32(2..6)),
            _ => format!("a{position} * {} + {offset}", rng.i32(2..10)),
        }
    }
}

fn cell(first: i32, table: usize, at: usize) -> i32 {
    first + (table * TABLE_LENGTH + at) as i32
}
