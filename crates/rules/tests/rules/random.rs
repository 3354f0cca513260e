//! Random rule systems with few states but all the awkward features: narrow and unsigned types,
//! casts, arrays, pointers, loops, calls, faults, rejections, and inputs that are computed with.

use fastrand::Rng;

const VARIABLES: [&str; 6] = ["a", "b", "c", "t[0]", "t[a % 2]", "*p"];
const ATOMS: [&str; 9] =
    ["iA", "iB", "iC", "oX", "oY", "(a == 1)", "(b > 0)", "(c < 2)", "(n >= 2)"];

pub(crate) struct Writer {
    rng: Rng,
    labels: usize,
}

impl Writer {
    pub(crate) fn new(seed: u64) -> Self {
        Self { rng: Rng::with_seed(seed), labels: 0 }
    }

    fn pick<'a>(&mut self, options: &[&'a str]) -> &'a str {
        options[self.rng.usize(..options.len())]
    }

    pub(crate) fn program(&mut self) -> String {
        let rules: String = (0..self.rng.usize(3..8)).map(|_| self.rule()).collect();
        let (input, parameter) = (
            self.pick(&["signed char", "unsigned char"]),
            self.pick(&["int", "unsigned", "signed char"]),
        );
        format!(
            "#include <stdio.h>\n#include <stdlib.h>\nextern void __VERIFIER_error(int);\nextern {input} sense(void);\n\
             unsigned char a; int b; unsigned c; int n; int t[2]; int *p = &t[1];\n\
             static int bounded(int x) {{ return x > 2 ? 2 : x < -1 ? -1 : x; }}\n\
             static void react({parameter} input) {{\n{rules}}}\n\
             int main(void) {{ for (;;) {{ {input} input = sense(); react(input); }} }}\n"
        )
    }

    fn rule(&mut self) -> String {
        let (guard, body) =
            (self.guard(2), (0..self.rng.usize(1..4)).map(|_| self.action()).collect::<String>());
        let trigger = match self.rng.u8(..6) {
            0 => String::new(),
            1 => format!("input > {} && ", self.rng.i32(-3..130)),
            _ => format!("input == {} && ", self.rng.u8(1..4)),
        };
        format!("  if ({trigger}{guard}) {{ {body}{}}}\n", self.pick(&["return; ", ""]))
    }

    fn guard(&mut self, depth: u8) -> String {
        match self.rng.u8(..if depth == 0 { 4 } else { 7 }) {
            0 => format!("n {} {}", self.pick(&["==", ">=", "!=", "<"]), self.rng.i32(-2..7)),
            1 => format!(
                "{} {} {}",
                self.value(1),
                self.pick(&["==", "!=", "<", ">="]),
                self.value(1)
            ),
            2 | 3 => format!(
                "{} {} {}",
                self.pick(&VARIABLES),
                self.pick(&["==", "!=", "<=", ">"]),
                self.rng.i32(-1..3)
            ),
            4 => format!("!({})", self.guard(depth - 1)),
            _ => format!(
                "({} {} {})",
                self.guard(depth - 1),
                self.pick(&["&&", "||"]),
                self.guard(depth - 1)
            ),
        }
    }

    fn value(&mut self, depth: u8) -> String {
        match self.rng.u8(..if depth == 0 { 7 } else { 12 }) {
            0 | 1 => self.rng.i32(-1..4).to_string(),
            2 => "input".into(),
            3..7 => self.pick(&VARIABLES).into(),
            7 => format!("({} ? {} : {})", self.guard(0), self.value(0), self.value(0)),
            8 => format!("({}){}", self.pick(&["unsigned", "signed char", "_Bool"]), self.value(0)),
            _ => {
                let operator = self.pick(&["+", "-", "+", "*", "&", "^", "/", "%"]);
                format!("({} {operator} {})", self.value(depth - 1), self.value(0))
            }
        }
    }

    fn action(&mut self) -> String {
        match self.rng.u8(..16) {
            0 | 1 => format!("printf(\"%d\\n\", {}); ", self.pick(&["24", "25", "24 + b"])),
            2 | 3 => {
                self.labels += 1;
                format!("if ({}) __VERIFIER_error({}); ", self.guard(1), self.labels)
            }
            4 => "fprintf(stderr, \"no\\n\"); ".into(),
            5 => self
                .pick(&[
                    "n += n < 6 ? 2 : 0; ",
                    "if (n < 5) n++; ",
                    "if (n > -2) n -= 1; ",
                    "n = 0; ",
                ])
                .into(),
            6 => self
                .pick(&["p = &t[0]; ", "p = &b; ", "if (b == 2) exit(0); ", "t[b] = 1; "])
                .into(),
            7 => format!("for (int i = 0; i < 2; i++) t[i] = bounded(t[i] + {}); ", self.value(0)),
            8 | 9 => format!("{} = {}; ", self.pick(&VARIABLES), self.rng.u8(..3)),
            10 => format!("{} = {} % 3; ", self.pick(&VARIABLES), self.value(2)),
            _ => format!("{} = bounded({}); ", self.pick(&VARIABLES), self.value(2)),
        }
    }

    pub(crate) fn formula(&mut self, depth: u8) -> String {
        match self.rng.u8(..if depth == 0 { 1 } else { 6 }) {
            0 => self.pick(&ATOMS).into(),
            1..4 => {
                format!("{} ({})", self.pick(&["G", "F", "X", "!", "G"]), self.formula(depth - 1))
            }
            _ => format!(
                "({}) {} ({})",
                self.formula(depth - 1),
                self.pick(&["U", "W", "->", "||"]),
                self.formula(depth - 1)
            ),
        }
    }
}
