//! Families of minimal count vectors, as zero-suppressed diagrams after Minato and Rauzy.
//!
//! Each occurrence of a fault has a level, and a set with its third has its first two. So one vector
//! is below another just if its set is a subset.

use wherefore_system::{Budget, Stop};

use super::table::{BOTTOM, Node, Table};
use crate::catalogue::Fault;

/// A level has the rank of its fault, and then this many bits for the occurrence.
const OCCURRENCE_BITS: u32 = 12;
const LAST_OCCURRENCE: u32 = (1 << OCCURRENCE_BITS) - 1;

const WITHOUT: u32 = 1;
const EITHER: u32 = 2;
const BOTH: u32 = 3;
const ADDED: u32 = 4;
const HAVING: u32 = 5;
const LACKING: u32 = 6;

/// No set of it is a subset of another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Family(pub(super) u32);

impl Family {
    pub(crate) const NEVER: Self = Self(0);
    /// Just the empty set.
    pub(crate) const ALWAYS: Self = Self(1);
}

pub(crate) struct Families {
    pub(super) table: Table,
    /// The faults from the top down. Any other has its own number as its rank.
    order: Vec<Fault>,
    ranks: Vec<u32>,
}

impl Families {
    pub(crate) fn new(order: Vec<Fault>, budget: &Budget) -> Self {
        let mut ranks = vec![0; order.len()];
        order.iter().zip(0..).for_each(|(&fault, rank)| ranks[fault as usize] = rank);
        let mut table = Table::new(budget);
        for terminal in [0, 1] {
            table.number(Node { level: BOTTOM, low: terminal, high: terminal });
        }
        Self { table, order, ranks }
    }

    pub(crate) fn set_budget(&mut self, budget: &Budget) {
        self.table.budget = budget.clone();
    }

    /// That of its first occurrence.
    pub(crate) fn level_of(&self, fault: Fault) -> u32 {
        self.ranks.get(fault as usize).copied().unwrap_or(fault) << OCCURRENCE_BITS
    }

    /// With the occurrence, from 0.
    pub(crate) fn fault_at(&self, level: u32) -> (Fault, u32) {
        let rank = level >> OCCURRENCE_BITS;
        (self.order.get(rank as usize).copied().unwrap_or(rank), level & LAST_OCCURRENCE)
    }

    #[inline]
    pub(super) fn node(&self, family: Family) -> Node {
        self.table.nodes[family.0 as usize]
    }

    #[inline]
    fn make(&mut self, level: u32, low: Family, high: Family) -> Family {
        match high {
            Family::NEVER => low,
            _ => Family(self.table.number(Node { level, low: low.0, high: high.0 })),
        }
    }

    /// The sets without the level and those with it, for a level that is not below the top.
    #[inline]
    fn split(&self, family: Family, level: u32) -> (Family, Family) {
        let node = self.node(family);
        if node.level == level {
            (Family(node.low), Family(node.high))
        } else {
            (family, Family::NEVER)
        }
    }

    #[inline]
    fn cached(
        &mut self,
        key: [u32; 3],
        compute: impl FnOnce(&mut Self) -> Result<Family, Stop>,
    ) -> Result<Family, Stop> {
        if let Some(known) = self.table.cached(key) {
            return Ok(Family(known));
        }
        let result = compute(self)?;
        self.table.remember(key, result.0).map(Family)
    }

    /// The family of one set of one level.
    pub(crate) fn of_level(&mut self, level: u32) -> Family {
        self.make(level, Family::NEVER, Family::ALWAYS)
    }

    /// Its first level, the sets without that, and the rest of those with it.
    pub(crate) fn top(&self, family: Family) -> Option<(u32, Family, Family)> {
        let Node { level, low, high } = self.node(family);
        (level != BOTTOM).then_some((level, Family(low), Family(high)))
    }

    /// The family of one count vector.
    pub(crate) fn of_set(&mut self, set: &[Fault]) -> Result<Family, Stop> {
        set.iter().try_fold(Family::ALWAYS, |family, &fault| self.added(family, fault))
    }

