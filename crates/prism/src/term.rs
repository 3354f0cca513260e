//! Expressions with their names resolved. All values are `f64`, which holds 32-bit integers exactly.

use wherefore_source::{Diagnostic, Span};

use crate::model::Variable;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    Bool,
    Int,
    Double,
}

impl Type {
    pub(crate) fn admits(self, other: Self) -> bool {
        self == other || (self, other) == (Self::Double, Self::Int)
    }

    pub(crate) fn described(self) -> &'static str {
        match self {
            Self::Bool => "a Boolean",
            Self::Int => "an integer",
            Self::Double => "a number",
        }
    }

    pub(crate) fn show(self, value: f64) -> String {
        match self {
            Self::Bool => (value != 0.0).to_string(),
            _ => value.to_string(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Not,
    And,
    Or,
    Implies,
    Iff,
    If,
    Equal,
    NotEqual,
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
    Negate,
    Add,
    Subtract,
    Multiply,
    Divide,
    Power,
    Modulo,
    Logarithm,
    Min,
    Max,
    Floor,
    Ceil,
    Round,
}

impl Operator {
    /// Its value for `a`, and `b` and `c` if it takes them.
    #[inline(always)]
    pub fn of(self, a: f64, b: f64, c: f64) -> f64 {
        match self {
            Self::Not => f64::from(a == 0.0),
            Self::And => f64::from(a != 0.0 && b != 0.0),
            Self::Or => f64::from(a != 0.0 || b != 0.0),
            Self::Implies => f64::from(a == 0.0 || b != 0.0),
            Self::If if a != 0.0 => b,
            Self::If => c,
            Self::Equal | Self::Iff => f64::from(a == b),
            Self::NotEqual => f64::from(a != b),
            Self::Less => f64::from(a < b),
            Self::LessEqual => f64::from(a <= b),
            Self::Greater => f64::from(a > b),
            Self::GreaterEqual => f64::from(a >= b),
            Self::Negate => 0.0 - a,
            Self::Add => a + b,
            Self::Subtract => a - b,
            Self::Multiply => a * b,
            Self::Divide => a / b,
            Self::Power => a.powf(b),
            Self::Modulo if b > 0.0 => (a as i64).rem_euclid(b as i64) as f64,
            Self::Modulo => f64::NAN,
            Self::Logarithm => a.ln() / b.ln(),
            Self::Min => a.min(b),
            Self::Max => a.max(b),
            Self::Floor => a.floor(),
            Self::Ceil => a.ceil(),
            Self::Round => (a + 0.5).floor(),
        }
    }

    /// Encloses its values for operands within bounds. Truth that is in doubt spans 0 and 1.
    fn bounds(self, [a, b, c]: [[f64; 2]; 3]) -> [f64; 2] {
        const ANY: [f64; 2] = [f64::NEG_INFINITY, f64::INFINITY];
        let is_point = [a, b, c].iter().all(|[low, high]| low == high);
        match self {
            _ if is_point => {}
            Self::Equal | Self::NotEqual | Self::Iff if a[0] <= b[1] && b[0] <= a[1] => {
                return [0.0, 1.0];
            }
            Self::Divide if b[0] <= 0.0 && b[1] >= 0.0 => return ANY,
            Self::Modulo => return [0.0, b[1]],
            Self::Power | Self::Logarithm => return ANY,
            _ => {}
        }
        // What is left is monotone in each operand, so its extremes lie at the corners.
        let corners = [0, 1, 2, 3, 4, 5, 6, 7].map(|n| self.of(a[n & 1], b[n >> 1 & 1], c[n >> 2]));
        if corners.iter().any(|corner| corner.is_nan()) {
            return ANY;
        }
        [f64::min, f64::max].map(|extreme| corners.into_iter().fold(corners[0], extreme))
    }

    /// The type of its result, or the operand that does not fit and the type that would.
    pub(crate) fn result(self, operands: &[Type]) -> Result<Type, (usize, Type)> {
        let all = |from: usize, wanted: Type| {
            let misfit = (from..operands.len()).find(|&index| !wanted.admits(operands[index]));
            misfit.map_or(Ok(()), |index| Err((index, wanted)))
        };
        let alike = |from: usize| {
            let wanted = if operands[from] == Type::Bool { Type::Bool } else { Type::Double };
            let is_whole = operands[from..].iter().all(|&operand| operand == Type::Int);
            all(from, wanted).map(|()| if is_whole { Type::Int } else { wanted })
        };
        match self {
            Self::Not | Self::And | Self::Or | Self::Implies | Self::Iff => {
                all(0, Type::Bool).map(|()| Type::Bool)
            }
            Self::If if operands[0] != Type::Bool => Err((0, Type::Bool)),
            Self::If => alike(1),
            Self::Equal | Self::NotEqual => alike(0).map(|_| Type::Bool),
            Self::Less | Self::LessEqual | Self::Greater | Self::GreaterEqual => {
                all(0, Type::Double).map(|()| Type::Bool)
            }
            Self::Divide | Self::Logarithm => all(0, Type::Double).map(|()| Type::Double),
            Self::Modulo => all(0, Type::Int).map(|()| Type::Int),
            Self::Floor | Self::Ceil | Self::Round => all(0, Type::Double).map(|()| Type::Int),
            _ => all(0, Type::Double).and_then(|()| alike(0)),
        }
    }
}

/// Where a variable lies in a state. It is stored as its distance from `low`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Field {
    pub(crate) word: u32,
    pub(crate) shift: u32,
    pub(crate) mask: u32,
    pub(crate) low: i32,
}

impl Field {
    /// The index of the variable that lies here.
    pub(crate) fn index(self, variables: &[Variable]) -> usize {
        variables.partition_point(|it| (it.field.word, it.field.shift) < (self.word, self.shift))
    }

    #[inline]
    pub(crate) fn bits(self, state: &[u64]) -> u32 {
        (state[self.word as usize] >> self.shift) as u32 & self.mask
    }

    #[inline]
    pub(crate) fn read(self, state: &[u64]) -> i32 {
        self.low.wrapping_add_unsigned(self.bits(state))
    }

    /// The bits to flip in its word to make it `value`.
    #[inline]
    pub(crate) fn flips(self, state: &[u64], value: i32) -> u64 {
        u64::from(value.wrapping_sub(self.low) as u32 ^ self.bits(state)) << self.shift
    }

    pub(crate) fn write(self, state: &mut [u64], value: i32) {
        state[self.word as usize] ^= self.flips(state, value);
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Term {
    Constant(f64),
    Variable(Field),
    Apply(Box<Application>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Application {
    operator: Operator,
    /// Those that the operator does not take are constants.
    operands: [Term; 3],
    is_whole: bool,
    span: Span,
}

impl Term {
    pub(crate) fn apply(operator: Operator, operands: Vec<Self>, result: Type, span: Span) -> Self {
        let mut given = operands.into_iter();
        let operands = [(); 3].map(|()| given.next().unwrap_or(Self::Constant(0.0)));
        let is_constant = operands.iter().all(|operand| operand.constant().is_some());
        let is_whole = result == Type::Int;
        let term = Self::Apply(Box::new(Application { operator, operands, is_whole, span }));
        // A fault may lie in a branch that is never taken, so it waits for the evaluation.
        is_constant.then(|| term.value(&[]).ok()).flatten().map_or(term, Self::Constant)
    }

    pub(crate) fn constant(&self) -> Option<f64> {
        if let Self::Constant(value) = *self { Some(value) } else { None }
    }

    /// True is 1 and false is 0.
    #[inline]
    pub fn value(&self, state: &[u64]) -> Result<f64, Diagnostic> {
        let mut faulty = None;
        let value = self.evaluate(state, &mut faulty);
        faulty.map_or(Ok(value), |application| Err(application.fault()))
    }

    #[inline]
    pub fn holds(&self, state: &[u64]) -> Result<bool, Diagnostic> {
        Ok(self.value(state)? != 0.0)
    }

    #[inline(always)]
    fn evaluate<'a>(&'a self, state: &[u64], faulty: &mut Option<&'a Application>) -> f64 {
        match self {
            Self::Constant(value) => *value,
            Self::Variable(field) => f64::from(field.read(state)),
            Self::Apply(application) => application.evaluate(state, faulty),
        }
    }

    /// Appends its conjuncts, from left to right.
    pub(crate) fn split(self, conjuncts: &mut Vec<Self>) {
        match self {
            Self::Apply(application) if application.operator == Operator::And => {
                application.operands.into_iter().take(2).for_each(|part| part.split(conjuncts));
            }
            _ => conjuncts.push(self),
        }
    }

    /// Encloses its values in the states whose variables lie between those of `low` and `high`.
    pub(crate) fn bounds(&self, low: &[u64], high: &[u64]) -> [f64; 2] {
        match self {
            Self::Constant(value) => [*value; 2],
            Self::Variable(field) => [low, high].map(|state| f64::from(field.read(state))),
            Self::Apply(application) => {
                let operands = application.operands.each_ref().map(|it| it.bounds(low, high));
                application.operator.bounds(operands)
            }
        }
    }

    /// Adds the variables that it reads.
    pub(crate) fn collect_fields(&self, fields: &mut Vec<Field>) {
        match self {
            Self::Variable(field) if !fields.contains(field) => fields.push(*field),
            Self::Apply(application) => {
                application.operands.iter().for_each(|operand| operand.collect_fields(fields));
            }
            _ => {}
        }
    }
}

impl Application {
    fn evaluate<'a>(&'a self, state: &[u64], faulty: &mut Option<&'a Self>) -> f64 {
        let [first, second, third] = &self.operands;
        let a = first.evaluate(state, faulty);
        let value = match self.operator {
            Operator::And if a == 0.0 => return 0.0,
            Operator::Or if a != 0.0 => return 1.0,
            Operator::Implies if a == 0.0 => return 1.0,
            Operator::If => return if a != 0.0 { second } else { third }.evaluate(state, faulty),
            operator @ (Operator::Multiply | Operator::Divide | Operator::Power) => {
                let b = second.evaluate(state, faulty);
                let value = operator.of(a, b, 0.0);
                // A rate that became 0 would take its step with it.
                if value.abs() < f64::MIN_POSITIVE && a.is_normal() && b.is_normal() {
                    faulty.get_or_insert(self);
                }
                value
            }
            operator => operator.of(a, second.evaluate(state, faulty), 0.0),
        };
        if value.is_nan() || self.is_whole && f64::from(value as i32) != value {
            faulty.get_or_insert(self);
        }
        value
    }

    #[cold]
    fn fault(&self) -> Diagnostic {
        Diagnostic::error(
            self.span,
            match self.operator {
                Operator::Modulo => "the divisor of `mod` is not positive",
                Operator::Power if self.is_whole => {
                    "this power of integers is not a 32-bit integer"
                }
                _ if self.is_whole => "integer overflow: the result does not fit in 32 bits",
                Operator::Multiply | Operator::Divide | Operator::Power => {
                    "the result of this operation is not a number, or too small for a double"
                }
                _ => "the result of this operation is not a number",
            },
        )
    }
}
