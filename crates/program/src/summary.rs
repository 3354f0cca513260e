//! Code without loops or effects, as one expression.

use rustc_hash::FxHashMap;
use wherefore_source::Span;

use crate::interpret::Overflow;
use crate::{
    Action, Block, BlockId, Expr, ExprId, Initial, InputSource, ProcId, Procedure, Program, Shape,
    Table, Terminator, Type, VarId, Variable,
};

/// Each way through the code is followed by itself, for so many blocks in all.
const MAX_BLOCKS: usize = 1000;
/// Of the result, with its shared parts written out.
const MAX_SIZE: usize = 5000;

/// The values that cells have been given, by variable and offset.
pub type Bindings = FxHashMap<(VarId, i64), ExprId>;

/// Where the code lies, and what it may do.
pub struct Region<'a> {
    pub blocks: &'a Table<BlockId, Block>,
    /// The variables whose values nobody else needs.
    pub is_private: &'a dyn Fn(&Program, VarId) -> bool,
    /// The truth value in which an edge ends the code.
    pub ends: &'a dyn Fn(BlockId, BlockId) -> Option<bool>,
}

pub struct Summary<'a> {
    program: &'a mut Program,
    /// Whether a read of the world stands for the value that its source has at the moment.
    sees_inputs: bool,
    /// The places that then hold those values.
    pub volatile_cells: Vec<ExprId>,
    /// What stands for a way that cannot be followed, in the outermost code.
    pub fallback: Option<ExprId>,
    pub has_fallen_back: bool,
    blocks_left: usize,
    sizes: FxHashMap<ExprId, usize>,
}

impl<'a> Summary<'a> {
    pub fn new(program: &'a mut Program, sees_inputs: bool) -> Self {
        let (volatile_cells, fallback, has_fallen_back, sizes) = Default::default();
        let blocks_left = MAX_BLOCKS;
        Self { program, sees_inputs, volatile_cells, fallback, has_fallen_back, blocks_left, sizes }
    }

    /// What the code returns or ends in. `None` if it loops, fails or has an effect.
    pub fn of(&mut self, region: &Region, block: BlockId, known: Bindings) -> Option<ExprId> {
        self.follow(region, block, known).or_else(|| {
            self.has_fallen_back |= self.fallback.is_some();
            self.fallback
        })
    }

    fn follow(&mut self, region: &Region, id: BlockId, mut known: Bindings) -> Option<ExprId> {
        self.blocks_left = self.blocks_left.checked_sub(1)?;
        let (block, mut arguments) = (region.blocks.values().get(id.index())?, Vec::new());
        for statement in &block.statements {
            self.action(region, &statement.action, &mut known, &mut arguments)?;
        }
        let go = |this: &mut Self, next, known| match (region.ends)(id, next) {
            Some(truth) => Some(this.program.exprs.constant(truth.into(), Type::Bool)),
            None => this.of(region, next, known),
        };
        match block.terminator {
            Terminator::Return(value) => self.value(value?, &known),
            Terminator::Goto(next) => go(self, next, known),
            Terminator::Branch { condition, then, otherwise } => {
                let condition = self.value(condition, &known)?;
                if let Some(truth) = self.program.exprs.as_constant(condition) {
                    return go(self, if truth != 0 { then } else { otherwise }, known);
                }
                let (then, otherwise) =
                    (go(self, then, known.clone())?, go(self, otherwise, known)?);
                self.select(condition, then, otherwise)
            }
            _ => None,
        }
    }