    /// The sets of `a` that have no subset in `b`.
    pub(crate) fn without(&mut self, a: Family, mut b: Family) -> Result<Family, Stop> {
        let top = self.node(a).level;
        while self.node(b).level < top {
            b = Family(self.node(b).low);
        }
        if b == Family::NEVER {
            return Ok(a);
        } else if a == Family::NEVER || b == Family::ALWAYS || a == b {
            return Ok(Family::NEVER);
        }
        self.cached([WITHOUT, a.0, b.0], |all| {
            let ((a0, a1), (b0, b1)) = (all.split(a, top), all.split(b, top));
            let high = all.without(a1, b1)?;
            let (low, high) = (all.without(a0, b0)?, all.without(high, b0)?);
            Ok(all.make(top, low, high))
        })
    }

    /// The minimal sets of their union.
    pub(crate) fn either(&mut self, a: Family, b: Family) -> Result<Family, Stop> {
        let (a, b) = (a.min(b), a.max(b));
        match a {
            Family::ALWAYS => Ok(a),
            _ if a == b || a == Family::NEVER => Ok(b),
            _ => self.cached([EITHER, a.0, b.0], |all| {
                let top = all.node(a).level.min(all.node(b).level);
                let ((a0, a1), (b0, b1)) = (all.split(a, top), all.split(b, top));
                let (low, high) = (all.either(a0, b0)?, all.either(a1, b1)?);
                let high = all.without(high, low)?;
                Ok(all.make(top, low, high))
            }),
        }
    }

    /// [`Self::either`] of many. Pair by pair, no long family is rebuilt for each short one.
    pub(crate) fn any(&mut self, mut families: Vec<Family>) -> Result<Family, Stop> {
        families.sort_by_key(|&family| self.node(family).level);
        while families.len() > 1 {
            let pairs = families.chunks(2).map(|pair| self.either(pair[0], pair[pair.len() - 1]));
            families = pairs.collect::<Result<_, _>>()?;
        }
        Ok(families.pop().unwrap_or(Family::NEVER))
    }

    /// The minimal unions of a set of each.
    pub(crate) fn both(&mut self, a: Family, b: Family) -> Result<Family, Stop> {
        let (a, b) = (a.min(b), a.max(b));
        match a {
            Family::NEVER => Ok(a),
            _ if a == b || a == Family::ALWAYS => Ok(b),
            _ => self.cached([BOTH, a.0, b.0], |all| {
                let top = all.node(a).level.min(all.node(b).level);
                let ((a0, a1), (b0, b1)) = (all.split(a, top), all.split(b, top));
                let (low, mut high) = (all.both(a0, b0)?, Family::NEVER);
                for (a, b) in [(a1, b1), (a1, b0), (a0, b1)] {
                    let more = all.both(a, b)?;
                    high = all.either(high, more)?;
                }
                let high = all.without(high, low)?;
                Ok(all.make(top, low, high))
            }),
        }
    }

    /// Each set with one more occurrence of the fault.
    pub(crate) fn added(&mut self, family: Family, fault: Fault) -> Result<Family, Stop> {
        let (level, node) = (self.level_of(fault), self.node(family));
        if fault >= BOTTOM >> OCCURRENCE_BITS {
            return Err(Stop::Memory);
        } else if node.level >= level {
            let raised = self.raised(family, level)?;
            return Ok(self.make(level, Family::NEVER, raised));
        }
        self.cached([ADDED, family.0, fault], |all| {
            let (low, high) =
                (all.added(Family(node.low), fault)?, all.added(Family(node.high), fault)?);
            Ok(all.make(node.level, low, high))
        })
    }

    /// With this occurrence of a fault, and each later one, in the place of the next.
    fn raised(&mut self, family: Family, level: u32) -> Result<Family, Stop> {
        let node = self.node(family);
        if node.level != level {
            return Ok(family);
        } else if level & LAST_OCCURRENCE == LAST_OCCURRENCE {
            return Err(Stop::Memory);
        }
        let high = self.raised(Family(node.high), level + 1)?;
        Ok(self.make(level + 1, Family(node.low), high))
    }

    /// The sets that have the level, each without it; or those that lack it.
    pub(crate) fn cofactor(
        &mut self,
        family: Family,
        level: u32,
        has: bool,
    ) -> Result<Family, Stop> {
        let node = self.node(family);
        if node.level >= level {
            let (lacking, having) = self.split(family, level);
            return Ok(if has { having } else { lacking });
        }
        self.cached([if has { HAVING } else { LACKING }, family.0, level], |all| {
            let low = all.cofactor(Family(node.low), level, has)?;
            let high = all.cofactor(Family(node.high), level, has)?;
            Ok(all.make(node.level, low, high))
        })
    }
}
