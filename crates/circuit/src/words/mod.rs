//! What the words of a circuit are used for: which latches are modes and which count, and at which
//! values something happens. It is all guessed, and only steers engines.

mod forms;
mod nearness;

use std::rc::Rc;

use crate::tuning::{MAX_CUTS, MAX_MEASURES_PER_LATCH};
use crate::{Binary, Circuit, Graph, Node, Op, mask};
use forms::{Form, Forms};

pub struct Words {
    /// By latch.
    pub kinds: Vec<Kind>,
    pub measures: Vec<Measure>,
    /// By input.
    pub inputs: Vec<Hints>,
    /// By latch: whether it only serves to close a lasso.
    pub is_ghost: Vec<bool>,
}

pub enum Kind {
    /// A flag or a mode, which is only ever set to these constants.
    Enumerated(Vec<u128>),
    /// With its place among the measures.
    Number(usize),
}

/// A latch that is a number, or a sum of such that is compared, as `now - since` is.
pub struct Measure {
    /// Latches, each with its factor.
    pub terms: Vec<(usize, i64)>,
    pub width: u32,
    /// Sorted, and without a sign. Some comparison tells each from the value below it.
    pub cuts: Vec<u128>,
    /// What a step adds when it counts, or 0.
    pub step: i64,
}

/// The values of an input that are worth a try.
#[derive(Clone, Default)]
pub struct Hints {
    pub values: Vec<u128>,
    /// The inputs and latches that it is compared with, each with an offset.
    pub partners: Vec<(Node, i64)>,
}

impl Measure {
    pub fn value(&self, state: &[u128]) -> u128 {
        let terms =
            self.terms.iter().map(|&(latch, factor)| state[latch].wrapping_mul(factor as u128));
        terms.fold(0, u128::wrapping_add) & mask(self.width)
    }

    /// Its value, given the word of each latch.
    pub fn build(&self, graph: &mut Graph, words: &[Node]) -> Node {
        let mut sum = graph.constant(self.width, 0);
        for &(latch, factor) in &self.terms {
            let word = graph.resize(words[latch], self.width, false);
            let times = graph.constant(self.width, factor.unsigned_abs().into());
            let term = graph.mul(word, times);
            sum = if factor < 0 { graph.sub(sum, term) } else { graph.add(sum, term) };
        }
        sum
    }
}

impl Words {
    pub fn of(circuit: &Circuit) -> Self {
        let (graph, is_ghost) = (&circuit.graph, ghosts(circuit));
        let is_lasso = |bad: usize| circuit.lassos.iter().any(|lasso| lasso.bad == bad);
        let bad = circuit.bad.iter().enumerate().filter(|it| !is_lasso(it.0));
        let real = circuit.latches.iter().zip(&is_ghost).filter(|it| !it.1);
        let roots = bad.map(|it| it.1.condition).chain(real.map(|it| it.0.next));
        let is_used = graph.support(roots.chain(circuit.constraints.iter().copied()));
        let forms = forms::forms(graph, &is_used);
        let inputs = vec![Hints::default(); circuit.inputs.len()];
        let mut words = Self { kinds: Vec::new(), measures: Vec::new(), inputs, is_ghost };
        words.classify(circuit, &forms);
        for node in graph.nodes().filter(|node| is_used[node.index()]) {
            match graph.op(node) {
                Op::Binary(operator @ (Binary::Eq | Binary::Ult | Binary::Slt), left, right) => {
                    let [left, right] = [left, right].map(|it| &forms[it.index()].some);
                    for (a, b) in left.iter().flat_map(|a| right.iter().map(move |b| (a, b))) {
                        words.note_comparison(graph, operator, a, b);
                    }
                    if operator == Binary::Slt {
                        graph.op(node).operands().for_each(|it| words.note_sign(graph, it, &forms));
                    }
                }
                Op::SignExtend(inner) => words.note_sign(graph, inner, &forms),
                _ => {}
            }
        }
        for measure in &mut words.measures {
            measure.cuts.retain(|&cut| cut != 0);
            measure.cuts.sort_unstable();
        }
        words
    }

    fn classify(&mut self, circuit: &Circuit, forms: &[Rc<Forms>]) {
        let graph = &circuit.graph;
        let next = |latch: usize| &*forms[circuit.latches[latch].next.index()];
        for (index, latch) in circuit.latches.iter().enumerate() {
            let width = graph.width(latch.node);
            let (mut copied, mut values) = (vec![index], Vec::new());
            let (mut is_enumerated, mut at) = (true, 0);
            while let Some(&source) = copied.get(at).filter(|_| is_enumerated) {
                at += 1;
                values.extend(circuit.latches[source].initial);
                is_enumerated = !next(source).is_open;
                for form in &next(source).some {
                    match (&form.terms[..], form.constant) {
                        ([], constant) => values.push(constant as u128 & mask(width)),
                        (&[(leaf, 1)], 0) if let Op::Latch(other) = graph.op(leaf) => {
                            copied.extend(Some(other).filter(|it| !copied.contains(it)));
                        }
                        _ => is_enumerated = false,
                    }
                }
            }
            if is_enumerated || self.is_ghost[index] {
                values.sort_unstable();
                values.dedup();
                self.kinds.push(Kind::Enumerated(values));
                continue;
            }
            let is_own = |form: &&Form| form.terms == [(latch.node, 1)] && form.constant != 0;
            let steps = next(index).some.iter().filter(is_own).map(|form| form.constant);
            let step = steps.min_by_key(|&step| (step.unsigned_abs(), step < 0)).unwrap_or(0);
            let mut measure = Measure { terms: vec![(index, 1)], width, cuts: Vec::new(), step };
            // It stays at the values to which it is reset.
            for value in values {
                measure.cut(value as i64);
                measure.cut((value as i64).wrapping_add(1));
            }
            self.kinds.push(Kind::Number(self.measures.len()));
            self.measures.push(measure);
        }
    }

