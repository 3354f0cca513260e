//! Conditions on a program's variables, as formulas and hazards write them.

use wherefore_program::interpret::Address;
use wherefore_program::{
    BinaryOp, CompareOp, Expr, ExprId, ProcId, Program, Shape, Type, UnaryOp, VarId,
};
use wherefore_source::{Diagnostic, Span, nearest_name};

use super::Start;

/// Also bounds the depth of the expression.
const MAX_LENGTH: usize = 2000;
/// The cells of one object that are tried when a path such as `queue.items[2]` is looked up.
const MAX_CELLS: u64 = 1 << 20;

#[derive(Clone, Copy)]
enum Operator {
    Or,
    And,
    Compare(CompareOp),
    Arithmetic(BinaryOp),
}

/// Spelling, precedence and meaning. A spelling comes before those that are a prefix of it.
const OPERATORS: [(&str, u8, Operator); 18] = [
    ("||", 1, Operator::Or),
    ("&&", 2, Operator::And),
    ("|", 3, Operator::Arithmetic(BinaryOp::BitOr)),
    ("^", 4, Operator::Arithmetic(BinaryOp::BitXor)),
    ("&", 5, Operator::Arithmetic(BinaryOp::BitAnd)),
    ("==", 6, Operator::Compare(CompareOp::Equal)),
    ("!=", 6, Operator::Compare(CompareOp::NotEqual)),
    ("<<", 8, Operator::Arithmetic(BinaryOp::ShiftLeft)),
    (">>", 8, Operator::Arithmetic(BinaryOp::ShiftRight)),
    ("<=", 7, Operator::Compare(CompareOp::LessEqual)),
    (">=", 7, Operator::Compare(CompareOp::GreaterEqual)),
    ("<", 7, Operator::Compare(CompareOp::Less)),
    (">", 7, Operator::Compare(CompareOp::Greater)),
    ("+", 9, Operator::Arithmetic(BinaryOp::Add)),
    ("-", 9, Operator::Arithmetic(BinaryOp::Subtract)),
    ("*", 10, Operator::Arithmetic(BinaryOp::Multiply)),
    ("/", 10, Operator::Arithmetic(BinaryOp::Divide)),
    ("%", 10, Operator::Arithmetic(BinaryOp::Remainder)),
];

/// Adds the condition to the program's expressions. `None` if the text is a plain name that is
/// not a variable's, and so may be an input or an output. Arithmetic has 64 bits.
pub(crate) fn parse_condition(
    program: &mut Program,
    start: &Start,
    entry: ProcId,
    (text, span): (&str, Span),
) -> Result<Option<ExprId>, Diagnostic> {
    if text.len() > MAX_LENGTH {
        let message = format!("a condition may have at most {MAX_LENGTH} characters");
        return Err(Diagnostic::error(span, message));
    }
    let mut parser = Parser { program, start, entry, rest: text };
    let is_expression = text.contains(['=', '<', '>', '[', '(', '!', '&', '|']);
    if !is_expression && parser.variable(text).is_none() {
        return Ok(None);
    }
    let parsed = parser.expression(0).and_then(|value| match parser.rest.trim() {
        "" => parser.truth(value),
        rest => Err(format!("unexpected `{rest}`")),
    });
    parsed.map(Some).map_err(|cause| Diagnostic::error(span, format!("in `{text}`: {cause}")))
}

struct Parser<'a> {
    program: &'a mut Program,
    start: &'a Start,
    entry: ProcId,
    rest: &'a str,
}

type Parsed = Result<ExprId, String>;

impl<'a> Parser<'a> {
    fn expression(&mut self, above: u8) -> Parsed {
        let mut left = self.operand()?;
        loop {
            self.rest = self.rest.trim_start();
            let next = OPERATORS.iter().find(|operator| self.rest.starts_with(operator.0));
            let Some(&(spelling, precedence, operator)) = next.filter(|next| next.1 > above) else {
                return Ok(left);
            };
            self.rest = &self.rest[spelling.len()..];
            let right = self.expression(precedence)?;
            left = self.combine(operator, left, right)?;
        }
    }

