//! Input. Standard input can end or be malformed, which matters only where the result is used:
//! otherwise a failed read leaves some value, as a successful one does.

use wherefore_program::{
    Action, BlockId, CompareOp, Expr, ExprId, InputSource, InputStatus, Shape, Type, Variable,
};
use wherefore_source::Span;

use super::Call;
use super::print::{COMPUTED_FORMAT, Conversion, OTHER_STREAM};
use crate::Result;
use crate::expression::{Kind, Operand, Pending};
use crate::lowerer::Lowerer;
use crate::types::CType;

const EOF: i64 = -1;
const OTHER_FORMAT: &str = " with this format or these arguments";

pub(super) fn is_standard_input(operand: Option<&Operand>) -> bool {
    matches!(operand, Some(Operand { kind: Kind::Stream(None), .. }))
}

/// A place to read into. A character comes with whether white space before it is skipped.
pub(crate) type Target = (ExprId, Option<bool>);

impl Lowerer<'_> {
    pub(super) fn scan(&mut self, call: &Call) -> Result<Operand> {
        let mut arguments = call.arguments.iter();
        if call.name.ends_with("fscanf") && !is_standard_input(arguments.next()) {
            return Ok(self.refuse(call, OTHER_STREAM));
        }
        let Some(format) = arguments.next().and_then(|format| self.literal_text(format)) else {
            return Ok(self.refuse(call, COMPUTED_FORMAT));
        };
        let is_word = |after: &str| Conversion::parse(after).is_some_and(|it| it.letter == 's');
        if format.split('%').skip(1).any(is_word) {
            let result = self.scan_words(&format, arguments.as_slice(), call.span)?;
            return Ok(result.unwrap_or_else(|| self.refuse(call, OTHER_FORMAT)));
        }
        let Some(targets) = self.scan_targets(&format, arguments.as_slice(), call.span)? else {
            return Ok(self.refuse(call, OTHER_FORMAT));
        };
        Ok(self.defer(Pending::Scan(targets), CType::INT, call.span))
    }

    pub(crate) fn scan_unchecked(&mut self, targets: &[Target], span: Span) {
        for &target in targets {
            let next = self.after_word(target, span);
            self.scan_into(target, span);
            next.into_iter().for_each(|block| self.code.enter(block));
        }
    }

    /// Deals with the character that may have ended a word. Gives where to go on if that is read.
    fn after_word(&mut self, (target, skips_space): Target, span: Span) -> Option<BlockId> {
        if skips_space != Some(false) || !self.facts.learnt.reads_words {
            self.skip_put_back(span);
            return None;
        }
        let next = self.code.new_block();
        self.take_put_back(target, next, span);
        Some(next)
    }

    /// Gives the number of conversions that succeed, or `EOF`.
    pub(crate) fn scan_checked(&mut self, targets: &[Target], span: Span) -> ExprId {
        let (result, after) = (self.temporary(self.types.int(), span), self.code.new_block());
        let finish = |this: &mut Self, count: i64| {
            let count = this.constant(count, this.types.int());
            this.assign(result, count, span);
            this.code.goto(after);
        };
        for (count, &target) in (0..).zip(targets) {
            let next = self.after_word(target, span);
            let ready = self.fail_to_read(target.1.is_none(), span);
            if count == 0 {
                let state = self.input_state();
                let has_ended = self.has_status(state, InputStatus::Ended);
                let (ended, malformed) = self.branch(has_ended, Span::NONE);
                self.code.enter(ended);
                finish(self, EOF);
                self.code.enter(malformed);
            }
            finish(self, count);
            self.code.enter(ready);
            self.scan_into(target, span);
            next.into_iter().for_each(|block| self.code.enter(block));
        }
        finish(self, targets.len() as i64);
        self.code.enter(after);
        result
    }

    fn scan_into(&mut self, (target, skips_space): Target, span: Span) {
        let Some(skips_space) = skips_space else {
            return self.code.push(Action::Input { target, source: InputSource::Stdin }, span);
        };
        let byte = self.temporary(Type::U8, span);
        self.code.push(Action::Input { target: byte, source: InputSource::StdinByte }, span);
        if skips_space {
            // White space that is skipped has no effect at all.
            let (control, blank) = (self.within(byte, 9, 13), self.within(byte, 32, 32));
            let is_space = self.connect(false, control, blank);
            let condition = self.not(is_space);
            self.code.push(Action::Assume { condition }, span);
        }
        let value = self.cast(byte, self.type_of(target));
        self.assign(target, value, span);
    }

    /// Emits a pending input. A byte may also be `EOF`.
    pub(crate) fn read_input(&mut self, target: ExprId, source: InputSource, span: Span) {
        if source != InputSource::StdinByte {
            return self.code.push(Action::Input { target, source }, span);
        }
        let next = self.after_word((target, Some(false)), span);
        let ready = self.fail_to_read(false, span);
        let after = next.unwrap_or_else(|| self.code.new_block());
        let end = self.constant(EOF, self.type_of(target));
        self.assign(target, end, span);
        self.code.goto(after);
        self.code.enter(ready);
        self.code.push(Action::Input { target, source }, span);
        self.code.enter(after);
    }

    /// Goes on where a read has failed, and gives the block in which it succeeds. The end of the
    /// input is for ever, and malformed text stays until a byte is read.
    fn fail_to_read(&mut self, is_number: bool, span: Span) -> BlockId {
        let (state, status) = (self.input_state(), self.temporary(Type::U8, span));
        let source = InputSource::StdinStatus { may_be_malformed: is_number };
        self.code.push(Action::Input { target: status, source }, span);
        let ends = self.has_status(status, InputStatus::Ended);
        let [has_ended, is_stuck] =
            [InputStatus::Ended, InputStatus::Malformed].map(|it| self.has_status(state, it));
        let (is_blocked, fails) = if is_number {
            let is_malformed = self.has_status(status, InputStatus::Malformed);
            (self.connect(false, has_ended, is_stuck), self.connect(false, ends, is_malformed))
        } else {
            let is_spent = self.connect(true, is_stuck, ends);
            let condition = self.not(is_spent);
            self.code.push(Action::Assume { condition }, span);
            (has_ended, ends)
        };
        let is_free = self.not(is_blocked);
        let condition = self.connect(false, is_free, ends);
        self.code.push(Action::Assume { condition }, span);
        let (failed, mut ready) = self.branch(fails, Span::NONE);
        if !is_number {
            self.code.enter(ready);
            let fine = self.constant(InputStatus::Ready as i64, Type::U8);
            self.assign(state, fine, span);
            ready = self.code.suspend().unwrap_or(ready);
        }
        self.code.enter(failed);
        let reason = self.select(is_blocked, state, status);
        self.assign(state, reason, span);
        ready
    }

    /// Why the last read has failed, if it has.
    fn input_state(&mut self) -> ExprId {
        let variables = &mut self.program.variables;
        let state = Variable::new("$stdin", Span::NONE, Shape::Scalar(Type::U8), None);
        let state = *self.input_state.get_or_insert_with(|| variables.push(state));
        self.node(Expr::Var(state), Type::U8)
    }

    fn has_status(&mut self, place: ExprId, status: InputStatus) -> ExprId {
        let status = self.constant(status as i64, Type::U8);
        self.compare(CompareOp::Equal, place, status)
    }

    pub(super) fn scan_targets(
        &mut self,
        format: &str,
        arguments: &[Operand],
        span: Span,
    ) -> Result<Option<Vec<Target>>> {
        let (mut targets, mut rest) = (Vec::new(), format);
        for &argument in arguments {
            let conversion = rest.trim_start().strip_prefix('%').and_then(Conversion::parse);
            let Some(conversion) = conversion.filter(|it| it.options.is_empty()) else {
                return Ok(None);
            };
            let is_character = conversion.letter == 'c';
            self.program.input_bases.extend(match conversion.letter {
                'c' => None,
                'i' => Some(0),
                'o' => Some(8),
                'x' | 'X' => Some(16),
                _ => Some(10),
            });
            let wanted =
                if is_character { Some(Type::I8) } else { conversion.integer(&self.types) };
            let own = self.types.pointee(argument.ty).and_then(|to| self.types.integer(to));
            if !wanted.zip(own).is_some_and(|(wanted, own)| wanted.can_access(own)) {
                return Ok(None);
            }
            let Operand { kind: Kind::Place(place), ty, .. } = self.dereference(argument, span)?
            else {
                return Ok(None);
            };
            // All addresses are computed before the first number is stored.
            let place = if targets.is_empty() { place } else { self.pinned(place, ty, span) };
            targets.push((self.cell(place, ty), is_character.then_some(!rest.starts_with('%'))));
            rest = conversion.rest;
        }
        Ok(rest.trim().is_empty().then_some(targets))
    }

    pub(super) fn scan_character(&mut self, call: &Call) -> Result<Operand> {
        if !call.name.ends_with("getchar") && !is_standard_input(call.arguments.first()) {
            return Ok(self.refuse(call, OTHER_STREAM));
        }
        Ok(self.defer(Pending::Input(InputSource::StdinByte), CType::INT, call.span))
    }
}
