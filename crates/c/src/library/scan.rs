//! Input. Standard input never ends, and always has what the format asks for.

use wherefore_program::{Action, ExprId, InputSource, Type};
use wherefore_source::Span;

use super::Call;
use super::print::{COMPUTED_FORMAT, Conversion, OTHER_STREAM};
use crate::Result;
use crate::expression::{Kind, Operand};
use crate::lowerer::Lowerer;
use crate::types::CType;

fn is_standard_input(operand: Option<&Operand>) -> bool {
    matches!(operand, Some(Operand { kind: Kind::Stream(None), .. }))
}

/// A place to read into. A character comes with whether white space before it is skipped.
type Target = (ExprId, Option<bool>);

impl Lowerer<'_> {
    pub(super) fn scan(&mut self, call: &Call) -> Result<Operand> {
        let mut arguments = call.arguments.iter();
        if call.name.ends_with("fscanf") && !is_standard_input(arguments.next()) {
            return Ok(self.refuse(call, OTHER_STREAM));
        }
        let Some(format) = arguments.next().and_then(|format| self.literal_text(format)) else {
            return Ok(self.refuse(call, COMPUTED_FORMAT));
        };
        let Some(targets) = self.scan_targets(&format, arguments.as_slice(), call.span)? else {
            return Ok(self.refuse(call, " with this format or these arguments"));
        };
        for &(target, skips_space) in &targets {
            match skips_space {
                None => {
                    self.code.push(Action::Input { target, source: InputSource::Stdin }, call.span)
                }
                Some(skips_space) => {
                    let byte = self.read_byte(skips_space, call.span);
                    let value = self.cast(byte, self.type_of(target));
                    self.assign(target, value, call.span);
                }
            }
        }
        Ok(self.int_constant(targets.len() as i64, call.span))
    }

    fn scan_targets(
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
            let wanted = if is_character {
                Some(Type::I8)
            } else {
                conversion.integer(self.types.long(true))
            };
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

    fn read_byte(&mut self, skips_space: bool, span: Span) -> ExprId {
        let again = skips_space.then(|| self.loop_head());
        let target = self.temporary(Type::U8, span);
        self.code.push(Action::Input { target, source: InputSource::StdinByte }, span);
        if let Some(again) = again {
            let (control, blank) = (self.within(target, 9, 13), self.within(target, 32, 32));
            let (is_space, after) = (self.connect(false, control, blank), self.code.new_block());
            self.code.branch(is_space, again, after, span);
            self.code.enter(after);
        }
        target
    }

    pub(super) fn scan_character(&mut self, call: &Call) -> Result<Operand> {
        if call.name != "getchar" && !is_standard_input(call.arguments.first()) {
            return Ok(self.refuse(call, OTHER_STREAM));
        }
        let input = crate::expression::Pending::Input(InputSource::StdinByte);
        Ok(self.defer(input, CType::INT, call.span))
    }
}
