//! The guard index: for each value of a variable, the set of commands whose guards allow it.
//! Intersecting these sets answers all conjuncts that read a single variable, for all commands.

use crate::tuning::MAX_TABLE_WORDS;
use crate::{Commands, Field, Term, Variable};

#[derive(Default)]
pub(super) struct GuardIndex {
    pub all: Vec<u64>,
    pub tables: Vec<(Field, Vec<u64>)>,
    /// For each command, the conjuncts that no table answers.
    pub rest: Vec<Vec<Term>>,
    /// For each group, the rules whose first group it is.
    pub led: Vec<Vec<usize>>,
}

impl GuardIndex {
    pub(super) fn new(model: &Commands) -> Self {
        let mut guards =
            Self { all: vec![0; model.commands.len().div_ceil(64)], ..Self::default() };
        (0..model.commands.len()).for_each(|index| guards.all[index / 64] |= 1 << (index % 64));
        guards.led.resize(model.groups.len(), Vec::new());
        for (index, rule) in model.rules.iter().enumerate() {
            guards.led[rule.groups[0]].push(index);
        }
        for (index, command) in model.commands.iter().enumerate() {
            let mut rest = command.guard.clone();
            rest.retain(|conjunct| guards.tabulate(index, conjunct, &model.variables).is_none());
            guards.rest.push(rest);
        }
        guards
    }

    fn tabulate(&mut self, command: usize, conjunct: &Term, variables: &[Variable]) -> Option<()> {
        let words = self.all.len();
        let [variable] = Vec::from_iter(conjunct.reads())[..] else {
            return conjunct.constant().filter(|&c| c != 0.0).map(drop);
        };
        let Variable { field, high, .. } = variables[variable];
        if (field.mask as usize + 1) * words > MAX_TABLE_WORDS {
            return None;
        }
        let mut state = vec![0; field.word as usize + 1];
        let truths = (field.low..=high).map(|value| {
            field.write(&mut state, value);
            conjunct.holds(&state).ok()
        });
        let truths: Vec<bool> = truths.collect::<Option<_>>()?;
        let at = self.tables.iter().rposition(|table| table.0 == field).unwrap_or_else(|| {
            self.tables.push((field, self.all.repeat(truths.len())));
            self.tables.len() - 1
        });
        for (set, holds) in self.tables[at].1.chunks_mut(words).zip(truths) {
            set[command / 64] &= !(u64::from(!holds) << (command % 64));
        }
        Some(())
    }
}
