//! The state of one pass over a translation unit.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use wherefore_program::{BlockBuilder, ExprId, Procedure, Program, Terminator, Type};
use wherefore_source::preprocess::{Name, Preprocessor, Token, TokenKind};
use wherefore_source::{Diagnostic, Nesting, Span};

use crate::declare::{Body, Global};
use crate::expression::Pending;
use crate::functions::{Facts, Functions};
use crate::scope::Scopes;
use crate::tokens::Keywords;
use crate::types::{CType, Types};
use crate::{Lowered, MAX_NESTING, Options, Result};

pub(crate) struct Lowerer<'a> {
    pub(crate) options: &'a Options,
    pub(crate) preprocessor: Preprocessor<'a>,
    pub(crate) keywords: Keywords,
    pub(crate) token: Token,
    /// Tokens to read before the preprocessor's, the next one last.
    pub(crate) lookahead: Vec<Token>,
    /// The span of the last token that was consumed.
    pub(crate) previous: Span,
    nesting: Nesting<MAX_NESTING>,

    pub(crate) types: Types,
    /// Types that a `typedef` has given another alignment.
    pub(crate) realigned: Vec<CType>,
    pub(crate) scopes: Scopes,
    pub(crate) functions: Functions,
    pub(crate) globals: Vec<Global>,
    pub(crate) linked_globals: FxHashMap<Name, usize>,

    pub(crate) program: Program,
    pub(crate) code: BlockBuilder,
    pub(crate) body: Body,
    /// The depth of each expression.
    pub(crate) depths: Vec<u16>,
    pub(crate) too_deep: Option<Span>,
    pub(crate) named_constants: FxHashMap<(Name, i64, Type), ExprId>,
    /// The `Index` 0.
    pub(crate) zero: ExprId,
    /// The value of each number that was read, by its name.
    pub(crate) numbers: Vec<Option<(ExprId, CType)>>,
    pub(crate) texts: Vec<Rc<[u8]>>,
    pub(crate) pending: Option<Pending>,
    /// Whether the expression being read must be constant.
    pub(crate) constant_context: bool,
    pub(crate) last_unsupported: Option<Box<str>>,
}

impl<'a> Lowerer<'a> {
    pub(crate) fn new(
        mut preprocessor: Preprocessor<'a>,
        options: &'a Options,
        facts: Option<Facts>,
    ) -> Self {
        let mut program = Program { data_model: options.data_model, ..Program::default() };
        Self {
            options,
            keywords: Keywords::new(&mut preprocessor.names),
            functions: Functions::new(facts, &mut preprocessor.names),
            preprocessor,
            token: Token::new(TokenKind::End, Name::EMPTY, Span::NONE),
            lookahead: Vec::new(),
            previous: Span::NONE,
            nesting: Nesting::default(),
            types: Types::new(options.data_model),
            realigned: Vec::new(),
            scopes: Scopes::default(),
            globals: Vec::new(),
            linked_globals: FxHashMap::default(),
            zero: program.exprs.constant(0, Type::Index),
            program,
            code: BlockBuilder::default(),
            body: Body::default(),
            depths: Vec::new(),
            too_deep: None,
            named_constants: FxHashMap::default(),
            numbers: Vec::new(),
            texts: Vec::new(),
            pending: None,
            constant_context: false,
            last_unsupported: None,
        }
    }

    pub(crate) fn translation_unit(&mut self) -> Result {
        self.declare_builtin_types();
        self.advance()?;
        if self.token.kind == TokenKind::End {
            return Err(Diagnostic::error(self.token.span, "the file has no code"));
        }
        while self.token.kind != TokenKind::End {
            self.declaration()?;
            self.check_depth()?;
        }
        Ok(())
    }

    pub(crate) fn finish(mut self) -> Lowered {
        if let Some((what, span)) = self.complete_globals()
            && self.program.entry.is_some()
        {
            let mut code = BlockBuilder::default();
            code.terminate(Terminator::Unsupported(what), span);
            let (name, blocks) = ("$start".to_owned(), code.finish());
            let start = Procedure { name, span, blocks, ..Procedure::default() };
            self.program.entry = Some(self.program.procedures.push(start));
        }
        Lowered { program: self.program, warnings: self.preprocessor.warnings }
    }

    /// Runs a rule of the grammar that may recurse.
    #[inline]
    pub(crate) fn nested<T>(&mut self, rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.nesting.enter(self.token.span)?;
        let result = rule(self);
        self.nesting.leave();
        result
    }

    pub(crate) fn text(&self, name: Name) -> &str {
        self.preprocessor.names.text(name)
    }
}

#[cold]
pub(crate) fn fail<T>(span: Span, message: impl Into<String>) -> Result<T> {
    Err(Diagnostic::error(span, message))
}
