//! `snprintf` and the rest of its family, by way of `models/format.c`.

use wherefore_program::{Stream, Type};
use wherefore_source::Span;

use super::print::{Conversion, OTHER_STREAM};
use super::{Call, Model};
use crate::Result;
use crate::expression::{Kind, Operand};
use crate::lowerer::{Lowerer, fail};
use crate::types::{CType, integer_of};

/// In the order of their bits.
const FLAGS: &str = "-0+ #";

pub(super) fn model(name: &str) -> Option<Model> {
    const NAMES: [&str; 6] =
        ["sprintf", "snprintf", "vsprintf", "vsnprintf", "vprintf", "vfprintf"];
    NAMES.contains(&name).then_some(|this, call| this.format(call))
}

impl Lowerer<'_> {
    pub(super) fn format(&mut self, call: &Call) -> Result<Operand> {
        let (name, span) = (call.name.trim_start_matches("__builtin_"), call.span);
        let [none, unlimited] = [0, -1].map(|it| self.int_constant(it, span));
        let (to, size, stream, rest) = match (name.trim_start_matches('v'), call.arguments) {
            ("sprintf", [to, rest @ ..]) => (*to, unlimited, 0, rest),
            ("snprintf", [to, size, rest @ ..]) => (*to, *size, 0, rest),
            ("printf", rest) => (none, none, 1, rest),
            (_, [Operand { kind: Kind::Stream(Some(stream)), .. }, rest @ ..]) => {
                (none, none, if *stream == Stream::Output { 1 } else { 2 }, rest)
            }
            _ => return Ok(self.refuse(call, OTHER_STREAM)),
        };
        let has_list = name.starts_with('v');
        if rest.is_empty() || (has_list && rest.len() != 2) {
            return fail(span, format!("`{name}` takes other arguments"));
        }
        // Writing may change what the arguments were computed from.
        let mut formatted = Vec::new();
        for &argument in rest {
            let is_text = matches!(argument.kind, Kind::Text(_));
            formatted.push(if is_text { argument } else { self.fixed(argument)? });
        }
        if !has_list && self.literal_conversions(&formatted).is_none() {
            let cells = formatted.drain(1..).map(|it| self.promoted_cell(it, span));
            let cells = cells.collect::<Result<Vec<_>>>()?;
            formatted.push(self.argument_list(&cells, span)?);
        }
        self.models.formatted = formatted;
        let stream = self.int_constant(stream, span);
        self.expand("format_into", &[to, size, stream], span)
    }

    /// A format that is plain enough to be taken apart here, which makes far less code.
    fn literal_conversions(&self, formatted: &[Operand]) -> Option<String> {
        let format = self.literal_text(&formatted[0]).filter(|text| text.is_ascii())?;
        let (mut rest, mut arguments) = (format.as_str(), formatted[1..].iter());
        while let Some((_, after)) = rest.split_once('%') {
            let conversion = Conversion::parse(after)?;
            rest = conversion.rest;
            if conversion.letter == '%' {
                continue;
            }
            layout_of(&conversion)?;
            let own = self.types.integer(arguments.next()?.ty);
            let bits = |ty: Option<Type>| ty.map(|it| self.types.promoted(it).bits());
            let fits = match conversion.letter {
                's' => own.is_none() && conversion.size.is_empty(),
                'c' => own.is_some() && conversion.size.is_empty(),
                _ => own.is_some() && bits(own) == bits(conversion.integer(&self.types)),
            };
            fits.then_some(())?;
        }
        let has_list = formatted.last().is_some_and(|it| self.is_list(it.ty));
        (!has_list).then_some(format)
    }

    pub(super) fn put_all(&mut self, span: Span) -> Result<Operand> {
        let formatted = std::mem::take(&mut self.models.formatted);
        let Some(format) = self.literal_conversions(&formatted) else {
            return self.expand("put_formatted", &formatted, span);
        };
        let (mut rest, mut arguments) = (format.as_str(), formatted[1..].iter());
        while let Some((&byte, _)) = rest.as_bytes().split_first() {
            rest = &rest[1..];
            let conversion = Conversion::parse(rest).filter(|_| byte == b'%');
            rest = conversion.as_ref().map_or(rest, |it| it.rest);
            if let Some(conversion) = conversion.filter(|it| it.letter != '%')
                && let Some(&argument) = arguments.next()
            {
                self.put_conversion(&conversion, argument, span)?;
            } else {
                let character = self.int_constant(byte.into(), span);
                self.expand("put", &[character], span)?;
            }
        }
        Ok(Operand::void(span))
    }

    fn put_conversion(
        &mut self,
        conversion: &Conversion,
        argument: Operand,
        span: Span,
    ) -> Result<Operand> {
        let [flags, width, precision] =
            layout_of(conversion).unwrap_or_default().map(|it| self.int_constant(it, span));
        let Some(ty) = conversion.integer(&self.types) else {
            return match conversion.letter {
                'c' => self.expand("put_character", &[argument, flags, width], span),
                _ => self.expand("put_string", &[argument, flags, width, precision], span),
            };
        };
        let bits = CType::integer(integer_of(ty.bits(), false).unwrap_or(Type::U64));
        let letter = self.int_constant(conversion.letter as i64, span);
        self.expand_with("put_number", bits, &[argument, letter, flags, width, precision], span)
    }
}

/// The flags, the width and the precision, if they are written out.
fn layout_of(conversion: &Conversion) -> Option<[i64; 3]> {
    let numbers = conversion.options.trim_start_matches(|it| FLAGS.contains(it));
    let flags = &conversion.options[..conversion.options.len() - numbers.len()];
    let flags = flags.chars().filter_map(|it| FLAGS.find(it)).fold(0, |all, bit| all | 1 << bit);
    let number = |text: &str| {
        if text.is_empty() { Some(0) } else { text.parse::<i16>().ok().filter(|it| *it >= 0) }
    };
    let (width, precision) = match numbers.split_once('.') {
        Some((width, precision)) => (number(width)?, number(precision)?),
        None => (number(numbers)?, -1),
    };
    Some([flags, width.into(), precision.into()])
}
