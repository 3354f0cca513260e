//! Builds formulas. It shares equal subformulas and enforces the limits.

use rustc_hash::FxHashMap;
use wherefore_source::{Diagnostic, Span};

use crate::formula::Node;
use crate::{Atom, Formula};

/// A valuation has one bit for each atom.
const MAX_ATOMS: usize = 64;
/// Two of the bits then say where steps start and end.
const MAX_TIMED_ATOMS: usize = 62;
/// An acceptance mask has one bit for each of `F`, `G`, `U`, `W` and `R`.
const MAX_FIXPOINTS: usize = 64;
pub(crate) const MAX_NODES: usize = 10_000;
/// The direct evaluation of a lasso unrolls it for as many steps as nested bounds add up to.
pub(crate) const MAX_STEPS: u32 = 10_000_000;
/// Printing and translation recurse this deep.
pub(crate) const MAX_DEPTH: usize = 500;

#[derive(Default)]
pub(crate) struct Builder {
    nodes: Vec<Node>,
    shapes: Vec<Shape>,
    numbers: FxHashMap<Node, usize>,
    atoms: Vec<Atom>,
    fixpoints: usize,
    is_timed: bool,
}

/// What the limits need to know of a subformula.
#[derive(Clone, Copy, Default)]
struct Shape {
    depth: usize,
    steps: u32,
    has_future: bool,
}

impl Builder {
    pub(crate) fn atom(&mut self, atom: Atom) -> Result<usize, Diagnostic> {
        let (span, is_letter) = (atom.span, atom.is_letter);
        let index =
            self.atoms.iter().position(|known| known.text == atom.text).unwrap_or_else(|| {
                self.atoms.push(atom);
                self.atoms.len() - 1
            });
        self.atoms[index].is_letter |= is_letter;
        self.add(Node::Atom(index), span)
    }

    pub(crate) fn add(&mut self, node: Node, span: Span) -> Result<usize, Diagnostic> {
        if let Some(&known) = self.numbers.get(&node) {
            return Ok(known);
        }
        let mut shape = Shape { has_future: node.is_future(), ..Shape::default() };
        for inner in node.operands().map(|operand| self.shapes[operand]) {
            shape.depth = shape.depth.max(inner.depth + 1);
            shape.steps = shape.steps.max(inner.steps.saturating_add(node.steps()));
            shape.has_future |= inner.has_future;
        }
        self.fixpoints += usize::from(node.is_fixpoint());
        self.is_timed |= matches!(node, Node::Yesterday(_) | Node::Timed(..));
        let most_atoms = if self.is_timed { MAX_TIMED_ATOMS } else { MAX_ATOMS };
        if self.atoms.len() > most_atoms {
            return Err(too_large(span, most_atoms, "different atoms"));
        } else if shape.depth > MAX_DEPTH {
            return Err(too_large(span, MAX_DEPTH, "levels of nesting"));
        } else if self.fixpoints > MAX_FIXPOINTS {
            return Err(too_large(span, MAX_FIXPOINTS, "of the operators F, G, U, W and R"));
        } else if self.nodes.len() == MAX_NODES {
            return Err(too_large(span, MAX_NODES, "operators"));
        } else if shape.steps > MAX_STEPS {
            let message = format!("the bounds here add up to more than {MAX_STEPS} steps");
            return Err(Diagnostic::error(span, message));
        } else if node.is_past() && shape.has_future {
            return Err(Diagnostic::error(span, "a past operator cannot have a future one inside")
                .with_help("say it from the earlier moment: `G (a -> F[0,5] b)`, `G (a -> X b)`"));
        }
        self.numbers.insert(node, self.nodes.len());
        self.nodes.push(node);
        self.shapes.push(shape);
        Ok(self.nodes.len() - 1)
    }

    pub(crate) fn import(&mut self, formula: &Formula, span: Span) -> Result<usize, Diagnostic> {
        let mut copies = Vec::with_capacity(formula.nodes.len());
        for &node in &formula.nodes {
            copies.push(match node {
                Node::Atom(index) => self.atom(formula.atoms[index].clone()),
                _ => self.add(node.with_operands(&copies), span),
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
