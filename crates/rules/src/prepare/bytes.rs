//! Spells out each access to an object of bytes as accesses to its `U8` cells, so that unions and
//! casts are nothing new to the engines. A run stops at a pointer that is kept in such an object,
//! is confined to a member of one, or is used as a number.

use rustc_hash::FxHashMap;
use wherefore_program::{
    Action, BinaryOp, Block, CompareOp, Expr, ExprId, Initial, Mistake, PointerOp, Pointers,
    ProcId, Procedure, Program, Shape, Site, Statement, Terminator, Type, VarId,
};

const POINTER_IN_BYTES: &str = "a pointer in memory of several types, in a controller";
const OTHER_POINTER: &str = "this use of a pointer into memory of several types, in a controller";

type Result<T> = std::result::Result<T, &'static str>;

/// What the program says of each expression before it is changed.
#[derive(Clone, Copy)]
enum Note {
    OnBytes,
    /// Its bytes cannot all be given as numbers.
    OnPointers,
    /// Of a test for alignment, with the one variable to which the pointer may lead.
    Aligned(Option<VarId>),
}

struct Speller<'a> {
    program: &'a mut Program,
    notes: FxHashMap<ExprId, Note>,
}

fn has_bytes(program: &Program) -> bool {
    let is_special =
        |id| matches!(program.exprs[id], Expr::Pointer(..)) || program.exprs.ty(id) == Type::Byte;
    let mut actions = program.procedures.values().iter().flat_map(Procedure::actions);
    program.variables.values().iter().any(|it| it.shape.is_bytes())
        || actions.any(|it| matches!(it, Action::Allocate { element, .. } if element.is_bytes()))
        || program.exprs.ids().any(is_special)
}

pub(super) fn spell_out(program: &mut Program) {
    if !has_bytes(program) {
        return;
    }
    let mut speller = Speller { notes: notes(program), program };
    for id in speller.program.procedures.ids() {
        speller.procedure(id);
    }
    speller.conditions();
    let Speller { program, notes } = speller;
    program.volatile_reads.retain(|_, cell| !notes.contains_key(cell));
    for id in program
        .variables
        .ids()
        .filter(|&it| program.variables[it].shape.is_bytes())
        .collect::<Vec<_>>()
    {
        let variable = &mut program.variables[id];
        variable.shape = of_numbers(&variable.shape);
        program.initialisers.remove(&id);
        if let Initial::Cells(cells) = &mut variable.initial {
            cells.retain(|cell| program.exprs.as_constant(cell.1).is_some());
        }
    }
}

fn of_numbers(shape: &Shape) -> Shape {
    match shape {
        Shape::Array(element, length) => Shape::Array(of_numbers(element).into(), *length),
        _ => Shape::Scalar(Type::U8),
    }
}

fn notes(program: &Program) -> FxHashMap<ExprId, Note> {
    let pointers = Pointers::new(program, &Vec::from_iter(program.procedures.ids()));
    let starts_with_pointers = |site: &Site| {
        let Site::Variable(id) = *site else { return false };
        let Initial::Cells(cells) = &program.variables[id].initial else { return false };
        cells.iter().any(|cell| program.exprs.as_constant(cell.1).is_none())
    };
    let note = |id| match program.exprs[id] {
        Expr::Pointer(PointerOp::Aligned, pointer, _) => {
            let targets = Vec::from_iter(pointers.targets(pointer));
            Some(Note::Aligned(if let [Site::Variable(only)] = targets[..] {
                Some(only)
            } else {
                None
            }))
        }
        _ => {
            let mut sites = pointers.places(id);
            sites.retain(|&it| pointers.is_bytes(it));
            let note = if sites.iter().any(starts_with_pointers) {
                Note::OnPointers
            } else {
                Note::OnBytes
            };
            (!sites.is_empty() || program.exprs.ty(id) == Type::Byte).then_some(note)
        }
    };
    program.exprs.ids().filter_map(|id| Some((id, note(id)?))).collect()
}

