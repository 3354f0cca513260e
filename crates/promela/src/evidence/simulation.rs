//! Runs a program one statement at a time, and knows whose turn it is.

use crate::program::Program;
use crate::run::initial;
use crate::run::{CLAIM, Fault, Machine, Move, Who};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Turn {
    Claim(Who),
    Processes,
    /// It is inside an atomic sequence or a d_step.
    Holder(Who),
    Nobody,
}

pub(super) struct Simulation<'a> {
    pub machine: Machine<'a>,
    /// What went wrong in the last statement, and in which process.
    pub fault: Option<(Fault, u8)>,
    /// The turn with which each step of the system starts.
    opening: Turn,
    turn: Turn,
}

/// A point that a simulation can go back to.
#[derive(Clone)]
pub(super) struct Saved {
    words: Vec<u64>,
    turn: Turn,
    is_timed_out: bool,
}

impl<'a> Simulation<'a> {
    pub(super) fn new(program: &'a Program, claim: Option<u32>) -> Result<Self, String> {
        let machine = initial(program, claim).map_err(|error| error.message().to_owned())?;
        let opening = claim.map_or(Turn::Processes, |claim| Turn::Claim(machine.claim(claim)));
        Ok(Self { machine, fault: None, opening, turn: opening })
    }

    pub(super) fn save(&self) -> Saved {
        let Machine { words, is_timed_out, .. } = &self.machine;
        Saved { words: words.clone(), turn: self.turn, is_timed_out: *is_timed_out }
    }

    pub(super) fn restore(&mut self, saved: &Saved) {
        self.machine.load(&saved.words);
        (self.turn, self.machine.is_timed_out, self.fault) = (saved.turn, saved.is_timed_out, None);
    }

    pub(super) fn is_at_rest(&self) -> bool {
        self.turn == self.opening
    }

    /// The fault of the last statement, if it is the claim's; with no claim, any.
    pub(super) fn own_fault(&self) -> Option<Fault> {
        let has_claim = matches!(self.opening, Turn::Claim(_));
        self.fault.filter(|&(_, pid)| (pid == CLAIM) == has_claim).map(|(fault, _)| fault)
    }

    pub(super) fn moves_of_processes(&mut self) -> Vec<Move> {
        let mut moves = Vec::new();
        self.machine.all_moves(&mut moves);
        moves
    }

    pub(super) fn options(&mut self) -> Vec<Move> {
        let mut moves = Vec::new();
        match self.turn {
            Turn::Processes => return self.moves_of_processes(),
            Turn::Claim(who) => self.machine.moves(who, &mut moves),
            Turn::Holder(who) => self.machine.further_moves(who, &mut moves),
            Turn::Nobody => {}
        }
        moves
    }

    /// Takes a move that someone else has chosen.
    pub(super) fn repeat(&mut self, taken: &Move) -> Result<(), String> {
        if !self.options().contains(taken) {
            return Err("a statement is taken where it cannot be".into());
        }
        self.take(taken);
        Ok(())
    }

    /// Takes one of the options, and says whether it has a meaning.
    pub(super) fn take(&mut self, taken: &Move) -> bool {
        let (program, outcome) = (self.machine.program, self.machine.apply(taken));
        self.fault = outcome.err().map(|fault| (fault, taken.who.pid));
        let holder = match outcome {
            Err(Fault::Assertion) => {
                Ok(self.machine.advance(&program.transitions[taken.transition as usize], taken.who))
            }
            other => other,
        };
        self.turn = match holder {
            Err(_) => Turn::Nobody,
            Ok(Some(who)) => Turn::Holder(who),
            Ok(None) => self.turn_after(taken.who),
        };
        if let Turn::Holder(who) = self.turn
            && self.options().is_empty()
        {
            self.turn = if who.pid == CLAIM { Turn::Nobody } else { self.opening };
            if self.machine.location(who).is_in_d_step {
                (self.turn, self.fault) =
                    (Turn::Nobody, self.fault.or(Some((Fault::BlockedInDStep, who.pid))));
            }
        }
        holder.is_ok()
    }

    /// A model that cannot move leaves its turn to the claim.
    fn turn_after(&mut self, who: Who) -> Turn {
        if who.pid == CLAIM && !self.moves_of_processes().is_empty() {
            Turn::Processes
        } else {
            self.opening
        }
    }
}
