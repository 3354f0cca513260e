//! The minimal cut sets.
//!
//! For a plant, `refine` finds them from the `needs` of its blocks' states. For any other model, and
//! where that does not finish, `rising` lists the states that few faults reach.

mod needs;
mod refine;
mod restrict;
mod rising;
mod runs;

use indexmap::IndexSet;
use wherefore_system::{Budget, Evidence, Failure, Halt, Results, Stop};

use crate::catalogue::{Fault, View};
use crate::diagram::{Families, Family};
use crate::plant::Plant;
use crate::scene::Scene;
use crate::tuning::REFINEMENT;
use needs::Needs;
use refine::Refinement;
pub(crate) use restrict::Restrictor;
use rising::Rising;
pub(crate) use runs::{Run, run_with, spend};

/// A finished search for cut sets that has found none.
pub struct NoCutSet(());

impl Evidence for NoCutSet {
    fn method(&self) -> String {
        "a search for cut sets of any size".into()
    }
}

pub(crate) struct CutSets {
    pub families: Families,
    /// Each is a minimal cut set.
    pub minimal: Family,
    /// No cut set is below any of these. Some may be spurious.
    pub candidates: Family,
    /// No set that is smaller than this is missing. None if all are there.
    pub missing_from: Option<usize>,
    /// Why some are missing.
    pub limit: Option<String>,
    needs: Option<Needs>,
}

impl CutSets {
    /// Within the budget, unless that ends: it fails only for bad input, and for a defect.
    pub(crate) fn find(
        plant: Option<&Plant>,
        whole: Scene<'_>,
        results: &Results,
        budget: &Budget,
    ) -> Result<Self, Failure> {
        let order = plant.map_or(Vec::new(), |plant| fault_order(plant, whole.view));
        let (minimal, candidates, families) =
            (Family::NEVER, Family::NEVER, Families::new(order, budget));
        let mut found =
            Self { families, minimal, candidates, missing_from: Some(0), limit: None, needs: None };
        if let Some(plant) = plant {
            let part = REFINEMENT.of(budget);
            found.families.set_budget(&part);
            match Refinement::new(plant, whole.view).run(&mut found, &part) {
                Ok(_) | Err(Failure::Stopped(_)) => {}
                Err(failure) => return Err(failure),
            }
        }
        // What has been found is stored, counted and listed also when the budget has just ended.
        found.families.set_budget(&Budget::unlimited());
        if found.missing_from.is_some() {
            found.list(
                plant.map_or(whole, |plant| Scene::of(plant, whole.view)),
                results,
                budget,
            )?;
        }
        Ok(found)
    }

    fn list(
        &mut self,
        scene: Scene<'_>,
        results: &Results,
        budget: &Budget,
    ) -> Result<(), Failure> {
        let mut rising = Rising::default();
        let stop = match rising.run(scene, budget) {
            Ok(()) => None,
            Err(Halt::Stopped(stop)) => Some(stop),
            Err(Halt::Invalid(error)) => return Err(error.into()),
        };
        results.set_size(rising.states.len() as u64, rising.transitions);
        self.limit = match rising.gap {
            Some(_) => Some("no exact graph of all runs was found".into()),
            None => stop.map(|stop| stop.to_string()),
        };
        let mut minimal = Family::NEVER;
        // Past a state that was not explored, a smaller set may hide.
        for set in
            rising.sets.iter().filter(|set| rising.gap.is_none_or(|gap| set.len() <= gap + 1))
        {
            let own = self.families.of_set(set)?;
            minimal = self.families.either(minimal, own)?;
        }
        self.add(minimal, rising.gap.or(stop.map(|_| rising.size)))?;
        if self.missing_from.is_none() || self.needs.is_none() {
            self.candidates = self.minimal;
        }
        Ok(())
    }

    fn add(&mut self, minimal: Family, missing_from: Option<usize>) -> Result<(), Stop> {
        self.minimal = self.families.either(self.minimal, minimal)?;
        self.missing_from = self.missing_from.zip(missing_from).map(|(old, new)| old.max(new));
        Ok(())
    }

    pub(crate) fn restrictor<'a>(&'a self, plant: &'a Plant) -> Restrictor<'a> {
        Restrictor { plant, needs: self.needs.as_ref(), families: &self.families }
    }

    pub(crate) fn evidence_of_none(&self) -> Option<NoCutSet> {
        (self.missing_from.is_none() && self.minimal == Family::NEVER).then_some(NoCutSet(()))
    }
}

/// All faults, in the order of the variables that they write.
fn fault_order(plant: &Plant, view: View<'_>) -> Vec<Fault> {
    let mut order = IndexSet::<Fault>::new();
    for variable in plant.variable_order() {
        for (event, _) in plant.writers[variable].iter().flat_map(|&rule| plant.branches(rule)) {
            order.extend(view.role(event).faults);
        }
    }
    order.extend(0..view.catalogue.len() as Fault);
    order.into_iter().collect()
}