    /// `arguments` are those that a front end has saved for the next input.
    fn action(
        &mut self,
        region: &Region,
        action: &Action,
        known: &mut Bindings,
        arguments: &mut Vec<ExprId>,
    ) -> Option<()> {
        let is_extern = |it: VarId| matches!(self.program.variables[it].initial, Initial::Unknown);
        let (target, value) = match *action {
            Action::Assign { target, value } => (target, self.value(value, known)?),
            Action::Declare { variable, zeroed: false, .. } => {
                known.retain(|cell, _| cell.0 != variable);
                return Some(());
            }
            Action::Call { callee, ref arguments, result } => {
                (self.program.place_of(result?), self.call(callee, arguments, known)?)
            }
            _ if !self.sees_inputs => return None,
            // What a function without a body may do on the side is no part of its value.
            Action::Input { target: place, source: InputSource::Volatile(_) }
            | Action::Clobber { pointer: place }
                if let Expr::Var(it) | Expr::Address(it) = self.program.exprs[place]
                    && is_extern(it) =>
            {
                return Some(());
            }
            Action::Input { target, ref source } => {
                let cell = match source {
                    InputSource::Function(call) => self.cell_of_call(call, target, arguments)?,
                    _ => self.rebuilt(*self.program.volatile_reads.get(&target)?, known)?,
                };
                self.volatile_cells.push(cell);
                (target, cell)
            }
            _ => return None,
        };
        let cell = match self.program.exprs[target] {
            Expr::Var(variable) => (variable, 0),
            Expr::Cell(variable, offset) => (variable, self.number(offset, known)?),
            _ => return None,
        };
        let variable = &self.program.variables[cell.0];
        arguments.extend((variable.name == "$argument").then_some(value));
        known.insert(cell, value);
        (!variable.address_taken && (region.is_private)(self.program, cell.0)).then_some(())
    }

    fn call(&mut self, callee: ProcId, arguments: &[ExprId], known: &Bindings) -> Option<ExprId> {
        let Procedure { parameters, blocks, .. } = self.program.procedures[callee].clone();
        let mut own = Bindings::default();
        for (&parameter, &argument) in parameters.iter().zip(arguments) {
            own.insert((parameter, 0), self.value(argument, known)?);
        }
        let is_private = &|program: &Program, it| program.variables[it].owner == Some(callee);
        let region = Region { blocks: &blocks, is_private, ends: &|_, _| None };
        let fallback = self.fallback.take();
        let result = self.follow(&region, Procedure::ENTRY, own);
        self.fallback = fallback;
        // A local that is left in the result has had no value, or had its address taken.
        let mut has_local = false;
        self.program.exprs.walk(result?, &mut |_, expr| {
            has_local |= matches!(expr, Expr::Var(it) | Expr::Cell(it, _) | Expr::Address(it) if is_private(self.program, it));
        });
        result.filter(|_| !has_local)
    }

    /// The variable for what a function without a body gives for these arguments.
    fn cell_of_call(
        &mut self,
        call: &str,
        like: ExprId,
        saved: &mut Vec<ExprId>,
    ) -> Option<ExprId> {
        let (program, mut parts) = (&mut *self.program, call.split('?'));
        let mut text = parts.next().filter(|name| !name.contains("nondet"))?.to_owned();
        let saved = std::mem::take(saved);
        for (part, &argument) in parts.zip(&saved) {
            let number = program.exprs.ty(argument).number(program.exprs.as_constant(argument)?);
            text += &format!("{number}{part}");
        }
        let is_read = program.procedures.values().iter().flat_map(Procedure::actions).any(|it| {
            matches!(it, Action::Input { source, .. } if source.arguments_for(&text).is_some())
        });
        if !is_read || saved.len() != call.matches('?').count() {
            return None;
        }
        let shape = Shape::Scalar(program.exprs.ty(like));
        let Program { conditions, variables, .. } = program;
        let new = || variables.push(Variable::new(&text, Span::NONE, shape, None));
        let variable = *conditions.calls.entry(text.clone()).or_insert_with(new);
        Some(program.place_of(variable))
    }

    fn number(&mut self, id: ExprId, known: &Bindings) -> Option<i64> {
        self.value(id, known).and_then(|it| self.program.exprs.as_constant(it))
    }

