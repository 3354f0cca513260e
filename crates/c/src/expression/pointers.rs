//! Operations on pointers whose meaning depends on the objects that they lead to.

use wherefore_program::{BinaryOp, CompareOp, ExprId, Shape, Type, UnaryOp};
use wherefore_source::Span;

use super::{Kind, Operand, Place};
use crate::lowerer::Lowerer;
use crate::review::{Answer, Key, Question, Topic};
use crate::types::CType;

const SHARED_LITERALS: &str = "a comparison of string literals that may be one object";

impl Lowerer<'_> {
    /// What confines a pointer to such elements to its array.
    pub(super) fn stride_over(&self, element: CType) -> Option<Type> {
        self.types.scalar(element).or_else(|| {
            let has_gaps = |shape: Shape| {
                shape.foreign_cell(0..shape.element().cells().unwrap_or(0), Type::Gap).is_some()
            };
            let may_be_member = !self.facts.pointed_members.is_empty();
            (may_be_member && !self.types.shape(element).is_none_or(has_gaps)).then_some(Type::Gap)
        })
    }

    /// Nothing confines a pointer to elements that have gaps of their own. If their array may be a
    /// member, each element that the pointer passes is tested for being the gap beside it.
    pub(super) fn check_jump(
        &mut self,
        pointer: ExprId,
        count: ExprId,
        element: CType,
        span: Span,
    ) {
        if self.facts.pointed_members.is_empty()
            || self.as_constant(count) == Some(0)
            || self.stride_over(element).is_some()
        {
            return;
        }
        let key = Key::at(Topic::Jump, self.position);
        if let Some(element) = self.types.shape(self.types.innermost(element)) {
            self.ask(key, Question::Jump { pointer, element });
        }
        if self.answer(key).is_none() {
            return;
        }
        let is_back = self.compare(CompareOp::Less, count, self.zero);
        let negated = self.apply_unary(UnaryOp::Negate, count);
        let (first, passed) =
            (self.select(is_back, count, self.zero), self.select(is_back, negated, count));
        self.repeat(passed, span, |this, counter| {
            let index = this.apply(BinaryOp::Add, first, counter);
            let (cells, one) = (this.scaled(index, element, false), this.index(1));
            let start = this.moved(pointer, cells);
            let probe = this.strode(start, one, Type::Gap);
            this.saved(probe, span);
        });
    }

    /// Whether a function without a body could do more through a `void *` than change its object.
    pub(super) fn exposes(&mut self, argument: Operand, is_const: bool) -> bool {
        let (Kind::Value(pointer), Some(to)) = (argument.kind, self.types.pointee(argument.ty))
        else {
            return false;
        };
        let key = Key::at(Topic::Exposes, self.position);
        if to.is(CType::VOID) {
            self.ask(key, Question::Exposes { pointer, is_const });
        }
        self.answer(key).is_some()
    }

    /// A compiler may let a literal be the end of another one.
    pub(super) fn check_literals(&mut self, a: ExprId, b: ExprId, span: Span) {
        if self.type_of(a) != Type::Pointer || self.as_constant(a).or(self.as_constant(b)).is_some()
        {
            return;
        }
        let key = Key::at(Topic::Literals, self.position);
        let pairs = match self.answer(key) {
            None => return self.ask(key, Question::Literals(a, b)),
            Some(Answer::Literals(pairs)) => pairs.clone(),
            Some(_) => return self.unsupported(SHARED_LITERALS, span),
        };
        let mut may_meet = self.constant(0, Type::Bool);
        for pair in pairs {
            let shorter = pair[0].bytes.len().min(pair[1].bytes.len());
            for from_end in 0..=shorter {
                let [first, second] = [(a, &pair[0]), (b, &pair[1])].map(|(pointer, literal)| {
                    let variable = self.text_object(literal.index, &literal.bytes, span);
                    let start = self.address(Place::variable(variable, self.zero));
                    let offset = self.index((literal.bytes.len() - from_end) as u64);
                    let character = self.moved(start, offset);
                    self.compare(CompareOp::Equal, pointer, character)
                });
                let both = self.connect(true, first, second);
                may_meet = self.connect(false, may_meet, both);
            }
        }
        let stay_apart = self.not(may_meet);
        self.insist(stay_apart, SHARED_LITERALS, span);
    }
}
