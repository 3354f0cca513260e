//! Formulas as the user wrote them.

use std::fmt;

use rustc_hash::FxHashMap;
use wherefore_source::{Diagnostic, Span};

/// A valuation has one bit for each atom.
const MAX_ATOMS: usize = 64;
/// An acceptance mask has one bit for each of `F`, `G`, `U`, `W` and `R`.
const MAX_FIXPOINTS: usize = 64;
const MAX_NODES: usize = 10_000;
/// Printing and translation recurse this deep.
pub(crate) const MAX_DEPTH: usize = 500;

/// A proposition about one position of a run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Atom {
    /// Without quotes and comments, and with comparisons spelled as in C.
    pub text: String,
    /// Of its first use.
    pub span: Span,
    pub form: Form,
}

/// How an atom is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Plain,
    Quoted,
    /// With an `&` or `|` that works on bits because of its operands' types.
    BitTest,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Unary {
    Not,
    Next,
    Eventually,
    Always,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Binary {
    And,
    Or,
    Implies,
    Equivalent,
    Until,
    WeakUntil,
    Release,
}

/// Operands are indices of earlier nodes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Node {
    Constant(bool),
    Atom(usize),
    Unary(Unary, usize),
    Binary(Binary, usize, usize),
}

#[derive(Clone, Debug)]
pub struct Formula {
    pub(crate) nodes: Vec<Node>,
    pub(crate) root: usize,
    atoms: Vec<Atom>,
}

impl Formula {
    pub fn constant(value: bool) -> Self {
        Self { nodes: vec![Node::Constant(value)], root: 0, atoms: Vec::new() }
    }

    /// Distinct by text, in the order of their first use.
    pub fn atoms(&self) -> &[Atom] {
        &self.atoms
    }

    /// The number of its different subformulas.
    pub fn size(&self) -> usize {
        self.nodes.len()
    }

    /// Whether it speaks of more than one position.
    pub fn is_temporal(&self) -> bool {
        self.nodes.iter().any(|node| match *node {
            Node::Unary(operator, _) => operator != Unary::Not,
            Node::Binary(operator, ..) => {
                matches!(operator, Binary::Until | Binary::WeakUntil | Binary::Release)
            }
            Node::Constant(_) | Node::Atom(_) => false,
        })
    }

    /// Whether its syntax alone shows that every violation has a bad prefix.
    pub fn is_safety(&self) -> bool {
        // For each node: whether it is safe as it stands, and whether its negation is.
        let mut safe: Vec<(bool, bool)> = Vec::with_capacity(self.nodes.len());
        for node in &self.nodes {
            safe.push(match *node {
                Node::Constant(_) | Node::Atom(_) => (true, true),
                Node::Unary(Unary::Not, a) => (safe[a].1, safe[a].0),
                Node::Unary(Unary::Next, a) => safe[a],
                Node::Unary(Unary::Eventually, a) => (false, safe[a].1),
                Node::Unary(Unary::Always, a) => (safe[a].0, false),
                Node::Binary(operator, a, b) => {
                    let (plain, negated) = (safe[a].0 && safe[b].0, safe[a].1 && safe[b].1);
                    match operator {
                        Binary::And | Binary::Or => (plain, negated),
                        Binary::Implies => (safe[a].1 && safe[b].0, safe[a].0 && safe[b].1),
                        Binary::Equivalent => (plain && negated, plain && negated),
                        Binary::Until => (false, negated),
                        Binary::WeakUntil | Binary::Release => (plain, false),
                    }
                }
            });
        }
        safe[self.root].0
    }

