//! Buffers, and who has them to themselves.

use super::{Fault, Machine, Who};
use crate::program::{Channel, ChannelKind, Expr, Field, Program, Receive};

/// A channel that exists.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Port<'a> {
    pub channel: &'a Channel,
    pub kind: &'a ChannelKind,
    /// The process in whose frame it lies.
    pub owner: Option<u8>,
    pub(super) buffer: u32,
    /// The processes that have declared `xr` and `xs` for it.
    pub(super) exclusive: [Option<u8>; 2],
}

impl<'a> Port<'a> {
    pub(super) fn new(program: &'a Program, channel: &'a Channel, owner: Option<Who>) -> Self {
        let (kind, buffer) = (
            &program.channel_kinds[channel.kind as usize],
            channel.buffer + owner.map_or(0, |who| who.frame),
        );
        Self { channel, kind, owner: owner.map(|who| who.pid), buffer, exclusive: [None; 2] }
    }

    #[inline]
    fn message(&self, index: u32) -> u32 {
        self.buffer + self.kind.length.size() + index * self.kind.message_size
    }
}

impl<'a> Machine<'a> {
    /// The oldest process wins a channel, so that it stays with one as long as that one lives.
    pub(super) fn assign_ports(&mut self) {
        self.ports.iter_mut().for_each(|port| port.exclusive = [None; 2]);
        for index in (0..self.processes.len()).rev() {
            let who = self.processes[index];
            for declared in &self.program.proctypes[self.location(who).proctype as usize].exclusive
            {
                let number = usize::from(self.bytes()[(who.frame + declared.offset) as usize]);
                if let Some(port) = self.ports.get_mut(number.wrapping_sub(1)) {
                    port.exclusive[usize::from(declared.is_sender)] = Some(who.pid);
                }
            }
        }
    }

    /// Notes a use of a channel: sending, receiving, or with `None` one that looks at both ends.
    #[inline]
    pub(super) fn touch(&self, port: &Port<'_>, who: Who, sends: Option<bool>) {
        let is_foreign = |end: bool| {
            sends != Some(!end)
                && port.exclusive[usize::from(end)].is_some_and(|pid| pid != who.pid)
        };
        if self.program.uses_exclusivity
            && port.kind.capacity > 0
            && (is_foreign(false) || is_foreign(true))
        {
            self.has_trespass.set(true);
        }
    }

    #[inline]
    pub(super) fn port(&self, channel: &Expr, who: Who) -> Option<Port<'a>> {
        let port = self.ports.get((self.value(channel, who) as usize).wrapping_sub(1)).copied();
        if port.is_none() {
            self.fail(Fault::NoChannel);
        }
        port
    }

    #[inline]
    pub(super) fn length(&self, port: &Port<'_>) -> u32 {
        if port.kind.capacity == 0 {
            0
        } else {
            port.kind.length.load(self.bytes(), port.buffer) as u32
        }
    }

    #[inline]
    fn field(&self, port: &Port<'_>, message: u32, field: usize) -> i32 {
        let (offset, cell, _) = port.kind.fields[field];
        cell.load(self.bytes(), port.message(message) + offset)
    }

    #[inline]
    pub(super) fn accepts(
        &self,
        port: &Port<'_>,
        receive: &Receive,
        who: Who,
        field: impl Fn(usize) -> i32,
    ) -> bool {
        receive.fields.iter().take(port.kind.fields.len()).enumerate().all(|(index, wanted)| {
            match wanted {
                Field::Match(value) => self.value(value, who) == field(index),
                _ => true,
            }
        })
    }

    /// The message that a receive would take from a buffer.
    #[inline]
    pub(super) fn matching(&self, port: &Port<'_>, receive: &Receive, who: Who) -> Option<u32> {
        let candidates =
            if receive.is_random { self.length(port) } else { self.length(port).min(1) };
        (0..candidates).find(|&message| {
            self.accepts(port, receive, who, |field| self.field(port, message, field))
        })
    }

    /// Puts `self.message` into a buffer that has room.
    pub(super) fn enqueue(&mut self, port: &Port<'_>, is_sorted: bool) {
        let length = self.length(port);
        let is_greater = |&other: &u32| {
            (0..self.message.len())
                .map(|at| self.field(port, other, at))
                .gt(self.message.iter().copied())
        };
        let place = if is_sorted { (0..length).find(is_greater).unwrap_or(length) } else { length };
        let (bytes, at) = (bytemuck::cast_slice_mut(&mut self.words), port.message(place));
        if place < length {
            bytes.copy_within(
                at as usize..port.message(length) as usize,
                port.message(place + 1) as usize,
            );
        }
        for (&(offset, cell, _), &value) in port.kind.fields.iter().zip(&self.message) {
            cell.store(bytes, at + offset, value);
        }
        port.kind.length.store(bytes, port.buffer, length as i32 + 1);
    }

    /// Makes a message of a buffer `self.message`.
    pub(super) fn read_message(&mut self, port: &Port<'_>, place: u32) {
        self.message.clear();
        for field in 0..port.kind.fields.len() {
            self.message.push(self.field(port, place, field));
        }
    }

    pub(super) fn dequeue(&mut self, port: &Port<'_>, place: u32) {
        let (length, offset) = (self.length(port), |index: u32| port.message(index) as usize);
        let bytes = self.bytes_mut();
        bytes.copy_within(offset(place + 1)..offset(length), offset(place));
        bytes[offset(length - 1)..offset(length)].fill(0);
        port.kind.length.store(bytes, port.buffer, length as i32 - 1);
    }
}
