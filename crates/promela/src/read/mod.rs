//! From text to a program in one pass: as in Spin, a name is declared before it is used.

mod automata;
mod declarations;
mod expressions;
mod flow;
mod formulas;
mod loops;
mod names;
mod remote;
mod statements;
mod tokens;
mod units;

use rustc_hash::FxHashMap;
use wherefore_source::{Diagnostic, Nesting, Span};
use wherefore_system::Budget;

use crate::program::{Program, Run};
use flow::Body;
use remote::Remote;
use tokens::Class;
pub(crate) use tokens::{Token, tokens};

const MAX_NESTING: usize = 256;

type Parsed<T> = Result<T, Diagnostic>;

#[derive(Clone)]
struct Inline {
    parameters: Vec<String>,
    /// With its braces.
    body: Vec<Token>,
}

pub(crate) struct Reader {
    pub program: Program,
    pub warnings: Vec<Diagnostic>,
    /// The next one last, so that an inline's body can be put in front.
    ahead: Vec<Token>,
    /// The tokens since the statement began.
    behind: Vec<Token>,
    nesting: Nesting<MAX_NESTING>,
    /// How many brackets are open. Within them, the end of a line ends nothing.
    brackets: usize,
    inlines: FxHashMap<String, Inline>,
    globals: FxHashMap<String, u32>,
    /// The proctype that is being read.
    body: Option<Body>,
    /// The `run` in the statement that is being read.
    run: Option<Run>,
    /// What can be checked only at the end: remote references, and the arguments of each `run`.
    remotes: Vec<Remote>,
    runs: Vec<(u32, usize, Span)>,
    budget: Budget,
}

/// Ends the reading with the budget. The caller asks the budget which kind of error it has got.
fn poll(budget: &Budget, span: Span) -> Parsed<()> {
    budget.check().map_err(|stop| Diagnostic::error(span, format!("{stop} while reading this")))
}

impl Reader {
    /// The last token is the end.
    pub(crate) fn new(program: Program, mut tokens: Vec<Token>, budget: &Budget) -> Self {
        tokens.reverse();
        let globals =
            program.variables.iter().zip(0..).filter(|(variable, _)| variable.owner.is_none());
        Self {
            globals: globals
                .map(|(variable, index)| (variable.member.name.clone(), index))
                .collect(),
            program,
            warnings: Vec::new(),
            ahead: tokens,
            behind: Vec::new(),
            nesting: Nesting::default(),
            brackets: 0,
            inlines: FxHashMap::default(),
            body: None,
            run: None,
            remotes: Vec::new(),
            budget: budget.clone(),
            runs: Vec::new(),
        }
    }

    fn peek(&self, distance: usize) -> &Token {
        &self.ahead[self.ahead.len().saturating_sub(distance + 1)]
    }

    fn next(&mut self) -> Token {
        let token = self.ahead.pop_if(|token| token.class != Class::End);
        let token = token.unwrap_or_else(|| self.ahead[0].clone());
        match &*token.text {
            "(" | "[" => self.brackets += 1,
            ")" | "]" => self.brackets = self.brackets.saturating_sub(1),
            _ => {}
        }
        self.behind.push(token.clone());
        token
    }

    /// Makes `tokens` the next ones to be read.
    fn insert(&mut self, tokens: Vec<Token>) {
        self.ahead.extend(tokens.into_iter().rev());
    }

    fn is_at(&self, text: &str) -> bool {
        &*self.peek(0).text == text
    }

    /// Whether the next token is `text`, and does not start a statement of its own.
    fn continues_with(&self, text: &str) -> bool {
        self.is_at(text) && !(self.peek(0).starts_line && self.brackets == 0 && self.body.is_some())
    }

    fn accept(&mut self, text: &str) -> bool {
        self.is_at(text) && self.next().class != Class::End
    }

    /// Accepts the second character of a symbol that the preprocessor has cut in two.
    fn accept_adjacent(&mut self, text: &str) -> bool {
        !self.peek(0).after_space && self.accept(text)
    }

    fn expect(&mut self, text: &str) -> Parsed<()> {
        if self.accept(text) { Ok(()) } else { Err(self.expected(&format!("`{text}`"))) }
    }

    fn expected(&self, what: &str) -> Diagnostic {
        let token = self.peek(0);
        match token.class {
            Class::End => {
                Diagnostic::error(self.last_span(), format!("expected {what} after this"))
            }
            _ if token.is_embedded_c() => token.refuse_embedded_c(),
            _ => Diagnostic::error(token.span, format!("expected {what}, found `{}`", token.text)),
        }
    }

    fn last_span(&self) -> Span {
        self.behind.last().unwrap_or(self.peek(0)).span
    }

    fn name(&mut self) -> Parsed<Token> {
        if self.peek(0).is_name() { Ok(self.next()) } else { Err(self.expected("a name")) }
    }

    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.nesting.enter(self.peek(0).span)?;
        let result = read(self);
        self.nesting.leave();
        result
    }

    fn between<T>(
        &mut self,
        open: &str,
        close: &str,
        read: impl FnOnce(&mut Self) -> Parsed<T>,
    ) -> Parsed<T> {
        self.expect(open)?;
        let content = self.nested(read)?;
        self.expect(close).map(|()| content)
    }

    fn list<T>(&mut self, mut read: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = vec![read(self)?];
        while self.accept(",") {
            items.push(read(self)?);
        }
        Ok(items)
    }

    /// The tokens from a brace to its partner, unread.
    fn braced_tokens(&mut self) -> Parsed<Vec<Token>> {
        let (start, mut depth) = (self.behind.len(), 1);
        self.expect("{")?;
        while depth > 0 {
            let token = self.next();
            if token.class == Class::End {
                return Err(Diagnostic::error(
                    self.behind[start].span,
                    "this brace is never closed",
                ));
            }
            depth += i32::from(&*token.text == "{") - i32::from(&*token.text == "}");
        }
        self.brackets = 0;
        Ok(self.behind[start..].to_vec())
    }

    fn warn(&mut self, span: Span, message: impl Into<String>) {
        self.warnings.push(Diagnostic::warning(span, message));
    }
}
