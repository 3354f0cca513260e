//! Standard input. It can end or be malformed where the program tests for that.

use wherefore_program::{
    Action, CompareOp, Expr, ExprId, InputSource, InputStatus, Shape, Type, Variable,
};
use wherefore_source::Span;
use wherefore_system::Assumption;

use super::Lowering;
use super::lines::Content;
use super::names::Owner;
use super::types::{BOOLEAN, Base, INT, JavaType, Value};
use crate::audit::{is_padded, is_token};
use crate::syntax::tree::NodeId;
use crate::{Result, unsupported};

/// What is known of the text that comes next.
#[derive(Clone, Copy)]
enum Next {
    Unknown,
    End,
    /// It is no number, and the program has seen that.
    Malformed,
    /// The same, but the program has only asked whether there is more.
    Unseen,
    Something,
    Number,
    Closed,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Method {
    ReadLine,
    NextLine,
    Next,
    Number(Type),
}

#[derive(Clone, Copy)]
pub(super) struct Read {
    pub method: Method,
    pub is_trimmed: bool,
}

/// Where what is read goes.
#[derive(Clone, Copy)]
pub(super) enum Target {
    Nowhere,
    Place(Value),
    /// Through `Integer.parseInt`.
    Parsed(Value),
}

impl Method {
    pub(super) fn named(name: &str) -> Option<Self> {
        Some(match name {
            "readLine" => Self::ReadLine,
            "nextLine" => Self::NextLine,
            "next" => Self::Next,
            "nextInt" => Self::Number(Type::I32),
            "nextLong" => Self::Number(Type::I64),
            "nextBoolean" => Self::Number(Type::Bool),
            _ => return None,
        })
    }

    pub(super) fn result(self) -> JavaType {
        match self {
            Self::Number(ty) => Base::Primitive(ty).into(),
            _ => Base::Text.into(),
        }
    }
}

impl Lowering<'_> {
    /// What the node reads, if it is a call on a reader that is found without any effect.
    pub(super) fn reads(&mut self, id: NodeId) -> Result<Option<(Value, Read)>> {
        let call = self.unit.untrimmed(id);
        let Some((node, name)) = self.unit.plain_call(call) else { return Ok(None) };
        let Some(method) = Method::named(name).filter(|_| !self.has_effects(node)) else {
            return Ok(None);
        };
        Ok(match self.owner(node)? {
            Owner::Value(reader) if reader.ty.is(Base::Reader) => {
                Some((self.evaluated(node, reader), Read { method, is_trimmed: call != id }))
            }
            _ => None,
        })
    }

    /// Reads straight into the place, so that the input has its name. Says whether it did.
    pub(super) fn read_into(&mut self, place: Value, value: NodeId, span: Span) -> Result<bool> {
        let parsed = self.parsed_text(value);
        let Some((reader, read)) = self.reads(parsed.unwrap_or(value))? else { return Ok(false) };
        let is_text = read.method.result().is(Base::Text);
        let target = match parsed {
            Some(_) if is_text && place.ty == INT => Target::Parsed(place),
            None if place.ty == read.method.result() || is_text && place.ty.is(Base::Digits) => {
                Target::Place(place)
            }
            _ => return Ok(false),
        };
        self.read(reader, read, target, span)?;
        Ok(true)
    }

    pub(super) fn read_value(&mut self, reader: Value, read: Read, span: Span) -> Result<Value> {
        let result = self.temporary(read.method.result()).1;
        self.read(reader, read, Target::Place(result), span)?;
        Ok(result)
    }

