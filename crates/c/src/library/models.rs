//! The functions of the library that are written in C, in the crate's `models` directory.
//!
//! A model is a function whose head is one line and that ends in a line with just a brace. It is
//! not preprocessed. A name in it that is called is a model or a function of this module; any other
//! is its own, out of the program's reach and hidden in traces. A `static` one is only for others.

use std::rc::Rc;
use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use wherefore_program::interpret::Fault;
use wherefore_program::{Action, InputSource, Piece, Shape, Stream, Terminator, Type, Variable};
use wherefore_source::Span;
use wherefore_source::preprocess::{Punct, Token, TokenKind};
use wherefore_system::Assumption;

use super::{Call, Model};
use crate::Result;
use crate::expression::{Operand, Pending, Place};
use crate::lowerer::Lowerer;
use crate::scope::Entity;
use crate::types::CType;

const FILES: [&str; 5] = [
    include_str!("../../models/format.c"),
    include_str!("../../models/input.c"),
    include_str!("../../models/numbers.c"),
    include_str!("../../models/strings.c"),
    include_str!("../../models/variadic.c"),
];

/// The text of each model, by its name.
static TEXTS: LazyLock<FxHashMap<&str, &str>> = LazyLock::new(|| {
    let named = |text: &'static str| {
        let head = text.lines().find(|line| line.ends_with('{'))?;
        Some((head.split('(').next()?.rsplit([' ', '*']).next()?, &text[text.find(head)?..]))
    };
    let ends = |file: &'static str| file.split_inclusive("\n}");
    FILES.into_iter().flat_map(ends).filter_map(named).collect()
});

/// What the models of a pass share.
#[derive(Default)]
pub(crate) struct Models {
    tokens: FxHashMap<String, Rc<[Token]>>,
    pub(super) list_type: Option<CType>,
    /// Where `strtok` goes on.
    tokeniser_state: Option<wherefore_program::VarId>,
    /// The character that has ended a word and is yet to be read, or 0.
    pub(super) put_back: Option<wherefore_program::VarId>,
    /// What `put_all` is to put.
    pub(super) formatted: Vec<Operand>,
}

/// What models need and C cannot say.
fn primitive(name: &str) -> Option<Model> {
    Some(match name {
        "input" => |this, call| {
            let [name, like] = call.exactly()?;
            let source = InputSource::Function(this.literal_text(&name).unwrap_or_default().into());
            Ok(this.defer(Pending::Input(source), like.ty, call.span))
        },
        "choose" => |this, call| {
            let name = this.literal_text(&call.arguments[0]).unwrap_or_default();
            Ok(Operand::value(this.choose(&name, call.span), CType::INT, call.span))
        },
        "refuse" => |this, call| {
            let what = this.literal_text(&call.arguments[0]).unwrap_or_default();
            Ok(this.unsupported_operand(&what, CType::VOID, call.span))
        },
        "lack_argument" => |this, call| {
            let fault = Terminator::Fault(Fault::Bounds, "there are no more arguments");
            this.code.terminate(fault, call.span);
            Ok(Operand::void(call.span))
        },
        "set_errno" => |this, call| {
            if let Some(errno) = this.errno(call.span) {
                let code = this.convert(call.arguments[0], CType::INT)?;
                this.assign(errno, code, call.span);
            }
            Ok(Operand::void(call.span))
        },
        "print" => |this, call| {
            let stream = match this.constant_operand(call.arguments[0]) {
                Some(1) => Stream::Output,
                Some(2) => Stream::Error,
                _ => return Ok(Operand::void(call.span)),
            };
            let pieces = [Piece::Character(this.convert(call.arguments[1], CType::INT)?)].into();
            this.code.push(Action::Print { stream, pieces }, call.span);
            Ok(Operand::void(call.span))
        },
        "tokeniser_state" => |this, call| {
            let state = Variable::new("$strtok", Span::NONE, Shape::Scalar(Type::Pointer), None);
            let variables = &mut this.program.variables;
            let state = *this.models.tokeniser_state.get_or_insert_with(|| variables.push(state));
            let ty = this.types.pointer_to(CType::CHAR);
            this.note_object(state, ty);
            let address = this.address(Place::variable(state, this.zero));
            Ok(Operand::value(address, this.types.pointer_to(ty), call.span))
        },
        "put_back" => |this, call| this.put_back(call),
        "put_all" => |this, call| this.put_all(call.span),
        _ => return None,
    })
}

