//! Checks what a lowering has taken for granted, and says what the next one must take care of.

mod flags;
mod guards;

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;
use wherefore_program::{Action, BlockId, Expr, ExprId, Program, Stream, Type, VarId};
use wherefore_source::Span;

use crate::syntax::tree::{ClassId, MethodId, NodeId, Unit};
use crate::{Result, unsupported};
use flags::{Flags, NULL, ODD, PADDED, READ, TRIMMED};

#[derive(Default)]
pub(crate) struct Notes {
    /// Values that were taken not to be null.
    pub receivers: Vec<(NodeId, ExprId, MethodId)>,
    /// Strings compared with `==`, which looks at the object and not at the text.
    pub identities: Vec<(NodeId, ExprId, ExprId)>,
    /// Two variables compared with `equals`.
    pub equalities: Vec<(NodeId, ExprId, ExprId)>,
    /// Strings compared with `null`.
    pub null_tests: Vec<ExprId>,
    pub trimmed: Vec<ExprId>,
    /// The reads whose text is trimmed at once.
    pub trimmed_reads: FxHashSet<Span>,
    pub reads_tokens: bool,
    /// The blocks that end with the null of a `readLine`.
    pub ends: FxHashSet<(MethodId, BlockId)>,
    /// Fields that keep their default value for a while.
    pub unset: Vec<VarId>,
    /// Whether that goes for a cell of an array or an object.
    pub has_unset_cells: bool,
    /// By method: whether a constructor or an initialiser may run it, and so before a field is set.
    pub runs_early: Vec<bool>,
    /// Strings that the platform supplies.
    pub supplied: Vec<VarId>,
}

impl Notes {
    fn is_early(&self, method: MethodId) -> bool {
        self.runs_early.get(method) == Some(&true)
    }
}

/// What the lowering must take care of. From one lowering to the next, they only grow.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Precautions {
    /// The receivers that need a test for null.
    pub nullable: BTreeSet<NodeId>,
    /// Other nodes that turned out to need statements.
    pub impure: BTreeSet<NodeId>,
    /// The enums whose `values()` must be copies.
    pub copied: BTreeSet<ClassId>,
    /// The methods from which an exception travels without a `throw`.
    pub throwers: BTreeSet<MethodId>,
    /// The exceptions of the virtual machine that a `catch` may take.
    pub caught_faults: BTreeSet<String>,
    /// Whether some `toString` looks at what can change, and whether one has an effect.
    pub to_string_reads: bool,
    pub to_string_writes: bool,
    pub trimming: Trimming,
    /// Texts that input is compared with, and that not every read can give.
    pub odd_texts: BTreeSet<String>,

    // What the program tests standard input for, and does with it.
    pub input_ends: bool,
    pub input_is_malformed: bool,
    pub has_bad_lines: bool,
    pub has_blank_lines: bool,
    pub closes_input: bool,
    pub reads_tokens: bool,
    pub reads_whole_lines: bool,
}

#[derive(Clone, Default, PartialEq)]
pub(crate) enum Trimming {
    /// A cast stands for each `trim`, for the audit alone.
    #[default]
    Undecided,
    /// Nothing looks at a text that `trim` would change, so the input may as well have none.
    Invisible,
    /// Each text that it changes, with the result.
    Table(Vec<(String, String)>),
}

fn trim(text: &str) -> &str {
    text.trim_matches(|it| it <= ' ')
}

pub(crate) fn is_padded(text: &str) -> bool {
    trim(text) != text
}

/// Whether `Scanner.next` can give it.
pub(crate) fn is_token(text: &str) -> bool {
    !text.is_empty() && !text.contains([' ', '\t', '\n', '\r', '\x0B', '\x0C'])
}

