//! A model as automata over a flat state.
//!
//! A state is the number of processes in one byte, then the global variables and channels, then a
//! frame for each process: its location in two bytes, its variables and its channels.

mod code;
mod data;
mod sieve;

use std::ops::Range;

use rustc_hash::FxHashMap;
use wherefore_source::Span;

pub(crate) use code::*;
pub(crate) use data::*;
pub(crate) use sieve::{Sieve, WIDTH as SIEVE_WIDTH};

pub(crate) const MAX_PROCESSES: usize = 255;
pub(crate) const MAX_CHANNELS: usize = 255;
/// In a model with priorities, a frame has its process's here.
pub(crate) const PRIORITY_OFFSET: u32 = 2;

#[derive(Clone, Debug, Default)]
pub(crate) struct Program {
    pub variables: Vec<Variable>,
    pub structures: Vec<Structure>,
    /// The constants of each `mtype`, by their value less one. The first has no name.
    pub mtypes: Vec<(String, Vec<String>)>,
    pub channel_kinds: Vec<ChannelKind>,
    pub globals: Area,
    pub proctypes: Vec<Proctype>,
    /// The proctypes of the processes that exist at the start.
    pub active: Vec<u32>,
    pub locations: Vec<Location>,
    pub transitions: Vec<Transition>,
    pub statements: Vec<Statement>,
    /// The places of the assertions that are meant to be reached.
    pub assertions: Vec<Span>,
    /// Numbers for the names of labels.
    pub labels: FxHashMap<String, u32>,
    pub has_priorities: bool,
    pub has_timeouts: bool,
    /// Whether priorities or `provided` clauses can hold a process back.
    pub has_schedule: bool,
    /// Whether nothing is `run`, so that each pid keeps the proctype that `active` gives it.
    pub has_fixed_pids: bool,
    /// Where `_last` is kept, if the model reads it.
    pub last: Option<u32>,
    /// Where a failure is noted, if one ends its run.
    pub failed: Option<u32>,
    /// Whether the searches rely on `xr` and `xs`.
    pub uses_exclusivity: bool,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Proctype {
    pub name: String,
    pub span: Span,
    pub frame: Area,
    pub parameters: Vec<Place>,
    pub start: u16,
    pub locations: Range<usize>,
    pub labels: Vec<u32>,
    pub provided: Option<Expr>,
    /// Of its `active` processes. A `run` gives its own.
    pub priority: u8,
    /// Whether it is a `D_proctype`, in which a choice is an error.
    pub is_deterministic: bool,
    /// A never claim is no process: its frame lies here, among the globals.
    pub claim_frame: Option<u32>,
    pub exclusive: Vec<Exclusive>,
    /// Whether it has one process at most.
    pub is_single: bool,
    /// How many `run` statements start it. One in a loop counts twice.
    pub runs: usize,
}

/// An `xr` or `xs` declaration. Its channel is kept in the frame, at `offset`.
#[derive(Clone, Debug)]
pub(crate) struct Exclusive {
    pub channel: Expr,
    pub is_sender: bool,
    pub offset: u32,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Location {
    /// Escapes come first, and an `else` after the options that it waits for.
    pub transitions: Range<u32>,
    /// For its transitions, once the program is complete.
    pub sieves: Vec<Sieve>,
    pub proctype: u32,
    pub frame_size: u32,
    pub labels: Vec<u32>,
    /// The line at which a process waits here.
    pub span: Span,
    pub is_final: bool,
    pub is_valid_end: bool,
    pub is_accepting: bool,
    pub is_progress: bool,
    pub is_in_d_step: bool,
    pub has_receives: bool,
    /// Whether it has several transitions, of which only one may be possible.
    pub forbids_choice: bool,
    /// Whether it has one transition, which nothing can block.
    pub is_straight: bool,
    pub independence: Independence,
}

/// Whether the steps from a location commute with those of all other processes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Independence {
    #[default]
    None,
    /// Like the next, and if the channels' receivers have higher pids.
    TowardsYounger,
    /// If the process has its channels to itself, and they have a message or room.
    OnOwnChannels,
    Always,
}

#[derive(Clone, Debug)]
pub(crate) struct Transition {
    pub action: Action,
    pub target: u16,
    pub then: Control,
    /// It is blocked if one of a lower rank can be taken.
    pub rank: u8,
    /// Of the transitions with the same number here, only the first that can be taken is.
    pub d_step: Option<u32>,
    pub statement: u32,
    /// Whether something depends on its channel *not* being ready, or on a message's neighbours.
    pub is_observant: bool,
    /// Variables that are dead afterwards.
    pub clears: Vec<Extent>,
}

/// Who moves after a transition.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Control {
    Release,
    /// The same process, if it can.
    Atomic,
    /// The same process, which must be able to.
    Deterministic,
}

#[derive(Clone, Debug)]
pub(crate) struct Statement {
    pub text: String,
    /// A label of the user's own that stands before it.
    pub label: Option<String>,
    pub span: Span,
    pub proctype: u32,
}

impl Program {
    #[inline]
    pub(crate) fn transitions_at(&self, location: &Location) -> &[Transition] {
        &self.transitions[location.transitions.start as usize..location.transitions.end as usize]
    }

    /// Must follow any change to the guards.
    pub(crate) fn make_sieves(&mut self) {
        for location in &mut self.locations {
            location.sieves = Sieve::all_of(&self.transitions, location.transitions.clone());
        }
    }

    pub(crate) fn actor(&self, proctype: u32, pid: u8) -> String {
        let Proctype { name, is_single, .. } = &self.proctypes[proctype as usize];
        if *is_single { name.clone() } else { format!("{name}[{pid}]") }
    }
}
