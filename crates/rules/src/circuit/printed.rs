//! Makes a step record all that it prints, as tokens: each is a text with at most one value in it.
//!
//! Steps with equal tokens print equal bytes. The reverse need not hold, so a replay has the last word.

use indexmap::IndexSet;
use wherefore_program::{
    Action, BinaryOp, CompareOp, Expr, ExprId, NumberFormat, Piece, ProcId, Program, Shape,
    Statement, Stream, Type, VarId, Variable,
};
use wherefore_source::Span;

use super::cycle::Rewritten;
use super::lines::is_printing;
use crate::tuning::{MOST_TOKENS, TOKENS_IN_LOOPS};

/// How a value is shown.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Hole {
    /// In decimal, as a signed number of 64 bits.
    Number,
    /// In a way that depends on the type, and on the format if there is one.
    Typed(Type, Option<String>),
    Character(Type),
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct Form {
    before: String,
    hole: Option<Hole>,
    after: String,
}

/// Numbers the forms of tokens, alike for all programs that are compared.
pub(crate) struct Forms {
    known: IndexSet<Form>,
    /// Whether a symbol has one number in all these programs.
    shares_symbols: bool,
}

impl Forms {
    pub(crate) fn new(shares_symbols: bool) -> Self {
        Self { known: IndexSet::new(), shares_symbols }
    }
}

enum Value {
    Fixed(i64),
    Computed(ExprId),
}

/// The tokens of one statement.
#[derive(Default)]
struct Tokens {
    all: Vec<(Form, Value)>,
    /// What has been printed since the last of them.
    text: String,
}

impl Tokens {
    /// `None` if tokens cannot say what it prints.
    fn of(program: &Program, pieces: &[Piece], shares_symbols: bool) -> Option<Self> {
        let mut tokens = Self::default();
        for piece in pieces {
            let Some(id) = piece.operand() else {
                let Piece::Text(text) = piece else { return None };
                tokens.text += text;
                continue;
            };
            let ty = program.exprs.ty(id);
            let is_number = ty.is_integer() && !matches!(ty, Type::Bool | Type::U64);
            let hole = match (piece, program.exprs.as_constant(id)) {
                (Piece::String(_), _) => return None,
                (Piece::Value(_), Some(value)) => {
                    tokens.text += &program.show(ty, value);
                    continue;
                }
                (Piece::Value(_), _) if is_number => Hole::Number,
                (Piece::Value(_), _) if ty.is_arithmetic() => Hole::Typed(ty, None),
                (Piece::Value(_), _) if ty == Type::Symbol => {
                    shares_symbols.then_some(Hole::Typed(ty, None))?
                }
                _ if is_printing(program, std::slice::from_ref(piece)).is_none() => return None,
                (Piece::Formatted(_, format), _) => {
                    let plain = |letter| *format == NumberFormat { letter, ..Default::default() };
                    let is_decimal = if ty.is_signed() { plain('d') } else { plain('u') };
                    match is_number && is_decimal {
                        true => Hole::Number,
                        false => Hole::Typed(ty, Some(format!("{format:?}"))),
                    }
                }
                _ => Hole::Character(ty),
            };
            tokens.take_numbers();
            let before = std::mem::take(&mut tokens.text);
            tokens.push(before, hole, Value::Computed(id));
        }
        tokens.take_numbers();
        if !tokens.text.is_empty() && tokens.all.is_empty() {
            tokens.all.push((Form::default(), Value::Fixed(0)));
        }
        if let Some((last, _)) = tokens.all.last_mut() {
            last.after = std::mem::take(&mut tokens.text);
        }
        Some(tokens)
    }

    fn push(&mut self, before: String, hole: Hole, value: Value) {
        self.all.push((Form { before, hole: Some(hole), after: String::new() }, value));
    }

    /// Makes values of the numbers in the text, since another version may compute them. The digits
    /// of a name stay.
    fn take_numbers(&mut self) {
        let is_in_word = |c: char| c.is_alphanumeric() || "_-".contains(c);
        for part in std::mem::take(&mut self.text).split_inclusive(|c| !is_in_word(c)) {
            let word = part.trim_end_matches(|c| !is_in_word(c));
            match word.parse::<i64>().ok().filter(|number| number.to_string() == word) {
                Some(number) => {
                    let before = std::mem::replace(&mut self.text, part[word.len()..].into());
                    self.push(before, Hole::Number, Value::Fixed(number));
                }
                None => self.text += part,
            }
        }
    }
}

fn output(action: &Action) -> Option<&[Piece]> {
    match action {
        Action::Print { stream: Stream::Output, pieces } => Some(pieces),
        _ => None,
    }
}

