//! Widens the state of a model to a cube, all of whose states do the same under the same inputs.
//!
//! It follows the reasons for each value back through the cells, which takes no query. Where one of
//! several operands is reason enough, it takes one that is needed anyway, or else the one that needs
//! the fewest latches.

use wherefore_circuit::Lit;

use super::cube::Cube;
use crate::effort::Effort;
use crate::netlist::Cell;
use crate::tuning::WORK_PER_VISIT;
use crate::unroll::Unrolling;

pub(super) struct Lifted {
    pub(super) cube: Cube,
    /// The input bits that matter, each as the literal that is true.
    pub(super) inputs: Vec<Lit>,
    /// The literals that an abstraction has taken from the cube.
    pub(super) hidden: Vec<Lit>,
}

#[derive(Clone, Copy, Default)]
struct Mark {
    /// The round in which the gate was found to be needed.
    needed: u32,
    /// The round in which `cost` was set.
    priced: u32,
    /// The number of latches behind its value, counting shared ones again.
    cost: u32,
}

#[derive(Default)]
pub(super) struct Lifter {
    marks: Vec<Mark>,
    round: u32,
    visits: u64,
}

/// The cells, with their values in a model.
pub(super) struct Model<'a> {
    pub(super) cells: &'a [Cell],
    pub(super) unrolling: &'a Unrolling,
}

enum Reasons<'a> {
    All(&'a [Lit]),
    Both([Lit; 2]),
    /// Any one of these that is false.
    OneFalse(&'a [Lit]),
}

impl<'a> Model<'a> {
    fn value(&self, lit: Lit) -> Option<bool> {
        self.unrolling.value(lit, 0)
    }

    fn reasons(&self, gate: usize) -> Reasons<'a> {
        match self.cells[gate] {
            Cell::And(ref lits) if self.value(Lit::new(gate, false)) == Some(false) => {
                Reasons::OneFalse(lits)
            }
            Cell::Ite([condition, then, otherwise]) => {
                let taken = if self.value(condition) == Some(true) { then } else { otherwise };
                Reasons::Both([condition, taken])
            }
            ref cell => Reasons::All(cell.operands()),
        }
    }

    fn false_among(&self, lits: &[Lit]) -> impl Iterator<Item = Lit> {
        lits.iter().copied().filter(|&lit| self.value(lit) == Some(false))
    }
}

impl Lifter {
    /// `targets` are true in the model, and stay so in the whole cube.
    pub(super) fn lift(&mut self, model: &Model, mut targets: Vec<Lit>, effort: &Effort) -> Lifted {
        debug_assert!(targets.iter().all(|&target| model.value(target) == Some(true)));
        if self.marks.is_empty() || self.round == u32::MAX {
            *self = Self { marks: vec![Mark::default(); model.cells.len()], ..Self::default() };
        }
        self.round += 1;
        let (mut latches, mut inputs) = (Vec::new(), Vec::new());
        // Choices wait until nothing else is left, when most is known of what is needed anyway.
        let mut choices = Vec::new();
        while let Some(lit) = targets.pop().or_else(|| Some(self.choose(model, choices.pop()?))) {
            let gate = lit.gate();
            self.visits += 1;
            if std::mem::replace(&mut self.marks[gate].needed, self.round) == self.round {
                continue;
            }
            let as_true = || lit.negated_if(model.value(lit) == Some(false));
            match (&model.cells[gate], model.reasons(gate)) {
                (Cell::Latch(_), _) => latches.push(as_true()),
                (Cell::Input, _) => inputs.push(as_true()),
                (_, Reasons::All(lits)) => targets.extend(lits),
                (_, Reasons::Both(lits)) => targets.extend(lits),
                (_, Reasons::OneFalse(lits)) => choices.push(lits),
            }
        }
        effort.count(std::mem::take(&mut self.visits) * 4 * WORK_PER_VISIT);
        Lifted { cube: latches.into_iter().collect(), inputs, hidden: Vec::new() }
    }

    fn choose(&mut self, model: &Model, lits: &[Lit]) -> Lit {
        self.visits += lits.len() as u64;
        let is_needed = |lit: &Lit| self.marks[lit.gate()].needed == self.round;
        if let Some(needed) = model.false_among(lits).find(is_needed) {
            return needed;
        }
        let mut candidates = model.false_among(lits).peekable();
        let first = candidates.next().expect("a false conjunction has a false operand");
        if candidates.peek().is_none() {
            return first;
        }
        let cheapest = model.false_among(lits).min_by_key(|lit| self.cost(model, lit.gate()));
        cheapest.unwrap_or(first)
    }

    fn cost(&mut self, model: &Model, root: usize) -> u32 {
        let mut stack = vec![root];
        while let Some(&gate) = stack.last() {
            self.visits += 1;
            if self.marks[gate].priced == self.round {
                stack.pop();
                continue;
            }
            let waiting = stack.len();
            let known = |lit: Lit| {
                let mark = self.marks[lit.gate()];
                if mark.priced != self.round {
                    stack.push(lit.gate());
                }
                mark.cost
            };
            let cost = match (&model.cells[gate], model.reasons(gate)) {
                _ if self.marks[gate].needed == self.round => 0,
                (Cell::Latch(_), _) => 1,
                (_, Reasons::All(lits)) => {
                    lits.iter().copied().map(known).fold(0, u32::saturating_add)
                }
                (_, Reasons::Both(lits)) => {
                    lits.into_iter().map(known).fold(0, u32::saturating_add)
                }
                (_, Reasons::OneFalse(lits)) => {
                    model.false_among(lits).map(known).min().unwrap_or(0)
                }
            };
            if stack.len() == waiting {
                self.marks[gate] = Mark { priced: self.round, cost, ..self.marks[gate] };
            }
        }
        self.marks[root].cost
    }
}
