//! Finds the few rules of a long chain that can be enabled, without trying them all.
//!
//! The index is a decision tree over slots. It grows where steps go, so parts of the state space
//! that are never reached cost nothing.

use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use super::{Code, Guard, GuardId, Node, Op, Pc, RuleId, Slot};
use crate::range::Range;
use crate::tuning::{LEAF_RULES, SAMPLED_RULES};

const MAX_CUTS: usize = 15;
const MAX_DEPTH: usize = 48;

/// Tests that follow each other while they fail. Their ids rise along the chain.
#[derive(Debug)]
pub(crate) struct Chain {
    /// Where control goes when all fail.
    pub(crate) exit: Pc,
    root: Subtree,
}

#[derive(Debug)]
struct Subtree {
    candidates: Box<[RuleId]>,
    /// What the way here says about slots.
    known: Vec<(Slot, Range)>,
    fork: OnceLock<Option<Box<Fork>>>,
}

#[derive(Debug)]
struct Fork {
    slot: Slot,
    cuts: Vec<i64>,
    children: Vec<OnceLock<Subtree>>,
}

pub(super) fn link_chains(code: &mut Code) {
    for head in 0..code.rules.len() as RuleId {
        let (mut next, mut members, mut exit) = (Some(head), Vec::new(), 0);
        while let Some(id) = next.filter(|&id| code.rules[id as usize].chain == u32::MAX) {
            code.rules[id as usize].chain = code.chains.len() as u32;
            members.push(id);
            exit = code.rules[id as usize].otherwise;
            next = match code.ops[exit as usize] {
                // A test in a `default` is no rival of the cases.
                Op::Test(following) if is_case(code, id) && !is_case(code, following) => None,
                Op::Test(following) if following > id => Some(following),
                _ => None,
            };
        }
        if !members.is_empty() {
            let (known, fork) = Default::default();
            code.chains
                .push(Chain { exit, root: Subtree { candidates: members.into(), known, fork } });
        }
    }
}

fn is_case(code: &Code, rule: RuleId) -> bool {
    code.rules[rule as usize].is_case
}

impl Chain {
    pub(crate) fn members(&self) -> &[RuleId] {
        &self.root.candidates
    }

    /// In order, the rules from `first` on that may be enabled or may fault.
    #[inline]
    pub(crate) fn candidates(
        &self,
        code: &Code,
        first: RuleId,
        bounds: impl Fn(Slot) -> (i64, i64),
    ) -> &[RuleId] {
        let mut node = &self.root;
        while node.candidates.len() > LEAF_RULES {
            let Some(fork) = node.fork.get_or_init(|| node.choose_fork(code)) else { break };
            let (lo, hi) = bounds(fork.slot);
            let branch = fork.cuts.iter().take_while(|&&cut| cut <= lo).count();
            if fork.cuts.get(branch).is_some_and(|&cut| cut <= hi) {
                break;
            }
            node = fork.children[branch].get_or_init(|| node.child(code, fork, branch));
        }
        match node.candidates.first() {
            Some(&head) if head >= first => &node.candidates,
            _ => &node.candidates[node.candidates.partition_point(|&rule| rule < first)..],
        }
    }
}

impl Subtree {
    fn range(&self, slot: Slot) -> Range {
        let known = self.known.iter().rev().find(|entry| entry.0 == slot);
        known.map_or(Range::between(i64::MIN, i64::MAX), |entry| entry.1)
    }

    /// Picks the slot on which the guards disagree most.
    fn choose_fork(&self, code: &Code) -> Option<Box<Fork>> {
        let mut tests = FxHashMap::<(Slot, i64, i64, bool), u32>::default();
        let sample = self.candidates.iter().step_by(self.candidates.len().div_ceil(SAMPLED_RULES));
        for &rule in sample {
            code.walk(Node::Guard(code.rules[rule as usize].guard), &mut |node| {
                if let Node::Guard(id) = node
                    && let Guard::Within { slot, lo, hi, inside } = code.guards[id as usize]
                    && self.range(slot).is_within(lo, hi).is_none()
                {
                    *tests.entry((slot, lo, hi, inside)).or_default() += 1;
                }
            });
        }
        let mut tallies = FxHashMap::<Slot, (u32, u32)>::default();
        for (&(slot, ..), &count) in &tests {
            let tally = tallies.entry(slot).or_default();
            *tally = (tally.0 + count, tally.1.saturating_add(count.saturating_mul(count)));
        }
        // How many of the tests on a slot differ from one that is picked at random.
        let scores = tallies.iter().map(|(&slot, &(sum, squares))| (sum - squares / sum, slot));
        let (_, slot) = scores.max().filter(|best| best.0 >= 2 && self.known.len() < MAX_DEPTH)?;
        let bounds = tests.keys().filter(|test| test.0 == slot);
        let mut cuts: Vec<i64> = bounds.flat_map(|test| [test.1, test.2.wrapping_add(1)]).collect();
        cuts.retain(|&cut| self.range(slot).split(cut).is_some());
        cuts.sort_unstable();
        cuts.dedup();
        let cuts: Vec<i64> = cuts.iter().copied().step_by(cuts.len().div_ceil(MAX_CUTS)).collect();
        let children = (0..=cuts.len()).map(|_| OnceLock::new()).collect();
        Some(Box::new(Fork { slot, cuts, children }))
    }

    fn child(&self, code: &Code, fork: &Fork, branch: usize) -> Self {
        let whole = self.range(fork.slot);
        let lo = branch.checked_sub(1).map_or(whole.lo, |before| fork.cuts[before]);
        let hi = fork.cuts.get(branch).map_or(whole.hi, |cut| cut - 1);
        let known = [&self.known[..], &[(fork.slot, Range::between(lo, hi))]].concat();
        let mut child = Self { candidates: Box::default(), known, fork: OnceLock::new() };
        let possible = |&rule: &RuleId| {
            child.outcome(code, code.rules[rule as usize].guard) != Outcome::Always(false)
        };
        child.candidates = self.candidates.iter().copied().filter(possible).collect();
        child
    }

    fn outcome(&self, code: &Code, id: GuardId) -> Outcome {
        match code.guards[id as usize] {
            Guard::Const(value) => Outcome::Always(value),
            Guard::Within { slot, lo, hi, inside } => match self.range(slot).is_within(lo, hi) {
                Some(within) => Outcome::Always(within == inside),
                None => Outcome::Either,
            },
            Guard::Compare { may_fault: true, .. } => Outcome::MayFault,
            Guard::Compare { .. } => Outcome::Either,
            Guard::Junction { all, first, count } => {
                let mut outcome = Outcome::Always(all);
                for &member in code.members(first, count) {
                    match self.outcome(code, member) {
                        Outcome::Always(value) if value == all => {}
                        Outcome::Either => outcome = Outcome::Either,
                        decisive => return decisive,
                    }
                }
                outcome
            }
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Outcome {
    Always(bool),
    Either,
    /// A guard that may fault must be run even if a later member would refute it.
    MayFault,
}
