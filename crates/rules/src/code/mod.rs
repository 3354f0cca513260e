//! The compiled step function: flat operations on numbered slots, with constants folded and
//! guards indexed. The concrete and the abstract engine both run it.

mod compile;
mod expressions;
mod index;
mod layout;
mod liveness;
mod rivals;
mod usage;
mod writes;

use std::sync::atomic::AtomicBool;

use wherefore_program::interpret::Fault;
use wherefore_program::{BinaryOp, CompareOp, ErrorId, ExprId, InputSource, NumberFormat, Type};
use wherefore_source::Span;

use crate::range::Range;
pub(crate) use compile::compile;
pub(crate) use index::Chain;
pub(crate) use layout::{Layout, MAX_CELLS};
pub(crate) use liveness::State;
pub(crate) use rivals::{Inside, Rivals};
pub(crate) use usage::Usage;

/// A memory cell, by its number.
pub(crate) type Slot = u32;
/// An operation, by its position.
pub(crate) type Pc = u32;
pub(crate) type TermId = u32;
pub(crate) type GuardId = u32;
pub(crate) type RuleId = u32;

/// Holds the position of the input at which the next step starts.
pub(crate) const RESUME: Slot = 0;

#[derive(Debug, Default)]
pub(crate) struct Code {
    pub(crate) layout: Layout,
    pub(crate) ops: Vec<Op>,
    /// The source of each operation.
    pub(crate) spans: Vec<Span>,
    pub(crate) terms: Vec<Term>,
    pub(crate) guards: Vec<Guard>,
    members: Vec<GuardId>,
    pub(crate) rules: Vec<Rule>,
    /// By rule, the block that ends in it. An assumption has none.
    pub(crate) origins: Vec<Option<(wherefore_program::ProcId, wherefore_program::BlockId)>>,
    pub(crate) chains: Vec<Chain>,
    pub(crate) sites: Vec<Site>,
    pub(crate) prints: Vec<Vec<Part>>,
    unsupported: rustc_hash::FxHashMap<Pc, String>,
    /// The operations of each procedure, callees first. The last one is the entry.
    routines: Vec<std::ops::Range<Pc>>,
    /// The conditions that formulas mention, as the input position and the output positions of a
    /// step see them.
    pub(crate) conditions: Vec<[GuardId; 2]>,
    /// The bits of those that mention no variable which the main loop declares anew.
    pub(crate) lasting_conditions: u128,
    /// Each slot of a condition, and its copy from the start of the step.
    pub(crate) shadows: Vec<(Slot, Slot)>,
    /// Each place that a condition reads, with its slot.
    pub(crate) watched: Vec<(ExprId, Slot)>,
    /// Slots that are compared with or given a named constant.
    names: Vec<(Slot, ExprId)>,
    /// By error: whether a step of some run has come to the test of its assertion, and whether a
    /// speculative one has.
    pub(crate) reached: Vec<[AtomicBool; 2]>,
    /// Named constants that are printed as they are.
    pub(crate) printed_names: std::collections::BTreeSet<(String, i64)>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Op {
    Assign {
        slot: Slot,
        value: TermId,
    },
    Store {
        place: Place,
        value: TermId,
    },
    /// Takes an input at this site, or ends the step if the main loop has turned.
    Read(u32),
    /// A declaration: the slots become 0, or lose their values.
    Forget {
        first: Slot,
        count: u32,
        zeroed: bool,
    },
    Test(RuleId),
    Jump(Pc),
    Call(Pc),
    Return,
    Print(u32),
    Reject,
    /// The end that follows is a rejection, if the step has had no effect.
    GiveUp,
    /// The test of this assertion comes next.
    Reach(ErrorId),
    /// The head of any loop; counts towards the limit on a step's length.
    Loop,
    /// The head of the main loop, or the end of a round of a loop that waits for input.
    Turn,
    Stop(End),
}

/// How a step ends.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) enum End {
    /// At the next input.
    #[default]
    Next,
    /// The input was turned down, and the program now waits at another input statement.
    Retry,
    /// The input was turned down, or an assumption excludes it. This adds no step.
    Rejected,
    Error(ErrorId),
    Fault(Fault, Pc),
    Finished,
    /// Never: the loop at this position repeats a state.
    Diverges(Pc),
    /// Nothing is known from this operation on.
    Unknown(Pc),
}

impl End {
    pub(crate) fn ends_run(self) -> bool {
        matches!(self, Self::Error(_) | Self::Fault(..) | Self::Finished)
    }

    /// Whether the run goes on, from a state of its own.
    pub(crate) fn has_successor(self) -> bool {
        matches!(self, Self::Next | Self::Retry)
    }
}

