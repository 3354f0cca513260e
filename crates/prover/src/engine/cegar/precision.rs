//! What the abstraction keeps: array cells, and how many polyhedra a loop head may have.

use std::collections::{BTreeMap, BTreeSet};

use wherefore_flow::{Flow, NodeId};
use wherefore_smt::{Node, Term, Terms};

use crate::proof::show;
use crate::tuning::MAX_MODULUS;

#[derive(Clone, Copy)]
pub(super) struct Level {
    /// How many polyhedra a cutpoint takes as they come, before it starts to join and widen.
    pub(super) delay: usize,
    /// How many of the program's tests keep joined polyhedra apart.
    pub(super) tests: usize,
    /// Whether cells at symbolic indices are kept.
    pub(super) has_ghosts: bool,
    /// How many operations on polyhedra a round may take.
    pub(super) effort: usize,
}

const fn level(delay: usize, tests: usize, has_ghosts: bool, effort: usize) -> Level {
    Level { delay, tests, has_ghosts, effort }
}

const LEVELS: [Level; 7] = [
    level(0, 0, true, 60_000),
    level(1, 4, true, 100_000),
    level(250, 0, false, 400_000),
    level(3, 9, true, 400_000),
    level(2500, 2, false, 4_000_000),
    level(40, 6, true, 20_000_000),
    level(100_000, 2, false, usize::MAX),
];

#[derive(Default)]
pub(super) struct Precision {
    pub(super) step: usize,
    /// The index set of each array.
    indices: BTreeMap<Term, BTreeSet<Vec<Term>>>,
}

impl Precision {
    pub(super) fn level(&self) -> Level {
        LEVELS[self.step]
    }

    /// Goes to the next level, if there is one, and says what that changes.
    pub(super) fn sharpen(&mut self) -> Option<String> {
        let Level { delay, tests, .. } = LEVELS.get(self.step + 1)?;
        self.step += 1;
        Some(format!("widen after {delay} polyhedra, split by up to {tests} tests"))
    }

    /// False if the cell is kept already.
    pub(super) fn keep(&mut self, flow: &Flow, array: Term, index: Vec<Term>) -> bool {
        self.indices.entry(flow.original(array)).or_default().insert(index)
    }

    /// The kept cells of an array variable.
    pub(super) fn cells(&self, flow: &Flow, terms: &mut Terms, array: Term) -> Vec<Term> {
        let indices = self.indices.get(&flow.original(array)).into_iter().flatten();
        let active =
            indices.filter(|index| self.level().has_ghosts || !flow.ghosts.contains(&index[0]));
        active.map(|index| terms.read(array, index)).collect()
    }

    pub(super) fn describe(&self, flow: &Flow, terms: &mut Terms) -> String {
        let cells: Vec<_> =
            self.indices.keys().flat_map(|&array| self.cells(flow, terms, array)).collect();
        show::cells(flow, terms, &cells)
    }

    /// For each node, the terms that are dimensions of its polyhedra, rising: integer variables,
    /// kept cells, ghosts and remainders.
    pub(super) fn atoms(&self, flow: &Flow, terms: &mut Terms) -> Vec<Vec<Term>> {
        let remainders = if self.step == 0 { Vec::new() } else { remainders(flow, terms) };
        let atoms = |node: NodeId| {
            let mut atoms = flow.ghosts.to_vec();
            for &variable in &flow.nodes[node].live {
                if terms.is_array(variable) {
                    atoms.extend(self.cells(flow, terms, variable));
                } else {
                    atoms.push(variable);
                    atoms.extend(remainders.iter().filter(|it| it.0 == variable).map(|it| it.1));
                }
            }
            atoms.sort_unstable();
            atoms
        };
        (0..flow.nodes.len()).map(atoms).collect()
    }
}

/// Variables with those of their remainders that the program may care about.
fn remainders(flow: &Flow, terms: &mut Terms) -> Vec<(Term, Term)> {
    let mut found = BTreeSet::new();
    for term in terms.subterms(flow.edges().flat_map(|edge| edge.terms())) {
        if let Node::Modulo(dividend, modulus) = *terms.node(term)
            && terms.as_number(modulus).is_some_and(|it| *it <= MAX_MODULUS.into())
        {
            for (variable, _) in terms.summands(dividend).0 {
                found.extend(
                    terms
                        .variable(variable)
                        .is_some()
                        .then(|| (variable, terms.modulo(variable, modulus))),
                );
            }
        }
    }
    found.into_iter().filter(|it| it.0 != it.1).collect()
}
