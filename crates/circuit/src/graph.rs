//! The expression graph: each expression is stored once, after its operands.

use rustc_hash::FxHashMap;

pub const MAX_WIDTH: u32 = 128;

/// A word of 1 to [`MAX_WIDTH`] bits. A condition is a word of one bit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Node(u32);

impl Node {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// The operators of SMT-LIB's bit-vectors. All are total, and arithmetic wraps.
/// Both operands have one width, except in `Concat`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Binary {
    And,
    Or,
    Xor,
    Add,
    Sub,
    Mul,
    /// By zero: all ones.
    Udiv,
    /// By zero: the dividend.
    Urem,
    /// Rounds towards zero. By zero: 1 for a negative dividend, else -1.
    Sdiv,
    /// Has the sign of the dividend. By zero: the dividend.
    Srem,
    /// In all shifts the distance is unsigned, and may exceed the width.
    Shl,
    Lshr,
    Ashr,
    Eq,
    Ult,
    Slt,
    /// The left operand gives the high bits.
    Concat,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Constant(u128),
    /// An index into the circuit's inputs.
    Input(usize),
    /// An index into the circuit's latches.
    Latch(usize),
    Not(Node),
    Binary(Binary, Node, Node),
    Ite(Node, Node, Node),
    ZeroExtend(Node),
    SignExtend(Node),
    /// As many bits as the node is wide, from bit `low` upwards.
    Slice {
        of: Node,
        low: u32,
    },
}

impl Op {
    pub fn operands(self) -> impl Iterator<Item = Node> {
        let operands = match self {
            Self::Constant(_) | Self::Input(_) | Self::Latch(_) => [None; 3],
            Self::Not(of) | Self::ZeroExtend(of) | Self::SignExtend(of) => [Some(of), None, None],
            Self::Slice { of, .. } => [Some(of), None, None],
            Self::Binary(_, left, right) => [Some(left), Some(right), None],
            Self::Ite(condition, then, otherwise) => [Some(condition), Some(then), Some(otherwise)],
        };
        operands.into_iter().flatten()
    }

    /// The same operator on other operands.
    pub(crate) fn map(self, new: impl Fn(Node) -> Node) -> Self {
        match self {
            Self::Constant(_) | Self::Input(_) | Self::Latch(_) => self,
            Self::Not(of) => Self::Not(new(of)),
            Self::Binary(operator, left, right) => Self::Binary(operator, new(left), new(right)),
            Self::Ite(condition, then, otherwise) => {
                Self::Ite(new(condition), new(then), new(otherwise))
            }
            Self::ZeroExtend(of) => Self::ZeroExtend(new(of)),
            Self::SignExtend(of) => Self::SignExtend(new(of)),
            Self::Slice { of, low } => Self::Slice { of: new(of), low },
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Term {
    op: Op,
    width: u32,
}

/// Expressions, and their builder, which folds constants. Widths that do not fit an operator are a
/// defect of the caller, and panic.
#[derive(Clone, Debug, Default)]
pub struct Graph {
    terms: Vec<Term>,
    known: FxHashMap<Term, Node>,
}

impl Graph {
    pub fn len(&self) -> usize {
        self.terms.len()
    }

    pub fn is_empty(&self) -> bool {
        self.terms.is_empty()
    }

    /// All nodes, each after its operands.
    pub fn nodes(&self) -> impl DoubleEndedIterator<Item = Node> + use<> {
        (0..self.terms.len() as u32).map(Node)
    }

    /// The node with this [`Node::index`].
    pub fn node(&self, index: usize) -> Node {
        assert!(index < self.len());
        Node(index as u32)
    }

    /// For a graph that belongs to no circuit.
    pub fn input(&mut self, index: usize, width: u32) -> Node {
        self.intern(Op::Input(index), width)
    }

    /// A node's value, given those of its operands. None for an input or a latch.
    pub fn evaluate(&self, node: Node, value: impl Fn(Node) -> u128) -> Option<u128> {
        crate::word::evaluate(self, self.op(node), self.width(node), value)
    }

    pub fn op(&self, node: Node) -> Op {
        self.terms[node.index()].op
    }

    pub fn width(&self, node: Node) -> u32 {
        self.terms[node.index()].width
    }

    pub fn as_constant(&self, node: Node) -> Option<u128> {
        match self.op(node) {
            Op::Constant(value) => Some(value),
            _ => None,
        }
    }

    /// For each node, whether one of the roots is computed from it within a step.
    pub fn support(&self, roots: impl IntoIterator<Item = Node>) -> Vec<bool> {
        let mut needed = vec![false; self.len()];
        let mut pending: Vec<Node> = roots.into_iter().collect();
        while let Some(node) = pending.pop() {
            if !std::mem::replace(&mut needed[node.index()], true) {
                pending.extend(self.op(node).operands());
            }
        }
        needed
    }

    pub(crate) fn intern(&mut self, op: Op, width: u32) -> Node {
        assert!((1..=MAX_WIDTH).contains(&width), "a word of {width} bits");
        debug_assert!(op.operands().all(|operand| operand.index() < self.len()));
        let term = Term { op, width };
        *self.known.entry(term).or_insert_with(|| {
            let node = Node(u32::try_from(self.terms.len()).expect("fewer than 2^32 nodes"));
            self.terms.push(term);
            node
        })
    }
}
