//! LTL over Promela's expressions, with Spin's precedence.

use wherefore_source::Diagnostic;

use super::expressions::{CONJUNCTION, MAX_OPERATORS};
use super::{Parsed, Reader};
use crate::Temporal;
use crate::program::Expr;

/// `[]` and `<>` bind more loosely than `U`, and more tightly than `&&`.
const ALWAYS: u8 = 4;
const NEXT: u8 = 6;

impl Reader {
    pub(crate) fn condition(&mut self) -> Parsed<Expr> {
        self.expression()
    }

    pub(crate) fn formula(&mut self) -> Parsed<Temporal> {
        let (start, mut atoms) = (self.peek(0).span, Vec::new());
        let text = self.temporal(0, &mut atoms)?;
        while self.accept(";") {}
        Temporal::new(&text, atoms).map_err(|error| Diagnostic::error(start, error.message()))
    }

    fn pair(&self) -> (&str, &str) {
        (&self.peek(0).text, &self.peek(1).text)
    }

    /// Gives the formula in the common syntax, with an atom `pN` for each expression.
    fn temporal(&mut self, floor: u8, atoms: &mut Vec<Expr>) -> Parsed<String> {
        let mut left = self.nested(|reader| reader.temporal_operand(atoms))?;
        for _ in 0..=MAX_OPERATORS {
            let (symbol, level, tokens) = match self.pair() {
                ("->" | "implies", _) => ("->", 1, 1),
                ("<", "->") => ("<->", 1, 2),
                ("equivalent", _) => ("<->", 1, 1),
                ("||", _) => ("|", 2, 1),
                ("\\", "/") => ("|", 2, 2),
                ("&&", _) => ("&", 3, 1),
                ("/", "\\") => ("&", 3, 2),
                ("U" | "until" | "stronguntil", _) => ("U", 5, 1),
                ("W" | "weakuntil", _) => ("W", 5, 1),
                ("V" | "R" | "release", _) => ("R", 5, 1),
                _ => return Ok(left),
            };
            if level <= floor {
                return Ok(left);
            }
            (0..tokens).for_each(|_| drop(self.next()));
            left = format!("({left} {symbol} {})", self.temporal(level, atoms)?);
        }
        Err(self.too_many_operators())
    }

    fn temporal_operand(&mut self, atoms: &mut Vec<Expr>) -> Parsed<String> {
        // Whatever reads as an expression is one.
        let (ahead, read) = (self.ahead.len(), self.behind.len());
        let error = match self.tighter_than(CONJUNCTION) {
            Ok(Expr::Constant(value)) => return Ok((value != 0).to_string()),
            Ok(atom) => {
                let index = atoms.iter().position(|known| *known == atom).unwrap_or(atoms.len());
                atoms.extend((index == atoms.len()).then_some(atom));
                return Ok(format!("p{index}"));
            }
            Err(error) => error,
        };
        let mut taken = self.behind.split_off(read);
        taken.truncate(ahead - self.ahead.len());
        self.insert(taken);
        let (symbol, level, tokens) = match self.pair() {
            ("(", _) => return self.between("(", ")", |reader| reader.temporal(0, atoms)),
            ("[", "]") => ("G", ALWAYS, 2),
            ("<", ">") => ("F", ALWAYS, 2),
            ("always" | "G", _) => ("G", ALWAYS, 1),
            ("eventually" | "F", _) => ("F", ALWAYS, 1),
            ("next" | "X", _) => ("X", NEXT, 1),
            ("!" | "not", _) => ("!", NEXT, 1),
            _ => return Err(error),
        };
        (0..tokens).for_each(|_| drop(self.next()));
        Ok(format!("({symbol} {})", self.temporal(level, atoms)?))
    }
}
