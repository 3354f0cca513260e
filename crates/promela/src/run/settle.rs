//! The part of partial-order reduction that looks at the state.

use super::{Runner, Who};
use crate::program::{Action, Control, Independence};
use crate::tuning::MAX_SETTLED_STATEMENTS;

impl Runner<'_> {
    /// Whether nothing that the others do can change what this process can do, or be changed by it.
    #[inline]
    pub(super) fn is_independent(&self, who: Who) -> bool {
        let (machine, location) = (&self.machine, self.machine.location(who));
        if matches!(location.independence, Independence::None | Independence::Always) {
            return location.independence == Independence::Always;
        }
        let is_ready = machine.program.transitions_at(location).iter().all(|transition| {
            let (channel, sends) = match &transition.action {
                Action::Send(send) => (&send.channel, true),
                Action::Receive(receive) => (&receive.channel, false),
                _ => return true,
            };
            machine.port(channel, who).is_some_and(|port| {
                let blocked_at = if sends { port.kind.capacity } else { 0 };
                // A younger process could end first, and take its channel with it.
                port.owner <= Some(who.pid)
                    && port.exclusive[usize::from(sends)] == Some(who.pid)
                    && machine.length(&port) != blocked_at
                    && (location.independence == Independence::OnOwnChannels
                        || port.exclusive[0] > Some(who.pid))
            })
        });
        machine.checked(is_ready) == Ok(true)
    }

    /// Lets the processes that have just moved take their private steps at once, as long as they
    /// have no choice. The states in between then need no room.
    #[inline]
    pub(super) fn settle(&mut self, mut moved: u64) {
        while let Some(&who) =
            self.machine.processes.get(moved.trailing_zeros() as usize).filter(|_| moved != 0)
        {
            while self.machine.location(who).independence == Independence::Always
                && self.take_only_step(who)
            {}
            moved &= moved - 1;
        }
    }

    /// Leaves the state as it was if there is no step, or several, or one that fails.
    fn take_only_step(&mut self, who: Who) -> bool {
        let (first, saved) = (self.moves.len(), self.saved.len());
        let logged = self.log.as_ref().map_or(0, |log| log.current.len());
        for _ in 0..MAX_SETTLED_STATEMENTS {
            self.machine.moves(who, &mut self.moves);
            let only = (self.moves.len() == first + 1).then(|| self.moves[first]);
            self.moves.truncate(first);
            let Some(only) = only else { break };
            let goes_on =
                self.machine.program.transitions[only.transition as usize].then != Control::Release;
            if goes_on && self.saved.len() == saved {
                self.saved.extend_from_slice(&self.machine.words);
            }
            if self.machine.apply(&only).is_err() {
                break;
            }
            self.log.iter_mut().for_each(|log| log.current.push(only));
            if !goes_on {
                self.saved.truncate(saved);
                return true;
            }
        }
        if self.saved.len() > saved {
            self.machine.restore(&self.saved[saved..]);
            self.saved.truncate(saved);
            self.log.iter_mut().for_each(|log| log.current.truncate(logged));
        }
        false
    }
}