pub(crate) fn check(
    unit: &Unit<'_>,
    program: &Program,
    notes: &Notes,
    wanted: &mut Precautions,
) -> Result<()> {
    let mut flags = Flags::solve(program, notes);
    let refuse = |node: NodeId, what| Err(unsupported(unit.node(node).span, what));
    for &(node, left, right) in &notes.identities {
        if (flags.of(left) | flags.of(right)) & (READ | TRIMMED) != 0 {
            return refuse(
                node,
                "`==` on a string that is read or trimmed, which `equals` should compare",
            );
        }
    }
    let trims_input =
        !notes.trimmed_reads.is_empty() || notes.trimmed.iter().any(|&it| flags.of(it) & READ != 0);
    let from_input = if trims_input { READ | TRIMMED } else { READ };
    for &(node, left, right) in &notes.equalities {
        if [left, right].iter().all(|&it| flags.of(it) & from_input != 0) {
            return refuse(node, "a comparison of two strings that both come from the input");
        }
    }
    // A copy that may be null for another reason says nothing about the input.
    let tests_end =
        |&text: &ExprId| flags.inputs.contains(&text) || flags.of(text) & (READ | NULL) == READ;
    wanted.input_ends |=
        unit.names.find("readLine").is_some() && notes.null_tests.iter().any(tests_end);
    check_texts(program, notes, &flags, wanted);
    for &(node, value, method) in &notes.receivers {
        flags.is_early = notes.is_early(method);
        wanted.nullable.extend((flags.of(value) & NULL != 0).then_some(node));
    }
    Ok(())
}

fn check_texts(program: &Program, notes: &Notes, flags: &Flags<'_>, wanted: &mut Precautions) {
    let texts = || (1..program.symbols.other()).map(|symbol| program.symbols.text(symbol));
    let odd = || texts().filter(|text| is_padded(text) || !is_token(text));
    if wanted.trimming != Trimming::Undecided || notes.trimmed.is_empty() && odd().next().is_none()
    {
        return;
    }
    let exprs = &program.exprs;
    let compared = (0..exprs.len()).filter_map(|id| match exprs[ExprId::from(id)] {
        Expr::Compare(_, a, b) if exprs.ty(a) == Type::Symbol => Some([a, b]),
        _ => None,
    });
    let compared = compared.filter(|pair| pair.iter().all(|&it| exprs.as_constant(it) != Some(0)));
    let compared: Vec<[u8; 2]> = compared.map(|pair| pair.map(|it| flags.of(it))).collect();
    let meet = |one: u8, other: u8| {
        compared
            .iter()
            .any(|&[a, b]| a & one != 0 && b & other != 0 || b & one != 0 && a & other != 0)
    };
    if meet(READ | TRIMMED, ODD) {
        wanted.odd_texts.extend(odd().map(str::to_owned));
    }
    if notes.trimmed.is_empty() {
        return;
    }
    let prints_input = |action: &Action| {
        let Action::Print { stream: Stream::Output, pieces } = action else { return false };
        let mut values = pieces.iter().filter_map(|piece| piece.operand());
        values.any(|it| exprs.ty(it) == Type::Symbol && flags.of(it) & READ != 0)
    };
    let shows_input = compared.iter().flatten().any(|it| it & READ != 0)
        || program.procedures.values().iter().flat_map(|it| it.actions()).any(prints_input);
    let trims = notes.trimmed.iter().fold(0, |all, &text| all | flags.of(text));
    let pads_input = trims & READ != 0 && shows_input;
    if !pads_input && trims & PADDED == 0 && !meet(TRIMMED, PADDED) {
        wanted.trimming = Trimming::Invisible;
        return;
    }
    let padded = texts().filter(|text| is_padded(text));
    let mut pairs: Vec<_> = padded.map(|text| (text.to_owned(), trim(text).to_owned())).collect();
    // One more text stands for all others that are trimmed to the same. No token has a space.
    let pad = if notes.reads_tokens { '\x01' } else { ' ' };
    for bare in texts().map(trim).collect::<BTreeSet<_>>().into_iter().filter(|_| pads_input) {
        let mut text = format!("{pad}{bare}");
        while program.symbols.find(&text).is_some() {
            text.insert(0, pad);
        }
        pairs.push((text, bare.to_owned()));
    }
    wanted.trimming = Trimming::Table(pairs);
}
