//! Types and operators. All values are `f64`, which holds 32-bit integers exactly.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    Bool,
    Int,
    Double,
}

impl Type {
    pub fn admits(self, other: Self) -> bool {
        self == other || (self, other) == (Self::Double, Self::Int)
    }

    pub fn described(self) -> &'static str {
        match self {
            Self::Bool => "a Boolean",
            Self::Int => "an integer",
            Self::Double => "a number",
        }
    }

    pub fn show(self, value: f64) -> String {
        match self {
            Self::Bool => (value != 0.0).to_string(),
            _ => value.to_string(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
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

    pub(crate) fn is_arithmetic(self) -> bool {
        use Operator::{
            And, Equal, Greater, GreaterEqual, If, Iff, Implies, Less, LessEqual, Not, NotEqual, Or,
        };
        !matches!(
            self,
            Not | And
                | Or
                | Implies
                | Iff
                | If
                | Equal
                | NotEqual
                | Less
                | LessEqual
                | Greater
                | GreaterEqual
        )
    }

    /// Encloses its values for operands within bounds. Truth that is in doubt spans 0 and 1.
    pub fn bounds(self, [a, b, c]: [[f64; 2]; 3]) -> [f64; 2] {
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
    pub fn result(self, operands: &[Type]) -> Result<Type, (usize, Type)> {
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
