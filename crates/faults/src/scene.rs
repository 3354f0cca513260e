//! The steps of a model or a plant, with some faults ruled out.

use wherefore_cause::Hazard;
use wherefore_system::{Budget, Expander, Flags, Halt, Label, Model, Successors, Weights};

use crate::catalogue::{Roles, View};
use crate::plant::Plant;
use crate::tuning::TERM_WORK;

#[derive(Clone, Copy)]
pub(crate) enum Space<'a> {
    Plant(&'a Plant),
    Model(&'a dyn Model, &'a Hazard<'a>),
}

#[derive(Clone, Copy)]
pub(crate) struct Scene<'a> {
    pub space: Space<'a>,
    pub view: View<'a>,
}

impl<'a> Scene<'a> {
    pub(crate) fn of(plant: &'a Plant, view: View<'a>) -> Self {
        Self { space: Space::Plant(plant), view }
    }

    pub(crate) fn weights(&self) -> Weights {
        match self.space {
            Space::Plant(plant) => plant.weights(),
            Space::Model(model, _) => model.weights(),
        }
    }

    pub(crate) fn initial(&self) -> Result<Successors, Halt> {
        let mut states = Successors::default();
        match self.space {
            Space::Plant(plant) => states.push(&plant.model().default_state(), Label::default()),
            Space::Model(model, _) => model.initial(&mut states)?,
        }
        Ok(states)
    }

    pub(crate) fn walker(&self, budget: &'a Budget) -> Walker<'a> {
        let expander = match self.space {
            Space::Plant(plant) => plant.interpreter.expander(budget),
            Space::Model(model, _) => model.expander(),
        };
        Walker { scene: *self, expander, roles: Roles::new(self.view), all: Successors::default() }
    }
}

/// One thread's way through a scene.
pub(crate) struct Walker<'a> {
    scene: Scene<'a>,
    expander: Box<dyn Expander + 'a>,
    pub roles: Roles<'a>,
    all: Successors,
}

impl Walker<'_> {
    /// About the work of evaluating the hazard.
    pub(crate) fn class_work(&self) -> u64 {
        match self.scene.space {
            Space::Plant(plant) => plant.originals.len() as u64 * TERM_WORK,
            Space::Model(..) => TERM_WORK,
        }
    }

    pub(crate) fn is_hazard(&mut self, state: &[u64]) -> Result<bool, Halt> {
        match self.scene.space {
            Space::Plant(plant) => Ok(plant.is_hazard(state)?),
            Space::Model(_, Hazard::Condition(holds)) => Ok(holds(state)?),
            Space::Model(_, Hazard::Flagged(wanted)) => {
                self.all.truncate(0);
                Ok(self.expander.expand(state, &mut self.all)?.contains(*wanted))
            }
        }
    }
}

impl Expander for Walker<'_> {
    fn expand(&mut self, state: &[u64], out: &mut Successors) -> Result<Flags, Halt> {
        self.all.truncate(0);
        let (flags, first) = (self.expander.expand(state, &mut self.all)?, out.len());
        keep_allowed(&self.all, &mut self.roles, out);
        if self.scene.weights() == Weights::Probabilities {
            let labels = &mut out.labels_mut()[first..];
            let total: f64 = labels.iter().map(|label| label.weight).sum();
            labels.iter_mut().for_each(|label| label.weight /= total);
        }
        Ok(flags)
    }
}

/// Appends the steps that are not ruled out. One that is gives its weight to the others of its choice.
pub(crate) fn keep_allowed(all: &Successors, roles: &mut Roles<'_>, out: &mut Successors) {
    let mut index = 0;
    for choice in all.labels().chunk_by(|a, b| a.choice == b.choice) {
        let (first, mut kept, mut dropped) = (out.len(), 0.0, 0.0);
        for &label in choice {
            if roles.of(label.event).is_ruled_out {
                dropped += label.weight;
            } else {
                kept += label.weight;
                out.push(all.state(index), label);
            }
            index += 1;
        }
        if dropped > 0.0 {
            let labels = out.labels_mut()[first..].iter_mut();
            labels.for_each(|label| label.weight *= (kept + dropped) / kept);
        }
    }
}
