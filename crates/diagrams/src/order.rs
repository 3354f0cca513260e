//! The order of the variables.
//!
//! The bits of a word stay together, the highest first, and each is followed by its next value. An
//! input lies above the first latch that it sets.

use wherefore_circuit::{BitCircuit, Circuit};
use wherefore_system::{Budget, Stop};

use crate::affinity::latch_places;
use crate::events::Split;
use crate::tuning::{MAX_LEVELS, WIDE_WORD};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Current,
    /// The next value of the latch bit one level above.
    Next,
    Input,
}

pub(crate) struct Layout {
    /// By level.
    pub roles: Vec<Role>,
    /// The level of each latch bit, and of each input bit.
    pub latches: Vec<u32>,
    pub inputs: Vec<u32>,
}

#[derive(Clone, Copy)]
enum Word {
    Latch(usize),
    Input(usize),
}

impl Layout {
    pub(crate) fn new(circuit: &Circuit, split: &Split, budget: &Budget) -> Result<Self, Stop> {
        let bits = &*split.bits.borrow();
        if 2 * bits.latches.len() + bits.inputs.len() > MAX_LEVELS {
            return Err(Stop::Memory);
        }
        let places = latch_places(circuit.latches.len(), split, budget)?;
        let inputs = input_places(circuit.inputs.len(), split, &places).into_iter().enumerate();
        let mut words = Vec::from_iter(inputs.map(|(input, place)| (place, Word::Input(input))));
        words.extend(places.iter().enumerate().map(|(latch, &place)| (place, Word::Latch(latch))));
        words.sort_by_key(|word| word.0);
        let mut layout = Self {
            roles: Vec::new(),
            latches: vec![0; bits.latches.len()],
            inputs: vec![0; bits.inputs.len()],
        };
        let (wide, narrow): (Vec<Word>, Vec<Word>) =
            words.into_iter().map(|word| word.1).partition(|it| it.bits(bits).len() > WIDE_WORD);
        for word in narrow {
            word.bits(bits).rev().for_each(|bit| layout.place(word, bit));
        }
        let widest = wide.iter().map(|word| word.bits(bits).len()).max().unwrap_or(0);
        for significance in (0..widest).rev() {
            for &word in &wide {
                word.bits(bits).nth(significance).into_iter().for_each(|it| layout.place(word, it));
            }
        }
        Ok(layout)
    }

    fn place(&mut self, word: Word, bit: usize) {
        let level = self.roles.len() as u32;
        match word {
            Word::Latch(_) => {
                self.latches[bit] = level;
                self.roles.extend([Role::Current, Role::Next]);
            }
            Word::Input(_) => {
                self.inputs[bit] = level;
                self.roles.push(Role::Input);
            }
        }
    }

    /// For the level of a next value, that of the present one.
    #[inline]
    pub(crate) fn paired(&self, level: u32) -> u32 {
        level - u32::from(self.roles.get(level as usize) == Some(&Role::Next))
    }
}

impl Word {
    fn bits(self, bits: &BitCircuit) -> std::ops::Range<usize> {
        match self {
            Self::Latch(index) => bits.latch_words[index].clone(),
            Self::Input(index) => bits.input_words[index].clone(),
        }
    }
}

/// For each input, the place of the first latch that it sets, or else that it is compared with.
fn input_places(count: usize, split: &Split, places: &[usize]) -> Vec<usize> {
    let (mut set, mut compared) = (vec![usize::MAX; count], vec![usize::MAX; count]);
    for part in split.events.iter().flat_map(|event| &event.parts) {
        let first_read = part.latches.iter().map(|&latch| places[latch]).min();
        for &input in &part.inputs {
            set[input] = part.written_latch().map_or(usize::MAX, |it| places[it]).min(set[input]);
            compared[input] = first_read.unwrap_or(usize::MAX).min(compared[input]);
        }
    }
    let first_known = |(set, compared)| [set, compared].into_iter().find(|&it| it != usize::MAX);
    set.into_iter().zip(compared).map(|both| first_known(both).unwrap_or(0)).collect()
}
