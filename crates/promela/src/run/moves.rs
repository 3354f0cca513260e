//! Which statements can be taken in a state.

use super::{Fault, Machine, Move, Port, Who};
use crate::program::{Action, Location, SIEVE_WIDTH, Send, Transition};

/// Adds a failing move if those from `start` on offer a choice. As in Spin, the others still count.
#[cold]
fn add_forbidden_choice(start: usize, out: &mut Vec<Move>) {
    let own = &out[start..];
    if let Some(&second) = own.iter().find(|other| other.transition != own[0].transition) {
        out.push(Move { fault: Some(Fault::Choice), ..second });
    }
}

impl Machine<'_> {
    /// Appends the moves of all processes, when none is in an atomic sequence.
    #[inline]
    pub(crate) fn all_moves(&mut self, out: &mut Vec<Move>) {
        let start = out.len();
        for is_timed_out in [false, true] {
            self.is_timed_out = is_timed_out;
            for &who in &self.processes {
                self.moves(who, out);
            }
            if out.len() > start || !self.program.has_timeouts {
                break;
            }
        }
        if self.program.has_priorities {
            let mut own = out.split_off(start);
            let highest = own.iter().map(|found| self.priority(found.who)).max();
            own.retain(|found| Some(self.priority(found.who)) == highest);
            out.append(&mut own);
        }
    }

    /// Appends the moves with which a process goes on in its atomic sequence or d_step.
    #[inline]
    pub(crate) fn further_moves(&self, who: Who, out: &mut Vec<Move>) {
        let location = self.location(who);
        if location.is_in_d_step {
            self.moves_from(location, who, out);
        } else if !(self.program.has_priorities && self.is_outranked(who)) {
            self.moves(who, out);
        }
    }

    fn is_outranked(&self, who: Who) -> bool {
        let mut moves = Vec::new();
        let higher =
            self.processes.iter().filter(|&&other| self.priority(other) > self.priority(who));
        higher.for_each(|&other| self.moves(other, &mut moves));
        who.pid != super::CLAIM && !moves.is_empty()
    }

    #[inline]
    fn is_provided(&self, location: &Location, who: Who) -> bool {
        let clause = self.program.proctypes[location.proctype as usize].provided.as_ref();
        clause.is_none_or(|clause| self.value(clause, who) != 0 || self.fault.get().is_some())
    }

    #[inline]
    pub(crate) fn moves(&self, who: Who, out: &mut Vec<Move>) {
        let location = self.location(who);
        if !self.program.has_schedule || self.is_provided(location, who) {
            self.moves_from(location, who, out);
        }
    }

    #[inline(always)]
    fn moves_from(&self, location: &Location, who: Who, out: &mut Vec<Move>) {
        let (mut taken, mut first) = (None, location.transitions.start);
        let start = out.len();
        for sieve in &location.sieves {
            // A fault that is pending comes from a `provided` clause, and needs a move to carry it.
            let is_faulty = self.fault.get().is_some();
            let mut candidates = sieve.candidates(self.bytes(), who.frame, is_faulty);
            let proven = if is_faulty { 0 } else { sieve.whole_guards };
            while candidates != 0 {
                let bit = candidates.trailing_zeros();
                candidates &= candidates - 1;
                self.try_transition(first + bit, proven >> bit & 1 == 1, who, &mut taken, out);
            }
            first += SIEVE_WIDTH;
        }
        if location.forbids_choice {
            add_forbidden_choice(start, out);
        }
    }

    /// Appends a transition's moves, unless the one that was `taken` before it blocks it.
    #[inline]
    fn try_transition<'s>(
        &'s self,
        index: u32,
        is_proven: bool,
        who: Who,
        taken: &mut Option<&'s Transition>,
        out: &mut Vec<Move>,
    ) {
        let transition = &self.program.transitions[index as usize];
        if taken.is_some_and(|taken| {
            taken.rank < transition.rank
                || taken.d_step.is_some() && taken.d_step == transition.d_step
        }) {
            return;
        }
        let before = out.len();
        let is_possible = match &transition.action {
            Action::Guard(condition) => is_proven || self.value(condition, who) != 0,
            Action::Else => taken.is_none(),
            Action::Send(send) => self.can_send(send, who, index, out),
            Action::Receive(receive) => self.port(&receive.channel, who).is_some_and(|port| {
                if receive.keeps && port.kind.capacity == 0 {
                    self.fail(Fault::PolledRendezvous);
                }
                self.touch(&port, who, Some(false).filter(|_| !transition.is_observant));
                self.matching(&port, receive, who).is_some()
                    && self.fits(&port, receive.fields.len())
            }),
            Action::Exit => usize::from(who.pid) + 1 == self.processes.len(),
            _ => true,
        };
        if is_possible || self.fault.get().is_some() {
            out.push(Move { who, transition: index, partner: None, fault: self.fault.take() });
        }
        if out.len() > before {
            *taken = Some(transition);
        }
    }

    /// As in Spin, a wrong number of fields fails only a statement that would be taken.
    #[inline]
    fn fits(&self, port: &Port<'_>, fields: usize) -> bool {
        port.kind.fields.len() == fields || self.fail(Fault::FieldCount) != 0
    }

    /// Whether a buffer has room. For a rendezvous, it appends a move for each receiver instead.
    fn can_send(&self, send: &Send, who: Who, index: u32, out: &mut Vec<Move>) -> bool {
        let Some(port) = self.port(&send.channel, who) else {
            return false;
        };
        let transition = &self.program.transitions[index as usize];
        if port.kind.capacity > 0 {
            self.touch(&port, who, Some(true).filter(|_| !transition.is_observant));
            return self.length(&port) < port.kind.capacity && self.fits(&port, send.values.len());
        } else if transition.d_step.is_some() {
            self.fail(Fault::RendezvousInDStep);
        }
        // A value that has none fails the send, whether or not anybody listens.
        send.values.iter().for_each(|value| _ = self.value(value, who));
        let number = self.value(&send.channel, who);
        if !self.fits(&port, send.values.len()) || self.fault.get().is_some() {
            return false;
        }
        let field = |at: usize| port.kind.fields[at].1.cut(self.value(&send.values[at], who));
        for &other in &self.processes {
            let (location, start) = (self.location(other), out.len());
            if !location.has_receives || other == who {
                continue;
            }
            let mut rank = u8::MAX;
            for (offer, at) in
                self.program.transitions_at(location).iter().zip(location.transitions.start..)
            {
                let Action::Receive(receive) = &offer.action else { continue };
                let is_taken = offer.rank <= rank
                    && !receive.keeps
                    && self.value(&receive.channel, other) == number
                    && self.accepts(&port, receive, other, field)
                    && self.is_provided(location, other);
                let fault = self.fault.take();
                if is_taken {
                    let fault = fault
                        .or((receive.fields.len() != send.values.len())
                            .then_some(Fault::FieldCount));
                    out.push(Move { who, transition: index, partner: Some((other, at)), fault });
                    rank = offer.rank;
                }
            }
            if location.forbids_choice && out.len() > start + 1 {
                out.push(Move { fault: Some(Fault::Choice), ..out[start + 1] });
            }
        }
        false
    }
}
