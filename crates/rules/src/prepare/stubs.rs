//! Makes inputs of what a function without a body may write through a pointer. Only in loops: the
//! code that sets a controller up is to stay before its first step.

use rustc_hash::FxHashSet;
use wherefore_program::{
    Action, Block, BlockId, CompareOp, Expr, ExprId, Handover, InputSource, ProcId, Program, Shape,
    Site, Statement, Store, Terminator, Type, VarId,
};
use wherefore_source::Span;

use super::values::{Places, Values};
use crate::tuning::{MAX_BUFFER_INPUTS, MAX_HANDED_PLACES, MAX_OBJECT_INPUTS};

/// `is_compared` says that two versions must be able to match each input by its source.
pub(crate) fn spell_out_clobbers(program: &mut Program, entry: ProcId, is_compared: bool) {
    let blocks = repeated_clobbers(program, entry);
    if blocks.is_empty() {
        return;
    }
    let (values, mut found) = (Values::new(program, entry), Vec::new());
    for (procedure, block) in blocks {
        let statements = program.procedures[procedure].blocks[block].statements.iter();
        for (at, statement) in statements.enumerate().rev() {
            if let Action::Clobber { pointer } = statement.action {
                found.push(((procedure, block, at), pointer, values.pointees(pointer)));
            }
        }
    }
    for (point, pointer, places) in found {
        let span = program.procedures[point.0].blocks[point.1].statements[point.2].span;
        let handover = program.boundary.handovers.get(&(span, pointer)).cloned();
        Clobber { program, point, pointer, span, handover, is_compared }.spell_out(&places);
    }
}

/// The blocks with a [`Action::Clobber`] that are in a loop, or are called from one.
fn repeated_clobbers(program: &Program, entry: ProcId) -> Vec<(ProcId, BlockId)> {
    let clobbers = |block: &Block| {
        block.statements.iter().any(|it| matches!(it.action, Action::Clobber { .. }))
    };
    let leads_there = program.procedures_with(entry, clobbers);
    let (mut found, mut seen, mut pending) =
        (Vec::new(), FxHashSet::default(), vec![(entry, false)]);
    while let Some((procedure, is_repeated)) = pending.pop() {
        if !leads_there[procedure] || !seen.insert((procedure, is_repeated)) {
            continue;
        }
        for (id, block) in program.procedures[procedure].blocks.iter() {
            if clobbers(block) || block.callees().any(|it| leads_there[it]) {
                let is_repeated =
                    is_repeated || program.procedures[procedure].comes_back(id, |_| false);
                found.extend((is_repeated && clobbers(block)).then_some((procedure, id)));
                pending.extend(block.callees().map(|callee| (callee, is_repeated)));
            }
        }
    }
    found.sort_unstable();
    found.dedup();
    found
}

struct Clobber<'a> {
    program: &'a mut Program,
    point: (ProcId, BlockId, usize),
    pointer: ExprId,
    span: Span,
    /// `None` for an `extern` variable, which any such function may change.
    handover: Option<Handover>,
    is_compared: bool,
}

/// The part of a variable that a pointer gives access to.
#[derive(PartialEq)]
struct Part {
    start: u64,
    shape: Shape,
}