    fn value(&mut self, id: ExprId, known: &Bindings) -> Option<ExprId> {
        let (new, exprs) = (self.rebuilt(id, known)?, &mut self.program.exprs);
        let ty = exprs.ty(new);
        let cell = match exprs[new] {
            Expr::Var(variable) => Some((variable, 0)),
            Expr::Cell(variable, offset) => match exprs.as_constant(offset) {
                None if known.keys().any(|cell| cell.0 == variable) => return None,
                offset => offset.map(|offset| (variable, offset)),
            },
            Expr::Deref(pointer) => self.address(pointer),
            Expr::Cast(operand) if let Some(value) = exprs.as_constant(operand) => {
                return Some(exprs.constant(ty.wrap(value), ty));
            }
            other => return Some(exprs.folded(other, ty, Overflow::Wrap).unwrap_or(new)),
        };
        let value =
            cell.and_then(|cell| known.get(&cell).copied().or_else(|| self.fixed(cell, ty)));
        Some(value.unwrap_or(new))
    }

    /// The same operator or place, with the values of its operands.
    fn rebuilt(&mut self, id: ExprId, known: &Bindings) -> Option<ExprId> {
        let operands = self.program.exprs[id].operands();
        let values = operands.map(|operand| Some((operand, self.value(operand, known)?)));
        let values: Vec<_> = values.collect::<Option<_>>()?;
        let new = |at, _| values.iter().find(|it| it.0 == at).map(|it| it.1);
        let new = self.program.exprs.replace(id, &new);
        self.sized(new)
    }

    fn address(&self, pointer: ExprId) -> Option<(VarId, i64)> {
        match self.program.exprs[pointer] {
            Expr::Address(variable) => Some((variable, 0)),
            Expr::Offset(base, cells) => {
                let (variable, offset) = self.address(base)?;
                Some((variable, offset.checked_add(self.program.exprs.as_constant(cells)?)?))
            }
            _ => None,
        }
    }

    /// The value of a cell of constant data.
    fn fixed(&mut self, (id, offset): (VarId, i64), ty: Type) -> Option<ExprId> {
        let (variable, offset) = (&self.program.variables[id], u64::try_from(offset).ok()?);
        let Initial::Cells(cells) = &variable.initial else { return None };
        let is_fixed = variable.owner.is_none()
            && variable.read_only
            && Some(offset) < variable.shape.cells()
            && variable.shape.cell_type(offset) == ty
            && !variable.is_volatile_at(offset);
        let given = cells.binary_search_by_key(&offset, |cell| cell.0).map(|at| cells[at].1);
        is_fixed.then(|| given.unwrap_or_else(|_| self.program.exprs.constant(0, ty)))
    }

    fn select(&mut self, condition: ExprId, then: ExprId, otherwise: ExprId) -> Option<ExprId> {
        let (exprs, ty) = (&self.program.exprs, self.program.exprs.ty(then));
        let truths = [then, otherwise].map(|it| exprs.as_constant(it).filter(|_| ty == Type::Bool));
        let expr = match truths {
            _ if then == otherwise => return Some(then),
            [_, Some(0)] => Expr::And(condition, then),
            [Some(1), _] => Expr::Or(condition, otherwise),
            [Some(0), _] => Expr::And(self.added(Expr::Not(condition), ty)?, otherwise),
            _ => Expr::Select { condition, then, otherwise },
        };
        self.added(expr, ty)
    }

    fn added(&mut self, expr: Expr, ty: Type) -> Option<ExprId> {
        let id = self.program.exprs.add_folded(expr, ty);
        self.sized(id)
    }

    fn sized(&mut self, id: ExprId) -> Option<ExprId> {
        let inner = self.program.exprs[id].operands().map(|it| self.sizes.get(&it).unwrap_or(&1));
        let size = 1 + inner.sum::<usize>();
        self.sizes.insert(id, size);
        (size <= MAX_SIZE).then_some(id)
    }
}
