//! GNU attributes and assembler names. One that is not known to be harmless is not modelled.

use wherefore_source::Span;
use wherefore_source::preprocess::{Punct, Token, TokenKind};

use crate::Result;
use crate::lowerer::{Lowerer, fail};
use crate::tokens::Keyword;

/// Those that bear only on messages, speed, linking or the way in which arguments are passed.
const HARMLESS: &str = "access alloc_align alloc_size always_inline artificial assume_aligned \
    availability cdecl cold common const counted_by deprecated designated_init dllexport dllimport \
    error externally_visible fallthrough fastcall fd_arg fd_arg_read fd_arg_write flatten format \
    format_arg gnu_inline hot leaf long_call malloc may_alias maybe_unused no_icf \
    no_instrument_function no_sanitize no_sanitize_address no_sanitize_undefined no_stack_protector \
    noclone nocommon nodebug nodiscard noinline noipa nonnull nonstring nothrow progmem pure regparm \
    retain returns_nonnull sentinel short_call stdcall target tls_model transparent_union \
    unavailable unused used visibility warn_unused warn_unused_result warning";
/// gcc's others, modelled or not.
const OTHERS: &str = "alias aligned cleanup constructor copy destructor ifunc interrupt mode naked \
    no_reorder noinit noreturn optimize packed persistent returns_twice scalar_storage_order section \
    vector_size weak weakref";
/// Parts of the names of sections that start-up code or hardware treats in a way of its own.
const SPECIAL_SECTIONS: [&str; 6] = ["init", "fini", "ctors", "dtors", "vector", "isr"];
/// What `aligned` means without a number.
const GREATEST_ALIGNMENT: u64 = 16;

pub(crate) fn is_gcc_attribute(name: &str) -> bool {
    HARMLESS.split(' ').chain(OTHERS.split(' ')).any(|it| it == name)
}

/// The attributes that bear on what a program does.
#[derive(Clone, Copy, Default)]
pub(super) struct Attributes {
    pub(super) noreturn: bool,
    pub(super) is_weak: bool,
    pub(super) is_handler: bool,
    pub(super) is_alias: bool,
    pub(super) is_inline: bool,
    /// The priority of a function that runs before `main`.
    pub(super) constructor: Option<u32>,
    pub(super) is_packed: bool,
    /// The least alignment, or 0.
    pub(super) align: u64,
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
        let name = self.text(word.name).trim_matches('_').to_owned();
        let has_arguments = self.token.is(Punct::OpenParen);
        if name == "aligned" && has_arguments {
            return self.alignment(found);
        }
        let arguments = if has_arguments { self.parenthesised_group()? } else { Vec::new() };
        let argument: String = arguments.iter().map(|token| self.text(token.name)).collect();
        match (name.as_str(), argument.trim_matches(['_', '"'])) {
            ("noreturn", _) => found.noreturn = true,
            ("weak", _) => found.is_weak = true,
            ("interrupt" | "interrupt_handler" | "signal" | "isr", _) => found.is_handler = true,
            ("alias", _) => found.is_alias = true,
            ("constructor", "") => found.constructor = Some(u32::MAX),
            ("constructor", priority) if let Ok(priority) = priority.parse() => {
                found.constructor = Some(priority)
            }
            ("packed", _) => found.is_packed = true,
            ("aligned", _) => found.align = found.align.max(GREATEST_ALIGNMENT),
            ("mode", "QI" | "byte") => found.bits = Some(8),
            ("mode", "HI") => found.bits = Some(16),
            ("mode", "SI") => found.bits = Some(32),
            ("mode", "DI") => found.bits = Some(64),
            ("mode", "TI") => found.bits = Some(128),
            ("mode", "word" | "pointer") => found.bits = Some(self.types.size_type().bits()),
            ("section", section) if !SPECIAL_SECTIONS.iter().any(|it| section.contains(it)) => {}
            ("optimize", options)
                if !options.contains("wrapv") && !options.contains("overflow") => {}
            _ if HARMLESS.split(' ').any(|it| it == name) => {}
            // These change types, on which the reading of the rest depends.
            ("mode" | "vector_size" | "ext_vector_type", _) => {
                return fail(word.span, format!("the attribute `{name}` is not supported here"));
            }
            _ => self.note_oddity(format!("the attribute `{name}`"), word.span),
        }
        Ok(())
    }

    /// The argument of `aligned` or `_Alignas`, with its parentheses.
    pub(super) fn alignment(&mut self, found: &mut Attributes) -> Result {
        let start = self.token.span;
        self.expect(Punct::OpenParen)?;
        let align = if self.at_declaration() {
            let ty = self.type_name()?;
            self.align_of(ty)
        } else {
            u64::try_from(self.integer_constant()?).ok()
        };
        let Some(align) = align.filter(|it| *it == 0 || (it.is_power_of_two() && it >> 29 == 0))
        else {
            return fail(self.since(start), "an alignment must be a known power of two below 2^29");
        };
        found.align = found.align.max(align);
        self.expect(Punct::CloseParen)
    }

    /// What may follow a declarator.
    pub(super) fn trailing_attributes(
        &mut self,
        found: &mut Attributes,
        name: Option<Token>,
    ) -> Result {
        self.attributes(found)?;
        let start = self.token.span;
        if self.eat_keyword(Keyword::Asm)? {
            let tokens = self.parenthesised_group()?;
            let strings = tokens.iter().filter(|token| token.kind == TokenKind::String);
            let label: String =
                strings.map(|token| self.text(token.name).trim_matches('"')).collect();
            // The C libraries choose among the versions of a function in this way.
            let version = label.trim_start_matches("__isoc99").trim_start_matches("__isoc23");
            let stem = version.split('$').next().unwrap_or_default().trim_start_matches('_');
            let own = name.map_or("", |name| self.text(name.name)).trim_start_matches('_');
            if !matches!(stem.strip_prefix(own), Some("" | "64")) {
                self.note_oddity(format!("the assembler name `{label}`"), start);
            }
        }
        self.attributes(found)
    }

    fn note_oddity(&mut self, what: String, span: Span) {
        self.oddity.get_or_insert((what.into(), span));
    }

    /// Acts on an attribute that is not modelled and that no function has claimed.
    #[inline]
    pub(crate) fn place_oddity(&mut self) {
        if let Some(oddity) = self.oddity.take() {
            self.obstruct(oddity);
        }
    }
}
