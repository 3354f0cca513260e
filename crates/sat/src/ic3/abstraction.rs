//! Lets IC3 speak of only a part of the state, and of counters through predicates.
//!
//! A predecessor loses the literals of the words that are hidden, and has the predicates of a
//! counter in place of its bits. The queries stay those of the whole circuit, so each lemma is true
//! of it; but a chain of obligations need no longer be a run. Such a chain shows more of the words.

use rustc_hash::{FxHashMap, FxHashSet};
use wherefore_circuit::{Circuit, Lit};

use super::cube::Cube;
use super::lift::Lifted;
use super::pairs::Variable;
use crate::Problem;
use crate::check::Balance;
use crate::tuning::REFINEMENT_DIVISOR;
use crate::unroll::Unrolling;

/// How much the lemmas may say of a word.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Detail {
    Hidden,
    Predicates,
    Bits,
}

/// A latch that stands for a condition on other latches. The solvers take it to be that condition.
#[derive(Debug)]
pub(crate) struct Predicate {
    pub(crate) latch: Lit,
    pub(crate) definition: Lit,
    pub(crate) words: Vec<usize>,
    /// Whether it says that a word has one of its few values. A cube lists those that the word does
    /// not have, so that dropping literals widens it to any set of values.
    pub(crate) is_mode: bool,
}

#[derive(Debug, Default)]
pub(crate) struct Vocabulary {
    /// Sorted by latch.
    pub(crate) predicates: Vec<Predicate>,
    /// By word: whether predicates can stand for its bits.
    pub(crate) is_wide: Vec<bool>,
    /// By bad condition: the predicate whose negation it is.
    pub(crate) conjectures: Vec<Option<(Lit, Balance)>>,
    /// The bad conditions that only stand for a search for lemmas on pairs of these variables.
    pub(crate) pairings: FxHashMap<usize, Vec<Variable>>,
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
pub(super) struct Precision {
    details: Vec<Detail>,
    /// By word: its place in the order of nearness to the condition.
    ranks: Vec<usize>,
}

impl Precision {
    pub(super) fn new(circuit: &Circuit, vocabulary: &Vocabulary, bad: usize) -> Self {
        let mut details = vec![Detail::Hidden; vocabulary.first_added];
        details.resize(vocabulary.is_wide.len(), Detail::Bits);
        let mut ranks = vec![usize::MAX; details.len()];
        let nearest = circuit.nearest_latches(circuit.bad[bad].condition, usize::MAX);
        nearest.into_iter().enumerate().for_each(|(rank, word)| ranks[word] = rank);
        Self { details, ranks }
    }

    pub(super) fn predicates<'v>(
        &self,
        all: &'v Vocabulary,
    ) -> impl Iterator<Item = &'v Predicate> {
        all.predicates
            .iter()
            .filter(|it| it.words.iter().any(|&word| self.details[word] > Detail::Hidden))
    }

    /// Leaves in the cube what may be said, and puts the other literals aside.
    pub(super) fn blur(&self, problem: &Problem, model: &Unrolling, lifted: &mut Lifted) {
        let Some(vocabulary) = &problem.vocabulary else { return };
        let (mut kept, hidden): (Vec<Lit>, Vec<Lit>) = lifted
            .cube
            .lits()
            .iter()
            .partition(|&&lit| self.details[problem.word(lit)] == Detail::Bits);
        let mut counters = Vec::from_iter(hidden.iter().map(|&lit| problem.word(lit)));
        counters.dedup();
        counters.retain(|&word| self.details[word] != Detail::Hidden);
        for predicate in self.predicates(vocabulary) {
            if predicate.words.iter().any(|word| counters.contains(word))
                && let Some(value) = model.value(predicate.latch, 0)
                && !(predicate.is_mode && value)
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
        let lits = || chain.iter().flat_map(|step| step.iter().copied());
        let hidden = lits().filter(|&lit| self.details[problem.word(lit)] == Detail::Hidden);
        // A word that has left its first value on the way is the likeliest to be at fault.
        let mut suspects = Vec::from_iter(hidden.map(|lit| (starts_with(lit), problem.word(lit))));
        suspects.sort_unstable_by_key(|&(has_stayed, word)| (has_stayed, self.ranks[word], word));
        let mut seen = FxHashSet::default();
        suspects.retain(|suspect| seen.insert(suspect.1));
        let shown =
            self.details[..vocabulary.first_added].iter().filter(|&&it| it > Detail::Hidden);
        suspects.truncate(1 + shown.count() / REFINEMENT_DIVISOR);
        for &(_, word) in &suspects {
            self.details[word] =
                if vocabulary.is_wide[word] { Detail::Predicates } else { Detail::Bits };
        }
        if !suspects.is_empty() {
            return true;
        }
        let counters = lits().filter(|_| most == Detail::Bits).map(|lit| problem.word(lit));
        let nearest = counters.min_by_key(|&word| self.ranks[word]);
        nearest.inspect(|&word| self.details[word] = Detail::Bits).is_some()
    }
}
