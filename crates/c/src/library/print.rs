//! Output.

use wherefore_program::{Action, NumberFormat, Piece, Stream, Type};

use super::Call;
use crate::Result;
use crate::expression::{Kind, Operand};
use crate::lowerer::Lowerer;
use crate::types::{CType, Types, integer_of};

pub(super) const OTHER_STREAM: &str = " on a file";
pub(super) const COMPUTED_FORMAT: &str = " with a format that is not a literal";

/// What follows a `%` in a format.
pub(super) struct Conversion<'a> {
    /// Flags, width and precision.
    pub(super) options: &'a str,
    pub(super) size: &'a str,
    pub(super) letter: char,
    pub(super) rest: &'a str,
}

impl<'a> Conversion<'a> {
    pub(super) fn parse(text: &'a str) -> Option<Self> {
        let (options, text) = text.split_at(text.find(|it| !"-+ #'.*0123456789".contains(it))?);
        let (size, text) = text.split_at(text.find(|it| !"hlLqjzt".contains(it))?);
        let letter = text.chars().next()?;
        Some(Self { options, size, letter, rest: &text[letter.len_utf8()..] })
    }

    /// The type of an integer conversion.
    pub(super) fn integer(&self, types: &Types) -> Option<Type> {
        let bits = match self.size {
            "hh" => 8,
            "h" => 16,
            "" => types.int().bits(),
            "l" => types.long(true).bits(),
            "z" | "t" => types.size_type().bits(),
            _ => 64,
        };
        integer_of(bits, "di".contains(self.letter)).filter(|_| "diuoxX".contains(self.letter))
    }
}

fn push_text(pieces: &mut Vec<Piece>, text: &str) {
    match pieces.last_mut() {
        _ if text.is_empty() => {}
        Some(Piece::Text(last)) => *last = [last, text].concat().into(),
        _ => pieces.push(Piece::Text(text.into())),
    }
}

fn output_stream(operand: Option<&Operand>) -> Option<Stream> {
    if let Kind::Stream(stream) = operand?.kind { stream } else { None }
}