    fn combine(&mut self, operator: Operator, left: ExprId, right: ExprId) -> Parsed {
        let are_symbols = [left, right].iter().all(|&id| self.program.exprs.ty(id) == Type::Symbol);
        let (expr, ty) = match operator {
            Operator::Or => (Expr::Or(self.truth(left)?, self.truth(right)?), Type::Bool),
            Operator::And => (Expr::And(self.truth(left)?, self.truth(right)?), Type::Bool),
            Operator::Compare(op @ (CompareOp::Equal | CompareOp::NotEqual)) if are_symbols => {
                (Expr::Compare(op, left, right), Type::Bool)
            }
            Operator::Compare(op) => {
                (Expr::Compare(op, self.number(left)?, self.number(right)?), Type::Bool)
            }
            Operator::Arithmetic(op) => {
                let is_division = matches!(op, BinaryOp::Divide | BinaryOp::Remainder);
                if is_division && self.program.exprs.as_constant(right).is_none_or(|by| by == 0) {
                    return Err("a divisor must be a constant other than 0".into());
                }
                (Expr::Binary(op, self.number(left)?, self.number(right)?), Type::I64)
            }
        };
        Ok(self.program.exprs.add(expr, ty))
    }

    fn operand(&mut self) -> Parsed {
        if self.eat("(") {
            let inner = self.expression(0)?;
            return if self.eat(")") { Ok(inner) } else { Err("a `)` is missing".into()) };
        } else if self.eat("!") {
            let operand = self.operand().and_then(|operand| self.truth(operand))?;
            return Ok(self.program.exprs.add(Expr::Not(operand), Type::Bool));
        }
        for (sign, op) in [("-", UnaryOp::Negate), ("~", UnaryOp::Complement)] {
            if self.eat(sign) {
                let operand = self.operand().and_then(|operand| self.number(operand))?;
                return Ok(self.program.exprs.add(Expr::Unary(op, operand), Type::I64));
            }
        }
        if self.eat("\"") {
            let text = self.take(|c| c != '"');
            self.eat("\"");
            let missing = || format!("the program has no string \"{text}\"");
            let symbol = self.program.symbols.find(text).ok_or_else(missing)?;
            return Ok(self.program.exprs.constant(symbol, Type::Symbol));
        } else if let [b'\'', code, b'\'', ..] = *self.rest.as_bytes() {
            self.rest = &self.rest[3..];
            return Ok(self.program.exprs.constant(code.into(), Type::I64));
        }
        let word = self.take(|c| c.is_alphanumeric() || "_$.[]".contains(c));
        let number = match word {
            "" => return Err("an operand is missing".into()),
            "false" => Ok(0),
            "true" => Ok(1),
            _ => word.strip_prefix("0x").map_or(word.parse(), |hex| i64::from_str_radix(hex, 16)),
        };
        match number {
            Ok(value) => Ok(self.program.exprs.constant(value, Type::I64)),
            Err(_) => self.named(word),
        }
    }

    fn named(&mut self, path: &str) -> Parsed {
        if let Some((variables, selector)) = self.variable(path) {
            let [variable] = variables[..] else {
                return Err(format!("more than one variable is called `{path}`"));
            };
            let missing = || format!("`{path}` is not a single value; an index must be a number");
            return self.cell(variable, selector).ok_or_else(missing);
        }
        let program = &mut *self.program;
        let short = path.rsplit('.').next().unwrap_or(path);
        if let Some(value) = program.constant_named(short) {
            let used = program.exprs.names().find(|known| known.1 == short);
            let is_symbol = used.map_or(program.symbols.find(short) == Some(value), |(id, _)| {
                program.exprs.ty(id) == Type::Symbol
            });
            return Ok(program
                .exprs
                .constant(value, if is_symbol { Type::Symbol } else { Type::I64 }));
        } else if let Some(symbol) = program.symbols.find(short) {
            return Ok(program.exprs.constant(symbol, Type::Symbol));
        }
        let variables = program.variables.values().iter().filter(|known| !known.is_temporary());
        let constants = program.exprs.names().map(|(_, name)| name);
        let nearest =
            nearest_name(path, variables.map(|known| known.name.as_str()).chain(constants));
        let hint =
            nearest.map(|name| format!("; the nearest name is `{name}`")).unwrap_or_default();
        Err(format!("`{path}` is no constant, global or variable of the main loop{hint}"))
    }

