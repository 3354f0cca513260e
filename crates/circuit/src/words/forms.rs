//! What each word may be, as sums of latches and inputs. Widths and guards are ignored, so these are
//! guesses: they steer engines, and no verdict rests on them.

use std::rc::Rc;

use crate::tuning::{MAX_CONSTANTS, MAX_FORMS, MAX_TERMS};
use crate::{Binary, Graph, Node, Op, mask, signed};

/// A constant and multiples of leaves, which are sorted.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Form {
    pub(super) terms: Vec<(Node, i64)>,
    pub(super) constant: i64,
}

impl Form {
    pub(super) fn plus(&self, factor: i64, other: &Self) -> Option<Self> {
        let mut terms = self.terms.clone();
        for &(leaf, times) in &other.terms {
            let added = times.checked_mul(factor)?;
            match terms.binary_search_by_key(&leaf, |term| term.0) {
                Ok(at) => terms[at].1 = terms[at].1.checked_add(added)?,
                Err(at) => terms.insert(at, (leaf, added)),
            }
        }
        terms.retain(|term| term.1 != 0);
        let constant = self.constant.checked_add(other.constant.checked_mul(factor)?)?;
        (terms.len() <= MAX_TERMS).then_some(Self { terms, constant })
    }
}

#[derive(Clone, Default, PartialEq)]
pub(super) struct Forms {
    pub(super) some: Vec<Form>,
    /// Whether it may be something else too.
    pub(super) is_open: bool,
}

impl Forms {
    fn new(mut all: Vec<Form>, mut is_open: bool) -> Self {
        all.sort_by(|a, b| {
            let size = |it: &Form| (it.terms.len(), it.constant.unsigned_abs());
            size(a).cmp(&size(b)).then_with(|| a.cmp(b))
        });
        all.dedup();
        let mut sums = all.split_off(all.partition_point(|form| form.terms.is_empty()));
        is_open |= all.len() > MAX_CONSTANTS || sums.len() > MAX_FORMS;
        all.truncate(MAX_CONSTANTS);
        sums.truncate(MAX_FORMS);
        all.append(&mut sums);
        Self { some: all, is_open }
    }

    /// Its constants as a word of this width without a sign has them.
    fn without_sign(self: &Rc<Self>, width: u32) -> Rc<Self> {
        let is_negative = |form: &Form| form.terms.is_empty() && form.constant < 0;
        if !self.some.iter().any(is_negative) {
            return self.clone();
        }
        let mut all = self.some.clone();
        for form in all.iter_mut().filter(|form| is_negative(form)) {
            form.constant &= mask(width) as i64;
        }
        Self::new(all, self.is_open).into()
    }

    fn combine(&self, other: &Self, join: impl Fn(&Form, &Form) -> Option<Form>) -> Self {
        let pairs = self.some.iter().flat_map(|a| other.some.iter().map(move |b| (a, b)));
        let joined: Vec<_> = pairs.filter_map(|(a, b)| join(a, b)).collect();
        let is_lossy = joined.len() < self.some.len() * other.some.len();
        Self::new(joined, self.is_open || other.is_open || is_lossy)
    }
}

/// By node. Those that are not used have none.
pub(super) fn forms(graph: &Graph, is_used: &[bool]) -> Vec<Rc<Forms>> {
    let constant = |constant| Form { terms: Vec::new(), constant };
    let unknown = Rc::new(Forms { some: Vec::new(), is_open: true });
    let bit = Rc::new(Forms::new(vec![constant(0), constant(1)], false));
    let mut all: Vec<Rc<Forms>> = Vec::with_capacity(graph.len());
    for node in graph.nodes() {
        let of = |node: Node| &all[node.index()];
        let single = |form| Rc::new(Forms { some: vec![form], is_open: false });
        all.push(match graph.op(node) {
            _ if !is_used[node.index()] => unknown.clone(),
            _ if graph.width(node) == 1 => bit.clone(),
            Op::Constant(value) => single(constant(signed(value, graph.width(node)) as i64)),
            Op::Input(_) | Op::Latch(_) => single(Form { terms: vec![(node, 1)], constant: 0 }),
            Op::ZeroExtend(inner) => of(inner).without_sign(graph.width(inner)),
            Op::SignExtend(inner) | Op::Slice { of: inner, low: 0 } => of(inner).clone(),
            Op::Ite(_, then, otherwise) => either(of(then), of(otherwise)),
            Op::Binary(Binary::Add, a, b) => of(a).combine(of(b), |a, b| a.plus(1, b)).into(),
            Op::Binary(Binary::Sub, a, b) => of(a).combine(of(b), |a, b| a.plus(-1, b)).into(),
            Op::Binary(Binary::Mul, a, b) => {
                let times = |a: &Form, b: &Form| {
                    constant(0).plus(b.constant, a).filter(|_| b.terms.is_empty())
                };
                of(a).combine(of(b), times).into()
            }
            // As in `turn = (turn + 1) % 4`, which counts.
            Op::Binary(Binary::Urem | Binary::Srem | Binary::And, a, _) => {
                Rc::new(Forms { is_open: true, ..Forms::clone(of(a)) })
            }
            _ => unknown.clone(),
        });
    }
    all
}

fn either(a: &Rc<Forms>, b: &Rc<Forms>) -> Rc<Forms> {
    let has = |whole: &Forms, part: &Forms| {
        (whole.is_open || !part.is_open) && part.some.iter().all(|form| whole.some.contains(form))
    };
    if Rc::ptr_eq(a, b) || has(a, b) {
        a.clone()
    } else if has(b, a) {
        b.clone()
    } else {
        Forms::new([&a.some[..], &b.some].concat(), a.is_open || b.is_open).into()
    }
}
