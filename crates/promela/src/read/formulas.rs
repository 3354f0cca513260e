//! LTL over Promela's expressions, with Spin's precedence.

use wherefore_source::Diagnostic;

use super::expressions::{CONJUNCTION, MAX_OPERATORS};
use super::tokens::spelled;
use super::{Parsed, Reader};
use crate::program::{Expr, Operator};
use crate::{Demand, Temporal};

/// Unary operators bind more tightly than all binary ones: `[] p U q` is `([] p) U q`.
const UNARY: u8 = 5;

/// Operators are in the common syntax.
enum Tree {
    Atom(Expr),
    Unary(&'static str, Box<Tree>),
    /// An implication has the text of its premise.
    Binary(&'static str, Box<[Tree; 2]>, String),
}

impl Tree {
    /// As one expression, if it speaks of one state.
    fn condition(&self) -> Option<Expr> {
        match self {
            Self::Atom(atom) => Some(atom.clone()),
            Self::Unary("!", operand) => Some(operand.condition()?.not()),
            Self::Binary(symbol @ ("&" | "|" | "->"), operands, _) => {
                let (right, left) = (operands[1].condition()?, operands[0].condition()?);
                Some(match *symbol {
                    "&" => Expr::binary(Operator::And, left, right),
                    "|" => Expr::binary(Operator::Or, left, right),
                    _ => Expr::binary(Operator::Or, left.not(), right),
                })
            }
            _ => None,
        }
    }

    /// The formula, with an atom `pN` for each expression.
    fn text(&self, atoms: &mut Vec<Expr>) -> String {
        match self {
            Self::Atom(Expr::Constant(value)) => (*value != 0).to_string(),
            Self::Atom(atom) => {
                let index = atoms.iter().position(|known| known == atom).unwrap_or(atoms.len());
                if index == atoms.len() {
                    atoms.push(atom.clone());
                }
                format!("p{index}")
            }
            Self::Unary(symbol, operand) => format!("({symbol} {})", operand.text(atoms)),
            // In `i < N -> a[i]`, the left side guards the right one.
            Self::Binary(_, operands, _)
                if operands[1].condition().is_some_and(|right| right.may_fail())
                    && let Some(whole) = self.condition() =>
            {
                Self::Atom(whole).text(atoms)
            }
            Self::Binary(symbol, operands, _) => {
                format!("({} {symbol} {})", operands[0].text(atoms), operands[1].text(atoms))
            }
        }
    }

    fn add_triggers(&self, triggers: &mut Vec<(Expr, String)>) {
        match self {
            Self::Binary("&", operands, _) => {
                operands.iter().for_each(|operand| operand.add_triggers(triggers))
            }
            Self::Unary("G", body) if let Self::Binary("->", operands, text) = &**body => {
                triggers.extend(operands[0].condition().map(|premise| (premise, text.clone())))
            }
            _ => {}
        }
    }
}

impl Reader {
    pub(crate) fn condition(&mut self) -> Parsed<Expr> {
        self.expression()
    }

    pub(crate) fn formula(&mut self) -> Parsed<Demand> {
        let (start, mut atoms) = (self.peek(0).span, Vec::new());
        let tree = self.temporal(0)?;
        while self.accept(";") {}
        Ok(match Temporal::new(&tree.text(&mut atoms), atoms) {
            Ok(mut temporal) => {
                tree.add_triggers(&mut temporal.triggers);
                Demand::Temporal(temporal)
            }
            // The text is well formed, so it has passed a limit on formulas.
            Err(error) => Demand::Unsupported(Diagnostic::error(start, error.message())),
        })
    }

    fn pair(&self) -> (&str, &str) {
        (&self.peek(0).text, &self.peek(1).text)
    }

    fn temporal(&mut self, floor: u8) -> Parsed<Tree> {
        let start = self.behind.len();
        let mut left = self.nested(Self::temporal_operand)?;
        for _ in 0..=MAX_OPERATORS {
            let (symbol, level, tokens) = match self.pair() {
                ("->" | "implies", _) => ("->", 1, 1),
                ("<", "->") => ("<->", 1, 2),
                ("equivalent", _) => ("<->", 1, 1),
                ("||", _) => ("|", 2, 1),
                ("\\", "/") => ("|", 2, 2),
                ("&&", _) => ("&", 3, 1),
                ("/", "\\") => ("&", 3, 2),
                ("U" | "until" | "stronguntil", _) => ("U", 4, 1),
                ("W" | "weakuntil", _) => ("W", 4, 1),
                ("V" | "R" | "release", _) => ("R", 4, 1),
                _ => return Ok(left),
            };
            if level <= floor {
                return Ok(left);
            }
            let premise =
                if symbol == "->" { spelled(&self.behind[start..]) } else { String::new() };
            (0..tokens).for_each(|_| drop(self.next()));
            left = Tree::Binary(symbol, Box::new([left, self.temporal(level)?]), premise);
        }
        Err(self.too_many_operators())
    }

    fn temporal_operand(&mut self) -> Parsed<Tree> {
        // Whatever reads as an expression is one.
        let (ahead, read, brackets) = (self.ahead.len(), self.behind.len(), self.brackets);
        let error = match self.tighter_than(CONJUNCTION) {
            Ok(atom) => return Ok(Tree::Atom(atom)),
            Err(error) => error,
        };
        let mut taken = self.behind.split_off(read);
        taken.truncate(ahead - self.ahead.len());
        self.insert(taken);
        self.brackets = brackets;
        let (symbol, tokens) = match self.pair() {
            ("(", _) => return self.between("(", ")", |reader| reader.temporal(0)),
            ("[", "]") => ("G", 2),
            ("<", ">") => ("F", 2),
            ("always" | "G", _) => ("G", 1),
            ("eventually" | "F", _) => ("F", 1),
            ("next" | "X", _) => ("X", 1),
            ("!" | "not", _) => ("!", 1),
            _ => return Err(error),
        };
        (0..tokens).for_each(|_| drop(self.next()));
        Ok(Tree::Unary(symbol, Box::new(self.temporal(UNARY)?)))
    }
}
