//! The engines, and which of them a program gets.

mod bits;
mod bounded;
mod cegar;
mod chance;
mod execution;
mod induction;

use wherefore_program::{Action, Expr, Program};

pub(crate) use chance::{Chance, constants};

use crate::worker::{GiveUp, Worker};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Engine {
    /// Runs on random and boundary inputs, with long loops folded.
    Execution,
    /// All runs up to a rising bound, as one formula.
    Bounded,
    /// The same on bits, with constants propagated and every cell a word of its own.
    Bits,
    /// Guessed invariants, pruned until they are inductive, and then k-induction.
    Induction,
    /// Eureka's method: polyhedra over a growing set of array cells.
    Cegar,
}

impl Engine {
    pub const ALL: [Self; 5] =
        [Self::Execution, Self::Bits, Self::Bounded, Self::Induction, Self::Cegar];

    pub fn name(self) -> &'static str {
        match self {
            Self::Execution => "execution",
            Self::Bounded => "bounded",
            Self::Bits => "bits",
            Self::Induction => "induction",
            Self::Cegar => "cegar",
        }
    }

    /// The engines in the order in which they start, each with its share of the work.
    pub(crate) fn plan(program: &Program) -> Vec<(Self, u64)> {
        let blocks = || program.procedures.values().iter().flat_map(|it| it.blocks.values());
        let actions = || blocks().flat_map(|block| &block.statements).map(|it| &it.action);
        let has_inputs = actions().any(|action| matches!(action, Action::Input { .. }));
        let mut is_linear = true;
        let mut look = |_, expr| {
            use wherefore_program::BinaryOp::{Add, Subtract};
            if let Expr::Binary(op, a, b) = expr {
                let has_constant = [a, b].iter().any(|&it| program.exprs.as_constant(it).is_some());
                is_linear &= has_constant || matches!(op, Add | Subtract);
            }
        };
        actions()
            .for_each(|action| action.for_each_operand(|it| program.exprs.walk(it, &mut look)));
        vec![
            (Self::Execution, if has_inputs { 2 } else { 4 }),
            // It pays most of this back once an unrolling turns out not to be whole.
            (Self::Bits, 40),
            (Self::Induction, 5),
            (Self::Bounded, if is_linear { 2 } else { 3 }),
            (Self::Cegar, if is_linear { 3 } else { 1 }),
        ]
    }

    pub(crate) fn run(self, worker: &Worker<'_>) -> Result<(), GiveUp> {
        match self {
            Self::Execution => execution::run(worker),
            Self::Bounded => bounded::run(worker),
            Self::Bits => bits::run(worker),
            Self::Induction => induction::run(worker),
            Self::Cegar => cegar::run(worker),
        }
    }
}

impl std::fmt::Display for Engine {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(self.name())
    }
}