    /// The measure of these terms, which is made if there is room.
    fn measure(&mut self, graph: &Graph, terms: &[(Node, i64)]) -> Option<&mut Measure> {
        let own = |&(leaf, factor): &(Node, i64)| match graph.op(leaf) {
            Op::Latch(latch) if let Kind::Number(own) = self.kinds[latch] => {
                Some((latch, factor, own))
            }
            _ => None,
        };
        let parts = terms.iter().map(own).collect::<Option<Vec<_>>>()?;
        let terms = Vec::from_iter(parts.iter().map(|&(latch, factor, _)| (latch, factor)));
        let at = match parts[..] {
            [] => return None,
            [(_, 1, own)] => own,
            _ if let Some(known) = self.measures.iter().position(|it| it.terms == terms) => known,
            _ if self.measures.len() >= MAX_MEASURES_PER_LATCH * self.kinds.len() => return None,
            _ => {
                let steps = parts.iter().map(|it| it.1.wrapping_mul(self.measures[it.2].step));
                let step = steps.fold(0, i64::wrapping_add);
                let width = parts.iter().map(|it| self.measures[it.2].width).max()?;
                self.measures.push(Measure { terms, width, cuts: Vec::new(), step });
                self.measures.len() - 1
            }
        };
        Some(&mut self.measures[at])
    }

    fn note_comparison(&mut self, graph: &Graph, operator: Binary, left: &Form, right: &Form) {
        // The measure goes on the left, so that `now - since` keeps its sign.
        let is_swapped = left.terms.is_empty();
        let (own, other) = if is_swapped { (right, left) } else { (left, right) };
        let Some(Form { terms, constant }) = own.plus(-1, other) else { return };
        let (before, after) = (constant.wrapping_neg(), other.constant);
        for &(leaf, factor) in &terms {
            let Op::Input(input) = graph.op(leaf) else { continue };
            let (Hints { values, partners }, offset) =
                (&mut self.inputs[input], before / factor.abs());
            let offset = if factor < 0 { offset.wrapping_neg() } else { offset };
            match terms.iter().find(|it| it.0 != leaf) {
                Some(&(partner, _)) => add(partners, (partner, offset)),
                None => add(values, offset as u128 & mask(graph.width(leaf))),
            }
        }
        let Some(measure) = self.measure(graph, &terms) else { return };
        let offsets: &[i64] = match (operator, is_swapped || !other.terms.is_empty()) {
            (Binary::Eq, _) => &[0, 1],
            (_, true) if !is_swapped => &[0, 1],
            (_, true) => &[1],
            (_, false) => &[0],
        };
        for &offset in offsets {
            measure.cut(before.wrapping_add(offset));
            measure.cut(after.wrapping_add(offset));
        }
        if measure.terms.len() > 1 {
            measure.cut(1);
        }
    }

    fn note_sign(&mut self, graph: &Graph, word: Node, forms: &[Rc<Forms>]) {
        for form in &forms[word.index()].some {
            let is_full = |it: &(Node, i64)| graph.width(it.0) == graph.width(word);
            if form.terms.iter().all(is_full)
                && let Some(measure) = self.measure(graph, &form.terms)
            {
                add(&mut measure.cuts, 1 << (measure.width - 1));
            }
        }
    }
}

impl Measure {
    fn cut(&mut self, value: i64) {
        add(&mut self.cuts, value as u128 & mask(self.width));
    }
}

fn add<T: PartialEq>(list: &mut Vec<T>, item: T) {
    if list.len() < MAX_CUTS && !list.contains(&item) {
        list.push(item);
    }
}

fn ghosts(circuit: &Circuit) -> Vec<bool> {
    let graph = &circuit.graph;
    let mut reads_mark = Vec::with_capacity(graph.len());
    for node in graph.nodes() {
        let is_mark = circuit.loop_input.is_some_and(|input| graph.op(node) == Op::Input(input));
        reads_mark.push(is_mark || graph.op(node).operands().any(|it| reads_mark[it.index()]));
    }
    circuit.latches.iter().map(|latch| reads_mark[latch.next.index()]).collect()
}
