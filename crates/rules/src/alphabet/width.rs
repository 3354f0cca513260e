//! How many combinations of inputs a search must try in each state.

use wherefore_program::InputSource;

use crate::RuleSystem;

impl RuleSystem {
    /// The most on any way through a step, with each loop taken once. It is 1 if steps read only
    /// one input, whose values count as edges.
    pub(crate) fn input_combinations(&self) -> usize {
        let entry = self.reactor.entry;
        let procedure = &self.program.procedures[entry];
        let mut bytes = self.code.sites.iter().filter(|it| it.source == InputSource::StdinByte);
        // A step that reads a line of text has countless ones.
        if bytes.any(|site| procedure.comes_back(site.block, |it| self.reactor.turns_at(entry, it)))
        {
            return usize::MAX;
        }
        if !self.state.has_several_inputs {
            return 1;
        }
        let mut from = procedure.blocks.map(|_| 1usize);
        for (index, site) in (0..).zip(&self.code.sites) {
            from[site.block] = self.alphabet.ranges(index, false).len();
        }
        for block in procedure.block_order(self.start.block).into_iter().rev() {
            let next = procedure.blocks[block].terminator.successors();
            let later = next.filter(|&it| !self.reactor.turns_at(entry, it)).map(|it| from[it]);
            from[block] = from[block].saturating_mul(later.max().unwrap_or(1));
        }
        from.values().iter().copied().max().unwrap_or(1)
    }
}
