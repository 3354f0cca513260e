//! Follows a paused run for some rounds of a loop without changing it, on terms in one unknown. It
//! takes the path on which that is 0, and gives up at whatever a folded loop may not contain.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use wherefore_flow::operators::{self, Checked};
use wherefore_integer::Int;
use wherefore_program::interpret::{Address, Machine};
use wherefore_program::{
    Action, BinaryOp, BlockId, Expr, ExprId, ProcId, Procedure, Program, Terminator, Type, VarId,
};
use wherefore_smt::{Model, Term, Terms};

const MAX_STEPS: usize = 6000;
const MAX_CELLS: usize = 64;

/// The cells that differ from the machine's. `None` is a cell without a value.
pub(super) type Cells = BTreeMap<Address, Option<Term>>;

enum Place {
    Cell(Address, Type),
    /// Of a procedure that is called inside the loop.
    Local(VarId),
}

pub(super) struct Shadow<'a> {
    program: &'a Program,
    machine: &'a Machine<'a>,
    terms: &'a mut Terms,
    model: Model,
    pub(super) cells: Cells,
    locals: FxHashMap<VarId, Term>,
    calls: Vec<ProcId>,
    /// What must hold for a run to take the same path without a fault.
    pub(super) needs: Vec<Term>,
    path: Vec<bool>,
    pub(super) steps: usize,
}

impl<'a> Shadow<'a> {
    pub(super) fn new(
        program: &'a Program,
        machine: &'a Machine<'a>,
        terms: &'a mut Terms,
        cells: Cells,
        unknown: Option<Term>,
    ) -> Self {
        let model = Model::new(terms, unknown.map(|it| (it, Int::ZERO)));
        let (locals, calls, needs, path) = Default::default();
        Self { program, machine, terms, model, cells, locals, calls, needs, path, steps: 0 }
    }

    /// Goes on until control is back at the machine's block, and gives the branches taken.
    pub(super) fn round(&mut self) -> Option<Vec<bool>> {
        let frame = self.machine.frames().last()?;
        let mut block = frame.block;
        loop {
            block = self.block(frame.procedure, block)?.ok()?;
            if block == frame.block {
                return Some(std::mem::take(&mut self.path));
            }
        }
    }

    /// The next block, or else what the procedure returns.
    fn block(&mut self, procedure: ProcId, id: BlockId) -> Option<Result<BlockId, Option<Term>>> {
        let block = &self.program.procedures[procedure].blocks[id];
        self.steps += block.statements.len() + 1;
        (self.steps < MAX_STEPS && self.cells.len() < MAX_CELLS).then_some(())?;
        block.statements.iter().try_for_each(|statement| self.perform(&statement.action))?;
        Some(match block.terminator {
            Terminator::Goto(next) => Ok(next),
            Terminator::Branch { condition, then, otherwise } => {
                Ok(if self.decide(condition)? { then } else { otherwise })
            }
            Terminator::Return(None) => Err(None),
            Terminator::Return(Some(value)) => Err(Some(self.value(value)?)),
            _ => return None,
        })
    }

    fn perform(&mut self, action: &Action) -> Option<()> {
        match *action {
            Action::Assign { target, value } => {
                let (value, place) = (self.value(value)?, self.place(target)?);
                (!self.is_read_only(&place)).then_some(())?;
                self.write(&place, Some(value));
            }
            Action::Declare { variable, zeroed: false, .. } => {
                self.write(&self.scalar(variable)?, None)
            }
            Action::Assume { condition } => self.decide(condition)?.then_some(())?,
            Action::Call { callee, ref arguments, result } => {
                let returned = self.call(callee, arguments)?;
                if let Some(result) = result {
                    self.write(&self.scalar(result)?, returned);
                }
            }
            _ => return None,
        }
        Some(())
    }

    fn call(&mut self, callee: ProcId, arguments: &[ExprId]) -> Option<Option<Term>> {
        let is_recursive = self.calls.contains(&callee)
            || self.machine.frames().iter().any(|it| it.procedure == callee);
        let values = arguments
            .iter()
            .map(|&it| self.value(it))
            .collect::<Option<Vec<_>>>()
            .filter(|_| !is_recursive)?;
        let procedure = &self.program.procedures[callee];
        procedure.locals.iter().for_each(|local| _ = self.locals.remove(local));
        self.locals.extend(procedure.parameters.iter().copied().zip(values));
        self.calls.push(callee);
        let mut block = Procedure::ENTRY;
        loop {
            match self.block(callee, block)? {
                Ok(next) => block = next,
                Err(returned) => return self.calls.pop().map(|_| returned),
            }
        }
    }

    fn is_read_only(&self, place: &Place) -> bool {
        let Place::Cell(address, _) = place else { return false };
        let variable = self.machine.memory().object(address.object).and_then(|it| it.variable);
        variable.is_some_and(|id| self.program.variables[id].read_only)
    }

    fn scalar(&self, id: VarId) -> Option<Place> {
        let (variable, ty) =
            (&self.program.variables[id], self.program.variables[id].scalar_type()?);
        if variable.owner.is_some_and(|owner| self.calls.contains(&owner)) {
            return Some(Place::Local(id));
        }
        Some(Place::Cell(Address { object: self.machine.memory().home(id)?, offset: 0 }, ty))
    }

