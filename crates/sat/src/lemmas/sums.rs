//! Guesses that a counter equals a sum: of the modes that other words are in, and of other numbers.
//! The factors solve a linear system, with an equation for each state that random runs have reached.

use wherefore_circuit::{Circuit, Graph, Kind, Node, Words, signed};
use wherefore_system::{Budget, Stop};

use crate::tuning::{MAX_SUM_FACTOR, MAX_SUM_UNKNOWNS, SUM_NEIGHBOURS, WORK_PER_VISIT};

/// The system is solved modulo this prime.
const PRIME: u64 = (1 << 31) - 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Term {
    One,
    /// 1 if the latch has the value, or else 0.
    Mode(usize, u128),
    Number(usize),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Sum {
    pub(super) counter: usize,
    terms: Vec<(Term, i64)>,
}

impl Term {
    fn latch(self) -> Option<usize> {
        match self {
            Self::One => None,
            Self::Mode(latch, _) | Self::Number(latch) => Some(latch),
        }
    }

    fn value(self, circuit: &Circuit, state: &[u128]) -> u64 {
        match self {
            Self::One => 1,
            Self::Mode(latch, value) => (state[latch] == value).into(),
            Self::Number(latch) => {
                let width = circuit.graph.width(circuit.latches[latch].node);
                signed(state[latch], width).rem_euclid(PRIME.into()) as u64
            }
        }
    }
}

impl Sum {
    /// One that all the samples fit, with small whole factors.
    pub(super) fn guess(
        (circuit, words): (&Circuit, &Words),
        counter: usize,
        samples: &[&[u128]],
        budget: &Budget,
    ) -> Result<Option<Self>, Stop> {
        let unknowns = unknowns(circuit, words, counter);
        let (mut system, mut terms) = (System::default(), Vec::<(Term, u64)>::new());
        let own = |state| Term::Number(counter).value(circuit, state);
        // Only the samples that the current solution does not fit become equations.
        while let Some(state) = samples.iter().find(|state| {
            let products =
                terms.iter().map(|&(term, times)| term.value(circuit, state) * times % PRIME);
            products.sum::<u64>() % PRIME != own(state)
        }) {
            let work = unknowns.len() * system.rows.len() / 4 + samples.len() * terms.len() / 4;
            budget.count(work as u64 * WORK_PER_VISIT);
            budget.check()?;
            let row = unknowns.iter().map(|term| term.value(circuit, state)).chain([own(state)]);
            if !system.add(row.collect()) {
                return Ok(None);
            }
            let solution = system.rows.iter().map(|(at, row)| (unknowns[*at], row[unknowns.len()]));
            terms = solution.filter(|term| term.1 != 0).collect();
        }
        let whole = |(term, times): (Term, u64)| {
            let times = if times > PRIME / 2 { times as i64 - PRIME as i64 } else { times as i64 };
            (term == Term::One || times.abs() <= MAX_SUM_FACTOR).then_some((term, times))
        };
        let terms = terms.into_iter().map(whole).collect::<Option<Vec<_>>>();
        let terms = terms.filter(|terms| terms.iter().any(|term| term.0 != Term::One));
        Ok(terms.map(|mut terms| {
            terms.sort_by_key(|term| term.0.latch());
            Self { counter, terms }
        }))
    }

    /// Whether the samples have each mode of its words. If not, a term may be missing.
    pub(super) fn has_all_modes(&self, words: &Words, samples: &[&[u128]]) -> bool {
        self.terms.iter().filter_map(|term| term.0.latch()).all(|latch| match &words.kinds[latch] {
            Kind::Enumerated(values) => {
                values.iter().all(|&it| samples.iter().any(|state| state[latch] == it))
            }
            Kind::Number(_) => true,
        })
    }

    /// A term for each of its latches, given the word of each.
    pub(super) fn build(&self, graph: &mut Graph, words: &[Node]) -> Vec<Node> {
        let width = graph.width(words[self.counter]);
        let zero = graph.constant(width, 0);
        let mut parts = Vec::new();
        // The modes of one latch exclude each other, which saves the solver their adders.
        for group in self.terms.chunk_by(|a, b| a.0.latch() == b.0.latch()) {
            let mut part = zero;
            for &(term, times) in group {
                let factor = graph.constant(width, times as u128);
                part = match term {
                    Term::One => factor,
                    Term::Mode(latch, value) => {
                        let is_in = graph.eq_constant(words[latch], value);
                        graph.ite(is_in, factor, part)
                    }
                    Term::Number(latch) => {
                        let number = graph.resize(words[latch], width, true);
                        let size = graph.constant(width, times.unsigned_abs().into());
                        let product = graph.mul(number, size);
                        if times < 0 { graph.neg(product) } else { product }
                    }
                };
            }
            parts.push(part);
        }
        parts
    }
}

/// Of terms that the samples cannot tell apart, the solution has the first.
fn unknowns(circuit: &Circuit, words: &Words, counter: usize) -> Vec<Term> {
    let mut near = circuit.nearest_latches(circuit.latches[counter].next, SUM_NEIGHBOURS);
    near.retain(|&latch| latch != counter && !words.is_ghost[latch]);
    near.sort_by_key(|&latch| circuit.graph.width(circuit.latches[latch].node) == 1);
    let mut terms = vec![Term::One];
    for latch in near {
        match &words.kinds[latch] {
            Kind::Number(_) => terms.push(Term::Number(latch)),
            Kind::Enumerated(values) => {
                let others =
                    values.iter().filter(|&&it| Some(it) != circuit.latches[latch].initial);
                terms.extend(others.map(|&value| Term::Mode(latch, value)));
            }
        }
    }
    terms.truncate(MAX_SUM_UNKNOWNS);
    terms.sort_by_key(|term| matches!(term, Term::Number(_)));
    terms
}

/// In reduced row echelon form: each row with the place of its leading 1.
#[derive(Default)]
struct System {
    rows: Vec<(usize, Vec<u64>)>,
}

impl System {
    /// The row ends with the right side. False if the system then has no solution.
    fn add(&mut self, mut row: Vec<u64>) -> bool {
        self.rows.iter().for_each(|(lead, known)| eliminate(&mut row, *lead, known));
        let Some(lead) = row[..row.len() - 1].iter().position(|&it| it != 0) else { return false };
        let inverse = inverse(row[lead]);
        row.iter_mut().for_each(|it| *it = *it * inverse % PRIME);
        self.rows.iter_mut().for_each(|(_, known)| eliminate(known, lead, &row));
        self.rows.push((lead, row));
        true
    }
}

fn eliminate(row: &mut [u64], lead: usize, by: &[u64]) {
    let factor = PRIME - row[lead];
    if factor != PRIME {
        row.iter_mut().zip(by).for_each(|(it, &other)| *it = (*it + factor * other) % PRIME);
    }
}

/// By Fermat's little theorem.
fn inverse(value: u64) -> u64 {
    (0..u32::BITS).rev().fold(1, |power, bit| {
        let square = power * power % PRIME;
        if (PRIME - 2) >> bit & 1 == 1 { square * value % PRIME } else { square }
    })
}
