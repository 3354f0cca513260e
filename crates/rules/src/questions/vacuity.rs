//! The doubts about a `holds` that its own engine has left open. Whichever that was, all engines on
//! a circuit then look for a run that dispels each, and the doubt stands if they prove there is none.

use std::sync::OnceLock;

use wherefore_checker::{Found, Goals, Portfolio, Share, Symbolic};
use wherefore_circuit::Circuit;
use wherefore_flow::Unbuilt;
use wherefore_ltl::Formula;
use wherefore_system::{Budget, Evidence, Failure, Results, Verdict};

use super::Property;
use crate::RuleSystem;
use crate::circuit::{Encoding, Purpose, Vacuity};
use crate::tuning::{LEAST_VACUITY_WORK, OPERATION_DELAY, OPERATION_VACUITY_WORK, VACUITY_WORK};

pub(crate) const NO_ENDLESS_RUN: &str = "no run that counts goes on for ever";
pub(crate) const UNTESTED_ASSERTION: &str = "no run gets as far as this assertion";

pub(crate) fn absent_trigger(trigger: &Formula) -> String {
    format!("its trigger `{trigger}` never occurs")
}

/// Whether making a circuit takes less work than doubts may.
pub(super) fn is_affordable(system: &RuleSystem) -> bool {
    OPERATION_DELAY * system.code.ops.len() as u64 <= VACUITY_WORK
}

pub(super) fn settle<'p>(
    system: &RuleSystem,
    properties: impl Iterator<Item = &'p Property>,
    budget: &Budget,
    results: &Results,
) -> Result<(), Failure> {
    let entry = |property: &Property| results.get(&property.entry.id).unwrap_or_default();
    let proved = properties.filter(|it| entry(it).verdict() == Some(Verdict::Holds));
    let properties = Vec::from_iter(proved.cloned());
    if properties.is_empty() {
        return Ok(());
    }
    let encoding = match Encoding::new(system, &properties, Purpose::Doubts, budget) {
        Ok(encoding) => encoding,
        Err(Unbuilt::Stopped(stop)) => return Err(stop.into()),
        Err(_) => return Ok(()),
    };
    let is_reached = vec![OnceLock::new(); encoding.circuit.bad.len()];
    let work = LEAST_VACUITY_WORK + OPERATION_VACUITY_WORK * system.code.ops.len() as u64;
    let doubts =
        Doubts { encoding, is_reached, budget: budget.part(None), limit: work.min(VACUITY_WORK) };
    let outcome = std::thread::scope(|scope| {
        let mut portfolio = Portfolio::new(&doubts.budget);
        portfolio.add_symbolic(
            scope,
            &doubts,
            Symbolic::FOR_CONTROLLERS.map(|it| (it, Share::EVEN)),
        );
        portfolio.run_noting(|_| {})
    });
    let is_unreachable = |bad: usize| doubts.is_reached[bad].get() == Some(&false);
    for vacuity in &doubts.encoding.vacuities {
        let mut entry = entry(&properties[vacuity.property]);
        if is_unreachable(doubts.encoding.lost)
            && is_unreachable(vacuity.bad)
            && !entry.doubts.contains(&vacuity.doubt)
        {
            entry.doubts.push(vacuity.doubt.clone());
            results.put(entry);
        }
    }
    outcome
}

struct Doubts {
    encoding: Encoding,
    /// By bad state.
    is_reached: Vec<OnceLock<bool>>,
    budget: Budget,
    /// The work after which only the search for an endless run gets further turns.
    limit: u64,
}

impl Goals for Doubts {
    fn circuit(&self, _: &Budget) -> Result<Result<&Circuit, &str>, Failure> {
        Ok(Ok(&self.encoding.circuit))
    }

    fn is_needed(&self) -> bool {
        let may_stand = |bad: usize| self.is_reached[bad].get() != Some(&true);
        let Encoding { lost, ref vacuities, .. } = self.encoding;
        let is_wanted = |bad| may_stand(bad) && (self.is_open(bad) || self.is_open(lost));
        let has_patience = |it: &Vacuity| {
            self.budget.work() < if it.doubt == NO_ENDLESS_RUN { VACUITY_WORK } else { self.limit }
        };
        may_stand(lost) && vacuities.iter().any(|it| is_wanted(it.bad) && has_patience(it))
    }

    fn is_open(&self, bad: usize) -> bool {
        self.is_reached[bad].get().is_none()
    }

    fn reached(&self, bad: usize, _: &Found<'_>) -> Result<(), Failure> {
        _ = self.is_reached[bad].set(true);
        Ok(())
    }

    fn unreachable(&self, bad: usize, _: Symbolic, _: &dyn Evidence) -> Result<(), Failure> {
        _ = self.is_reached[bad].set(false);
        Ok(())
    }
}