    pub(super) fn read(
        &mut self,
        reader: Value,
        read: Read,
        target: Target,
        span: Span,
    ) -> Result<()> {
        let place = match target {
            Target::Place(place) | Target::Parsed(place) => place,
            Target::Nowhere => self.temporary(read.method.result()).1,
        };
        let (is_parsed, given) = (matches!(target, Target::Parsed(_)), self.precautions);
        let may_be_malformed = match read.method {
            Method::Number(_) => self.is_caught("InputMismatchException"),
            _ if is_parsed => self.is_caught("NumberFormatException"),
            _ => place.ty.is(Base::Digits) && (given.has_bad_lines || self.may_be_blank(read)),
        };
        let may_end = match read.method {
            Method::ReadLine => {
                given.input_ends || is_parsed && may_be_malformed && !read.is_trimmed
            }
            _ => self.is_caught("NoSuchElementException"),
        };
        self.require_open(reader, span);
        self.follow_lines(read, target, span);
        if may_end || may_be_malformed {
            self.look_ahead(may_end, may_be_malformed, place.ty != Base::Text.into(), span);
        }
        let done = self.body.blocks.new_block();
        if given.input_ends {
            let has_ended = self.next_is(&[Next::End]);
            self.in_case(has_ended, |this| {
                this.read_at_end(read, is_parsed, place, span);
                this.body.blocks.goto(done);
            });
        }
        if given.input_is_malformed {
            self.refuse_mixed_numbers(read.method, span)?;
            let is_text = place.ty.is(Base::Text);
            if !is_text && !may_be_malformed {
                let is_unseen = self.next_is(&[Next::Unseen]);
                self.assume_not(is_unseen, span);
            }
            if is_text && matches!(target, Target::Place(_)) {
                let is_number = self.next_is(&[Next::Number]);
                self.in_case(is_number, |this| this.give_up("a number that is read as text", span));
            } else {
                let is_malformed = self.next_is(&[Next::Malformed, Next::Unseen]);
                self.in_case(is_malformed, |this| {
                    this.read_malformed(read, is_parsed, place, span);
                    this.body.blocks.goto(done);
                });
            }
        }
        self.consume();
        self.body
            .blocks
            .push(Action::Input { target: place.expr, source: InputSource::Stdin }, span);
        self.set_content(place, Content::Number);
        if place.ty.is(Base::Text) {
            self.exclude_impossible_texts(read, place, span);
        }
        self.body.blocks.enter(done);
        Ok(())
    }

    fn read_at_end(&mut self, read: Read, is_parsed: bool, place: Value, span: Span) {
        match read.method {
            Method::ReadLine if read.is_trimmed => {
                self.library_throws("NullPointerException", span)
            }
            Method::ReadLine if is_parsed => self.library_throws("NumberFormatException", span),
            Method::ReadLine => {
                let null = self.program.exprs.constant(0, place.ty.stored());
                self.assign(place.expr, null, span);
                let block = self.body.blocks.current();
                self.notes.ends.insert((self.body.method, block));
            }
            _ => self.library_throws("NoSuchElementException", span),
        }
    }

    fn read_malformed(&mut self, read: Read, is_parsed: bool, place: Value, span: Span) {
        if let Method::Number(_) = read.method {
            self.set_next(Next::Malformed);
            return self.library_throws("InputMismatchException", span);
        }
        self.consume();
        if is_parsed {
            self.library_throws("NumberFormatException", span);
        } else if place.ty.is(Base::Digits) {
            self.set_bad_line(place, read, span);
        }
    }

    /// What is malformed for one type need not be for another.
    fn refuse_mixed_numbers(&mut self, method: Method, span: Span) -> Result<()> {
        match method {
            Method::Number(ty) if *self.number_read.get_or_insert(ty) != ty => Err(unsupported(
                span,
                "reading values of several types from input that is tested for being malformed",
            )),
            _ => Ok(()),
        }
    }

    fn exclude_impossible_texts(&mut self, read: Read, place: Value, span: Span) {
        self.notes.trimmed_reads.extend(read.is_trimmed.then_some(span));
        self.notes.reads_tokens |= read.method == Method::Next;
        for text in &self.precautions.odd_texts {
            if text.contains(['\n', '\r'])
                || read.is_trimmed && is_padded(text)
                || read.method == Method::Next && !is_token(text)
            {
                let symbol = self.program.symbols.intern(text);
                let is_this = self.compare_with(CompareOp::Equal, place.expr, symbol);
                self.assume_not(is_this, span);
            }
        }
    }

    /// After a token, `nextLine` gives the rest of its line, which cannot be just any text.
    fn follow_lines(&mut self, read: Read, target: Target, span: Span) {
        let is_token = matches!(read.method, Method::Next | Method::Number(_));
        let is_whole = read.method == Method::NextLine
            && !read.is_trimmed
            && !matches!(target, Target::Nowhere);
        self.wanted.reads_tokens |= is_token && self.unit.names.find("nextLine").is_some();
        self.wanted.reads_whole_lines |= is_whole && self.wanted.reads_tokens;
        if self.precautions.reads_whole_lines {
            let is_inside = self.hidden_global("$inside_line", Type::Bool);
            if is_whole {
                self.in_case(is_inside, |this| this.give_up("`nextLine` after a token", span));
            }
            let value = self.constant(is_token.into(), Type::Bool).expr;
            self.assign(is_inside, value, Span::NONE);
        }
    }

    /// `hasNext`, `hasNextLine` or, for a number, `hasNextInt`.
    pub(super) fn has_next(&mut self, reader: Value, is_number: bool, span: Span) -> Result<Value> {
        self.require_open(reader, span);
        // Both questions take the same answer, since a trace shows only one.
        self.look_ahead(true, is_number || self.precautions.input_is_malformed, is_number, span);
        if is_number {
            self.refuse_mixed_numbers(Method::Number(Type::I32), span)?;
            for (old, new) in [(Next::Unseen, Next::Malformed), (Next::Something, Next::Number)] {
                let is_old = self.next_is(&[old]);
                self.in_case(is_old, |this| this.set_next(new));
            }
        }
        let fails =
            self.next_is(if is_number { &[Next::End, Next::Malformed] } else { &[Next::End] });
        Ok(Value { expr: self.not(fails), ty: BOOLEAN })
    }