impl Speller<'_> {
    fn procedure(&mut self, id: ProcId) {
        for at in self.program.procedures[id].blocks.ids() {
            let mut block = self.program.procedures[id].blocks[at].clone();
            for Statement { action, span } in std::mem::take(&mut block.statements) {
                let actions = self.action(action, id).unwrap_or_else(|what| {
                    // A call keeps the graph as it is, so the main loop is still found.
                    let stop = Block {
                        statements: Vec::new(),
                        terminator: Terminator::Unsupported(what.into()),
                        span,
                    };
                    let blocks = [stop].into_iter().collect();
                    let callee =
                        self.program.procedures.push(Procedure { blocks, ..Procedure::default() });
                    vec![Action::Call { callee, arguments: Box::default(), result: None }]
                });
                block
                    .statements
                    .extend(actions.into_iter().map(|action| Statement { action, span }));
            }
            match block.terminator.operand().map(|it| self.value(it)) {
                Some(Ok(value)) => block.terminator.change_operand(|_| value),
                Some(Err(what)) => block.terminator = Terminator::Unsupported(what.into()),
                None => {}
            }
            self.program.procedures[id].blocks[at] = block;
        }
    }

    fn conditions(&mut self) {
        let mut all = std::mem::take(&mut self.program.conditions.by_text);
        for entry in all.values_mut() {
            let Ok(condition) = entry else { continue };
            let is_volatile = condition.volatile_cells.iter().any(|it| self.notes.contains_key(it));
            match self.value(condition.value) {
                Ok(value) if !is_volatile => condition.value = value,
                other => {
                    let what = other.err().unwrap_or("volatile memory of several types");
                    *entry = Err(Mistake::Other(format!("not modelled: {what}")));
                }
            }
        }
        self.program.conditions.by_text = all;
    }

    fn action(&mut self, mut action: Action, owner: ProcId) -> Result<Vec<Action>> {
        let mut failure = None;
        action.change_operands(|it| {
            self.value(it).inspect_err(|&what| failure = Some(what)).unwrap_or(it)
        });
        failure.map_or(Ok(()), Err)?;
        if let Action::Allocate { element, .. } = &mut action
            && element.is_bytes()
        {
            **element = of_numbers(element);
        }
        let Some(target) = action.target() else { return Ok(vec![action]) };
        if !self.notes.contains_key(&target) {
            let target = self.value(target)?;
            action.change_target(|_| target);
            return Ok(vec![action]);
        }
        let ty = self.program.exprs.ty(target);
        let is_null = |value| self.program.exprs.as_constant(value) == Some(0);
        if ty == Type::Opaque
            || (ty == Type::Pointer
                && !matches!(action, Action::Assign { value, .. } if is_null(value)))
        {
            return Err(POINTER_IN_BYTES);
        }
        let ty = if ty == Type::Byte { Type::U8 } else { ty };
        let (bytes, whole) =
            (self.bytes_of(target)?, self.program.add_scalar("$whole", Some(owner), ty));
        action.change_target(|_| whole);
        let mut actions = vec![action];
        let number = if ty == Type::Pointer {
            self.program.exprs.constant(0, Type::U64)
        } else {
            self.cast(whole, Type::U64)
        };
        for (at, target) in (0..).zip(bytes) {
            let shifted = self.shifted(BinaryOp::ShiftRight, number, 8 * at);
            actions.push(Action::Assign { target, value: self.cast(shifted, Type::U8) });
        }
        Ok(actions)
    }

    /// The places of the cells that a place covers.
    fn bytes_of(&mut self, place: ExprId) -> Result<Vec<ExprId>> {
        if let Some(Note::OnPointers) = self.notes.get(&place) {
            return Err(POINTER_IN_BYTES);
        }
        let (expr, size) = (
            self.program.exprs[place],
            self.program.exprs.ty(place).bytes(self.program.data_model),
        );
        let operand = expr.operands().next().map(|it| self.value(it)).transpose()?;
        let exprs = &mut self.program.exprs;
        let byte = |at| {
            let by = exprs.constant(at as i64, Type::Index);
            let moved = match (expr, operand) {
                (_, Some(start)) if at == 0 => start,
                (Expr::Deref(_), Some(start)) => exprs.add(Expr::Offset(start, by), Type::Pointer),
                (_, Some(start)) => {
                    exprs.add_folded(Expr::Binary(BinaryOp::Add, start, by), Type::Index)
                }
                (_, None) => by,
            };
            match expr {
                Expr::Var(variable) | Expr::Cell(variable, _) => {
                    exprs.add(Expr::Cell(variable, moved), Type::U8)
                }
                _ => exprs.add(Expr::Deref(moved), Type::U8),
            }
        };
        Ok((0..size).map(byte).collect())
    }

    fn value(&mut self, id: ExprId) -> Result<ExprId> {
        let (expr, ty) = (self.program.exprs[id], self.program.exprs.ty(id));
        match (expr, self.notes.get(&id).copied()) {
            (Expr::Const(value), Some(_)) => Ok(self.program.exprs.constant(value, Type::U8)),
            (Expr::Pointer(PointerOp::Release, pointer, _), _) => self.value(pointer),
            (Expr::Pointer(_, pointer, size), Some(Note::Aligned(Some(variable)))) => {
                let pointer = self.value(pointer)?;
                Ok(self.aligned(pointer, variable, size))
            }
            (Expr::Pointer(..), _) => Err(OTHER_POINTER),
            (_, Some(_)) if ty.is_arithmetic() || ty == Type::Byte => self.read(id, ty),
            (_, Some(_)) => Err(POINTER_IN_BYTES),
            (_, None) => {
                let pairs = expr.operands().map(|it| Ok((it, self.value(it)?)));
                let pairs: Vec<_> = pairs.collect::<Result<_>>()?;
                Ok(self
                    .program
                    .exprs
                    .replace(id, &|old, _| pairs.iter().find(|it| it.0 == old).map(|it| it.1)))
            }
        }
    }

    fn read(&mut self, place: ExprId, ty: Type) -> Result<ExprId> {
        let bytes = self.bytes_of(place)?;
        let wide = if bytes.len() > 4 { Type::U64 } else { Type::U32 };
        let mut number = bytes[0];
        for (at, &byte) in (0..).zip(&bytes).skip(1) {
            let (lower, byte) = (self.cast(number, wide), self.cast(byte, wide));
            let part = self.shifted(BinaryOp::ShiftLeft, byte, 8 * at);
            number = self.program.exprs.add(Expr::Binary(BinaryOp::Add, lower, part), wide);
        }
        if ty == Type::Bool {
            let exprs = &mut self.program.exprs;
            let one = exprs.constant(1, Type::U8);
            let lowest = exprs.add(Expr::Binary(BinaryOp::BitAnd, number, one), Type::U8);
            return Ok(exprs.add(Expr::Compare(CompareOp::Equal, lowest, one), ty));
        }
        Ok(if ty == Type::Byte { number } else { self.cast(number, ty) })
    }

    /// A row of width 1 has no column but 0, so a remainder is a fault of the bounds.
    fn aligned(&mut self, pointer: ExprId, variable: VarId, size: ExprId) -> ExprId {
        let (start, exprs) = (self.program.address_of(variable), &mut self.program.exprs);
        let offset = exprs.add(Expr::Distance(pointer, start), Type::Index);
        let column = exprs.add(Expr::Binary(BinaryOp::Remainder, offset, size), Type::Index);
        let [row, width] = [0, 1].map(|it| exprs.constant(it, Type::Index));
        let nothing = exprs.add(Expr::RowMajor { row, width, column }, Type::Index);
        exprs.add(Expr::Offset(pointer, nothing), Type::Pointer)
    }

    /// A float keeps its bits.
    fn cast(&mut self, mut value: ExprId, to: Type) -> ExprId {
        let from = self.program.exprs.ty(value);
        if from.is_float() && to != from.pattern() {
            value = self.program.exprs.add(Expr::Cast(value), from.pattern());
        }
        if from == to { value } else { self.program.exprs.add(Expr::Cast(value), to) }
    }

    fn shifted(&mut self, op: BinaryOp, value: ExprId, count: i64) -> ExprId {
        let (ty, exprs) = (self.program.exprs.ty(value), &mut self.program.exprs);
        let distance = exprs.constant(count, Type::I32);
        if count == 0 { value } else { exprs.add(Expr::Binary(op, value, distance), ty) }
    }
}
