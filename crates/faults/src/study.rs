//! The forms of one model that the stages of an analysis work on.

use std::sync::atomic::AtomicBool;

use wherefore_commands::{Kind, Term};
use wherefore_system::safety::Measure;
use wherefore_system::{Budget, Failure, Successors, Weights};

use crate::catalogue::{Catalogue, Fault, View};
use crate::cuts::CutSets;
use crate::plant::{Cut, Plant};
use crate::probability::Solving;
use crate::question::Question;
use crate::scene::{Scene, Space};
use crate::tuning::PATIENCE;

pub(crate) struct Study<'a> {
    pub question: &'a Question<'a>,
    pub view: View<'a>,
    /// Empty if the model has no figures.
    pub times: Vec<Option<f64>>,
    pub plants: Option<Plants>,
    is_extrapolated: AtomicBool,
}

pub(crate) struct Plants {
    pub whole: Plant,
    /// Reaches the hazard with the same faults, and has the same variables.
    pub slice: Plant,
    /// Has the same probabilities.
    pub timed: Plant,
}

impl<'a> Study<'a> {
    pub(crate) fn new(
        question: &'a Question<'a>,
        catalogue: &'a Catalogue<'a>,
        budget: &Budget,
    ) -> Result<Self, Failure> {
        let (view, mut initial) =
            (View { catalogue, only: None, shocks: &[] }, Successors::default());
        question.model.initial(&mut initial)?;
        let times = question.checked_times(initial.len())?;
        let mut plants = None;
        if let (Some(commands), Some(hazard), 1) =
            (question.commands, &question.condition, initial.len())
        {
            let mut model = commands.clone();
            model.initial = None;
            model.variables.iter_mut().for_each(|it| it.initial = it.field.read(initial.state(0)));
            let plant = |model| {
                Plant::new(model, vec![hazard.clone()], (0..commands.variables.len()).collect())
            };
            let (slice, whole) = (plant(model.slice(hazard.reads(), budget)?.model), plant(model));
            let is_continuous = commands.kind == Kind::Ctmc;
            let cut = Cut {
                goals: &whole.goals,
                view,
                known: &|_| None,
                is_whole: !is_continuous,
                separates: true,
            };
            plants = Some(Plants { timed: whole.extract(&cut), whole, slice });
        }
        Ok(Self { question, view, times, plants, is_extrapolated: AtomicBool::new(false) })
    }

    pub(crate) fn is_continuous(&self) -> bool {
        self.question.model.weights() == Weights::Rates
    }

    /// The position of the time that importance is for.
    pub(crate) fn longest(&self) -> Option<usize> {
        let length = |&index: &usize| {
            ordered_float::OrderedFloat(self.times[index].unwrap_or(f64::INFINITY))
        };
        (0..self.times.len()).max_by_key(length)
    }

    /// The longest mission time, if that is finite and above 0.
    pub(crate) fn horizon(&self) -> Option<f64> {
        self.times[self.longest()?].filter(|&time| time > 0.0)
    }

    pub(crate) fn model_space(&self) -> Space<'a> {
        Space::Model(self.question.model, self.question.hazard)
    }

    pub(crate) fn timed_space(&self) -> Space<'_> {
        self.plants.as_ref().map_or(self.model_space(), |plants| Space::Plant(&plants.timed))
    }

    pub(crate) fn only<'s>(&'s self, faults: &'s [Fault]) -> View<'s> {
        View { only: Some(faults), ..self.view }
    }

    pub(crate) fn solving<'s>(&'s self, budget: &'s Budget) -> Solving<'s> {
        let (measure, precision) = (self.question.measure, self.question.settings.precision);
        Solving {
            view: self.view,
            measure,
            precision,
            patience: PATIENCE,
            may_condition: [Measure::Reach, Measure::At].contains(&measure)
                && self.times.iter().all(Option::is_some),
            budget,
            is_extrapolated: &self.is_extrapolated,
        }
    }

    /// For the many small models, where speed counts for more.
    pub(crate) fn solving_for<'s>(
        &'s self,
        faults: &'s [Fault],
        measure: Measure,
        budget: &'s Budget,
    ) -> Solving<'s> {
        Solving {
            view: self.only(faults),
            measure,
            patience: 0.0,
            may_condition: false,
            ..self.solving(budget)
        }
    }

    /// The restricted model of some faults, unless the model has no commands. With `is_timed` it has
    /// the probabilities, and else just the runs.
    pub(crate) fn restricted(
        &self,
        cuts: &CutSets,
        faults: &[Fault],
        goals: Option<&[Term]>,
        is_timed: bool,
    ) -> Option<Plant> {
        let (Plants { whole, slice, .. }, view) = (self.plants.as_ref()?, self.only(faults));
        Some(match is_timed && !self.is_continuous() {
            true => whole.extract(&Cut {
                goals: goals.unwrap_or(&whole.goals),
                view,
                known: &|_| None,
                is_whole: true,
                separates: false,
            }),
            false => cuts.restrictor(slice).restrict(goals, view, false),
        })
    }

    pub(crate) fn scene_of<'s>(
        &'s self,
        plant: Option<&'s Plant>,
        faults: &'s [Fault],
    ) -> Scene<'s> {
        Scene { space: plant.map_or(self.model_space(), Space::Plant), view: self.only(faults) }
    }
}
