//! `malloc` and its kin. Memory has typed cells if it is given a type at once and keeps to it.

use wherefore_program::{Action, BinaryOp, CompareOp, Expr, ExprId, Shape, Site, Type, VarId};
use wherefore_source::Span;
use wherefore_system::Assumption;

use super::Call;
use crate::Result;
use crate::expression::{Operand, Pending};
use crate::lowerer::Lowerer;
use crate::review::{Key, Question, Topic};
use crate::types::CType;

impl Lowerer<'_> {
    pub(super) fn size_argument(&mut self, argument: Operand) -> Result<ExprId> {
        self.convert(argument, CType::integer(self.types.size_type()))
    }

    pub(super) fn allocation(&mut self, call: &Call) -> Result<Operand> {
        let zeroed = call.name.ends_with("calloc");
        let (count, size) = if zeroed {
            let [count, size] = call.exactly()?;
            (self.size_argument(count)?, self.size_argument(size)?)
        } else {
            (self.size_argument(call.exactly::<1>()?[0])?, self.constant(1, self.types.size_type()))
        };
        let ty = self.types.pointer_to(CType::VOID);
        let on_stack = call.name.ends_with("alloca").then_some(self.position);
        let name = if zeroed { "calloc" } else { "malloc" };
        let fallible = if on_stack.is_some() { None } else { self.fallible(name) };
        Ok(self.defer(Pending::Allocate { count, size, zeroed, fallible, on_stack }, ty, call.span))
    }

    /// Emits the pending allocation, now that `pointer` says what the memory holds.
    pub(crate) fn allocate(&mut self, target: ExprId, pointer: CType, span: Span) {
        let Some(Pending::Allocate { count, size, zeroed, fallible, on_stack }) =
            self.pending.take()
        else {
            return;
        };
        let element = self.types.innermost(self.types.pointee(pointer).unwrap_or(CType::VOID));
        let layout = self.types.layout(element).filter(|layout| layout.size > 0);
        let typed = self.types.shape(element).zip(layout).filter(|_| !self.allocates_bytes(span));
        let (shape, each) = typed.map_or((Shape::Scalar(Type::Byte), 1), |it| (it.0, it.1.size));
        let is_exact = self.is_multiple(count, each) || self.is_multiple(size, each);
        let count = if self.as_constant(size) == Some(1) {
            self.element_count(count, each)
        } else {
            // The product in `calloc` does not wrap.
            let [count, size] = [count, size].map(|factor| self.cast(factor, Type::Index));
            let wanted = self.index(each);
            match [count, size]
                .iter()
                .position(|&it| self.as_constant(it) == self.as_constant(wanted))
            {
                Some(at) => [size, count][at],
                None => {
                    let bytes = self.apply(BinaryOp::Multiply, count, size);
                    self.apply(BinaryOp::Divide, bytes, wanted)
                }
            }
        };
        if let (Some(position), Some(owner), false) =
            (on_stack, self.body.procedure, self.options.sv_comp)
        {
            let (key, site) =
                (Key::at(Topic::Outlives, position), Site::Heap(owner, count, target));
            if self.answer(key).is_some() && self.program.entry != Some(owner) {
                self.unsupported("memory from `alloca` that a pointer may outlive", span);
            }
            self.ask(key, Question::Outlives { site, owner, mates: VarId(0)..VarId(u32::MAX) });
        }
        if let Some(owner) = self.body.procedure {
            let ty = if shape.is_bytes() { CType::VOID } else { element };
            self.note_allocation(Site::Heap(owner, count, target), ty, is_exact, span);
        }
        self.program.automatic_allocations.extend(on_stack.map(|_| (target, span)));
        let allocation = Action::Allocate { target, element: Box::new(shape), count, zeroed };
        match fallible {
            Some(name) => self.try_to_allocate(name, allocation, target, span),
            None => self.code.push(allocation, span),
        }
    }

    /// Makes the allocation, or else stores null in its target.
    pub(super) fn try_to_allocate(
        &mut self,
        name: &str,
        allocation: Action,
        target: ExprId,
        span: Span,
    ) {
        let (succeeds, null) = (self.choose(name, span), self.constant(0, Type::Pointer));
        let ((made, failed), after) = (self.branch(succeeds, Span::NONE), self.code.new_block());
        self.code.enter(failed);
        allocation.for_each_operand(|count| self.evaluate(count, span));
        self.assign(target, null, span);
        self.set_errno(span);
        self.code.goto(after);
        self.code.enter(made);
        self.code.push(allocation, span);
        self.code.enter(after);
    }

    /// How many elements of a size fit into `bytes`, as an `Index`.
    pub(super) fn element_count(&mut self, bytes: ExprId, size: u64) -> ExprId {
        let ty = self.type_of(bytes);
        let divisor = self.constant(size as i64, ty);
        let quotient = if size == 1 { bytes } else { self.apply(BinaryOp::Divide, bytes, divisor) };
        let quotient = self.cast(quotient, Type::Index);
        let Some(factor) = self.cofactor(bytes, size).filter(|_| size > 1) else { return quotient };
        let count = match self.program.exprs[factor] {
            Expr::Cast(inner) if self.type_of(inner).bits() <= ty.bits() => inner,
            _ => factor,
        };
        // The product is exact for these counts. For the others it wraps.
        let (least, greatest) = self.type_of(count).bounds();
        let limit = greatest.min(ty.bounds().1 / i128::from(size));
        let direct = self.cast(count, Type::Index);
        if least == 0 && limit == greatest {
            return direct;
        }
        let exact = self.within(count, 0, limit as i64);
        self.select(exact, direct, quotient)
    }

    /// The `n` of `n * size`.
    pub(super) fn cofactor(&self, bytes: ExprId, size: u64) -> Option<ExprId> {
        let Expr::Binary(BinaryOp::Multiply, a, b) = self.program.exprs[bytes] else { return None };
        let is_size = |factor| self.as_number(factor) == Some(size.into());
        [(a, b), (b, a)].into_iter().find(|pair| is_size(pair.1)).map(|pair| pair.0)
    }

    pub(super) fn free(&mut self, call: &Call) -> Result<Operand> {
        let ty = self.types.pointer_to(CType::VOID);
        let pointer = self.convert(call.exactly::<1>()?[0], ty)?;
        let key = Key::at(Topic::Frees, self.position);
        self.ask(key, Question::Frees(pointer));
        if self.answer(key).is_some() {
            let is_set = self.cast(pointer, Type::Bool);
            let is_null = self.not(is_set);
            self.insist(is_null, "`free` of what may be memory from `alloca`", call.span);
        }
        self.code.push(Action::Free { pointer }, call.span);
        Ok(Operand::void(call.span))
    }

    /// The object always moves, so that a use of the old pointer shows.
    pub(super) fn reallocate(&mut self, call: &Call) -> Result<Operand> {
        let ([old, size], span) = (call.exactly()?, call.span);
        let ty = self.types.pointer_to(CType::VOID);
        let (old, size) = (self.convert(old, ty)?, self.size_argument(size)?);
        let (old, size) = (self.saved(old, span), self.saved(size, span));
        let usage = self.use_pointer(old, CType::VOID, false, span);
        self.needs_bytes(usage.subject, span);
        let (was_set, has_size) = (self.cast(old, Type::Bool), self.cast(size, Type::Bool));
        let was_null = self.not(was_set);
        let is_defined = self.connect(false, was_null, has_size);
        self.insist(
            is_defined,
            "`realloc` to a size of 0, which each library takes in its own way",
            span,
        );
        let (one, fallible) = (self.constant(1, self.type_of(size)), self.fallible("realloc"));
        let new = self.temporary(Type::Pointer, span);
        self.pending = Some(Pending::Allocate {
            count: size,
            size: one,
            zeroed: false,
            fallible,
            on_stack: None,
        });
        self.allocate(new, ty, span);
        let is_set = self.cast(new, Type::Bool);
        let both = self.connect(true, was_set, is_set);
        let (moves, after) = self.branch(both, Span::NONE);
        self.code.enter(moves);
        let (length, wanted) =
            (self.node(Expr::Length(old), Type::Index), self.cast(size, Type::Index));
        let shrinks = self.compare(CompareOp::Less, wanted, length);
        let count = self.select(shrinks, wanted, length);
        let count = self.saved(count, span);
        self.copy_bytes(new, old, count, span);
        self.code.push(Action::Free { pointer: old }, span);
        self.code.enter(after);
        Ok(Operand::value(new, ty, span))
    }

    /// The name, unless allocation is assumed to succeed.
    fn fallible(&mut self, name: &'static str) -> Option<&'static str> {
        if self.options.allocation_succeeds || self.options.sv_comp {
            self.program.assumptions.insert(Assumption::AllocationSucceeds);
            return None;
        }
        Some(name)
    }

    /// Whether the text shows that the bytes are a number of elements of this size.
    pub(super) fn is_multiple(&self, bytes: ExprId, size: u64) -> bool {
        let constant = self.as_number(bytes).is_some_and(|it| it % i128::from(size) == 0);
        size == 1 || constant || self.cofactor(bytes, size).is_some()
    }
}