    pub(super) fn read_byte(&mut self, reader: Value, span: Span) -> Value {
        self.require_open(reader, span);
        self.look_ahead(true, false, false, span);
        self.program.assumptions.insert(Assumption::SingleByteCharacters);
        let (result, has_ended) = (self.temporary(INT).1, self.next_is(&[Next::End]));
        let (ready, done) = (self.when(has_ended, Span::NONE), self.body.blocks.new_block());
        let end = self.constant(-1, Type::I32).expr;
        self.assign(result.expr, end, span);
        self.body.blocks.goto(done);
        self.body.blocks.enter(ready);
        self.consume();
        let source = InputSource::StdinByte;
        self.body.blocks.push(Action::Input { target: result.expr, source }, span);
        self.body.blocks.enter(done);
        result
    }

    pub(super) fn close_input(&mut self) {
        self.wanted.closes_input = true;
        self.set_next(Next::Closed);
    }

    /// Finds out what comes next. The end is for ever, and malformed text stays until it is read.
    fn look_ahead(&mut self, may_end: bool, may_be_malformed: bool, is_number: bool, span: Span) {
        self.wanted.input_ends |= may_end;
        self.wanted.input_is_malformed |= may_be_malformed;
        let blocked: &[Next] = if is_number { &[Next::End, Next::Malformed] } else { &[Next::End] };
        let (is_blocked, is_unknown) = (self.next_is(blocked), self.next_is(&[Next::Unknown]));
        let asks = self.connect(false, is_unknown, is_blocked);
        self.in_case(asks, |this| {
            let source = InputSource::StdinStatus { may_be_malformed };
            let status = this.input(Base::Primitive(Type::U8).into(), source, span).expr;
            let [ends, is_malformed] = [InputStatus::Ended, InputStatus::Malformed]
                .map(|it| this.compare_with(CompareOp::Equal, status, it as i64));
            let condition = this.connect(false, is_unknown, ends);
            this.body.blocks.push(Action::Assume { condition }, span);
            this.in_case(is_unknown, |this| {
                this.set_next(Next::Something);
                if may_be_malformed {
                    this.in_case(is_malformed, |this| this.set_next(Next::Unseen));
                }
                match may_end {
                    true => this.in_case(ends, |this| this.set_next(Next::End)),
                    false => this.assume_not(ends, span),
                }
            });
        });
        if !may_end || is_number && !may_be_malformed {
            self.program.assumptions.insert(Assumption::InputIsWellFormed);
        }
    }

    fn require_open(&mut self, reader: Value, span: Span) {
        if self.has_unset_reader {
            let is_null = self.not(reader.expr);
            self.in_case(is_null, |this| this.library_throws("NullPointerException", span));
        }
        if self.precautions.closes_input {
            let is_closed = self.next_is(&[Next::Closed]);
            self.in_case(is_closed, |this| this.give_up("a read after `close`", span));
        }
    }

    pub(super) fn input(&mut self, ty: JavaType, source: InputSource, span: Span) -> Value {
        let result = self.temporary(ty).1;
        self.body.blocks.push(Action::Input { target: result.expr, source }, span);
        result
    }

    fn assume_not(&mut self, condition: ExprId, span: Span) {
        let condition = self.not(condition);
        self.body.blocks.push(Action::Assume { condition }, span);
    }

    fn consume(&mut self) {
        if self.precautions.input_ends || self.precautions.input_is_malformed {
            self.set_next(Next::Unknown);
        }
    }

    fn set_next(&mut self, next: Next) {
        let state = self.hidden_global("$stdin", Type::U8);
        let value = self.constant(next as i64, Type::U8).expr;
        self.assign(state, value, Span::NONE);
    }

    fn next_is(&mut self, cases: &[Next]) -> ExprId {
        let state = self.hidden_global("$stdin", Type::U8);
        cases.iter().fold(self.constant(0, Type::Bool).expr, |others, &case| {
            let is_this = self.compare_with(CompareOp::Equal, state, case as i64);
            self.connect(false, others, is_this)
        })
    }

    fn hidden_global(&mut self, name: &'static str, ty: Type) -> ExprId {
        let variable = *self.hidden_globals.entry(name).or_insert_with(|| {
            self.program.variables.push(Variable::new(name, Span::NONE, Shape::Scalar(ty), None))
        });
        self.add(Expr::Var(variable), ty)
    }
}