    /// "If all assumptions hold, so does the guarantee". The guarantee's atoms keep their numbers.
    /// Fails if the whole passes a limit on formulas.
    pub fn implies(assumptions: &[Self], guarantee: &Self) -> Result<Self, Diagnostic> {
        let span = guarantee.atoms.first().map_or(Span::NONE, |atom| atom.span);
        let mut builder = Builder::default();
        let mut root = builder.import(guarantee, span)?;
        for assumption in assumptions.iter().rev() {
            let premise = builder.import(assumption, span)?;
            root = builder.add(Node::Binary(Binary::Implies, premise, root), span)?;
        }
        Ok(builder.finish(root))
    }

    /// "This is never true".
    pub fn never(&self) -> Result<Self, Diagnostic> {
        let span = self.atoms.first().map_or(Span::NONE, |atom| atom.span);
        let mut builder = Builder::default();
        let own = builder.import(self, span)?;
        let denied = builder.add(Node::Unary(Unary::Not, own), span)?;
        let root = builder.add(Node::Unary(Unary::Always, denied), span)?;
        Ok(builder.finish(root))
    }

    /// "This is true, or at some time the atom is".
    pub fn or_eventually(&self, atom: &str) -> Result<Self, Diagnostic> {
        let span = self.atoms.first().map_or(Span::NONE, |atom| atom.span);
        let mut builder = Builder::default();
        let own = builder.import(self, span)?;
        let atom = builder.atom(Atom { text: atom.to_owned(), span, form: Form::Quoted })?;
        let later = builder.add(Node::Unary(Unary::Eventually, atom), span)?;
        let root = builder.add(Node::Binary(Binary::Or, own, later), span)?;
        Ok(builder.finish(root))
    }

    /// The subformula at a node, with just its own atoms.
    pub(crate) fn part(&self, root: usize, is_negated: bool) -> Self {
        let mut is_used = vec![false; root + 1];
        is_used[root] = true;
        for node in (0..=root).rev() {
            match self.nodes[node] {
                Node::Unary(_, a) if is_used[node] => is_used[a] = true,
                Node::Binary(_, a, b) if is_used[node] => (is_used[a], is_used[b]) = (true, true),
                _ => {}
            }
        }
        let (mut nodes, mut atoms, mut copies) = (Vec::new(), Vec::new(), vec![0; root + 1]);
        for node in (0..=root).filter(|&node| is_used[node]) {
            copies[node] = nodes.len();
            nodes.push(match self.nodes[node] {
                Node::Atom(index) => {
                    atoms.push(self.atoms[index].clone());
                    Node::Atom(atoms.len() - 1)
                }
                Node::Unary(operator, a) => Node::Unary(operator, copies[a]),
                Node::Binary(operator, a, b) => Node::Binary(operator, copies[a], copies[b]),
                constant => constant,
            });
        }
        if is_negated {
            nodes.push(Node::Unary(Unary::Not, copies[root]));
        }
        Self { root: nodes.len() - 1, nodes, atoms }
    }

    /// For a formula without temporal operators: its value, given those of its atoms.
    pub fn fold<T: Copy>(&self, logic: &mut impl Logic<T>) -> T {
        let mut values: Vec<T> = Vec::with_capacity(self.nodes.len());
        for &node in &self.nodes {
            values.push(match node {
                Node::Constant(value) => logic.constant(value),
                Node::Atom(index) => logic.atom(&self.atoms[index]),
                Node::Unary(_, a) => logic.not(values[a]),
                Node::Binary(Binary::And, a, b) => logic.and(values[a], values[b]),
                Node::Binary(Binary::Or, a, b) => {
                    let unless = logic.not(values[a]);
                    logic.implies(unless, values[b])
                }
                Node::Binary(Binary::Implies, a, b) => logic.implies(values[a], values[b]),
                Node::Binary(_, a, b) => logic.equivalent(values[a], values[b]),
            });
        }
        values[self.root]
    }