/// How many tokens a step gives at most if no loop repeats one, with some more for loops.
fn capacity(program: &Program, entry: ProcId, forms: &Forms) -> usize {
    let mut counts = program.procedures.map(|_| 0usize);
    for id in program.call_order(entry).into_iter().rev() {
        let procedure = &program.procedures[id];
        let tokens = |pieces| Tokens::of(program, pieces, forms.shares_symbols);
        let own = procedure.actions().filter_map(output).filter_map(tokens).map(|it| it.all.len());
        let called = procedure.blocks.values().iter().flat_map(|block| block.callees());
        counts[id] = own.chain(called.map(|it| counts[it])).fold(0, usize::saturating_add);
    }
    counts[entry].saturating_add(TOKENS_IN_LOOPS).min(MOST_TOKENS)
}

struct Recorder<'a> {
    program: &'a mut Program,
    forms: &'a mut Forms,
    is_unknown: ExprId,
    count: ExprId,
    /// The numbers of the forms, from 1, and the values. The last place takes all further tokens.
    arrays: [VarId; 2],
    capacity: usize,
}

/// Adds probes: whether the step prints what tokens cannot say, and then the form and the value of
/// each token, which are 0 after the last. If the last pair is in use, there may have been more.
pub(super) fn record(
    rewritten: &mut Rewritten,
    (original, entry): (&Program, ProcId),
    forms: &mut Forms,
) {
    let (Rewritten { program, cycle, .. }, capacity) =
        (rewritten, capacity(original, entry, forms));
    let arrays = [Type::U32, Type::I64].map(|ty| {
        let shape = Shape::Array(Shape::Scalar(ty).into(), Some(capacity as u64 + 1));
        program.variables.push(Variable::new("$tokens", Span::NONE, shape, None))
    });
    let [is_unknown, count] =
        [Type::Bool, Type::U16].map(|it| program.add_scalar("$printed", None, it));
    let mut recorder = Recorder { program, forms, is_unknown, count, arrays, capacity };
    for id in recorder.program.call_order(entry) {
        for block in recorder.program.procedures[id].blocks.ids() {
            let mut statements = Vec::new();
            for statement in recorder.program.procedures[id].blocks[block].statements.clone() {
                let added = output(&statement.action).map_or(Vec::new(), |it| recorder.print(it));
                let span = statement.span;
                statements.push(statement);
                statements.extend(added.into_iter().map(|action| Statement { action, span }));
            }
            recorder.program.procedures[id].blocks[block].statements = statements;
        }
    }
    let clear = |variable| Action::Declare { variable, lengths: Box::default(), zeroed: true };
    let resets =
        [is_unknown, count].map(|it| recorder.set(it, 0)).into_iter().chain(arrays.map(clear));
    let head = &mut recorder.program.procedures[entry].blocks[cycle.head];
    head.statements.extend(resets.map(|action| Statement { action, span: Span::NONE }));
    cycle.probes.push(is_unknown);
    for at in 0..=capacity {
        let index = recorder.program.exprs.constant(at as i64, Type::Index);
        cycle.probes.extend(recorder.place(index));
    }
}

impl Recorder<'_> {
    fn set(&mut self, target: ExprId, value: i64) -> Action {
        let exprs = &mut self.program.exprs;
        Action::Assign { target, value: exprs.constant(value, exprs.ty(target)) }
    }

    fn place(&mut self, index: ExprId) -> [ExprId; 2] {
        self.arrays.map(|array| {
            let ty = self.program.variables[array].shape.cell_type(0);
            self.program.exprs.add(Expr::Cell(array, index), ty)
        })
    }

    fn print(&mut self, pieces: &[Piece]) -> Vec<Action> {
        let Some(tokens) = Tokens::of(self.program, pieces, self.forms.shares_symbols) else {
            return vec![self.set(self.is_unknown, 1)];
        };
        let exprs = &mut self.program.exprs;
        let (index, last) = (
            exprs.add(Expr::Cast(self.count), Type::Index),
            exprs.constant(self.capacity as i64, Type::U16),
        );
        let has_room = exprs.add(Expr::Compare(CompareOp::Less, self.count, last), Type::Bool);
        let more = exprs.add(Expr::Cast(has_room), Type::U16);
        let next = exprs.add(Expr::Binary(BinaryOp::Add, self.count, more), Type::U16);
        let ([number, target], mut actions) = (self.place(index), Vec::new());
        for (form, value) in tokens.all {
            let form = self.forms.known.insert_full(form).0 as i64 + 1;
            let exprs = &mut self.program.exprs;
            let value = match value {
                Value::Fixed(value) => exprs.constant(value, Type::I64),
                Value::Computed(id) if exprs.ty(id) == Type::I64 => id,
                Value::Computed(id) => exprs.add(Expr::Cast(id), Type::I64),
            };
            actions.extend([
                self.set(number, form),
                Action::Assign { target, value },
                Action::Assign { target: self.count, value: next },
            ]);
        }
        actions
    }
}
