//! Path conditions as a tree, so that a merge sees where two paths parted.

use rustc_hash::FxHashMap;
use wherefore_smt::{Term, Terms};

/// The default is the empty path.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Path(usize);

struct Entry {
    parent: Path,
    last: Term,
    whole: Term,
}

pub(super) struct Paths {
    entries: Vec<Entry>,
    children: FxHashMap<(Path, Term), Path>,
}

impl Default for Paths {
    fn default() -> Self {
        let root = Entry { parent: Path(0), last: Term::TRUE, whole: Term::TRUE };
        Self { entries: vec![root], children: FxHashMap::default() }
    }
}

impl Paths {
    pub(super) fn guard(&self, path: Path) -> Term {
        self.entries[path.0].whole
    }

    pub(super) fn extend(&mut self, terms: &mut Terms, parent: Path, last: Term) -> Path {
        let whole = terms.and([self.guard(parent), last]);
        if whole == self.guard(parent) {
            return parent;
        }
        *self.children.entry((parent, last)).or_insert_with(|| {
            self.entries.push(Entry { parent, last, whole });
            Path(self.entries.len() - 1)
        })
    }

    pub(super) fn extend_unless_false(
        &mut self,
        terms: &mut Terms,
        parent: Path,
        last: Term,
    ) -> Option<Path> {
        Some(self.extend(terms, parent, last)).filter(|&path| self.guard(path) != Term::FALSE)
    }

    /// The union of two disjoint paths, and a condition that tells on it whether the first is taken.
    pub(super) fn join(&mut self, terms: &mut Terms, first: Path, second: Path) -> (Path, Term) {
        let (mut ends, mut rests) = ([first, second], [Vec::new(), Vec::new()]);
        while ends[0] != ends[1] {
            let later = usize::from(ends[1].0 > ends[0].0);
            rests[later].push(self.entries[ends[later].0].last);
            ends[later] = self.entries[ends[later].0].parent;
        }
        let fork = rests[0]
            .last()
            .zip(rests[1].last())
            .filter(|(a, b)| terms.not(**a) == **b)
            .map(|it| *it.0);
        let sides = rests.map(|rest| terms.and(rest));
        let either = terms.or(sides);
        (self.extend(terms, ends[0], either), fork.unwrap_or(sides[0]))
    }
}
