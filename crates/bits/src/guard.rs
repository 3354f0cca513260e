//! The branches that lead to a state, as a list whose start it shares with other states.

use std::rc::Rc;

use imbl::GenericHashMap;
use imbl::shared_ptr::RcK;
use rustc_hash::FxBuildHasher;
use wherefore_circuit::{Binary, Node, Op};

use crate::tuning::GUARD_DEPTH;
use crate::words::Words;

#[derive(Clone)]
pub(crate) struct Guard(Rc<Link>);

struct Link {
    outer: Option<Guard>,
    depth: u32,
    condition: Node,
    /// The conjunction of all.
    all: Node,
    /// The conditions that follow from them by their form.
    known: GenericHashMap<Node, bool, FxBuildHasher, RcK>,
}

impl Guard {
    pub(crate) fn always(words: &Words) -> Self {
        let (condition, all) = (words.yes, words.yes);
        Self(Link { outer: None, depth: 0, condition, all, known: Default::default() }.into())
    }

    pub(crate) fn all(&self) -> Node {
        self.0.all
    }

    pub(crate) fn and(&self, condition: Node, words: &mut Words) -> Self {
        if condition == words.yes {
            return self.clone();
        }
        let (mut known, mut pending) = (self.0.known.clone(), vec![(condition, true, GUARD_DEPTH)]);
        while let Some((node, holds, depth)) = pending.pop() {
            match (words.graph.op(node), holds) {
                (Op::Not(of), _) => pending.push((of, !holds, depth)),
                _ if known.insert(node, holds).is_some() || depth == 0 => {}
                (Op::Binary(Binary::And, a, b), true) | (Op::Binary(Binary::Or, a, b), false) => {
                    pending.extend([a, b].map(|it| (it, holds, depth - 1)));
                }
                _ => {}
            }
        }
        let (all, depth) = (words.and(self.all(), condition), self.0.depth + 1);
        Self(Link { outer: Some(self.clone()), depth, condition, all, known }.into())
    }

    pub(crate) fn decides(&self, condition: Node, words: &Words) -> Option<bool> {
        self.decides_within(condition, words, if self.0.depth == 0 { 0 } else { GUARD_DEPTH })
    }

    fn decides_within(&self, condition: Node, words: &Words, depth: u32) -> Option<bool> {
        let inner = |it| self.decides_within(it, words, depth.checked_sub(1)?);
        match words.graph.op(condition) {
            Op::Constant(value) => Some(value == 1),
            Op::Not(of) => Some(!self.decides_within(of, words, depth)?),
            _ if let Some(&known) = self.0.known.get(&condition) => Some(known),
            Op::Binary(op @ (Binary::And | Binary::Or), a, b) => {
                let (decisive, both) = (Some(op == Binary::Or), [inner(a), inner(b)]);
                if both.contains(&decisive) { decisive } else { both[0].and(both[1]) }
            }
            _ => None,
        }
    }

    /// The word without the choices that the guard makes.
    pub(crate) fn narrowed(&self, mut word: Node, words: &Words) -> Node {
        while let Op::Ite(condition, then, otherwise) = words.graph.op(word)
            && let Some(holds) = self.decides(condition, words)
        {
            word = if holds { then } else { otherwise };
        }
        word
    }

    /// The longest start that the two have in common.
    fn common<'a>(&'a self, other: &'a Self) -> &'a Self {
        let (mut a, mut b) = (self, other);
        while a.all() != b.all() {
            let deeper = if a.0.depth >= b.0.depth { &mut a } else { &mut b };
            *deeper = deeper.0.outer.as_ref().expect("a common root");
        }
        a
    }

    pub(crate) fn common_depth(&self, other: &Self) -> u32 {
        self.common(other).0.depth
    }

    /// What it adds to a start of it.
    fn beyond(&self, start: &Self, words: &mut Words) -> Node {
        let links = std::iter::successors(Some(self), |it| it.0.outer.as_ref());
        let added =
            Vec::from_iter(links.take_while(|it| it.all() != start.all()).map(|it| it.0.condition));
        words.graph.all(added.into_iter().rev())
    }

    /// The guard of the two states together, and the condition that tells the first from the other.
    pub(crate) fn join(&self, other: &Self, words: &mut Words) -> (Self, Node) {
        let start = self.common(other);
        let (own, others) = (self.beyond(start, words), other.beyond(start, words));
        let either = words.or(own, others);
        let is_own = if self.0.depth <= other.0.depth { own } else { words.not(others) };
        (start.and(either, words), is_own)
    }
}

/// A long list would overflow the stack.
impl Drop for Link {
    fn drop(&mut self) {
        let mut next = self.outer.take();
        while let Some(mut link) = next.and_then(|it| Rc::into_inner(it.0)) {
            next = link.outer.take();
        }
    }
}
