//! GNU attributes and assembler names.

use wherefore_source::preprocess::Punct;

use crate::Result;
use crate::lowerer::{Lowerer, fail};
use crate::tokens::Keyword;

/// The attributes that bear on what a program does.
#[derive(Clone, Copy, Default)]
pub(super) struct Attributes {
    pub(super) noreturn: bool,
    pub(super) changes_layout: bool,
    /// The width that `mode` gives to an integer type.
    pub(super) bits: Option<u32>,
}

impl Lowerer<'_> {
    pub(super) fn attributes(&mut self, found: &mut Attributes) -> Result {
        while self.eat_keyword(Keyword::Attribute)? {
            self.expect(Punct::OpenParen)?;
            self.expect(Punct::OpenParen)?;
            while !self.eat(Punct::CloseParen)? {
                if !self.eat(Punct::Comma)? {
                    self.attribute(found)?;
                }
            }
            self.expect(Punct::CloseParen)?;
        }
        Ok(())
    }

    pub(crate) fn skip_attributes(&mut self) -> Result {
        self.attributes(&mut Attributes::default())
    }

    fn attribute(&mut self, found: &mut Attributes) -> Result {
        if self.text(self.token.name).is_empty() {
            return Err(self.expected("an attribute"));
        }
        let word = self.take()?;
        let has_arguments = self.token.is(Punct::OpenParen);
        let arguments = if has_arguments { self.parenthesised_group()? } else { Vec::new() };
        match self.text(word.name).trim_matches('_') {
            "noreturn" => found.noreturn = true,
            "packed" | "aligned" => found.changes_layout = true,
            "mode" => {
                let mode = arguments.get(1).map(|mode| self.text(mode.name).trim_matches('_'));
                found.bits = Some(match mode {
                    Some("QI" | "byte") => 8,
                    Some("HI") => 16,
                    Some("SI") => 32,
                    Some("DI") => 64,
                    Some("word" | "pointer") => self.types.size_type().bits(),
                    _ => 128,
                });
            }
            "vector_size" => found.bits = Some(128),
            name @ ("cleanup" | "constructor" | "destructor" | "alias" | "ifunc" | "weakref") => {
                return fail(word.span, format!("the attribute `{name}` is not supported"));
            }
            _ => {}
        }
        Ok(())
    }

    /// What may follow a declarator.
    pub(super) fn trailing_attributes(&mut self, found: &mut Attributes) -> Result {
        self.attributes(found)?;
        if self.eat_keyword(Keyword::Asm)? {
            self.parenthesised_group()?;
        }
        self.attributes(found)
    }
}
