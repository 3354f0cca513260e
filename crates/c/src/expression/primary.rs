//! Names and literals.

use wherefore_program::{Stream, Type};
use wherefore_source::preprocess::{
    IntegerLiteral, Name, Punct, Token, TokenKind, character_value, unquote,
};
use wherefore_source::{Diagnostic, Span, nearest_name, space};

use super::{Kind, Operand, Place, floats};
use crate::Result;
use crate::functions::FunctionId;
use crate::library::is_list_operation;
use crate::lowerer::{Lowerer, fail};
use crate::scope::Entity;
use crate::tokens::Keyword;
use crate::types::{CType, Length, Signature, TypeKind};

impl Lowerer<'_> {
    #[inline]
    pub(super) fn primary(&mut self) -> Result<Operand> {
        match self.token.kind {
            TokenKind::Identifier if self.keyword().is_none() => self.name(),
            TokenKind::Number => self.number(),
            _ => self.rare_primary(),
        }
    }

    fn rare_primary(&mut self) -> Result<Operand> {
        let Token { kind, name, span, .. } = self.token;
        match (kind, self.keyword()) {
            (TokenKind::String, _) => self.string_literal(),
            (TokenKind::Character, _) => match character_value(self.text(name)) {
                Some(value) => {
                    let unit = wide_unit(self.text(name));
                    let is_byte = unit.is_none() && self.options.char_is_unsigned && value >= -128;
                    let value = if is_byte && value < 0 { value + 256 } else { value };
                    let (ty, cell) =
                        (unit.map_or(CType::INT, CType::integer), unit.unwrap_or(self.types.int()));
                    self.advance()?;
                    Ok(Operand::value(self.constant(cell.wrap(value), cell), ty, span))
                }
                None if self.text(name).contains(space::UNDECODABLE) => {
                    fail(span, space::NOT_UTF_8)
                }
                None => fail(span, "this is not a valid character"),
            },
            (_, Some(Keyword::Offsetof)) => self.offset_of(),
            (_, Some(Keyword::FunctionName)) => {
                self.advance().map(|()| self.text_operand(self.body.name.clone().into(), span))
            }
            (_, Some(Keyword::Generic)) => self.generic_selection(),
            (_, Some(Keyword::Compatible)) => self.types_compatible(),
            (_, Some(Keyword::Choose)) => self.constant_choice(),
            (_, Some(Keyword::IsConstant)) => self.constant_test(),
            (_, Some(Keyword::VaArg)) => self.take().and_then(|word| self.list_operation(word)),
            _ => Err(self.expected("an expression")),
        }
    }

    #[inline]
    fn name(&mut self) -> Result<Operand> {
        let token = self.take()?;
        let span = token.span;
        Ok(match self.scopes.ordinary.get(token.name) {
            Some(Entity::Local(variable, ty)) => {
                // In its own initialiser it no longer has the value of an earlier round.
                if self.body.initialising == Some(variable) && !self.body.bypassed {
                    self.body.initialising = None;
                    self.declare_object(variable, false, span);
                }
                Operand::place(Place::variable(variable, self.zero), ty, span)
            }
            Some(Entity::Global(index)) if self.globals[index].defined => {
                self.use_global(index, span)
            }
            Some(Entity::Global(index)) => self.external(index, token),
            Some(Entity::Constant(value, ty)) => Operand::value(value, ty, span),
            Some(Entity::Function(id, ty)) => self.function(id, ty, span),
            Some(Entity::Placeholder(ty)) => {
                self.learnt.uses_command_line |= self.body.name == "main" && !self.body.bypassed;
                self.unsupported(format!("the use of `{}`", self.text(token.name)), span);
                self.nowhere(ty, span)
            }
            Some(Entity::Typedef(_)) => return fail(span, "expected an expression, found a type"),
            // Preprocessors' output may declare these, so they are no keywords.
            None if is_list_operation(self.text(token.name)) => self.list_operation(token)?,
            None if self.token.is(Punct::OpenParen) => {
                let implicit = Signature { result: CType::INT, parameters: Vec::new(), open: true };
                let ty = self.types.function(implicit);
                Operand { kind: Kind::Function(self.declare_function(token, ty)?), ty, span }
            }
            None => return Err(self.undeclared(token)),
        })
    }

    fn function(&mut self, id: FunctionId, ty: CType, span: Span) -> Operand {
        self.note_use(id, ty, span);
        let function = &self.functions.all[id];
        if let Some((what, _)) = &function.oddity {
            self.unsupported(format!("{what} of `{}`", function.name), span);
        } else if function.is_alias && self.functions.definition(id, None).is_none() {
            self.unsupported(
                format!("the attribute `alias` of `{}`", self.functions.all[id].name),
                span,
            );
        } else if self.functions.all[id].is_weak && self.functions.definition(id, None).is_none() {
            let name = &self.functions.all[id].name;
            self.unsupported(format!("the weak function `{name}`, which may not exist"), span);
        }
        Operand { kind: Kind::Function(id), ty, span }
    }

    fn external(&mut self, index: usize, name: Token) -> Operand {
        let ty = self.globals[index].ty;
        let stream = match self.types.pointee(ty).map(|_| self.text(name.name)) {
            Some("stdin") => None,
            Some("stdout") => Some(Stream::Output),
            Some("stderr") => Some(Stream::Error),
            _ => return self.use_global(index, name.span),
        };
        Operand { kind: Kind::Stream(stream), ty, span: name.span }
    }

    #[cold]
    pub(crate) fn undeclared(&self, name: Token) -> Diagnostic {
        let text = self.text(name.name);
        let error = Diagnostic::error(name.span, format!("`{text}` is not declared"));
        let known = self.scopes.ordinary.names().map(|name| self.text(name));
        let similar = known.filter(|other| other.len().abs_diff(text.len()) <= 1 && text.len() > 2);
        let shares_an_end = |other: &&str| other.chars().next() == text.chars().next();
        match nearest_name(text, similar.filter(shares_an_end)) {
            Some(other) => error.with_help(format!("the nearest name is `{other}`")),
            None => error,
        }
    }

    #[inline]
    fn number(&mut self) -> Result<Operand> {
        let token = self.take()?;
        let (value, ty) = match self.numbers.get(token.name.index()) {
            Some(&Some(known)) => known,
            _ => self.new_number(token)?,
        };
        if token.constant != Name::EMPTY
            && !self.type_of(value).is_float()
            && let Some(number) = self.as_constant(value)
        {
            let named = self.named_constant(token.constant, number, self.type_of(value));
            return Ok(Operand::value(named, ty, token.span));
        }
        Ok(Operand::value(value, ty, token.span))
    }

    fn new_number(&mut self, token: Token) -> Result<(wherefore_program::ExprId, CType)> {
        let text = self.text(token.name);
        let number = if let Some(literal) = IntegerLiteral::parse(text) {
            let ty = self.types.of_literal(literal);
            (self.constant(literal.value as i64, self.types.integer(ty).unwrap_or(Type::U64)), ty)
        } else if let Some((value, kind)) = float_literal(text, self.types.long_double_size()) {
            let ty = self.types.intern(kind);
            (self.constant(value, self.types.float(ty).unwrap_or(Type::Opaque)), ty)
        } else {
            return fail(token.span, "this is not a number that fits 64 bits");
        };
        self.numbers.resize(self.numbers.len().max(token.name.index() + 1), None);
        self.numbers[token.name.index()] = Some(number);
        Ok(number)
    }

    pub(crate) fn string_literal(&mut self) -> Result<Operand> {
        let (start, mut bytes, mut unit) = (self.token.span, Vec::new(), None);
        let mut has_codes = false;
        if self.token.kind != TokenKind::String {
            return Err(self.expected("a string"));
        }
        while self.token.kind == TokenKind::String {
            let spelling = self.text(self.token.name);
            if spelling.contains(space::UNDECODABLE) {
                return fail(self.token.span, space::NOT_UTF_8);
            }
            unit = unit.or(wide_unit(spelling));
            match unquote(spelling) {
                Some(part) => {
                    let is_code =
                        |it: &str| it.starts_with(|it: char| it == 'x' || it.is_ascii_digit());
                    has_codes |= !part.is_ascii() && spelling.split('\\').any(is_code);
                    bytes.extend(part);
                }
                None if unit.is_some() => has_codes = true,
                None => return fail(self.token.span, "this string has a malformed escape"),
            }
            self.advance()?;
        }
        let span = self.since(start);
        Ok(match (unit, str::from_utf8(&bytes)) {
            (None, _) => self.text_operand(bytes, span),
            (Some(unit), Ok(text)) if !has_codes => self.wide_string(text, unit, span),
            (Some(unit), _) => {
                self.has_guessed_type = true;
                let ty = self.types.pointer_to(CType::integer(unit));
                self.unsupported_operand("a wide string with numeric escapes", ty, span)
            }
        })
    }

    fn wide_string(&mut self, text: &str, unit: Type, span: Span) -> Operand {
        let codes: Vec<i64> = match unit {
            Type::U16 => text.encode_utf16().map(i64::from).collect(),
            _ => text.chars().map(|it| u32::from(it).into()).collect(),
        };
        let ty = self.types.array_of(CType::integer(unit), Length::Fixed(codes.len() as u64 + 1));
        Operand::place(
            Place::variable(self.literal_object(&codes, unit, span), self.zero),
            ty,
            span,
        )
    }

    fn text_operand(&mut self, bytes: Vec<u8>, span: Span) -> Operand {
        let ty = self.types.array_of(CType::CHAR, Length::Fixed(bytes.len() as u64 + 1));
        self.texts.push(bytes.into());
        Operand { kind: Kind::Text(self.texts.len() - 1), ty, span }
    }
}

/// The value and the type of a floating-point constant, if the text is one.
fn float_literal(text: &str, long_size: u64) -> Option<(i64, TypeKind)> {
    let text = text.to_ascii_lowercase();
    if let Some(digits) = text.strip_suffix('l') {
        return floats::literal(digits, Type::F64).map(|_| (0, TypeKind::Opaque(long_size)));
    }
    let (digits, ty) = text.strip_suffix('f').map_or((&*text, Type::F64), |it| (it, Type::F32));
    Some((floats::literal(digits, ty)?, TypeKind::Float(ty)))
}

/// The type of a literal's characters, if its prefix makes them wide.
fn wide_unit(spelling: &str) -> Option<Type> {
    match spelling.as_bytes() {
        [b'L', ..] => Some(Type::I32),
        [b'U', ..] => Some(Type::U32),
        [b'u', b'"' | b'\'', ..] => Some(Type::U16),
        _ => None,
    }
}
