//! Formulas as text that reads back as the same formula.

use std::fmt;

use crate::Formula;
use crate::formula::{Binary, Node, Timed, Unary};

impl fmt::Display for Formula {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write(self.root, false, out)
    }
}

impl Formula {
    fn write(&self, node: usize, nested: bool, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (open, close) = if nested { ("(", ")") } else { ("", "") };
        match self.nodes[node] {
            Node::Constant(value) => write!(out, "{value}"),
            Node::Atom(index) => match self.atoms[index].text.as_str() {
                text if !crate::syntax::reads_as_atom(text) => match text.contains('"') {
                    true => write!(out, "‘{text}’"),
                    false => write!(out, "\"{text}\""),
                },
                // Next to a past operator, such a name could be read as one.
                text @ ("Y" | "O" | "H" | "S") if nested && self.has_past() => {
                    write!(out, "({text})")
                }
                text if text.chars().all(|c| c.is_alphanumeric() || c == '_') => {
                    out.write_str(text)
                }
                text => write!(out, "{open}{text}{close}"),
            },
            Node::Unary(operator, operand) => {
                out.write_str(match operator {
                    Unary::Not => "!",
                    Unary::Next => "X ",
                    Unary::Eventually => "F ",
                    Unary::Always => "G ",
                })?;
                self.write(operand, true, out)
            }
            Node::Binary(operator, left, right) => {
                out.write_str(open)?;
                self.write(left, true, out)?;
                out.write_str(match operator {
                    Binary::And => " & ",
                    Binary::Or => " | ",
                    Binary::Implies => " -> ",
                    Binary::Equivalent => " <-> ",
                    Binary::Until => " U ",
                    Binary::WeakUntil => " W ",
                    Binary::Release => " R ",
                })?;
                self.write(right, true, out)?;
                out.write_str(close)
            }
            Node::Yesterday(operand) => {
                out.write_str("Y ")?;
                self.write(operand, true, out)
            }
            Node::Timed(operator, bounds, left, right) => {
                let bounds = bounds.map_or(String::new(), |it| format!("[{},{}]", it.low, it.high));
                let (unary, binary) = match operator {
                    Timed::Until => ("F", "U"),
                    Timed::Release => ("G", "R"),
                    Timed::Since => ("O", "S"),
                    // It has no letter as a binary operator, and is only made as `H`.
                    Timed::Trigger => ("H", ""),
                };
                if self.nodes[left] == Node::Constant(operator.is_existential()) {
                    write!(out, "{unary}{bounds} ")?;
                    return self.write(right, true, out);
                }
                out.write_str(open)?;
                self.write(left, true, out)?;
                write!(out, " {binary}{bounds} ")?;
                self.write(right, true, out)?;
                out.write_str(close)
            }
        }
    }
}
