//! Makes expressions, folding constants on the way, and statements.

use wherefore_program::interpret::{Fault, Overflow};
use wherefore_program::{
    Action, BinaryOp, BlockId, CompareOp, Expr, ExprId, InputSource, MAX_EXPR_DEPTH, Mark, Shape,
    Terminator, Type, UnaryOp, VarId, Variable,
};
use wherefore_source::Span;
use wherefore_source::preprocess::Name;

use crate::Result;
use crate::link::Symbol;
use crate::lowerer::{Lowerer, fail};
use crate::types::CType;

impl Lowerer<'_> {
    /// Adds a node. One that is too deep is replaced, and [`Self::check_depth`] reports it.
    #[inline]
    pub(crate) fn node(&mut self, expr: Expr, ty: Type) -> ExprId {
        let depth_of = |id: ExprId| self.depths.get(id.index()).copied().unwrap_or(0);
        let depth = expr.operands().map(depth_of).max().map_or(0, |deepest| deepest + 1);
        if usize::from(depth) >= MAX_EXPR_DEPTH {
            self.too_deep.get_or_insert(self.previous);
            return self.constant(0, ty);
        }
        let id = self.program.exprs.add(expr, ty);
        if id.index() >= self.depths.len() {
            self.depths.resize(id.index(), 0);
            self.depths.push(depth);
        }
        id
    }

    /// It follows each statement and declaration, so it also polls the budget.
    pub(crate) fn check_depth(&self) -> Result {
        self.preprocessor.poll(self.previous)?;
        let Some(span) = self.too_deep else { return Ok(()) };
        fail(span, format!("this expression is deeper than the limit of {MAX_EXPR_DEPTH}"))
    }

    #[inline]
    pub(crate) fn type_of(&self, id: ExprId) -> Type {
        self.program.exprs.ty(id)
    }

    #[inline]
    pub(crate) fn as_constant(&self, id: ExprId) -> Option<i64> {
        self.program.exprs.as_constant(id)
    }

    /// The number that an expression stands for, if it is constant.
    pub(crate) fn as_number(&self, id: ExprId) -> Option<i128> {
        self.as_constant(id).map(|value| self.type_of(id).number(value))
    }

    #[inline]
    pub(crate) fn constant(&mut self, value: i64, ty: Type) -> ExprId {
        self.program.exprs.constant(value, ty)
    }

    pub(crate) fn index(&mut self, value: u64) -> ExprId {
        self.constant(i64::try_from(value).unwrap_or(i64::MAX), Type::Index)
    }

    pub(crate) fn named_constant(&mut self, name: Name, value: i64, ty: Type) -> ExprId {
        *self.named_constants.entry((name, value, ty)).or_insert_with(|| {
            self.program.exprs.named_constant(self.preprocessor.names.text(name), value, ty)
        })
    }

    /// Converts between integer types as C does.
    #[inline]
    pub(crate) fn cast(&mut self, id: ExprId, to: Type) -> ExprId {
        if self.type_of(id) == to { id } else { self.change_type(id, to) }
    }

    fn change_type(&mut self, id: ExprId, to: Type) -> ExprId {
        match self.program.exprs[id] {
            _ if to == Type::Bool => self.is_nonzero(id),
            Expr::Const(..0) if to == Type::Index && self.type_of(id) == Type::U64 => {
                self.index(u64::MAX)
            }
            Expr::Const(value) => match self.program.exprs.name(id) {
                Some(name) if to.number(to.wrap(value)) == self.type_of(id).number(value) => {
                    let name = self.preprocessor.names.intern(name);
                    self.named_constant(name, value, to)
                }
                _ => self.constant(to.wrap(value), to),
            },
            Expr::Cast(inner) if self.type_of(id).includes(self.type_of(inner)) => {
                self.cast(inner, to)
            }
            _ => self.node(Expr::Cast(id), to),
        }
    }

    fn is_nonzero(&mut self, id: ExprId) -> ExprId {
        let zero = self.constant(0, self.type_of(id));
        if self.type_of(id).is_float() {
            return self.compare_floats(CompareOp::NotEqual, id, zero);
        }
        self.compare(CompareOp::NotEqual, id, zero)
    }

    pub(crate) fn compare(&mut self, op: CompareOp, left: ExprId, right: ExprId) -> ExprId {
        if let Expr::Cast(truth) = self.program.exprs[left]
            && self.type_of(truth) == Type::Bool
            && let Some(number) = self.as_number(right)
            && op.holds(0, number) != op.holds(1, number)
        {
            return if op.holds(1, number) { truth } else { self.not(truth) };
        }
        self.operation(Expr::Compare(op, left, right), Type::Bool)
    }

    pub(crate) fn not(&mut self, truth: ExprId) -> ExprId {
        self.operation(Expr::Not(truth), Type::Bool)
    }

    /// `left && right` if `both`, else `left || right`.
    #[inline]
    pub(crate) fn connect(&mut self, both: bool, left: ExprId, right: ExprId) -> ExprId {
        self.operation(
            if both { Expr::And(left, right) } else { Expr::Or(left, right) },
            Type::Bool,
        )
    }

    /// Whether `low <= value <= high`.
    pub(crate) fn within(&mut self, value: ExprId, low: i64, high: i64) -> ExprId {
        let [low, high] = [low, high].map(|bound| self.constant(bound, self.type_of(value)));
        if low == high {
            return self.compare(CompareOp::Equal, value, low);
        }
        let above = self.compare(CompareOp::GreaterEqual, value, low);
        let below = self.compare(CompareOp::LessEqual, value, high);
        self.connect(true, above, below)
    }

    pub(crate) fn select(&mut self, condition: ExprId, then: ExprId, otherwise: ExprId) -> ExprId {
        self.operation(Expr::Select { condition, then, otherwise }, self.type_of(then))
    }

    pub(crate) fn apply_unary(&mut self, op: UnaryOp, operand: ExprId) -> ExprId {
        self.operation(Expr::Unary(op, operand), self.type_of(operand))
    }

    pub(crate) fn apply(&mut self, op: BinaryOp, left: ExprId, right: ExprId) -> ExprId {
        let ty = self.type_of(left);
        match (op, self.as_number(left), self.as_number(right)) {
            // Such a count is a fault, so the result is no constant.
            (BinaryOp::ShiftLeft | BinaryOp::ShiftRight, _, Some(count))
                if !(0..ty.bits().into()).contains(&count) =>
            {
                return self.node(Expr::Binary(op, left, right), ty);
            }
            (_, Some(_), Some(_)) => {}
            _ if ty != Type::Index => {}
            (BinaryOp::Add, Some(0), _) | (BinaryOp::Multiply, Some(1), _) => return right,
            (BinaryOp::Add, _, Some(0)) | (BinaryOp::Multiply | BinaryOp::Divide, _, Some(1)) => {
                return left;
            }
            _ => {}
        }
        self.operation(Expr::Binary(op, left, right), ty)
    }

    /// An overflow is left for the run to find, unless the value is needed now.
    #[inline]
    fn operation(&mut self, expr: Expr, ty: Type) -> ExprId {
        let overflow = if self.constant_context { Overflow::Wrap } else { Overflow::Fault };
        self.program.exprs.folded(expr, ty, overflow).unwrap_or_else(|| self.node(expr, ty))
    }

    /// A pointer moved by a number of cells.
    pub(crate) fn moved(&mut self, pointer: ExprId, cells: ExprId) -> ExprId {
        if self.as_constant(cells) == Some(0) {
            return pointer;
        }
        self.node(Expr::Offset(pointer, cells), Type::Pointer)
    }

    /// A pointer moved within an array.
    pub(crate) fn strode(&mut self, pointer: ExprId, cells: ExprId, element: Type) -> ExprId {
        let id = self.moved(pointer, cells);
        if id != pointer && (!self.options.sv_comp || element.bits() == 8) {
            self.program.exprs.set_stride(id, element);
        }
        id
    }

    /// A `Bool` that the compiler or the library chooses. The usual way is the true one.
    pub(crate) fn choose(&mut self, name: &str, span: Span) -> ExprId {
        let target = self.temporary(Type::Bool, span);
        self.code.push(Action::Input { target, source: InputSource::Choice(name.into()) }, span);
        target
    }

    pub(crate) fn contains(&self, id: ExprId, test: impl Fn(ExprId, Expr) -> bool) -> bool {
        let mut found = false;
        self.program.exprs.walk(id, &mut |id, expr| found = found || test(id, expr));
        found
    }

    pub(crate) fn may_fault(&self, id: ExprId) -> bool {
        self.contains(id, |id, expr| match expr {
            Expr::Binary(BinaryOp::Float(_), ..) => false,
            Expr::Binary(BinaryOp::Divide | BinaryOp::Remainder, ..) => true,
            Expr::Binary(..) | Expr::Unary(..) => self.type_of(id).is_signed(),
            Expr::Cell(..) | Expr::Deref(_) | Expr::Distance(..) | Expr::RowMajor { .. } => true,
            _ => false,
        })
    }

    /// Whether nothing but an assignment that names it can change the variable.
    pub(crate) fn is_private(&self, variable: VarId) -> bool {
        let variable = &self.program.variables[variable];
        variable.owner.is_some() && !variable.address_taken
    }

    pub(crate) fn is_stable(&self, id: ExprId) -> bool {
        !self.contains(id, |_, expr| match expr {
            Expr::Var(variable) => !self.is_private(variable),
            _ => matches!(expr, Expr::Cell(..) | Expr::Deref(_)),
        })
    }

    /// Whether an interrupt may change the place, so that each read of it is a step of its own.
    #[inline]
    pub(crate) fn may_be_raced(&self, place: ExprId) -> bool {
        self.facts.learnt.is_interrupted
            && matches!(self.linker.current, Some(Symbol::Function(it)) if !self.functions.all[it].runs_whole)
            && !self.constant_context
            && !self.is_stable(place)
    }

    /// The value that an expression had at a mark, whatever the code since then does.
    pub(crate) fn value_at(&mut self, mark: Mark, value: ExprId, span: Span) -> ExprId {
        if self.code.is_at(mark) || self.is_stable(value) {
            return value;
        }
        // Proofs need the row and the column apart.
        if let Expr::RowMajor { row, width, column } = self.program.exprs[value] {
            let [row, width, column] = [row, width, column].map(|it| self.value_at(mark, it, span));
            return self.node(Expr::RowMajor { row, width, column }, Type::Index);
        }
        let target = self.temporary(self.type_of(value), span);
        self.code.insert(mark, Action::Assign { target, value }, span);
        target
    }

    pub(crate) fn local(&mut self, name: String, shape: Shape, span: Span) -> VarId {
        let id = self.program.variables.push(Variable::new(name, span, shape, self.body.procedure));
        self.body.locals.push(id);
        id
    }

    pub(crate) fn temporary_object(&mut self, shape: Shape, span: Span) -> VarId {
        self.local(format!("${}", self.body.locals.len()), shape, span)
    }

    /// One that can be kept as bytes.
    pub(crate) fn temporary_of(&mut self, ty: CType, span: Span) -> Result<VarId> {
        let variable = self.temporary_object(self.object_shape(ty, span)?, span);
        self.note_object(variable, ty);
        Ok(variable)
    }

    pub(crate) fn temporary(&mut self, ty: Type, span: Span) -> ExprId {
        let variable = self.temporary_object(Shape::Scalar(ty), span);
        self.node(Expr::Var(variable), ty)
    }

    /// Evaluates an expression now, and gives its value for later use.
    pub(crate) fn saved(&mut self, value: ExprId, span: Span) -> ExprId {
        if self.as_constant(value).is_some() {
            return value;
        }
        let target = self.temporary(self.type_of(value), span);
        self.assign(target, value, span);
        target
    }

    /// An expression with the same value that is cheap to use several times in one statement.
    pub(crate) fn reusable(&mut self, value: ExprId, span: Span) -> ExprId {
        let leaf = self.program.exprs[value].operands().next().is_none();
        if leaf { value } else { self.saved(value, span) }
    }

    pub(crate) fn assign(&mut self, target: ExprId, value: ExprId, span: Span) {
        if !self.assign_field(target, value, span) {
            self.code.push(Action::Assign { target, value }, span);
        }
    }

    /// Ends the path here. Parsing goes on into code that nothing leads to.
    pub(crate) fn unsupported(&mut self, what: impl Into<Box<str>>, span: Span) {
        let what = what.into();
        self.last_unsupported.get_or_insert_with(|| what.clone());
        self.code.terminate(Terminator::Unsupported(what), span);
    }

    /// Ends the run in a fault unless the condition holds.
    pub(crate) fn require(&mut self, holds: ExprId, fault: Fault, cause: &'static str, span: Span) {
        self.end_unless(holds, span, |this| {
            this.code.terminate(Terminator::Fault(fault, cause), span)
        });
    }

    /// Nothing is known of a run on which the condition is false.
    pub(crate) fn insist(&mut self, holds: ExprId, what: &str, span: Span) {
        self.end_unless(holds, span, |this| this.unsupported(what, span));
    }

    fn end_unless(&mut self, holds: ExprId, span: Span, end: impl FnOnce(&mut Self)) {
        if self.as_constant(holds) != Some(1) {
            let (goes_on, ends) = self.branch(holds, span);
            self.code.enter(ends);
            end(self);
            self.code.enter(goes_on);
        }
    }

    /// Ends the current block, and gives the new blocks for true and for false.
    pub(crate) fn branch(&mut self, condition: ExprId, span: Span) -> (BlockId, BlockId) {
        self.code.current();
        let (then, otherwise) = (self.code.new_block(), self.code.new_block());
        match self.as_constant(condition) {
            Some(0) => self.code.goto(otherwise),
            Some(_) => self.code.goto(then),
            None => self.code.branch(condition, then, otherwise, span),
        }
        (then, otherwise)
    }

    /// Emits a loop over an `Index` that counts up from 0 while the condition holds, and gives it.
    pub(crate) fn count_while(
        &mut self,
        span: Span,
        condition: impl FnOnce(&mut Self, ExprId) -> ExprId,
        body: impl FnOnce(&mut Self, ExprId),
    ) -> ExprId {
        let counter = self.temporary(Type::Index, span);
        self.assign(counter, self.zero, span);
        let head = self.code.new_block();
        self.code.enter(head);
        let condition = condition(self, counter);
        let (inside, after) = self.branch(condition, span);
        self.code.enter(inside);
        body(self, counter);
        let one = self.index(1);
        let next = self.apply(BinaryOp::Add, counter, one);
        self.assign(counter, next, span);
        self.code.goto(head);
        self.code.enter(after);
        counter
    }

    pub(crate) fn repeat(
        &mut self,
        count: ExprId,
        span: Span,
        body: impl FnOnce(&mut Self, ExprId),
    ) {
        self.count_while(span, |this, counter| this.compare(CompareOp::Less, counter, count), body);
    }
}