/// Whether a program may call a model by this name.
pub(super) fn is_public(name: &str) -> bool {
    TEXTS.get(name).is_some_and(|text| !text.starts_with("static"))
}

impl Lowerer<'_> {
    /// The tokens of a text, with names that the program cannot have.
    pub(crate) fn hidden_tokens(&mut self, text: &str) -> Result<Vec<Token>> {
        let mut tokens = self.preprocessor.plain_tokens(text)?;
        for at in 0..tokens.len() {
            let token = tokens[at];
            if token.kind == TokenKind::Identifier && self.keywords.of(token).is_none() {
                let is_called = tokens.get(at + 1).is_some_and(|it| it.is(Punct::OpenParen));
                let name =
                    [if is_called { "__builtin_" } else { "$" }, self.text(token.name)].concat();
                tokens[at].name = self.preprocessor.names.intern(&name);
            }
            tokens[at].span = Span::NONE;
        }
        Ok(tokens)
    }

    pub(crate) fn model_tokens(&mut self, name: &str, span: Span) -> Result<Vec<Token>> {
        if !self.models.tokens.contains_key(name) {
            let tokens = self.hidden_tokens(TEXTS[name])?;
            self.models.tokens.insert(name.to_owned(), tokens.into());
        }
        Ok(self.models.tokens[name]
            .iter()
            .map(|&token| Token::new(token.kind, token.name, span))
            .collect())
    }

    pub(crate) fn bind_model_types(&mut self, element: CType) -> Result {
        let (size, list) = (CType::integer(self.types.size_type()), self.list_type()?);
        for (name, ty) in [("$element", element), ("$size_t", size), ("$va_list", list)] {
            self.scopes.ordinary.bind(self.preprocessor.names.intern(name), Entity::Typedef(ty));
        }
        Ok(())
    }

    /// `None` if there is no such model.
    pub(super) fn call_model(&mut self, call: &Call) -> Option<Result<Operand>> {
        let (name, is_inner) =
            (call.name.trim_start_matches("__builtin_"), self.body.expansion.is_some());
        if let Some(primitive) = primitive(name).filter(|_| is_inner) {
            return Some(primitive(self, call));
        }
        let is_known = is_public(name) || (is_inner && TEXTS.contains_key(name));
        (is_known && self.body.procedure.is_some()).then(|| self.expand_call(name, call))
    }

    fn expand_call(&mut self, name: &str, call: &Call) -> Result<Operand> {
        let element = match (name, call.arguments) {
            ("qsort", &[base, _, size, _]) | ("bsearch", &[_, base, _, size, _]) => {
                self.program.assumptions.insert(Assumption::PureComparison);
                self.element_of(base, size)
            }
            ("bzero" | "explicit_bzero", &[start, size]) => self.element_of(start, size),
            ("put_number", [bits, ..]) => bits.ty,
            _ => CType::integer(Type::U8),
        };
        let result = self.expand_with(name, element, call.arguments, call.span)?;
        if matches!(name, "memcmp" | "strcasecmp" | "strncasecmp" | "strcoll" | "bcmp")
            && self.body.expansion.is_none()
        {
            let order = self.integer_value(result)?;
            self.fix_sign_only(order, call);
        }
        Ok(result)
    }

    /// What a pointer leads to, if `size` bytes are some of those; or else a byte. To keep the
    /// type where that is possible keeps the object's cells typed.
    pub(super) fn element_of(&mut self, pointer: Operand, size: Operand) -> CType {
        let ty = self.types.decayed(pointer.ty);
        let element = self.types.pointee(ty).map(|it| self.types.innermost(it).unqualified());
        let divides = |element: &CType| {
            let own = self.types.layout(*element).map_or(0, |it| i128::from(it.size));
            self.types.shape(*element).is_some()
                && own > 0
                && (own == 1 || self.constant_operand(size).is_some_and(|size| size % own == 0))
        };
        element.filter(divides).unwrap_or(CType::integer(Type::U8))
    }
}