impl Clobber<'_> {
    fn spell_out(mut self, places: &Places) {
        let mut cases = Vec::new();
        for (&site, &offsets) in places {
            let Site::Variable(id) = site else { continue };
            let last = self.program.variables[id].shape.cells().unwrap_or(0) as i64 - 1;
            let offsets = offsets.clamp(0, last).into_iter().flat_map(|it| it.values());
            cases.extend(offsets.take(MAX_HANDED_PLACES).map(|offset| (id, offset as u64)));
        }
        let (procedure, block, at) = self.point;
        if let Some(&(id, offset)) = cases.first().filter(|_| self.names_variable(self.pointer))
            && let part = self.part(id, offset)
            && cases.iter().all(|it| self.part(id, it.1) == part)
        {
            let Some(new) = self.changes(id, &part, (cases.len() == 1).then_some(offset)) else {
                return;
            };
            self.program.procedures[procedure].blocks[block].statements.splice(at..=at, new);
            return;
        }
        // The statement stays for a pointer that is none of these.
        let blocks = &mut self.program.procedures[procedure].blocks;
        let after = blocks.split(block, at + 1);
        let mut rest = blocks.split(block, at);
        cases.truncate(MAX_HANDED_PLACES);
        for (id, offset) in cases {
            let Some(new) = self.changes(id, &self.part(id, offset), Some(offset)) else {
                continue;
            };
            let start = self.program.address_of(id);
            let offset = self.program.exprs.constant(offset as i64, Type::Index);
            let address = self.program.exprs.add(Expr::Offset(start, offset), Type::Pointer);
            rest = self.in_case(address, new, [after, rest]);
        }
        let null = self.program.exprs.constant(0, Type::Pointer);
        rest = self.in_case(null, Vec::new(), [after, rest]);
        self.program.procedures[procedure].blocks[block].terminator = Terminator::Goto(rest);
    }

    fn names_variable(&self, pointer: ExprId) -> bool {
        match self.program.exprs[pointer] {
            Expr::Offset(base, by) if self.program.exprs.as_constant(by).is_some() => {
                self.names_variable(base)
            }
            // From any other place, an open index could also lead backwards.
            Expr::Offset(base, _) => matches!(self.program.exprs[base], Expr::Address(_)),
            other => matches!(other, Expr::Address(_)),
        }
    }

    /// A block that runs the statements if the pointer is this address.
    fn in_case(
        &mut self,
        address: ExprId,
        statements: Vec<Statement>,
        [after, otherwise]: [BlockId; 2],
    ) -> BlockId {
        let is_it = Expr::Compare(CompareOp::Equal, self.pointer, address);
        let (condition, span) = (self.program.exprs.add(is_it, Type::Bool), Span::NONE);
        let blocks = &mut self.program.procedures[self.point.0].blocks;
        let then = blocks.push(Block { statements, terminator: Terminator::Goto(after), span });
        let terminator = Terminator::Branch { condition, then, otherwise };
        blocks.push(Block { statements: Vec::new(), terminator, span })
    }

    /// A member stands alone, but a pointer to an element gives the whole array away.
    fn part(&self, id: VarId, offset: u64) -> Part {
        let exact =
            self.handover.as_ref().filter(|it| it.is_exact).and_then(|it| it.element.as_ref());
        let (mut shape, mut start) = (&self.program.variables[id].shape, 0);
        loop {
            let (within, size) = (offset - start, shape.element().cells().unwrap_or(1).max(1));
            if within % size == 0 && exact.is_none_or(|it| it == shape.element()) {
                return Part { start, shape: shape.clone() };
            }
            let Some((_, field, inner)) = shape.element().field_at(within % size) else {
                return Part { start: 0, shape: self.program.variables[id].shape.clone() };
            };
            (shape, start) = (field, offset - inner);
        }
    }

    /// `offset` is where the pointer leads, if that is known.
    fn changes(&mut self, id: VarId, part: &Part, offset: Option<u64>) -> Option<Vec<Statement>> {
        let (variable, span) = (self.program.variables[id].clone(), self.span);
        let count = part.shape.cells().filter(|_| !has_pointers(&part.shape))?;
        let is_buffer = matches!(part.shape.element(), Shape::Scalar(ty) if ty.bits() == 8);
        if variable.read_only {
            return Some(Vec::new());
        } else if count > if is_buffer { MAX_BUFFER_INPUTS } else { MAX_OBJECT_INPUTS } {
            let action = Action::Declare { variable: id, lengths: Box::default(), zeroed: false };
            let may_forget = !self.is_compared
                && !has_pointers(&variable.shape)
                && !may_be_watched(self.program, id);
            return may_forget.then(|| vec![Statement { action, span }]);
        }
        let handover = self.handover.as_ref().zip(offset);
        if self.is_compared && handover.is_none() {
            return None;
        }
        let cells = (0..count).filter(|&at| part.shape.cell_type(at).is_arithmetic());
        let input = |at: u64| {
            let source = match handover {
                Some((handover, offset)) => stored(handover, part, offset - part.start, at),
                None => InputSource::Volatile(variable.cell_name(part.start + at).into()),
            };
            let target = self.program.place_in(id, part.start + at);
            Statement { action: Action::Input { target, source }, span }
        };
        Some(cells.map(input).collect())
    }
}

/// The source of a cell of a part, as seen from a pointer to another cell.
fn stored(handover: &Handover, part: &Part, pointer: u64, cell: u64) -> InputSource {
    let element = part.shape.element();
    let size = element.cells().unwrap_or(1).max(1);
    let index = (cell / size) as i64 - (pointer / size) as i64;
    let is_typed = match (&handover.element, element) {
        (Some(Shape::Scalar(given)), Shape::Scalar(own)) => given.can_access(*own),
        (given, own) => given.as_ref() == Some(own) && pointer.is_multiple_of(size),
    };
    InputSource::Stored(Box::new(Store {
        call: handover.call.clone(),
        argument: Some(handover.argument),
        path: format!("[{index}]{}", element.cell_path(cell % size)),
        spelling: handover.spelling.clone().filter(|_| is_typed),
    }))
}

/// Conditions do not see that a cell has lost its value.
fn may_be_watched(program: &Program, variable: VarId) -> bool {
    let mut found = false;
    for condition in program.conditions.by_text.values().flatten() {
        program.exprs.walk(condition.value, &mut |_, expr| {
            found |= matches!(expr, Expr::Cell(it, _) if it == variable)
                || matches!(expr, Expr::Deref(_));
        });
    }
    found
}

fn has_pointers(shape: &Shape) -> bool {
    match shape.element() {
        Shape::Record(fields) => fields.iter().any(|field| has_pointers(&field.1)),
        scalar => *scalar == Shape::Scalar(Type::Pointer),
    }
}
