//! Has the engines on a circuit decide its bad states, for a question that then looks at the runs.

use std::sync::{Mutex, MutexGuard, PoisonError};

use wherefore_checker::{Found, Goals, Portfolio, Share, Symbolic};
use wherefore_circuit::{Circuit, Run};
use wherefore_system::{Budget, Evidence, Failure, Proof};

#[derive(Clone, Default)]
pub(super) enum Decision {
    #[default]
    Open,
    Reached {
        engine: Symbolic,
        run: Run,
        is_shortest: bool,
    },
    Unreachable(Symbolic, Proof),
}

struct Board<'a> {
    circuit: &'a Circuit,
    wanted: &'a [usize],
    decisions: Mutex<Vec<Decision>>,
    /// Whether the decisions so far are enough.
    suffice: &'a (dyn Fn(&[Decision]) -> bool + Sync),
}

/// Works on the wanted bad states until the decisions suffice, or the engines can do no more. It
/// spends from the budget between their turns.
pub(super) fn decide(
    (circuit, wanted): (&Circuit, &[usize]),
    engines: &[(Symbolic, Share)],
    suffice: &(dyn Fn(&[Decision]) -> bool + Sync),
    budget: &Budget,
) -> Result<Vec<Decision>, Failure> {
    let decisions = vec![Decision::Open; circuit.bad.len()].into();
    let board = Board { circuit, wanted, decisions, suffice };
    std::thread::scope(|scope| {
        let mut portfolio = Portfolio::new(budget);
        portfolio.add_symbolic(scope, &board, engines.iter().copied());
        while portfolio.step()? {
            budget.set_progress(portfolio.progress());
            if board.is_needed() {
                budget.spend(0)?;
            }
        }
        Ok::<_, Failure>(())
    })?;
    Ok(board.decisions.into_inner().unwrap_or_else(PoisonError::into_inner))
}

impl Board<'_> {
    fn decisions(&self) -> MutexGuard<'_, Vec<Decision>> {
        self.decisions.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Goals for Board<'_> {
    fn circuit(&self, _: &Budget) -> Result<Result<&Circuit, &str>, Failure> {
        Ok(Ok(self.circuit))
    }

    fn is_needed(&self) -> bool {
        self.wanted.iter().any(|&bad| self.is_open(bad))
    }

    fn is_open(&self, bad: usize) -> bool {
        let decisions = self.decisions();
        matches!(decisions[bad], Decision::Open)
            && self.wanted.contains(&bad)
            && !(self.suffice)(&decisions)
    }

    fn reached(&self, bad: usize, found: &Found<'_>) -> Result<(), Failure> {
        let &Found { engine, run, is_shortest, .. } = found;
        self.decisions()[bad] = Decision::Reached { engine, run: run.clone(), is_shortest };
        Ok(())
    }

    fn unreachable(
        &self,
        bad: usize,
        engine: Symbolic,
        evidence: &dyn Evidence,
    ) -> Result<(), Failure> {
        self.decisions()[bad] = Decision::Unreachable(engine, Proof::of(evidence));
        Ok(())
    }
}
