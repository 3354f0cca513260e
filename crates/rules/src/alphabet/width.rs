//! How many combinations of inputs a search must try in each state.

use crate::RuleSystem;

/// What a loop inside a step is taken to make.
const ROUNDS: u32 = 3;

impl RuleSystem {
    /// The most on any way through a step, with a few rounds of each loop. It is 1 if steps read only
    /// one input, whose values count as edges.
    pub(crate) fn input_combinations(&self) -> usize {
        if !self.state.has_several_inputs {
            return 1;
        }
        let entry = self.reactor.entry;
        let procedure = &self.program.procedures[entry];
        let mut from = procedure.blocks.map(|_| 1usize);
        for (index, site) in (0..).zip(&self.code.sites) {
            let repeats = procedure.comes_back(site.block, |it| self.reactor.turns_at(entry, it));
            let rounds = if repeats { ROUNDS } else { 1 };
            from[site.block] = self.alphabet.ranges(index, false).len().saturating_pow(rounds);
        }
        for block in procedure.block_order(self.start.block).into_iter().rev() {
            let next = procedure.blocks[block].terminator.successors();
            let later = next.filter(|&it| !self.reactor.turns_at(entry, it)).map(|it| from[it]);
            from[block] = from[block].saturating_mul(later.max().unwrap_or(1));
        }
        from.values().iter().copied().max().unwrap_or(1)
    }
}
