//! The long parts of a walk: holding inputs while timers run, and repeating a loop of inputs.

use std::sync::Arc;

use super::{Ended, Walker};
use crate::path::Move;
use crate::tuning::{MAX_HELD_STEPS, MAX_LOOP_MOVES, MAX_PERIOD, MAX_REPETITIONS};

impl Walker<'_> {
    /// Holds the inputs until nothing new can happen, or for a while.
    pub(super) fn hold(&mut self) -> Result<(), Ended> {
        let mut left = MAX_HELD_STEPS >> self.rng.u8(..3);
        let mut leaps = [0, 1, 1, 4, u32::MAX][self.rng.usize(..5)];
        while let Some(period) = self.find_period(&mut left)? {
            if self.simulator.moved().is_empty() {
                return self.close_loop(|walker| walker.take(2));
            }
            let first = Vec::from_iter(self.simulator.state());
            self.take(period)?;
            if self.simulator.state().eq(first.iter().copied()) {
                return self.close_loop(|walker| walker.take(2 * period));
            }
            let second = self.leaper.snapshot(&self.simulator);
            self.take(period)?;
            let third = self.leaper.snapshot(&self.simulator);
            self.work += 8 * self.leaper.size();
            left = left.saturating_sub(2 * period + 16);
            let periods = self.leaper.periods(&first, &second, &third);
            if periods > (self.max_steps - self.steps()) / period
                || (periods > MAX_PERIOD && leaps == 0)
            {
                return Ok(());
            } else if periods > 0 {
                self.load(&self.leaper.extrapolate(&second.state, &third.state, periods));
                self.held += periods * period;
                leaps -= u32::from(periods > MAX_PERIOD);
                self.take(3 * period)?;
            } else {
                // What looked like a period may be a part of a longer one.
                let more = self.rng.u64(..8);
                self.take(more)?;
            }
        }
        Ok(())
    }

    /// Steps until all conditions are as they were some steps ago, by Brent's method.
    fn find_period(&mut self, left: &mut u64) -> Result<Option<u64>, Ended> {
        let (mut known, mut since, mut patience) = (self.simulator.signature(), 0, 1);
        while *left > 0 {
            *left -= 1;
            self.step()?;
            since += 1;
            if self.simulator.signature() == known {
                return Ok(Some(since));
            } else if since == patience {
                (known, since, patience) =
                    (self.simulator.signature(), 0, MAX_PERIOD.min(4 * patience));
            }
        }
        Ok(None)
    }

    /// The state comes back under `rounds`. Marks the start of a loop if that may close a lasso.
    fn close_loop(&mut self, rounds: impl Fn(&mut Self) -> Result<(), Ended>) -> Result<(), Ended> {
        let mut open = self.circuit.lassos.iter().filter(|lasso| self.open.contains(&lasso.bad));
        let may_close = open.any(|lasso| self.simulator.holds(lasso.may_start));
        let Some(mark) = self.circuit.loop_input.filter(|_| may_close) else { return Ok(()) };
        let (plain, mut marked) = (self.inputs.clone(), self.inputs.to_vec());
        (marked[mark], self.is_closing) = (1, true);
        self.use_inputs(marked.into());
        self.step()?;
        self.use_inputs(plain);
        rounds(self)?;
        self.step()?;
        Err(Ended)
    }

    /// If the last moves have led back to the same modes, repeats them while they change a number.
    pub(super) fn repeat_loop(&mut self) -> Result<(), Ended> {
        self.use_inputs(self.inputs.clone());
        let modes = self.archive.modes;
        let mut moves = Vec::from_iter(self.path.moves().take(MAX_LOOP_MOVES + 1).cloned());
        let starts = Vec::from_iter((2..moves.len()).filter(|&at| moves[at].modes == modes));
        let Some(start) = self.rng.choice(starts) else { return Ok(()) };
        moves.truncate(start);
        moves.reverse();
        let steps = moves.iter().map(|it| it.steps).sum::<u64>();
        if steps > MAX_HELD_STEPS {
            return Ok(());
        }
        for round in 0..MAX_REPETITIONS {
            let before = Vec::from_iter(self.simulator.state());
            self.replay(&moves)?;
            if self.archive.modes != modes {
                break;
            } else if self.simulator.state().eq(before.iter().copied()) {
                return self.close_moves(&moves);
            }
            // What grows by a step each scan is a timer, and holding the inputs moves that faster.
            let mut changes =
                self.simulator.state().zip(&before).map(|(new, old)| new.abs_diff(*old));
            if round > 0 && changes.all(|it| it == 0 || it >= steps.into()) {
                break;
            }
        }
        Ok(())
    }

    fn replay(&mut self, moves: &[Arc<Move>]) -> Result<(), Ended> {
        moves.iter().try_for_each(|it| {
            self.use_inputs(it.inputs.clone());
            self.take(it.steps)
        })
    }

    /// The mark goes on the first step of the loop.
    fn close_moves(&mut self, moves: &[Arc<Move>]) -> Result<(), Ended> {
        self.use_inputs(moves[0].inputs.clone());
        self.close_loop(|walker| {
            walker.take(moves[0].steps - 1)?;
            walker.replay(&moves[1..])?;
            walker.replay(moves)
        })
    }
}
