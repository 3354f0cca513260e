//! Runs a program one statement at a time, and knows whose turn it is.

use wherefore_source::Sources;
use wherefore_system::{Choice, Step, Trace};

use super::steps::{describe, headings};
use crate::program::Program;
use crate::run::{CLAIM, Fault, Machine, Move, Who};
use crate::search::initial;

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
    sources: &'a Sources,
    /// The turn with which each step of the system starts.
    opening: Turn,
    turn: Turn,
}

impl<'a> Simulation<'a> {
    pub(super) fn new(
        program: &'a Program,
        claim: Option<u32>,
        sources: &'a Sources,
    ) -> Result<Self, String> {
        let machine = initial(program, claim).map_err(|error| error.message().to_owned())?;
        let opening = claim.map_or(Turn::Processes, |claim| Turn::Claim(machine.claim(claim)));
        Ok(Self { machine, fault: None, sources, opening, turn: opening })
    }

    pub(super) fn is_at_rest(&self) -> bool {
        self.turn == self.opening
    }

    pub(super) fn moves_of_processes(&mut self) -> Vec<Move> {
        let mut moves = Vec::new();
        self.machine.all_moves(&mut moves);
        moves
    }

    fn options(&mut self) -> Vec<Move> {
        let mut moves = Vec::new();
        match self.turn {
            Turn::Processes => return self.moves_of_processes(),
            Turn::Claim(who) => self.machine.moves(who, &mut moves),
            Turn::Holder(who) => self.machine.further_moves(who, &mut moves),
            Turn::Nobody => {}
        }
        moves
    }

    pub(super) fn take_all(
        &mut self,
        steps: &[Vec<Move>],
        trace: &mut Trace,
    ) -> Result<(), String> {
        for wanted in steps.iter().flatten() {
            let look = self.look(wanted);
            let mut alike = self.options();
            alike.retain(|other| self.look(other) == look);
            let impossible = || format!("step {} is impossible", trace.steps.len() + 1);
            let index = alike.iter().position(|other| other == wanted).ok_or_else(impossible)?;
            let mut steps = self.take(wanted);
            // Options that read the same are told apart by their number.
            let number = (index + 1).to_string();
            steps[0].inputs.extend(
                (alike.len() > 1)
                    .then(|| Choice { name: format!("option {number}"), value: number }),
            );
            trace.steps.extend(steps);
        }
        Ok(())
    }

    fn look(&self, taken: &Move) -> Vec<Heading> {
        headings(self.machine.program, taken, self.sources).iter().map(heading).collect()
    }

    /// Takes the move that the first of these steps show, and checks all that they say.
    pub(super) fn repeat(&mut self, steps: &[Step]) -> Result<Move, String> {
        let shown: Vec<Heading> = steps.iter().take(2).map(heading).collect();
        let mut alike = self.options();
        alike.retain(|other| shown.starts_with(&self.look(other)));
        let number =
            steps[0].inputs.first().map_or(Some(1), |choice| choice.value.parse::<usize>().ok());
        let taken = *number
            .and_then(|number| alike.get(number.wrapping_sub(1)))
            .ok_or("this statement cannot be taken here")?;
        let agrees = |(own, stored): (&Step, &Step)| {
            (&own.changes, &own.outputs) == (&stored.changes, &stored.outputs)
        };
        self.take(&taken)
            .iter()
            .zip(steps)
            .all(agrees)
            .then_some(taken)
            .ok_or("the statement has another effect".into())
    }

    fn take(&mut self, taken: &Move) -> Vec<Step> {
        let (program, before) = (self.machine.program, self.machine.words.clone());
        let outcome = self.machine.apply(taken);
        self.fault = outcome.err().map(|fault| (fault, taken.who.pid));
        let holder = match outcome {
            Err(Fault::Assertion) => {
                Ok(self.machine.advance(&program.transitions[taken.transition as usize], taken.who))
            }
            other => other,
        };
        let steps = describe(&self.machine, &before, taken, holder.is_ok(), self.sources);
        self.turn = match holder {
            Err(_) => Turn::Nobody,
            Ok(Some(who)) => Turn::Holder(who),
            Ok(None) => self.turn_after(taken.who),
        };
        if let Turn::Holder(who) = self.turn
            && self.options().is_empty()
        {
            self.turn = self.turn_after(who);
            if self.machine.location(who).is_in_d_step {
                (self.turn, self.fault) =
                    (Turn::Nobody, self.fault.or(Some((Fault::BlockedInDStep, who.pid))));
            }
        }
        steps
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

/// Who takes which statement. The file's path may differ from one run to the next.
type Heading = (Option<String>, Option<u32>, Option<String>);

fn heading(step: &Step) -> Heading {
    (step.actor.clone(), step.location.as_ref().map(|place| place.line), step.text.clone())
}