    fn place(&mut self, id: ExprId) -> Option<Place> {
        let memory = self.machine.memory();
        let address = match self.program.exprs[id] {
            Expr::Var(variable) => return self.scalar(variable),
            Expr::Cell(variable, offset) => {
                Address { object: memory.home(variable)?, offset: self.constant(offset)? }
            }
            Expr::Deref(pointer) => Address::from_pointer(self.constant(pointer)?),
            _ => return None,
        };
        let object =
            memory.object(address.object).filter(|it| (address.offset as u64) < it.length)?;
        let ty = object.shape.cell_type(address.offset as u64);
        (!object.is_bytes && ty == self.program.exprs.ty(id)).then_some(Place::Cell(address, ty))
    }

    fn write(&mut self, place: &Place, value: Option<Term>) {
        match (place, value) {
            (Place::Cell(address, _), _) => _ = self.cells.insert(*address, value),
            (Place::Local(variable), Some(value)) => _ = self.locals.insert(*variable, value),
            (Place::Local(variable), None) => _ = self.locals.remove(variable),
        }
    }

    fn constant(&mut self, id: ExprId) -> Option<i64> {
        let value = self.value(id)?;
        self.terms.as_number(value)?.to_i64()
    }

    fn value(&mut self, id: ExprId) -> Option<Term> {
        let (exprs, memory) = (&self.program.exprs, self.machine.memory());
        let ty = exprs.ty(id);
        let checked = match exprs[id] {
            Expr::Const(value) => return Some(self.terms.number(ty.number(value))),
            Expr::Var(_) | Expr::Cell(..) | Expr::Deref(_) => {
                return match self.place(id)? {
                    Place::Local(variable) => self.locals.get(&variable).copied(),
                    Place::Cell(address, ty) => match self.cells.get(&address) {
                        Some(changed) => *changed,
                        None => {
                            let is_usable = |it: &i64| {
                                ty != Type::Pointer || Address::from_pointer(*it) != Address::UNSET
                            };
                            Some(
                                self.terms
                                    .number(ty.number(memory.get(address).filter(is_usable)?)),
                            )
                        }
                    },
                };
            }
            Expr::Address(variable) => {
                return Some(
                    self.terms.number(
                        Address { object: memory.home(variable)?, offset: 0 }.to_pointer()?,
                    ),
                );
            }
            Expr::Cast(operand) => {
                let value = self.value(operand)?;
                return Some(operators::cast(self.terms, value, exprs.ty(operand), ty));
            }
            Expr::Unary(op, operand) => {
                let value = self.value(operand)?;
                operators::unary(self.terms, op, ty, value)
            }
            Expr::Binary(BinaryOp::Float(op), left, right) => {
                let (a, b) = (self.value(left)?, self.value(right)?);
                let [a, b] = [a, b].map(|it| self.terms.as_number(it).map(Int::low_bits));
                return Some(self.terms.number(ty.number(op.apply(ty, a?, b?))));
            }
            Expr::Binary(op, left, right) => {
                let (a, b) = (self.value(left)?, self.value(right)?);
                operators::binary(self.terms, op, ty, a, b)
            }
            Expr::Compare(..) | Expr::Not(_) | Expr::And(..) | Expr::Or(..) => {
                return Some(if self.decide(id)? { Term::ONE } else { Term::ZERO });
            }
            Expr::Select { condition, then, otherwise } => {
                let chosen = if self.decide(condition)? { then } else { otherwise };
                return self.value(chosen);
            }
            _ => return None,
        };
        let Checked { value, needs } = checked;
        needs.into_iter().all(|(need, _)| self.follow(need)).then_some(value)
    }

    fn decide(&mut self, id: ExprId) -> Option<bool> {
        let condition = match self.program.exprs[id] {
            Expr::Not(operand) => return Some(!self.decide(operand)?),
            Expr::And(left, right) => return Some(self.decide(left)? && self.decide(right)?),
            Expr::Or(left, right) => return Some(self.decide(left)? || self.decide(right)?),
            Expr::Compare(op, left, right) => {
                let (a, b) = (self.value(left)?, self.value(right)?);
                if self.program.exprs.ty(left) == Type::Pointer {
                    self.check_comparable([a, b])?;
                }
                operators::compare(self.terms, op, a, b)
            }
            _ => {
                let value = self.value(id)?;
                let is_zero = self.terms.is_zero(value);
                self.terms.not(is_zero)
            }
        };
        let holds = self.follow(condition);
        self.path.push(holds);
        Some(holds)
    }

    /// The encodings of pointers compare as they do only within one object, or with null.
    fn check_comparable(&self, pointers: [Term; 2]) -> Option<()> {
        let [a, b] = pointers.map(|it| self.terms.as_number(it)?.to_i64());
        let [first, second] = [a?, b?].map(|it| Address::from_pointer(it).object);
        (first == second || a? == 0 || b? == 0).then_some(())
    }

    /// Whether the condition holds on the path that is followed, which then needs it to stay so.
    fn follow(&mut self, condition: Term) -> bool {
        let holds = self.model.holds(self.terms, condition);
        let need = if holds { condition } else { self.terms.not(condition) };
        self.needs.extend((need != Term::TRUE).then_some(need));
        holds
    }
}