/// A cell that is chosen at run time: a pointer and an offset from it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Place {
    pub(crate) base: TermId,
    pub(crate) offset: TermId,
    pub(crate) ty: Type,
    /// What keeps the offset within the array that the pointer is in.
    pub(crate) confinement: Option<Type>,
    /// Whether it is written through a pointer, which a read-only object does not allow.
    pub(crate) needs_writable: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Term {
    Const(i64),
    Slot(Slot),
    Load(Place),
    /// A pointer, a number of cells, and what confines the move.
    Offset(TermId, TermId, Option<Type>),
    Distance(TermId, TermId),
    Length(TermId),
    RowMajor {
        row: TermId,
        width: TermId,
        column: TermId,
    },
    Cast {
        from: Type,
        to: Type,
        operand: TermId,
    },
    Binary(BinaryOp, Type, TermId, TermId),
    /// As `Binary`, but a result that does not fit is a fault.
    Checked(BinaryOp, Type, TermId, TermId),
    Select {
        condition: GuardId,
        then: TermId,
        otherwise: TermId,
    },
}

/// A condition with its negations pushed to the leaves. Members are tried in order.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Guard {
    Const(bool),
    /// Whether the slot lies from `lo` to `hi`, is `inside`.
    Within {
        slot: Slot,
        lo: i64,
        hi: i64,
        inside: bool,
    },
    Compare {
        op: CompareOp,
        ty: Type,
        left: TermId,
        right: TermId,
        may_fault: bool,
    },
    /// With `all`, a conjunction; without, a disjunction.
    Junction {
        all: bool,
        first: u32,
        count: u32,
    },
}

/// A branch of the source.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Rule {
    pub(crate) guard: GuardId,
    pub(crate) at: Pc,
    pub(crate) then: Pc,
    pub(crate) otherwise: Pc,
    pub(crate) chain: u32,
    /// False for a test that the front end has added, or an assumption.
    pub(crate) is_written: bool,
    pub(crate) is_case: bool,
}

/// An input statement.
#[derive(Clone, Debug)]
pub(crate) struct Site {
    pub(crate) at: Pc,
    pub(crate) slot: Slot,
    pub(crate) shadow: Option<Slot>,
    pub(crate) ty: Type,
    pub(crate) source: InputSource,
    /// Whether the source stands for several pins or registers, of which only a run tells one.
    pub(crate) is_vague: bool,
    pub(crate) block: wherefore_program::BlockId,
}

impl Site {
    /// Whether a step that reads it has a position for its inputs.
    pub(crate) fn has_position(&self) -> bool {
        self.has_value() && !matches!(self.source, InputSource::Calibration(_))
    }

    /// Whether it reads a value from the world, rather than how the library fares.
    pub(crate) fn has_value(&self) -> bool {
        !matches!(
            self.source,
            InputSource::Start | InputSource::StdinStatus { .. } | InputSource::Choice(_)
        )
    }
}

/// A piece of what is printed on standard output.
#[derive(Clone, Debug)]
pub(crate) enum Part {
    Text(Box<str>),
    Value(TermId, Type),
    Formatted(TermId, Type, NumberFormat),
    Character(TermId, Type),
    String(TermId),
    /// A string that goes to standard error. It is read, which may fault, but it is no output.
    Logged(TermId),
}

/// A part of a term or guard.
#[derive(Clone, Copy)]
pub(crate) enum Node {
    Term(TermId),
    Guard(GuardId),
}

impl Code {
    #[inline]
    pub(crate) fn members(&self, first: u32, count: u32) -> &[GuardId] {
        &self.members[first as usize..(first + count) as usize]
    }

    /// Calls `visit` on a node and on everything under it.
    pub(crate) fn walk(&self, node: Node, visit: &mut impl FnMut(Node)) {
        visit(node);
        self.for_each_child(node, &mut |child| self.walk(child, visit));
    }

    fn for_each_child(&self, node: Node, visit: &mut impl FnMut(Node)) {
        let mut terms = |ids: &[TermId]| ids.iter().for_each(|&id| visit(Node::Term(id)));
        match node {
            Node::Guard(id) => match self.guards[id as usize] {
                Guard::Const(_) | Guard::Within { .. } => {}
                Guard::Compare { left, right, .. } => terms(&[left, right]),
                Guard::Junction { first, count, .. } => {
                    self.members(first, count).iter().for_each(|&id| visit(Node::Guard(id)));
                }
            },
            Node::Term(id) => match self.terms[id as usize] {
                Term::Const(_) | Term::Slot(_) => {}
                Term::Length(operand) | Term::Cast { operand, .. } => terms(&[operand]),
                Term::Load(Place { base: a, offset: b, .. })
                | Term::Offset(a, b, _)
                | Term::Distance(a, b)
                | Term::Binary(_, _, a, b)
                | Term::Checked(_, _, a, b) => terms(&[a, b]),
                Term::RowMajor { row, width, column } => terms(&[row, width, column]),
                Term::Select { condition, then, otherwise } => {
                    terms(&[then, otherwise]);
                    visit(Node::Guard(condition));
                }
            },
        }
    }