    fn write(&self, node: usize, nested: bool, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (open, close) = if nested { ("(", ")") } else { ("", "") };
        match self.nodes[node] {
            Node::Constant(value) => write!(out, "{value}"),
            Node::Atom(index) => match self.atoms[index].text.as_str() {
                text if !crate::syntax::reads_as_atom(text) => match text.contains('"') {
                    true => write!(out, "‘{text}’"),
                    false => write!(out, "\"{text}\""),
                },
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
        }
    }
}

/// The connectives over some kind of truth value.
pub trait Logic<T> {
    fn constant(&mut self, value: bool) -> T;
    fn atom(&mut self, atom: &Atom) -> T;
    fn not(&mut self, operand: T) -> T;
    fn and(&mut self, left: T, right: T) -> T;
    fn equivalent(&mut self, left: T, right: T) -> T;

    fn implies(&mut self, premise: T, conclusion: T) -> T {
        let denied = self.not(conclusion);
        let refuted = self.and(premise, denied);
        self.not(refuted)
    }
}

impl fmt::Display for Formula {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write(self.root, false, out)
    }
}

/// Shares equal subformulas and enforces the limits.
#[derive(Default)]
pub(crate) struct Builder {
    nodes: Vec<Node>,
    depths: Vec<usize>,
    numbers: FxHashMap<Node, usize>,
    atoms: Vec<Atom>,
    fixpoints: usize,
}

impl Builder {
    pub(crate) fn atom(&mut self, atom: Atom) -> Result<usize, Diagnostic> {
        let span = atom.span;
        let index =
            self.atoms.iter().position(|known| known.text == atom.text).unwrap_or_else(|| {
                self.atoms.push(atom);
                self.atoms.len() - 1
            });
        if index >= MAX_ATOMS {
            return Err(too_large(span, MAX_ATOMS, "different atoms"));
        }
        self.add(Node::Atom(index), span)
    }

    pub(crate) fn add(&mut self, node: Node, span: Span) -> Result<usize, Diagnostic> {
        if let Some(&known) = self.numbers.get(&node) {
            return Ok(known);
        }
        let depth = match node {
            Node::Constant(_) | Node::Atom(_) => 0,
            Node::Unary(_, a) => self.depths[a] + 1,
            Node::Binary(_, a, b) => self.depths[a].max(self.depths[b]) + 1,
        };
        self.fixpoints += usize::from(matches!(
            node,
            Node::Unary(Unary::Eventually | Unary::Always, _)
                | Node::Binary(Binary::Until | Binary::WeakUntil | Binary::Release, ..)
        ));
        if depth > MAX_DEPTH {
            return Err(too_large(span, MAX_DEPTH, "levels of nesting"));
        } else if self.fixpoints > MAX_FIXPOINTS {
            return Err(too_large(span, MAX_FIXPOINTS, "of the operators F, G, U, W and R"));
        } else if self.nodes.len() == MAX_NODES {
            return Err(too_large(span, MAX_NODES, "operators"));
        }
        self.numbers.insert(node, self.nodes.len());
        self.nodes.push(node);
        self.depths.push(depth);
        Ok(self.nodes.len() - 1)
    }

    fn import(&mut self, formula: &Formula, span: Span) -> Result<usize, Diagnostic> {
        let mut copies = Vec::with_capacity(formula.nodes.len());
        for &node in &formula.nodes {
            copies.push(match node {
                Node::Constant(_) => self.add(node, span),
                Node::Atom(index) => self.atom(formula.atoms[index].clone()),
                Node::Unary(operator, a) => self.add(Node::Unary(operator, copies[a]), span),
                Node::Binary(operator, a, b) => {
                    self.add(Node::Binary(operator, copies[a], copies[b]), span)
                }
            }?);
        }
        Ok(copies[formula.root])
    }

    pub(crate) fn finish(self, root: usize) -> Formula {
        Formula { nodes: self.nodes, root, atoms: self.atoms }
    }
}

pub(crate) fn too_large(span: Span, limit: usize, what: &str) -> Diagnostic {
    Diagnostic::error(span, format!("this formula has more than {limit} {what}"))
        .with_help("split it into several properties")
}
