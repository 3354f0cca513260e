//! Makes rule systems of any size, in C or Java, whose answers are known by construction.
//!
//! A random Mealy `machine` fixes the behaviour, and with it the answers. An `encoding` hides its
//! states in variables, and `text` writes the rules among decoys that can never fire.
//!
//! Internal to Wherefore: the API may change in any release.

mod encoding;
mod machine;
mod properties;
mod text;

use std::ops::RangeInclusive;

use wherefore_system::Verdict;

pub use machine::{Machine, Response, Run};

/// Inputs and outputs are letters.
const MAX_LETTERS: usize = 26;
const MAX_STATES: usize = 1_000_000;
const MAX_PROPERTIES: usize = 10_000;
const MAX_COUNTERS: usize = 100;
const MAX_BYTES: usize = 512 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    C,
    Java,
}

/// The behaviour depends on the seed and the counts alone.
#[derive(Clone, Debug)]
pub struct Settings {
    pub seed: u64,
    pub states: usize,
    pub inputs: usize,
    pub outputs: usize,
    /// Labels, of which about half can be reached.
    pub errors: usize,
    /// LTL formulas.
    pub properties: usize,
    /// Saturating counters that guard errors.
    pub counters: usize,
    pub language: Language,
    /// Hides the state in the ranges of variables that are computed on.
    pub arithmetic: bool,
    /// Nests the rules in functions, each under a part of their guard.
    pub hierarchy: bool,
    /// Hides the state in pointers to constant arrays.
    pub arrays: bool,
    /// Adds decoy rules until the program has about this many bytes.
    pub size: Option<usize>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            seed: 0,
            states: 20,
            inputs: 6,
            outputs: 6,
            errors: 20,
            properties: 20,
            counters: 0,
            language: Language::C,
            arithmetic: false,
            hierarchy: false,
            arrays: false,
            size: None,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Generated {
    pub program: String,
    /// A property file in the layout of RERS.
    pub properties: String,
    /// By property id: `error_N`, then `ltl_N`.
    pub answers: Vec<(String, Verdict)>,
    pub machine: Machine,
}

/// The error says which setting is out of which range.
pub fn generate(settings: &Settings) -> Result<Generated, String> {
    settings.validate()?;
    let machine = Machine::random(settings);
    let (properties, holds) = properties::choose(&machine, settings);
    let verdict = |holds| if holds { Verdict::Holds } else { Verdict::Violated };
    let errors = machine.reachable_errors().into_iter().enumerate();
    let errors = errors.map(|(n, is_reachable)| (format!("error_{n}"), verdict(!is_reachable)));
    let formulas =
        holds.into_iter().enumerate().map(|(n, holds)| (format!("ltl_{n}"), verdict(holds)));
    let program = text::program(&machine, settings);
    Ok(Generated { program, properties, answers: errors.chain(formulas).collect(), machine })
}

impl Settings {
    fn validate(&self) -> Result<(), String> {
        let limits: [(&str, usize, RangeInclusive<usize>); 7] = [
            ("states", self.states, 1..=MAX_STATES),
            ("inputs", self.inputs, 2..=MAX_LETTERS),
            ("outputs", self.outputs, 1..=MAX_LETTERS),
            ("errors", self.errors, 0..=MAX_PROPERTIES),
            ("properties", self.properties, 0..=MAX_PROPERTIES),
            ("counters", self.counters, 0..=MAX_COUNTERS),
            ("bytes", self.size.unwrap_or(0), 0..=MAX_BYTES),
        ];
        match limits.into_iter().find(|(_, value, range)| !range.contains(value)) {
            None => Ok(()),
            Some((name, value, range)) => {
                let (least, most) = range.into_inner();
                Err(format!("{value} {name}: there must be from {least} to {most}"))
            }
        }
    }
}

/// `A` for input 0.
pub fn input_letter(input: usize) -> char {
    char::from(b'A' + input as u8)
}

/// `Z` for output 0.
pub fn output_letter(output: usize) -> char {
    char::from(b'Z' - output as u8)
}
