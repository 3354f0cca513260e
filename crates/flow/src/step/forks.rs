//! Which ways through the forks of a step a state stands for, as a decision diagram with a variable
//! for each test that is made. It shows when paths that meet are again all that set out, which the
//! circuit's builder cannot see after `if (a && b)`. Without it, whether a step ends at all would
//! seem to depend on every test in it.

use rustc_hash::FxHashMap;

use crate::tuning::MAX_FORK_NODES;

/// A set of ways.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Ways(u32);

impl Ways {
    const NONE: Self = Self(0);
    pub(super) const ALL: Self = Self(1);
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Decision {
    /// Later tests are nearer the root, so that one more costs one node.
    test: usize,
    branches: [Ways; 2],
}

#[derive(Default)]
pub(super) struct Forks {
    /// Numbered from 2.
    decisions: Vec<Decision>,
    known: FxHashMap<Decision, Ways>,
    unions: FxHashMap<[Ways; 2], Ways>,
}

impl Forks {
    /// Those of the ways on which a test has this outcome. `None` unless it is later than all others.
    pub(super) fn then(&mut self, ways: Ways, test: usize, outcome: bool) -> Option<Ways> {
        let branches = if outcome { [Ways::NONE, ways] } else { [ways, Ways::NONE] };
        (self.first_test(ways) < Some(test)).then(|| self.make(Decision { test, branches }))
    }

    /// `None` once the diagrams have grown too large.
    pub(super) fn union(&mut self, a: Ways, b: Ways) -> Option<Ways> {
        let pair = [a.min(b), a.max(b)];
        match pair {
            [Ways::NONE, other] => return Some(other),
            [Ways::ALL, _] => return Some(Ways::ALL),
            _ if a == b => return Some(a),
            _ if let Some(&known) = self.unions.get(&pair) => return Some(known),
            _ if self.unions.len() > MAX_FORK_NODES => return None,
            _ => {}
        }
        let test = self.first_test(a).max(self.first_test(b))?;
        let [a, b] = pair.map(|ways| match self.decisions[ways.0 as usize - 2] {
            decision if decision.test == test => decision.branches,
            _ => [ways; 2],
        });
        let branches = [self.union(a[0], b[0])?, self.union(a[1], b[1])?];
        let union = self.make(Decision { test, branches });
        self.unions.insert(pair, union);
        Some(union)
    }

    fn first_test(&self, ways: Ways) -> Option<usize> {
        Some(self.decisions[(ways.0 as usize).checked_sub(2)?].test)
    }

    fn make(&mut self, decision: Decision) -> Ways {
        if decision.branches[0] == decision.branches[1] {
            return decision.branches[0];
        }
        *self.known.entry(decision).or_insert_with(|| {
            self.decisions.push(decision);
            Ways(self.decisions.len() as u32 + 1)
        })
    }
}