    /// The slot that a node reads by its number.
    pub(crate) fn slot_read(&self, node: Node) -> Option<Slot> {
        match node {
            Node::Term(id) => match self.terms[id as usize] {
                Term::Slot(slot) => Some(slot),
                _ => None,
            },
            Node::Guard(id) => match self.guards[id as usize] {
                Guard::Within { slot, .. } => Some(slot),
                _ => None,
            },
        }
    }

    /// Whether a guard reads a slot that takes an input.
    pub(crate) fn reads_input(&self, guard: GuardId) -> bool {
        let mut found = false;
        self.walk(Node::Guard(guard), &mut |node| {
            found |= self.sites.iter().any(|site| self.slot_read(node) == Some(site.slot));
        });
        found
    }

    /// A fault that this node itself may raise.
    pub(crate) fn fault_at(&self, node: Node) -> Option<Fault> {
        let Node::Term(id) = node else { return None };
        match self.terms[id as usize] {
            Term::Binary(BinaryOp::Divide | BinaryOp::Remainder, _, _, divisor) => {
                self.constant(divisor).is_none_or(|by| by == 0).then_some(Fault::Division)
            }
            Term::Checked(..) => Some(Fault::Overflow),
            Term::Load(_) | Term::Length(_) | Term::RowMajor { .. } => Some(Fault::Bounds),
            Term::Offset(..) | Term::Distance(..) => Some(Fault::Bounds),
            _ => None,
        }
    }

    pub(crate) fn constant(&self, id: TermId) -> Option<i64> {
        match self.terms[id as usize] {
            Term::Const(value) => Some(value),
            _ => None,
        }
    }

    /// The slots that a place can name, as far as its text shows. `None` if any addressable one.
    fn slots_of(&self, place: Place) -> Option<impl Iterator<Item = Slot> + use<>> {
        let (first, length, start) = self.layout.object_at(self.constant(place.base)?)?;
        let offsets = self.offsets(place.offset).clamp(-start, i64::from(length) - 1 - start);
        Some(
            offsets
                .into_iter()
                .flat_map(Range::values)
                .map(move |offset| first + (start + offset) as Slot),
        )
    }

    /// Covers the values of an index that can lie inside an object.
    fn offsets(&self, id: TermId) -> Range {
        const ANY: Range = Range::between(-(1 << 40), 1 << 40);
        let apply = |op, left: Range, right| left.apply(op, Type::Index, right).unwrap_or(ANY);
        match self.terms[id as usize] {
            Term::Const(value) => Range::single(value),
            Term::Binary(op @ (BinaryOp::Add | BinaryOp::Multiply), Type::Index, left, right) => {
                apply(op, self.offsets(left), self.offsets(right))
            }
            Term::RowMajor { row, width, column } if let Some(width) = self.constant(width) => {
                let column = self.offsets(column).clamp(0, width.saturating_sub(1)).unwrap_or(ANY);
                apply(
                    BinaryOp::Add,
                    apply(BinaryOp::Multiply, self.offsets(row), Range::single(width)),
                    column,
                )
            }
            _ => ANY,
        }
    }

    /// The first operation at or after `pc` that is not a jump.
    pub(crate) fn landing(&self, mut pc: Pc) -> Pc {
        // Every cycle has an `Op::Loop`, so this ends.
        while let Op::Jump(target) = self.ops[pc as usize] {
            pc = target;
        }
        pc
    }

    /// Why nothing is known from this operation on.
    pub(crate) fn obstacle(&self, pc: Pc) -> &str {
        match self.ops[pc as usize] {
            Op::Stop(End::Unknown(_)) => &self.unsupported[&pc],
            Op::Loop | Op::Call(_) => "a step that may not end",
            Op::Print(_) => "output that is too long or too uncertain",
            Op::Test(_) => "more cases in one step than the limit",
            Op::Read(_) => "more inputs or cases in one step than the limit",
            _ => "a pointer that is mistyped, too uncertain or moved out of its array",
        }
    }
}

/// Folds a branch into the fingerprint of the path that a step takes.
#[inline]
pub(crate) fn extend_path(path: u64, target: Pc) -> u64 {
    (path.rotate_left(23) ^ u64::from(target)).wrapping_mul(0x9E37_79B9_7F4A_7C15)
}
