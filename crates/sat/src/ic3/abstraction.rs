//! Lets IC3 speak of only a part of the state, and of counters through predicates.
//!
//! A predecessor loses the literals of the words that are hidden, and has the predicates of a
//! counter in place of its bits. The queries stay those of the whole circuit, so each lemma is true
//! of it; but a chain of obligations need no longer be a run. Such a chain shows more of the words.

use wherefore_circuit::Lit;

use super::cube::Cube;
use super::lift::Lifted;
use crate::Problem;
use crate::unroll::Unrolling;

/// How much the lemmas may say of a word.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Detail {
    Hidden,
    /// On which side of each cut it is.
    Cuts,
    /// Also how it compares with other counters.
    Relations,
    Bits,
}

/// A latch that stands for a condition on other latches. The solvers take it to be that condition.
#[derive(Debug)]
pub(crate) struct Predicate {
    pub(crate) latch: Lit,
    pub(crate) definition: Lit,
    pub(crate) words: Vec<usize>,
    /// What one of its words must have for it to be used.
    pub(crate) detail: Detail,
}

#[derive(Debug, Default)]
pub(crate) struct Vocabulary {
    /// Sorted by latch.
    pub(crate) predicates: Vec<Predicate>,
    /// By word: whether it is a counter.
    pub(crate) is_counter: Vec<bool>,
    /// By bad condition: the predicate whose negation it is.
    pub(crate) conjectures: Vec<Option<Lit>>,
    /// The bad conditions from this one on are only means to an end, and need no run.
    pub(crate) first_auxiliary: usize,
    /// The words from this one on were added for those, and are never hidden.
    pub(crate) first_added: usize,
    /// By latch bit: its values in some reachable states, 64 to a word.
    pub(crate) samples: Vec<Vec<u64>>,
}

impl Vocabulary {
    /// The condition on real latches that a literal stands for.
    pub(crate) fn meaning(&self, lit: Lit) -> Lit {
        let found = self.predicates.binary_search_by_key(&lit.gate(), |it| it.latch.gate());
        found.map_or(lit, |at| self.predicates[at].definition.negated_if(lit.is_negated()))
    }
}

/// The detail of each word, for one bad condition.
pub(super) struct Precision(Vec<Detail>);

impl Precision {
    pub(super) fn new(vocabulary: &Vocabulary) -> Self {
        let mut details = vec![Detail::Hidden; vocabulary.first_added];
        details.resize(vocabulary.is_counter.len(), Detail::Bits);
        Self(details)
    }

    pub(super) fn predicates<'v>(
        &self,
        all: &'v Vocabulary,
    ) -> impl Iterator<Item = &'v Predicate> {
        all.predicates.iter().filter(|it| it.words.iter().any(|&word| self.0[word] >= it.detail))
    }

    /// Leaves in the cube what may be said, and puts the other literals aside.
    pub(super) fn blur(&self, problem: &Problem, model: &Unrolling, lifted: &mut Lifted) {
        let Some(vocabulary) = &problem.vocabulary else { return };
        let (mut kept, hidden): (Vec<Lit>, Vec<Lit>) =
            lifted.cube.lits().iter().partition(|&&lit| self.0[problem.word(lit)] == Detail::Bits);
        let mut counters = Vec::from_iter(hidden.iter().map(|&lit| problem.word(lit)));
        counters.dedup();
        counters.retain(|&word| self.0[word] != Detail::Hidden);
        for predicate in self.predicates(vocabulary) {
            if predicate.words.iter().any(|word| counters.contains(word))
                && let Some(value) = model.value(predicate.latch, 0)
            {
                kept.push(predicate.latch.negated_if(!value));
            }
        }
        (lifted.cube, lifted.hidden) = (Cube::from_iter(kept), hidden);
    }

    /// Shows more of the words whose literals a spurious chain has put aside. `starts_with`
    /// tells the state that it starts in. False if that would take more detail than `most`.
    pub(super) fn refine(
        &mut self,
        problem: &Problem,
        chain: &[&[Lit]],
        starts_with: impl Fn(Lit) -> bool,
        most: Detail,
    ) -> bool {
        let Some(vocabulary) = &problem.vocabulary else { return false };
        let is_hidden = |lit: &Lit| self.0[problem.word(*lit)] == Detail::Hidden;
        let hidden = |step: &&[Lit]| Vec::from_iter(step.iter().copied().filter(is_hidden));
        // A word that has left its first value on the way is the likeliest to be at fault.
        let has_moved =
            |step: Vec<Lit>| Vec::from_iter(step.into_iter().filter(|&lit| !starts_with(lit)));
        let mut shown = chain.iter().map(hidden).flat_map(has_moved).collect::<Vec<_>>();
        if shown.is_empty() {
            shown = chain.iter().flat_map(hidden).collect();
        }
        for &lit in &shown {
            let word = problem.word(lit);
            self.0[word] = if vocabulary.is_counter[word] { Detail::Cuts } else { Detail::Bits };
        }
        if !shown.is_empty() {
            return true;
        }
        let counters = || chain.iter().flat_map(|step| step.iter()).map(|&lit| problem.word(lit));
        let next = match counters().map(|word| self.0[word]).min() {
            Some(Detail::Cuts) => Detail::Relations,
            Some(_) => Detail::Bits,
            None => return false,
        };
        for word in counters().filter(|_| next <= most) {
            self.0[word] = self.0[word].max(next);
        }
        next <= most
    }
}
