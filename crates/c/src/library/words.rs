//! The command line, and lines and words from standard input. The character that ends a word stays to be read.

use wherefore_program::{BlockId, CompareOp, Expr, ExprId, Shape, Type, Variable};
use wherefore_source::Span;

use super::Call;
use super::print::{Conversion, OTHER_STREAM};
use super::scan::is_standard_input;
use crate::Result;
use crate::expression::{Operand, Place};
use crate::lowerer::Lowerer;
use crate::types::{CType, Length};

impl Lowerer<'_> {
    pub(super) fn read_line(&mut self, call: &Call) -> Result<Operand> {
        let [line, size, stream] = call.exactly()?;
        if !is_standard_input(Some(&stream)) {
            return Ok(self.refuse(call, OTHER_STREAM));
        }
        self.expand("read_line", &[line, size], call.span)
    }

    /// Any `argv`, which has the type `ty`, for this `argc`.
    pub(crate) fn command_line(
        &mut self,
        count: Operand,
        ty: CType,
        span: Span,
    ) -> Result<Operand> {
        let mut roots = self.int_constant(0, span);
        if self.options.checks_leaks {
            let ty = self.types.array_of(ty.unqualified(), Length::Fixed(2));
            let variable = Variable::new("$argv", span, self.object_shape(ty, span)?, None);
            let variable = self.program.variables.push(variable);
            self.note_object(variable, ty);
            roots = self.settle(Operand::place(Place::variable(variable, self.zero), ty, span))?;
        }
        self.expand("command_line", &[count, roots], span)
    }

    fn put_back_place(&mut self) -> ExprId {
        let variable = Variable::new("$put_back", Span::NONE, Shape::Scalar(Type::U8), None);
        let variables = &mut self.program.variables;
        let variable = *self.models.put_back.get_or_insert_with(|| variables.push(variable));
        self.node(Expr::Var(variable), Type::U8)
    }

    pub(super) fn put_back(&mut self, call: &Call) -> Result<Operand> {
        self.learnt.reads_words = true;
        let (place, space) =
            (self.put_back_place(), self.convert(call.arguments[0], CType::integer(Type::U8))?);
        self.assign(place, space, call.span);
        Ok(Operand::void(call.span))
    }

    /// For a read that skips white space.
    pub(super) fn skip_put_back(&mut self, span: Span) {
        if self.facts.learnt.reads_words {
            let (place, none) = (self.put_back_place(), self.constant(0, Type::U8));
            self.assign(place, none, span);
        }
    }

    /// If a character was put back, stores it and jumps to `after`.
    pub(super) fn take_put_back(&mut self, target: ExprId, after: BlockId, span: Span) {
        if self.facts.learnt.reads_words {
            let place = self.put_back_place();
            let is_there = self.cast(place, Type::Bool);
            let (there, not_there) = self.branch(is_there, Span::NONE);
            self.code.enter(there);
            let character = self.cast(place, self.type_of(target));
            self.assign(target, character, span);
            self.skip_put_back(span);
            self.code.goto(after);
            self.code.enter(not_there);
        }
    }

    /// A `scanf` whose format has `%s`, one conversion at a time. `None` if it is not modelled.
    pub(super) fn scan_words(
        &mut self,
        format: &str,
        arguments: &[Operand],
        span: Span,
    ) -> Result<Option<Operand>> {
        let (result, after) = (self.temporary(self.types.int(), span), self.code.new_block());
        let arguments = arguments.iter().map(|&it| self.fixed(it)).collect::<Result<Vec<_>>>()?;
        let mut rest = format;
        for (count, &argument) in (0..).zip(&arguments) {
            let Some(conversion) = rest.trim_start().strip_prefix('%').and_then(Conversion::parse)
            else {
                return Ok(None);
            };
            let own = &rest[..rest.len() - conversion.rest.len()];
            rest = conversion.rest;
            let status = match (conversion.letter, conversion.size, conversion.options) {
                ('s', "", width)
                    if width.is_empty() || width.parse::<i16>().is_ok_and(|it| it > 0) =>
                {
                    let most = self.int_constant(width.parse().unwrap_or(-1), span);
                    let status = self.expand("read_word", &[argument, most], span)?;
                    self.integer_value(status)?
                }
                _ => match self.scan_targets(own, &[argument], span)? {
                    Some(targets) => self.scan_checked(&targets, span),
                    None => return Ok(None),
                },
            };
            let [one, so_far] = [1, count].map(|it| self.constant(it, self.types.int()));
            self.assign(result, if count == 0 { status } else { so_far }, span);
            let succeeds = self.compare(CompareOp::Equal, status, one);
            let (goes_on, fails) = self.branch(succeeds, Span::NONE);
            self.code.enter(fails);
            self.code.goto(after);
            self.code.enter(goes_on);
        }
        if !rest.trim().is_empty() {
            return Ok(None);
        } else if !rest.is_empty() {
            self.skip_put_back(span);
        }
        let all = self.constant(arguments.len() as i64, self.types.int());
        self.assign(result, all, span);
        self.code.enter(after);
        Ok(Some(Operand::value(result, CType::INT, span)))
    }
}
