//! Expressions, and the arguments of messages.

use wherefore_source::Diagnostic;

use super::names::{Reference, unknown};
use super::{Class, Parsed, Reader};
use crate::program::{Action, Expr, Field, Operator, Probe, Receive, Run, Type};

/// Operators in a row make a tree as deep, and evaluation recurses on it.
pub(super) const MAX_OPERATORS: usize = 4000;
/// The level of `&&`. In a formula, it and `||` belong to the logic.
pub(super) const CONJUNCTION: u8 = 2;
const SHIFT: u8 = 8;

fn binary(text: &str) -> Option<(Operator, u8)> {
    Some(match text {
        "||" => (Operator::Or, 1),
        "&&" => (Operator::And, CONJUNCTION),
        "|" => (Operator::BitOr, 3),
        "^" => (Operator::BitXor, 4),
        "&" => (Operator::BitAnd, 5),
        "==" => (Operator::Equal, 6),
        "!=" => (Operator::NotEqual, 6),
        "<" => (Operator::Less, 7),
        "<=" => (Operator::LessEqual, 7),
        ">" => (Operator::Greater, 7),
        ">=" => (Operator::GreaterEqual, 7),
        "<<" => (Operator::ShiftLeft, SHIFT),
        ">>" => (Operator::ShiftRight, SHIFT),
        "+" => (Operator::Add, 9),
        "-" => (Operator::Subtract, 9),
        "*" => (Operator::Multiply, 10),
        "/" => (Operator::Divide, 10),
        "%" => (Operator::Remainder, 10),
        _ => return None,
    })
}

fn character(quoted: &str) -> Option<i32> {
    match quoted.as_bytes() {
        [b'\'', plain, b'\''] => Some((*plain).into()),
        [b'\'', b'\\', escaped, b'\''] => Some(match escaped {
            b'n' => 10,
            b'r' => 13,
            b't' => 9,
            b'f' => 12,
            other => (*other).into(),
        }),
        _ => None,
    }
}

impl Reader {
    pub(super) fn expression(&mut self) -> Parsed<Expr> {
        self.tighter_than(0)
    }

    pub(super) fn tighter_than(&mut self, floor: u8) -> Parsed<Expr> {
        let left = self.nested(Self::operand)?;
        self.rest_of_expression(left, floor)
    }

    pub(super) fn rest_of_expression(&mut self, mut left: Expr, floor: u8) -> Parsed<Expr> {
        for _ in 0..MAX_OPERATORS {
            let is_logic =
                matches!((&*self.peek(0).text, &*self.peek(1).text), ("<", "->") | ("/", "\\"));
            let is_apart = is_logic || self.is_at("-") && !self.continues_with("-");
            let found = binary(&self.peek(0).text).filter(|found| found.1 > floor && !is_apart);
            let Some((operator, level)) = found else { return Ok(left) };
            self.next();
            left = Expr::binary(operator, left, self.tighter_than(level)?);
        }
        Err(self.too_many_operators())
    }

    pub(super) fn too_many_operators(&self) -> Diagnostic {
        let message = format!("more than {MAX_OPERATORS} operators stand in a row");
        Diagnostic::error(self.last_span(), message)
    }

    /// Whether a variable's name comes next, as opposed to any other word.
    pub(super) fn is_at_variable(&self) -> bool {
        self.peek(0).is_name() && self.variable_named(&self.peek(0).text).is_some()
    }

    fn operand(&mut self) -> Parsed<Expr> {
        let token = self.peek(0).clone();
        if self.is_at_variable() {
            let reference = self.reference()?;
            return self.value_of(reference);
        } else if let Some(proctype) = self.proctype_named(&token.text) {
            return self.remote(proctype);
        }
        let value = match (token.class, &*token.text) {
            (Class::Number, digits) => digits.parse::<u32>().ok().map(|value| value as i32),
            (Class::Character, quoted) => character(quoted),
            (_, "true" | "skip") => Some(1),
            (_, "false") => Some(0),
            (_, "(") => return self.between("(", ")", Self::conditional),
            (_, sign @ ("!" | "-" | "~")) => {
                self.next();
                let operand = self.nested(Self::operand)?;
                return Ok(match sign {
                    "!" => operand.not(),
                    "-" => Expr::binary(Operator::Subtract, Expr::Constant(0), operand),
                    _ => Expr::binary(Operator::BitXor, operand, Expr::Constant(-1)),
                });
            }
            (Class::Word, name) if let Some(value) = self.mtype_value(name) => Some(value),
            _ => return self.built_in(),
        };
        self.next();
        value
            .map(Expr::Constant)
            .ok_or_else(|| Diagnostic::error(token.span, "this is not a decimal number of 32 bits"))
    }

    fn conditional(&mut self) -> Parsed<Expr> {
        let condition = self.expression()?;
        if !self.accept("->") {
            return Ok(condition);
        }
        let then = self.expression()?;
        self.expect(":")?;
        let otherwise = self.expression()?;
        Ok(match condition.constant() {
            Some(0) => otherwise,
            Some(_) => then,
            None => Expr::If(Box::new([condition, then, otherwise])),
        })
    }

    /// A variable's value, or a poll of it.
    pub(super) fn value_of(&mut self, reference: Reference) -> Parsed<Expr> {
        if !self.accept("?") {
            return Ok(reference.scalar()?.read());
        }
        let (channel, is_random) = (reference.channel()?, self.accept_adjacent("?"));
        let mut fields = self.between("[", "]", |reader| reader.message(Self::received))?;
        fields
            .iter_mut()
            .filter(|field| matches!(field, Field::Store(_)))
            .for_each(|field| *field = Field::Ignore);
        Ok(Expr::probe(Probe::Poll(Receive { channel, fields, is_random, keeps: true })))
    }

