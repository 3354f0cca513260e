//! The functions of `<math.h>` whose last bits each library chooses for itself.

/// A function by its place in the table. The interpreter takes its value from this machine's
/// library. No circuit or formula has it, so proofs by those hold for any value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Elementary(u8);

struct Entry {
    name: &'static str,
    operands: usize,
    double: fn(f64, f64) -> f64,
    float: fn(f32, f32) -> f32,
}

macro_rules! table {
    ($($name:literal $operands:literal $function:expr;)*) => {
        &[$(Entry { name: $name, operands: $operands, double: $function, float: $function }),*]
    };
}

const TABLE: &[Entry] = table! {
    "sin" 1 |x, _| x.sin();
    "cos" 1 |x, _| x.cos();
    "tan" 1 |x, _| x.tan();
    "asin" 1 |x, _| x.asin();
    "acos" 1 |x, _| x.acos();
    "atan" 1 |x, _| x.atan();
    "sinh" 1 |x, _| x.sinh();
    "cosh" 1 |x, _| x.cosh();
    "tanh" 1 |x, _| x.tanh();
    "exp" 1 |x, _| x.exp();
    "exp2" 1 |x, _| x.exp2();
    "expm1" 1 |x, _| x.exp_m1();
    "log" 1 |x, _| x.ln();
    "log2" 1 |x, _| x.log2();
    "log10" 1 |x, _| x.log10();
    "log1p" 1 |x, _| x.ln_1p();
    "cbrt" 1 |x, _| x.cbrt();
    "atan2" 2 |y, x| y.atan2(x);
    "pow" 2 |x, y| x.powf(y);
    "hypot" 2 |x, y| x.hypot(y);
    "fmod" 2 |x, y| x % y;
};

impl Elementary {
    /// By the name of its form for `double`.
    pub fn named(name: &str) -> Option<Self> {
        TABLE.iter().position(|it| it.name == name).map(|at| Self(at as u8))
    }

    pub fn operands(self) -> usize {
        TABLE[usize::from(self.0)].operands
    }

    pub(crate) fn apply(self, is_float: bool, a: f64, b: f64) -> f64 {
        let entry = &TABLE[usize::from(self.0)];
        if is_float { (entry.float)(a as f32, b as f32).into() } else { (entry.double)(a, b) }
    }
}
