//! Names the source of an input that is read in a helper, which is told the pin or the register.

use rustc_hash::FxHashSet;
use wherefore_program::{
    Action, BlockId, Expr, ExprId, InputSource, ProcId, Procedure, Program, Table, VarId,
};

/// The most copies that one value is traced back through.
const MAX_COPIES: usize = 16;

/// The point before a statement of a block.
type Point = (BlockId, usize);

struct Tracer<'a> {
    program: &'a Program,
    entry: ProcId,
    predecessors: Table<BlockId, Vec<BlockId>>,
}

/// A number, or an offset in a variable.
type Value = (Option<VarId>, i64);

pub(super) fn name_sources(program: &mut Program, entry: ProcId) {
    let blocks = &program.procedures[entry].blocks;
    let mut predecessors = blocks.map(|_| Vec::new());
    for (id, block) in blocks.iter() {
        block.terminator.successors().for_each(|next| predecessors[next].push(id));
    }
    let (tracer, mut named) = (Tracer { program, entry, predecessors }, Vec::new());
    for (id, block) in blocks.iter() {
        for (at, statement) in block.statements.iter().enumerate() {
            let Action::Input { target, ref source } = statement.action else { continue };
            let source = match (source, program.volatile_reads.get(&target)) {
                (InputSource::Function(call), _) if call.contains('?') => {
                    tracer.call(call, (id, at))
                }
                (_, Some(&cell)) => tracer.register(cell, (id, at)),
                _ => None,
            };
            named.extend(source.map(|source| (id, at, source)));
        }
    }
    for (id, at, name) in named {
        let statement = &mut program.procedures[entry].blocks[id].statements[at];
        if let Action::Input { source, .. } = &mut statement.action {
            *source = name;
        }
    }
}

impl Tracer<'_> {
    /// The front end saves each open argument in a variable called `$argument`, before the call.
    fn call(&self, call: &str, (block, at): Point) -> Option<InputSource> {
        let (program, mut parts) = (self.program, call.split('?'));
        let before = &program.procedures[self.entry].blocks[block].statements[..at];
        let saved = before.iter().enumerate().rev().map_while(|(at, it)| match it.action {
            Action::Assign { target, value } if let Expr::Var(it) = program.exprs[target] => {
                (program.variables[it].name == "$argument").then_some((at, value))
            }
            _ => None,
        });
        let (mut saved, mut text) = (Vec::from_iter(saved), parts.next()?.to_owned());
        for part in parts {
            let (at, value) = saved.pop()?;
            let (_, number) = self.value(value, (block, at), MAX_COPIES)?;
            text += &format!("{}{part}", program.exprs.ty(value).number(number));
        }
        Some(InputSource::Function(text.into()))
    }

    fn register(&self, cell: ExprId, point: Point) -> Option<InputSource> {
        let (variable, offset) = match self.program.exprs[cell] {
            Expr::Cell(variable, offset) => (variable, self.value(offset, point, MAX_COPIES)?.1),
            Expr::Deref(pointer) => {
                self.value(pointer, point, MAX_COPIES).and_then(|it| Some((it.0?, it.1)))?
            }
            _ => return None,
        };
        let name = self.program.variables[variable].cell_name(offset.try_into().ok()?);
        Some(InputSource::Volatile(name.into()))
    }

    fn value(&self, id: ExprId, point: Point, copies: usize) -> Option<Value> {
        let (exprs, value) = (&self.program.exprs, |it| self.value(it, point, copies));
        Some(match exprs[id] {
            Expr::Const(number) => (None, number),
            Expr::Address(variable) => (Some(variable), 0),
            Expr::Cast(operand) => (None, exprs.ty(id).wrap(value(operand)?.1)),
            Expr::Offset(base, cells) => {
                let (variable, offset) = value(base)?;
                (variable, offset.checked_add(value(cells)?.1)?)
            }
            Expr::Var(variable) => {
                let (copied, point) = self.definition(variable, point)?;
                self.value(copied, point, copies.checked_sub(1)?)?
            }
            _ => return None,
        })
    }

    /// The one assignment that can have given a private variable its value.
    fn definition(&self, variable: VarId, point: Point) -> Option<(ExprId, Point)> {
        let (program, own) = (self.program, &self.program.variables[variable]);
        if own.owner != Some(self.entry) || (own.address_taken && !own.read_only) {
            return None;
        }
        let blocks = &program.procedures[self.entry].blocks;
        let writes = |action: &Action| match *action {
            Action::Call { result, .. } => result == Some(variable),
            Action::Declare { variable: it, .. } => it == variable,
            _ => action.target().is_some_and(|it| program.exprs[it] == Expr::Var(variable)),
        };
        let (mut found, mut seen, mut pending) = (None, FxHashSet::default(), vec![point]);
        while let Some((block, end)) = pending.pop() {
            let statements = &blocks[block].statements[..end];
            match statements.iter().rposition(|it| writes(&it.action)) {
                Some(at) => {
                    let Action::Assign { value, .. } = statements[at].action else { return None };
                    if *found.get_or_insert((value, (block, at))) != (value, (block, at)) {
                        return None;
                    }
                }
                None if block == Procedure::ENTRY => return None,
                None => {
                    let earlier = self.predecessors[block].iter().filter(|&&it| seen.insert(it));
                    pending.extend(earlier.map(|&it| (it, blocks[it].statements.len())));
                }
            }
        }
        found
    }
}