    fn built_in(&mut self) -> Parsed<Expr> {
        let token = self.peek(0).clone();
        let is_in_process = self.body.as_ref().is_some_and(|body| !body.is_claim);
        let refuse = |message: &str| Err(Diagnostic::error(token.span, message));
        let argument = |reader: &mut Self| reader.between("(", ")", Self::expression);
        let channel =
            |reader: &mut Self| reader.between("(", ")", |reader| reader.reference()?.channel());
        let read: &dyn Fn(&mut Self) -> Parsed<Expr> = match &*token.text {
            "_pid" | "_priority" | "timeout" | "run" if !is_in_process => {
                return refuse(&format!("`{}` is supported only in a process", token.text));
            }
            "pc_value" => {
                return refuse("`pc_value` is not supported: refer to a label, as in P[1]@label");
            }
            "_last" if self.program.last.is_none() => {
                return refuse("`_last` can be used here only if the model uses it");
            }
            "_pid" => &|_| Ok(Expr::Pid),
            "_priority" => &|_| Ok(Expr::probe(Probe::Priority(Expr::Pid))),
            "_last" => &|_| Ok(Expr::probe(Probe::Last)),
            "_nr_pr" => &|_| Ok(Expr::probe(Probe::ProcessCount)),
            "np_" => &|_| Ok(Expr::probe(Probe::NonProgress)),
            "timeout" => &|_| Ok(Expr::probe(Probe::Timeout)),
            "enabled" => &|reader| Ok(Expr::probe(Probe::Enabled(argument(reader)?))),
            "get_priority" => &|reader| Ok(Expr::probe(Probe::Priority(argument(reader)?))),
            "len" | "nempty" => &|reader| {
                let length = Expr::probe(Probe::Length(channel(reader)?));
                Ok(if &*token.text == "len" { length } else { length.not().not() })
            },
            "empty" => &|reader| Ok(Expr::probe(Probe::Length(channel(reader)?)).not()),
            "full" => &|reader| Ok(Expr::probe(Probe::Full(channel(reader)?))),
            "nfull" => &|reader| Ok(Expr::probe(Probe::Full(channel(reader)?)).not()),
            "run" => &Self::run_expression,
            _ if token.is_name() => return self.reference()?.scalar().map(|place| place.read()),
            _ => return Err(self.expected("an expression")),
        };
        self.next();
        read(self)
    }

    /// The statement creates the process first, so the expression is the youngest pid.
    fn run_expression(&mut self) -> Parsed<Expr> {
        let (name, known) = (self.name()?, &self.program.proctypes);
        let missing = || unknown("proctype", &name, known.iter().map(|known| known.name.as_str()));
        let proctype = self.proctype_named(&name.text).ok_or_else(missing)?;
        let arguments = self.between("(", ")", |reader| match reader.is_at(")") {
            true => Ok(Vec::new()),
            false => Ok(reader.list(Self::sent)?.concat()),
        })?;
        self.runs.push((proctype, arguments.len(), name.span));
        let is_in_loop = !self.body().exits.is_empty();
        self.program.proctypes[proctype as usize].runs += 1 + usize::from(is_in_loop);
        let priority = self.priority()?;
        if self.run.replace(Run { proctype, arguments, priority, then: Action::SKIP }).is_some() {
            return Err(Diagnostic::error(name.span, "a statement can have only one `run`"));
        }
        Ok(Self::youngest_pid())
    }

    pub(super) fn youngest_pid() -> Expr {
        Expr::binary(Operator::Subtract, Expr::probe(Probe::ProcessCount), Expr::Constant(1))
    }

    pub(super) fn priority(&mut self) -> Parsed<u8> {
        if !self.accept("priority") {
            return Ok(1);
        } else if self.peek(0).class != Class::Number {
            return Err(self.expected("a number"));
        }
        Ok(self.constant_in(1..=255, "a priority")? as u8)
    }

    /// `a, b, c` or `a(b, c)`.
    pub(super) fn message<T>(&mut self, part: fn(&mut Self) -> Parsed<Vec<T>>) -> Parsed<Vec<T>> {
        let mut parts = Vec::new();
        loop {
            parts.extend(part(self)?);
            if self.continues_with("(") {
                parts.extend(self.between("(", ")", |reader| reader.message(part))?);
            }
            if !self.accept(",") {
                return Ok(parts);
            }
        }
    }

    /// An expression, or all numbers of a structure.
    pub(super) fn sent(&mut self) -> Parsed<Vec<Expr>> {
        if !self.is_at_variable() {
            return Ok(vec![self.expression()?]);
        }
        let reference = self.reference()?;
        if matches!(reference.of_type, Type::Structure(_)) {
            return Ok(self.places(&reference).into_iter().map(|place| place.read()).collect());
        }
        let first = self.value_of(reference)?;
        Ok(vec![self.rest_of_expression(first, 0)?])
    }

    pub(super) fn received(&mut self) -> Parsed<Vec<Field>> {
        if self.accept("_") {
            Ok(vec![Field::Ignore])
        } else if self.is_at("(") {
            self.between("(", ")", |reader| reader.message(Self::received))
        } else if self.accept("eval") {
            let values = self.between("(", ")", |reader| reader.list(Self::sent))?;
            Ok(values.into_iter().flatten().map(Field::Match).collect())
        } else if self.is_at_variable() {
            let reference = self.reference()?;
            Ok(self.places(&reference).into_iter().map(Field::Store).collect())
        } else {
            Ok(vec![Field::Match(self.tighter_than(SHIFT)?)])
        }
    }
}