impl Lowerer<'_> {
    /// A string literal's text, up to its first zero.
    pub(super) fn literal_text(&self, operand: &Operand) -> Option<String> {
        let Kind::Text(text) = operand.kind else { return None };
        Some(
            String::from_utf8_lossy(self.texts[text].split(|&byte| byte == 0).next()?).into_owned(),
        )
    }

    fn print(&mut self, call: &Call, stream: Stream, pieces: Vec<Piece>) -> Operand {
        self.code.push(Action::Print { stream, pieces: pieces.into() }, call.span);
        call.unmodelled(CType::INT)
    }

    fn push_string(&mut self, pieces: &mut Vec<Piece>, string: Operand) -> Result {
        match self.literal_text(&string) {
            Some(text) => push_text(pieces, &text),
            None => pieces.push(Piece::String(self.string_pointer(string)?)),
        }
        Ok(())
    }

    pub(super) fn print_formatted(&mut self, call: &Call) -> Result<Operand> {
        let mut arguments = call.arguments.iter();
        let to_file = call.name.ends_with("fprintf");
        let stream = if to_file { output_stream(arguments.next()) } else { Some(Stream::Output) };
        let Some(stream) = stream else { return Ok(self.refuse(call, OTHER_STREAM)) };
        let Some(format) = arguments.next().and_then(|format| self.literal_text(format)) else {
            return self.format(call);
        };
        let (mut pieces, mut rest) = (Vec::new(), format.as_str());
        while let Some((plain, after)) = rest.split_once('%') {
            push_text(&mut pieces, plain);
            let Some(conversion) = Conversion::parse(after).filter(|it| it.letter != 'n') else {
                return Ok(self.refuse(call, " with this format"));
            };
            rest = conversion.rest;
            if conversion.letter == '%' {
                push_text(&mut pieces, "%");
                continue;
            }
            let mut star = None;
            for &width in arguments.by_ref().take(conversion.options.matches('*').count()) {
                let value = self.convert(width, CType::integer(Type::U32))?;
                self.evaluate(value, width.span);
                star = Some(value);
            }
            let Some(&argument) = arguments.next() else {
                return Ok(self.refuse(call, " with too few arguments for its format"));
            };
            // With a precision, the array need not end in a zero.
            if let ('s', Some((_, precision))) =
                (conversion.letter, conversion.options.split_once('.'))
                && self.literal_text(&argument).is_none()
            {
                let written = precision.parse::<u32>().unwrap_or(0);
                let limit = star.filter(|_| precision == "*");
                let limit = limit.unwrap_or_else(|| self.constant(written.into(), Type::U32));
                self.read_prefix(argument, limit)?;
                pieces.push(Piece::Unrendered);
                continue;
            }
            self.push_conversion(&mut pieces, &conversion, argument)?;
        }
        push_text(&mut pieces, rest);
        self.discard_arguments(arguments.as_slice())?;
        Ok(self.print(call, stream, pieces))
    }

    fn push_conversion(
        &mut self,
        pieces: &mut Vec<Piece>,
        conversion: &Conversion,
        argument: Operand,
    ) -> Result {
        let is_integer = self.types.integer(argument.ty).is_some();
        let Conversion { options, size, letter, .. } = *conversion;
        let (format, text) = (NumberFormat::parse(options, letter), self.literal_text(&argument));
        match (letter, conversion.integer(&self.types), format) {
            (_, Some(ty), Some(format)) if is_integer => {
                let value = self.convert(argument, CType::integer(ty))?;
                let is_plain = options.is_empty() && "diu".contains(letter);
                pieces.push(if is_plain {
                    Piece::Value(value)
                } else {
                    Piece::Formatted(value, format)
                });
            }
            ('c', _, Some(format)) if is_integer && size.is_empty() => {
                let (code, spaces) = (
                    self.convert(argument, CType::INT)?,
                    " ".repeat(format.width.saturating_sub(1)),
                );
                push_text(pieces, if format.is_left_aligned { "" } else { &spaces });
                pieces.push(Piece::Character(code));
                push_text(pieces, if format.is_left_aligned { &spaces } else { "" });
            }
            ('s', _, Some(format)) if let Some(text) = text.filter(|it| it.is_ascii()) => {
                let length = format.precision.map_or(text.len(), |most| most.min(text.len()));
                push_text(pieces, &format.pad(&text[..length]));
            }
            ('s', ..) if !options.contains('.') => {
                self.push_string(pieces, argument)?;
                pieces.extend((!options.is_empty()).then_some(Piece::Unrendered));
            }
            _ => {
                self.discard(argument)?;
                pieces.push(Piece::Unrendered);
            }
        }
        Ok(())
    }

    pub(super) fn print_line(&mut self, call: &Call) -> Result<Operand> {
        let (string, stream, end) = if call.name.ends_with("fputs") {
            let [string, file] = call.exactly()?;
            (string, output_stream(Some(&file)), "")
        } else {
            let stream = if call.name == "perror" { Stream::Error } else { Stream::Output };
            (call.exactly::<1>()?[0], Some(stream), "\n")
        };
        let Some(stream) = stream else { return Ok(self.refuse(call, OTHER_STREAM)) };
        let mut pieces = Vec::new();
        self.push_string(&mut pieces, string)?;
        push_text(&mut pieces, end);
        Ok(self.print(call, stream, pieces))
    }

    pub(super) fn print_character(&mut self, call: &Call) -> Result<Operand> {
        let (character, stream) = if call.name.ends_with("putchar") {
            (call.exactly::<1>()?[0], Some(Stream::Output))
        } else {
            let [character, file] = call.exactly()?;
            (character, output_stream(Some(&file)))
        };
        let Some(stream) = stream else { return Ok(self.refuse(call, OTHER_STREAM)) };
        let code = self.convert(character, CType::INT)?;
        Ok(self.print(call, stream, vec![Piece::Character(code)]))
    }
}
