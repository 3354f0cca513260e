//! The definitions, applied word by word.

use std::collections::{BTreeSet, HashSet, VecDeque};

use wherefore_system::SILENT;
use wherefore_system::explanation::Cause;

use crate::model::{Table, letter};

type States = BTreeSet<usize>;

pub(crate) struct Listed {
    pub(crate) word: String,
    pub(crate) is_bad: bool,
    /// Whether it is the trace of a run up to that run's first hazard state.
    pub(crate) ends_in_hazard: bool,
}

impl Table {
    /// With all that silent steps lead to. A run stops at its first hazard state.
    fn after(&self, states: &States, event: Option<char>) -> States {
        let steps = |state: usize| self.steps[state].iter().filter(move |_| !self.is_hazard[state]);
        let visible = states
            .iter()
            .flat_map(|&state| steps(state))
            .filter(|step| step.0.event != SILENT && Some(letter(step.0.event)) == event);
        let mut pending: Vec<usize> = if event.is_some() {
            visible.map(|step| step.1).collect()
        } else {
            states.iter().copied().collect()
        };
        let mut reached = States::new();
        while let Some(state) = pending.pop() {
            if reached.insert(state) {
                pending
                    .extend(steps(state).filter(|step| step.0.event == SILENT).map(|step| step.1));
            }
        }
        reached
    }

    fn has_hazard(&self, states: &States) -> bool {
        states.iter().any(|&state| self.is_hazard[state])
    }

    /// Every trace up to this length.
    pub(crate) fn traces(&self, length: usize) -> Vec<Listed> {
        let (mut all, mut pending) =
            (Vec::new(), vec![(String::new(), self.after(&[0].into(), None), false)]);
        while let Some((word, states, was_bad)) = pending.pop() {
            let (ends_in_hazard, is_bad) =
                (self.has_hazard(&states), was_bad || self.has_hazard(&states));
            let longer = "abcd"
                .chars()
                .filter(|_| word.len() < length)
                .map(|event| (format!("{word}{event}"), self.after(&states, Some(event)), is_bad));
            pending.extend(longer.filter(|next| !next.1.is_empty()));
            all.push(Listed { word, is_bad, ends_in_hazard });
        }
        all
    }

    pub(crate) fn ends_in_hazard(&self, word: &str) -> bool {
        self.has_hazard(
            &word.chars().fold(self.after(&[0].into(), None), |states, event| {
                self.after(&states, Some(event))
            }),
        )
    }

    /// A good trace of any length that [`matches`]. The search only proposes it.
    pub(crate) fn good_match(&self, cause: &Cause) -> Option<String> {
        let has = |set: u64, position: usize| set >> position & 1 == 1;
        let (mut pending, mut seen) = (
            VecDeque::from([(String::new(), self.after(&[0].into(), None), 0u64)]),
            HashSet::new(),
        );
        while let Some((word, states, set)) = pending.pop_front() {
            if states.is_empty() || self.has_hazard(&states) || !seen.insert((states.clone(), set))
            {
                continue;
            } else if set.count_ones() as usize == cause.events.len() {
                return Some(word).filter(|word| matches(cause, word));
            }
            for event in "abcd".chars() {
                let is_ready = |&at: &usize| {
                    !has(set, at)
                        && cause.events[at].starts_with(event)
                        && cause.order.iter().all(|pair| pair[1] != at || has(set, pair[0]))
                };
                let is_forbidden = cause.absent.iter().any(|it| {
                    it.event.starts_with(event)
                        && it.after.is_none_or(|at| has(set, at))
                        && it.before.is_none_or(|at| !has(set, at))
                });
                let sets = (0..cause.events.len())
                    .filter(is_ready)
                    .map(|at| set | 1 << at)
                    .chain((!is_forbidden).then_some(set));
                pending.extend(
                    sets.map(|set| {
                        (format!("{word}{event}"), self.after(&states, Some(event)), set)
                    }),
                );
            }
        }
        None
    }

    /// The greatest probability, over all choices, of reaching the hazard in time by an accepted trace.
    pub(crate) fn probability(
        &self,
        state: usize,
        word: &str,
        steps: usize,
        accepts: &dyn Fn(&str) -> bool,
    ) -> f64 {
        if self.is_hazard[state] || steps == 0 {
            return f64::from(self.is_hazard[state] && accepts(word));
        }
        let value = |(label, to): &(wherefore_system::Label, usize)| {
            let longer: String =
                word.chars().chain((label.event != SILENT).then(|| letter(label.event))).collect();
            label.weight * self.probability(*to, &longer, steps - 1, accepts)
        };
        self.steps[state]
            .chunk_by(|a, b| a.0.choice == b.0.choice)
            .map(|choice| choice.iter().map(value).sum())
            .fold(0.0, f64::max)
    }
}

/// Tries every way to give the cause's events positions of their own.
pub(crate) fn matches(cause: &Cause, word: &str) -> bool {
    fn place(cause: &Cause, word: &[u8], positions: &mut Vec<usize>) -> bool {
        let Some(event) = cause.events.get(positions.len()) else {
            let last = positions.iter().copied().max().unwrap_or(0);
            return cause.order.iter().all(|pair| positions[pair[0]] < positions[pair[1]])
                && cause.absent.iter().all(|absent| {
                    let mut between = absent.after.map_or(0, |at| positions[at])
                        ..absent.before.map_or(last, |at| positions[at]);
                    !between.any(|at| {
                        !positions.contains(&at) && word[at] == absent.event.as_bytes()[0]
                    })
                });
        };
        (0..word.len()).any(|at| {
            let is_free = word[at] == event.as_bytes()[0] && !positions.contains(&at);
            let is_late = cause
                .order
                .iter()
                .all(|pair| pair[1] != positions.len() || positions[pair[0]] < at);
            positions.push(at);
            let is_placed = is_free && is_late && place(cause, word, positions);
            positions.pop();
            is_placed
        })
    }
    place(cause, word.as_bytes(), &mut Vec::new())
}

pub(crate) fn counts(word: &str) -> [usize; 4] {
    ['a', 'b', 'c', 'd'].map(|event| word.matches(event).count())
}

/// Each pair of occurrences that a word has in this order. An occurrence is a letter and a number.
pub(crate) type Pairs = BTreeSet<[(char, usize); 2]>;

fn occurrences(word: &str) -> Vec<(char, usize)> {
    word.char_indices().map(|(at, event)| (event, word[..at].matches(event).count())).collect()
}

pub(crate) fn pairs_of_word(word: &str) -> Pairs {
    let all = occurrences(word);
    (0..all.len())
        .flat_map(|second| (0..second).map(move |first| [first, second]))
        .map(|pair| pair.map(|at| all[at]))
        .collect()
}

pub(crate) fn pairs_of_cause(cause: &Cause) -> Pairs {
    let (all, mut before) =
        (occurrences(&cause.events.concat()), vec![BTreeSet::new(); cause.events.len()]);
    for second in 0..all.len() {
        for pair in cause.order.iter().filter(|pair| pair[1] == second) {
            let earlier: Vec<usize> = before[pair[0]].iter().copied().chain([pair[0]]).collect();
            before[second].extend(earlier);
        }
    }
    before
        .iter()
        .enumerate()
        .flat_map(|(second, firsts)| firsts.iter().map(move |&first| [first, second]))
        .map(|pair| pair.map(|at| all[at]))
        .collect()
}