    /// The variables that a path may start with, and the rest of it. A leading class or instance
    /// name is optional. Globals hide the main loop's variables.
    fn variable<'p>(&self, path: &'p str) -> Option<(Vec<VarId>, &'p str)> {
        let without_owner = path.split_once('.').map(|(_, rest)| rest);
        [Some(path), without_owner].into_iter().flatten().find_map(|path| {
            let ends = path.match_indices(['.', '[']).map(|(at, _)| at).chain([path.len()]);
            ends.rev().find_map(|end| Some((self.variables_called(&path[..end])?, &path[end..])))
        })
    }

    fn variables_called(&self, name: &str) -> Option<Vec<VarId>> {
        [None, Some(self.entry)].into_iter().find_map(|owner| {
            let found = self.program.variables.iter().filter(|(_, variable)| {
                let short = variable.name.rsplit('.').next();
                variable.owner == owner && (variable.name == name || short == Some(name))
            });
            let mut found: Vec<VarId> = found.map(|(id, _)| id).collect();
            if found.iter().any(|&id| self.start.memory.home(id).is_some()) {
                // Those of the loop itself, not of the functions that it calls to read.
                found.retain(|&id| self.start.memory.home(id).is_some());
            }
            (!found.is_empty()).then_some(found)
        })
    }

    fn cell(&mut self, variable: VarId, selector: &str) -> Option<ExprId> {
        let home = Address { object: self.start.object_of(variable), offset: 0 };
        let is_pointer = self.program.variables[variable].scalar_type() == Some(Type::Pointer);
        let pointee = || Some(Address::from_pointer(self.start.memory.get(home)?).object);
        let object = if is_pointer { pointee()? } else { home.object };
        let shape = self.start.shape_of(self.program, object)?.clone();
        let offset = (0..shape.cells()?.min(MAX_CELLS)).find(|&offset| {
            let path = shape.cell_path(offset);
            path == selector || (is_pointer && path.strip_prefix("[0]") == Some(selector))
        })?;
        let exprs = &mut self.program.exprs;
        let index = exprs.constant(offset as i64, Type::Index);
        let place = match shape {
            _ if is_pointer => {
                let pointer = exprs.add(Expr::Var(variable), Type::Pointer);
                Expr::Deref(exprs.add(Expr::Offset(pointer, index), Type::Pointer))
            }
            Shape::Scalar(_) => Expr::Var(variable),
            _ => Expr::Cell(variable, index),
        };
        Some(exprs.add(place, shape.cell_type(offset)))
    }

    fn number(&mut self, id: ExprId) -> Parsed {
        match self.program.exprs.ty(id) {
            Type::I64 => Ok(id),
            ty if ty.is_integer() => Ok(self.program.exprs.add(Expr::Cast(id), Type::I64)),
            _ => Err("a value that is not a number is used as one".into()),
        }
    }

    fn truth(&mut self, id: ExprId) -> Parsed {
        if self.program.exprs.ty(id) == Type::Bool {
            return Ok(id);
        }
        let (value, zero) = (self.number(id)?, self.program.exprs.constant(0, Type::I64));
        Ok(self.program.exprs.add(Expr::Compare(CompareOp::NotEqual, value, zero), Type::Bool))
    }

    fn eat(&mut self, text: &str) -> bool {
        self.rest = self.rest.trim_start();
        self.rest.strip_prefix(text).map(|rest| self.rest = rest).is_some()
    }

    fn take(&mut self, wanted: impl Fn(char) -> bool) -> &'a str {
        let (taken, rest) =
            self.rest.split_at(self.rest.find(|c| !wanted(c)).unwrap_or(self.rest.len()));
        self.rest = rest;
        taken
    }
}
