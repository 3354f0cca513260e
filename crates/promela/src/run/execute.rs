//! What a statement does.

use super::{CLAIM, Fault, Machine, Move, Who};
use crate::program::{
    Action, Cell, Control, Expr, Extent, Field, PRIORITY_OFFSET, Place, Receive, Send, Transition,
};

impl Machine<'_> {
    /// Takes a move, and gives the process that keeps control. A statement that neither uses a
    /// channel nor starts a process leaves the state as it was if it fails.
    #[inline(always)]
    pub(crate) fn apply(&mut self, taken: &Move) -> Result<Option<Who>, Fault> {
        if let Some(fault) = taken.fault {
            return Err(fault);
        }
        let transitions = &self.program.transitions;
        let transition = &transitions[taken.transition as usize];
        self.perform(&transition.action, taken.who)?;
        let holder = self.advance(transition, taken.who);
        let Some((receiver, index)) = taken.partner else { return Ok(holder) };
        let transition = &transitions[index as usize];
        if let Action::Receive(receive) = &transition.action {
            self.deliver(receive, receiver)?;
        }
        Ok(self.advance(transition, receiver))
    }

    /// Goes past a statement.
    #[inline(always)]
    pub(crate) fn advance(&mut self, transition: &Transition, who: Who) -> Option<Who> {
        if let Some(last) = self.program.last.filter(|_| who.pid != CLAIM) {
            self.bytes_mut()[last as usize] = who.pid;
        }
        if !matches!(transition.action, Action::Exit) {
            self.place(who, transition.target);
            self.clear(&transition.clears, who);
        }
        self.is_timed_out &= transition.then == Control::Deterministic;
        (transition.then != Control::Release).then_some(who)
    }

    #[inline(always)]
    pub(crate) fn clear(&mut self, extents: &[Extent], who: Who) {
        for extent in extents {
            let at = (extent.offset + if extent.is_local { who.frame } else { 0 }) as usize;
            match extent.size {
                1 => self.bytes_mut()[at] = 0,
                size => self.bytes_mut()[at..at + size as usize].fill(0),
            }
        }
    }

    #[inline(always)]
    pub(super) fn assign(&mut self, place: &Place, value: &Expr, who: Who) -> Result<(), Fault> {
        let (value, address) = self.checked((self.value(value, who), self.address(place, who)))?;
        place.slot.cell.store(self.bytes_mut(), address, value);
        Ok(())
    }

    #[inline(always)]
    fn perform(&mut self, action: &Action, who: Who) -> Result<(), Fault> {
        match action {
            Action::Guard(_) | Action::Else => Ok(()),
            Action::Assign(place, value) => self.assign(place, value, who),
            _ => self.perform_other(action, who),
        }
    }

    fn perform_other(&mut self, action: &Action, who: Who) -> Result<(), Fault> {
        match action {
            Action::Guard(_) | Action::Else | Action::Assign(..) => self.perform(action, who),
            Action::Evaluate(values) => {
                values.iter().try_for_each(|value| self.checked(self.value(value, who)).map(drop))
            }
            Action::Assert(condition, number) => {
                if let Some(number) = number.map(|number| number as usize) {
                    self.asserted.resize(self.asserted.len().max(number + 1), false);
                    self.asserted[number] = true;
                }
                match self.checked(self.value(condition, who))? {
                    0 => Err(Fault::Assertion),
                    _ => Ok(()),
                }
            }
            Action::Send(send) => self.send(send, who),
            Action::Receive(receive) => self.receive(receive, who),
            Action::Run(run) => {
                let arguments: Vec<i32> =
                    run.arguments.iter().map(|value| self.value(value, who)).collect();
                self.checked(())?;
                self.spawn(run.proctype, &arguments, run.priority)?;
                self.perform_other(&run.then, who)
            }
            Action::SetPriority(operands, is_checked) => {
                let (process, priority) =
                    self.checked((self.process(&operands[0], who), self.value(&operands[1], who)))?;
                // As in Spin, a pid that no process has is passed over.
                let Some(process) = process else { return Ok(()) };
                if *is_checked && !(1..=255).contains(&priority) {
                    return Err(Fault::Priority);
                }
                Cell::BYTE.store(self.bytes_mut(), process.frame + PRIORITY_OFFSET, priority);
                Ok(())
            }
            Action::Exit => {
                self.bytes_mut()[who.frame as usize..].fill(0);
                self.bytes_mut()[0] -= 1;
                self.is_stale = true;
                self.survey();
                Ok(())
            }
        }
    }

    fn send(&mut self, send: &Send, who: Who) -> Result<(), Fault> {
        self.last_channel = self.value(&send.channel, who);
        let port = self.ports[self.last_channel as usize - 1];
        self.message.clear();
        for (value, field) in send.values.iter().zip(&port.kind.fields) {
            self.message.push(field.1.cut(self.value(value, who)));
        }
        self.checked(())?;
        if port.kind.capacity > 0 {
            self.enqueue(&port, send.is_sorted);
        }
        Ok(())
    }

    fn receive(&mut self, receive: &Receive, who: Who) -> Result<(), Fault> {
        self.last_channel = self.value(&receive.channel, who);
        let port = self.ports[self.last_channel as usize - 1];
        let place =
            if receive.is_random { self.matching(&port, receive, who).unwrap_or(0) } else { 0 };
        self.read_message(&port, place);
        if !receive.keeps {
            self.dequeue(&port, place);
        }
        self.deliver(receive, who)
    }

    /// Stores the fields of `self.message` one by one, so an index may use an earlier one.
    fn deliver(&mut self, receive: &Receive, who: Who) -> Result<(), Fault> {
        for (index, field) in receive.fields.iter().enumerate() {
            if let Field::Store(place) = field {
                self.assign(place, &Expr::Constant(self.message[index]), who)?;
            }
        }
        Ok(())
    }
}
