//! `printf`. It prints piece by piece, so what stands before a mistake in the format is seen.

use wherefore_program::{NumberFormat, Piece, Stream, Type};
use wherefore_source::Span;

use super::Lowering;
use super::printing::append;
use super::types::{Base, Value};
use crate::syntax::tree::{NodeId, NodeKind};
use crate::{Result, unsupported};

impl Lowering<'_> {
    pub(super) fn print_formatted(
        &mut self,
        stream: Stream,
        format: NodeId,
        nodes: &[NodeId],
        span: Span,
    ) -> Result<()> {
        let NodeKind::Text(text) = self.unit.node(format).kind else {
            return Err(unsupported(self.span(format), "a format that is not a literal"));
        };
        let mut values = self.values(nodes)?;
        let runs_code = values.iter().any(|value| self.own_to_string(value.ty).is_some());
        for (value, &node) in values.iter_mut().zip(nodes) {
            if value.ty.dimensions > 0 {
                return Err(unsupported(self.span(node), "an array as an argument of a format"));
            }
            *value =
                if runs_code { self.snapshot(*value, span) } else { self.evaluated(node, *value) };
        }
        let (mut pieces, mut values) = (Vec::new(), values.into_iter().zip(nodes));
        let (mut rest, mut mistake) = (&self.unit.names[text], None);
        while let Some((text, after)) = rest.split_once('%') {
            let tail =
                after.trim_start_matches(|it: char| it.is_ascii_digit() || "-+ ".contains(it));
            let (options, letter) = (&after[..after.len() - tail.len()], tail.chars().next());
            let Some(conversion) = letter.and_then(|letter| conversion(options, letter)) else {
                let what = "formats other than %s, %b, %c, %n, and %d, %x and %o with a width";
                return Err(unsupported(self.span(format), what));
            };
            rest = &tail[1..];
            if mistake.is_some() {
                continue;
            }
            append(&mut pieces, Piece::Text(text.into()));
            let piece = match conversion.letter {
                'n' => Piece::Text("\n".into()),
                '%' => Piece::Text("%".into()),
                letter => {
                    let Some((value, &node)) = values.next() else {
                        mistake = Some("MissingFormatArgumentException");
                        continue;
                    };
                    if letter == 's' && self.own_to_string(value.ty).is_some() {
                        self.emit_print(stream, std::mem::take(&mut pieces), span);
                    }
                    let Some(piece) = self.converted(value, node, conversion, stream)? else {
                        mistake = Some("IllegalFormatConversionException");
                        continue;
                    };
                    piece
                }
            };
            append(&mut pieces, piece);
        }
        if mistake.is_none() {
            append(&mut pieces, Piece::Text(rest.into()));
        }
        self.emit_print(stream, pieces, span);
        mistake.into_iter().for_each(|class| self.library_throws(class, span));
        Ok(())
    }

    /// `None` if the conversion does not take the value.
    fn converted(
        &mut self,
        value: Value,
        node: NodeId,
        format: NumberFormat,
        stream: Stream,
    ) -> Result<Option<Piece>> {
        let (ty, span) = (value.ty.primitive(), self.span(node));
        Ok(Some(match (format.letter, ty) {
            ('s', _) | ('b', Some(Type::Bool)) | ('c', Some(Type::U16)) => {
                self.piece(value, node, stream)?
            }
            ('b' | 'c', _) => {
                return Err(unsupported(span, "%b or %c for a value of another type"));
            }
            (_, Some(Type::Bool | Type::U16)) => return Ok(None),
            (_, None) => {
                if value.ty.is(Base::Digits) || self.may_be_null(node, value) {
                    self.give_up("a format for a number with a value that may be null", span);
                }
                return Ok(None);
            }
            ('d', _) if format.width == 0 && format.sign.is_none() => Piece::Value(value.expr),
            ('d', _) => Piece::Formatted(value.expr, format),
            (_, Some(ty)) => {
                let unsigned =
                    [Type::U8, Type::U16, Type::U32].into_iter().find(|it| it.bits() == ty.bits());
                Piece::Formatted(self.cast(value.expr, unsigned.unwrap_or(Type::U64)), format)
            }
        }))
    }
}

/// `None` for what is not modelled, which includes all flags that Java turns down.
fn conversion(options: &str, letter: char) -> Option<NumberFormat> {
    let format = NumberFormat::parse(options, letter)?;
    let flags = options.trim_end_matches(|it: char| it.is_ascii_digit());
    let is_valid = match letter {
        's' | 'b' | 'c' | 'n' | '%' => options.is_empty(),
        'd' => ["", "-", "+", " ", "-+", "+-"].contains(&flags),
        'x' | 'X' | 'o' => ["", "-"].contains(&flags),
        _ => false,
    };
    let pads = usize::from(format.is_left_aligned) + usize::from(format.pads_with_zeros);
    (is_valid && !options[flags.len()..].starts_with("00") && pads <= format.width.min(1))
        .then_some(format)
}
