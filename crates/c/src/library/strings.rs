//! The `str` functions, as loops.

use wherefore_program::{BinaryOp, CompareOp, Expr, ExprId, Type};
use wherefore_source::Span;

use super::Call;
use crate::Result;
use crate::expression::Operand;
use crate::lowerer::Lowerer;
use crate::review::{Key, Question, Topic};
use crate::types::CType;

impl Lowerer<'_> {
    pub(super) fn string_pointer(&mut self, string: Operand) -> Result<ExprId> {
        let ty = self.types.pointer_to(CType::CHAR);
        self.convert(string, ty)
    }

    /// The pointer as it is now: writing characters may change what it was computed from.
    pub(super) fn string_argument(&mut self, string: Operand) -> Result<ExprId> {
        let pointer = self.string_pointer(string)?;
        Ok(self.saved(pointer, string.span))
    }

    fn goes_on(&mut self, string: ExprId, at: ExprId) -> ExprId {
        let character = self.at(string, at, Type::I8);
        self.cast(character, Type::Bool)
    }

    pub(super) fn measure(&mut self, string: ExprId, span: Span) -> ExprId {
        self.count_while(span, |this, at| this.goes_on(string, at), |_, _| {})
    }

    pub(super) fn string_length(&mut self, call: &Call) -> Result<Operand> {
        let ([string], ty) = (call.exactly()?, self.types.size_type());
        let length = match self.literal_text(&string).filter(|text| text.is_ascii()) {
            Some(text) => self.index(text.len() as u64),
            None => self.string_argument(string).map(|string| self.measure(string, call.span))?,
        };
        Ok(Operand::value(self.cast(length, ty), CType::integer(ty), call.span))
    }

    pub(super) fn compare_strings(&mut self, call: &Call) -> Result<Operand> {
        let (a, b, limit) = if call.name.ends_with("strncmp") {
            let [a, b, limit] = call.exactly()?;
            let limit = self.size_argument(limit)?;
            (a, b, Some(self.saved(limit, call.span)))
        } else {
            call.exactly().map(|[a, b]| (a, b, None))?
        };
        let strings = [self.string_argument(a)?, self.string_argument(b)?];
        let in_range = |this: &mut Self, at| match limit {
            Some(limit) => {
                let at = this.cast(at, this.type_of(limit));
                this.compare(CompareOp::Less, at, limit)
            }
            None => this.constant(1, Type::Bool),
        };
        let same_so_far = |this: &mut Self, at| {
            let [a, b] = strings.map(|string| this.at(string, at, Type::I8));
            let (same, more) = (this.compare(CompareOp::Equal, a, b), this.goes_on(strings[0], at));
            let (inside, both) = (in_range(this, at), this.connect(true, same, more));
            this.connect(true, inside, both)
        };
        let end = self.count_while(call.span, same_so_far, |_, _| {});
        let [a, b] = strings.map(|string| {
            let character = self.at(string, end, Type::U8);
            self.cast(character, self.types.int())
        });
        let (difference, zero) =
            (self.apply(BinaryOp::Subtract, a, b), self.constant(0, self.types.int()));
        let inside = in_range(self, end);
        let result = self.select(inside, difference, zero);
        let result = self.saved(result, call.span);
        self.fix_sign_only(result, call);
        Ok(Operand::value(result, CType::INT, call.span))
    }

    /// Libraries agree only on the sign of this result, so a run that may use more is not followed.
    pub(crate) fn fix_sign_only(&mut self, result: ExprId, call: &Call) {
        let key = Key::at(Topic::Sign, self.position);
        if let Expr::Var(variable) = self.program.exprs[result] {
            self.ask(key, Question::Sign(variable));
        }
        if self.answer(key).is_some() {
            let is_set = self.cast(result, Type::Bool);
            let is_zero = self.not(is_set);
            let what =
                format!("the exact result of `{}`, of which only the sign is fixed", call.name);
            self.insist(is_zero, &what, call.span);
        }
    }

    /// Reads a string up to its end, or as far as an unsigned limit.
    pub(super) fn read_prefix(&mut self, string: Operand, limit: ExprId) -> Result {
        let (span, string, limit) =
            (string.span, self.string_argument(string)?, self.cast(limit, Type::Index));
        let goes_on = |this: &mut Self, at| {
            let (inside, more) =
                (this.compare(CompareOp::Less, at, limit), this.goes_on(string, at));
            this.connect(true, inside, more)
        };
        self.count_while(span, goes_on, |_, _| {});
        Ok(())
    }

    /// Zeros fill the rest once the source has ended.
    pub(super) fn copy_limited_string(&mut self, call: &Call) -> Result<Operand> {
        let ([to, from, limit], span) = (call.exactly()?, call.span);
        let may_overlap = self.may_overlap(to, from);
        let (to, from, limit) =
            (self.string_argument(to)?, self.string_argument(from)?, self.size_argument(limit)?);
        let (limit, last, nul) = (
            self.cast(limit, Type::Index),
            self.temporary(Type::I8, span),
            self.constant(0, Type::I8),
        );
        let (limit, one) = (self.saved(limit, span), self.constant(1, Type::I8));
        self.assign(last, one, span);
        self.repeat(limit, span, |this, at| {
            let (goes_on, character) = (this.cast(last, Type::Bool), this.at(from, at, Type::I8));
            let (next, target) = (this.select(goes_on, character, nul), this.at(to, at, Type::I8));
            this.assign(last, next, span);
            this.assign(target, last, span);
            if may_overlap {
                let (has_more, read) = (this.cast(last, Type::Bool), this.zero);
                let read = this.select(has_more, at, read);
                this.require_apart((to, at), (from, read), span);
            }
        });
        Ok(Operand::value(to, self.types.pointer_to(CType::CHAR), span))
    }

    pub(super) fn copy_string(&mut self, call: &Call) -> Result<Operand> {
        let ([to, from], span) = (call.exactly()?, call.span);
        let may_overlap = self.may_overlap(to, from);
        let (start, from) = (self.string_argument(to)?, self.string_argument(from)?);
        let kept =
            if call.name.ends_with("strcat") { self.measure(start, span) } else { self.zero };
        let to = self.moved(start, kept);
        let copy = |this: &mut Self, at| {
            let (target, value) = (this.at(to, at, Type::I8), this.at(from, at, Type::I8));
            this.assign(target, value, span);
            if may_overlap {
                this.require_apart((to, at), (from, at), span);
            }
        };
        let end = self.count_while(span, |this, at| this.goes_on(from, at), copy);
        copy(self, end);
        Ok(Operand::value(start, self.types.pointer_to(CType::CHAR), span))
    }
}
