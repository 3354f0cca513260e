//! The inputs that lead to a state. Runs share their beginnings.

use std::sync::Arc;

use wherefore_circuit::Run;

/// Inputs that are held for some steps, after earlier ones.
pub(crate) struct Move {
    pub(crate) earlier: Path,
    pub(crate) inputs: Arc<[u128]>,
    pub(crate) steps: u64,
    /// A hash of the flags and modes after it.
    pub(crate) modes: u64,
}

#[derive(Clone, Default)]
pub(crate) struct Path {
    last: Option<Arc<Move>>,
    pub(crate) steps: u64,
    pub(crate) moves: u32,
}

impl Path {
    pub(crate) fn then(&self, inputs: &Arc<[u128]>, steps: u64, modes: u64) -> Self {
        if steps == 0 {
            return self.clone();
        }
        let last = Move { earlier: self.clone(), inputs: inputs.clone(), steps, modes };
        Self { last: Some(last.into()), steps: self.steps + steps, moves: self.moves + 1 }
    }

    /// The latest first.
    pub(crate) fn moves(&self) -> impl Iterator<Item = &Arc<Move>> {
        std::iter::successors(self.last.as_ref(), |it| it.earlier.last.as_ref())
    }

    pub(crate) fn run(&self, initial: &[u128]) -> Run {
        let mut moves = Vec::from_iter(self.moves());
        moves.reverse();
        Run {
            initial: initial.into(),
            inputs: moves.iter().map(|it| it.inputs.to_vec()).collect(),
            repeats: moves.iter().map(|it| it.steps as usize).collect(),
        }
    }
}
