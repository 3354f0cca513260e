//! Sets of states that fix some latch bits. A lemma is the negation of one.

use wherefore_circuit::Lit;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Cube {
    /// Sorted.
    lits: Vec<Lit>,
    /// One bit for each literal, which settles most tests for containment at once.
    signature: u128,
}

impl Cube {
    pub(super) fn lits(&self) -> &[Lit] {
        &self.lits
    }

    pub(super) fn has(&self, lit: Lit) -> bool {
        self.lits.binary_search(&lit).is_ok()
    }

    pub(super) fn negation(&self) -> impl Iterator<Item = Lit> {
        self.lits.iter().map(|&lit| !lit)
    }

    pub(super) fn without(&self, dropped: Lit) -> Self {
        self.lits.iter().copied().filter(|&lit| lit != dropped).collect()
    }

    /// Whether it has all the states of the other.
    pub(super) fn covers(&self, other: &Self) -> bool {
        if self.signature & !other.signature != 0 || self.lits.len() > other.lits.len() {
            return false;
        }
        let mut others = other.lits.iter();
        self.lits.iter().all(|lit| others.find(|&other| other >= lit) == Some(lit))
    }
}

impl FromIterator<Lit> for Cube {
    fn from_iter<I: IntoIterator<Item = Lit>>(lits: I) -> Self {
        let mut lits: Vec<Lit> = lits.into_iter().collect();
        lits.sort_unstable();
        lits.dedup();
        debug_assert!(lits.windows(2).all(|pair| pair[0] != !pair[1]));
        let signature = lits.iter().fold(0, |all, lit| all | 1 << (lit.code() % 127));
        Self { lits, signature }
    }
}
