//! The run that confirms a cut set, and its cause: the order of its faults, and the recoveries that
//! must not come between. Both come from its restricted model, and the run is replayed on the whole.

use std::sync::{Mutex, PoisonError};

use rustc_hash::FxHashMap;
use wherefore_cause::{Hazard, Naming, plain_cause};
use wherefore_commands::Replayer;
use wherefore_source::{Diagnostic, Sources, Span};
use wherefore_system::explanation::{Cause, Example};
use wherefore_system::{
    Budget, Event, Expander, Failure, Halt, Model, Predicate, Results, SILENT, Successors, System,
    Trace, Weights,
};

use crate::catalogue::Fault;
use crate::cuts::{CutSets, Run, run_with};
use crate::plant::Plant;
use crate::study::Study;
use crate::tuning::{CAUSE_WORK, CAUSES_OF_SET};

/// The restricted model of a minimal cut set.
pub(crate) struct Restricted<'a> {
    study: &'a Study<'a>,
    set: &'a [Fault],
    plant: Option<Plant>,
    budget: Budget,
    /// The faults of the events that have been described, by their names.
    named: Mutex<FxHashMap<String, Vec<Fault>>>,
    /// The names of the normal events that the first run needs.
    needed: Vec<String>,
}

impl<'a> Restricted<'a> {
    pub(crate) fn new(
        study: &'a Study<'a>,
        cuts: &CutSets,
        set: &'a [Fault],
        budget: &Budget,
    ) -> Self {
        let plant = study.restricted(cuts, set, None, false);
        Self {
            study,
            set,
            plant,
            budget: budget.clone(),
            named: Mutex::default(),
            needed: Vec::new(),
        }
    }

    /// The faults of one run as they come. In a static tree that is the whole cause, without order.
    pub(crate) fn confirm(&mut self, is_static: bool) -> Result<Cause, Failure> {
        let (study, sources) = (self.study, self.study.question.sources);
        let run = run_with(study.scene_of(self.plant.as_ref(), self.set), self.set, &self.budget)?;
        let Run { states, events } =
            run.ok_or_else(|| Failure::Internal("no run has the faults of a cut set".into()))?;
        let states = self
            .whole_states(&Vec::from_iter(states.iter().map(Vec::as_slice)), &events)
            .map_err(Failure::Internal)?;
        let mut faults =
            Vec::from_iter(events.iter().flat_map(|&event| study.view.role(event).faults));
        faults.sort_unstable();
        let whole = study.scene_of(None, self.set);
        if faults != self.set || !whole.walker(&self.budget).is_hazard(&states[states.len() - 1])? {
            return Err(Failure::Internal(
                "the run of a cut set has other faults, or misses the hazard".into(),
            ));
        }
        let states = Vec::from_iter(states.iter().map(Vec::as_slice));
        let mut trace =
            study.question.model.trace(&states, &events, sources).map_err(Failure::Internal)?;
        trace.end.get_or_insert_with(|| format!("the hazard {} is reached", study.question.title));
        let visible = events.iter().filter(|&&event| event != SILENT);
        let (normal, faulty): (Vec<u32>, Vec<u32>) =
            visible.partition(|&&it| study.view.role(it).faults.is_empty());
        let names = |events: Vec<u32>| {
            Vec::from_iter(events.into_iter().map(|it| self.event(it, sources).name))
        };
        let (needed, events) = (names(normal), names(faulty));
        self.needed = needed;
        Ok(plain_cause(Example { events, trace }, is_static))
    }

    /// None if the budget does not do. The normal events that the first run needs are silent, so any
    /// other can only be one that must not happen.
    pub(crate) fn causes(&mut self, budget: &Budget) -> Result<Option<Vec<Cause>>, Failure> {
        self.budget = budget.part_of_work(CAUSE_WORK);
        let question = self.study.question;
        let hazard = match (&self.plant, question.hazard) {
            (Some(plant), _) => Hazard::Condition(Box::new(|state| plant.is_hazard(state))),
            (None, Hazard::Condition(holds)) => Hazard::Condition(Box::new(holds)),
            (None, Hazard::Flagged(flags)) => Hazard::Flagged(*flags),
        };
        let own = wherefore_cause::Question {
            naming: Naming { hidden: self.needed.clone(), ..Naming::default() },
            max_causes: CAUSES_OF_SET,
            ..wherefore_cause::Question::new(self, question.sources, hazard, &question.title)
        };
        let results = Results::default();
        match wherefore_cause::explain(&own, &self.budget, &results).automata {
            Ok(_) | Err(Failure::Stopped(_)) => {}
            Err(failure) => return Err(failure),
        }
        let named = self.named.lock().unwrap_or_else(PoisonError::into_inner);
        let is_own = |cause: &Cause| {
            let mut faults =
                Vec::from_iter(cause.events.iter().flat_map(|name| &named[name]).copied());
            faults.sort_unstable();
            faults == self.set
        };
        let causes =
            results.take().explanation.filter(|it| it.all_minimal_found).map(|it| it.causes);
        Ok(causes
            .map(|causes| Vec::from_iter(causes.into_iter().filter(is_own)))
            .filter(|it| !it.is_empty()))
    }

    /// Follows a run on the whole model's interpreter.
    fn whole_states(&self, states: &[&[u64]], events: &[u32]) -> Result<Vec<Vec<u64>>, String> {
        let (Some(plant), Some(plants)) = (&self.plant, &self.study.plants) else {
            return Ok(states.iter().map(|state| state.to_vec()).collect());
        };
        let (whole, unlimited) = (plants.whole.model(), Budget::unlimited());
        let (mut replayer, mut run) =
            (Replayer::new(&plants.whole.interpreter, &unlimited), vec![whole.default_state()]);
        for (state, &event) in states[1..].iter().zip(events) {
            let (source, mut state) = (&run[run.len() - 1], state.to_vec());
            let mut goal = source.clone();
            state.resize(plant.model().width().max(state.len()), 0);
            for (value, &original) in plant.model().values(&state).zip(&plant.originals) {
                whole.variables[original].field.write(&mut goal, value);
            }
            let matters = |variable: usize| plant.originals.binary_search(&variable).is_ok();
            let firing = replayer
                .step_towards(source, &goal, Some(event), &matters)
                .map_err(|it| it.message().to_owned())?;
            run.push(firing.ok_or("a step of a restricted model is none of the whole")?.target);
        }
        Ok(run)
    }
}

impl System for Restricted<'_> {
    fn initial(&self, out: &mut Successors) -> Result<(), Halt> {
        let states = self.study.scene_of(self.plant.as_ref(), self.set).initial()?;
        states.iter().for_each(|(state, label)| out.push(state, label));
        Ok(())
    }

    fn expander(&self) -> Box<dyn Expander + '_> {
        Box::new(self.study.scene_of(self.plant.as_ref(), self.set).walker(&self.budget))
    }
}

impl Model for Restricted<'_> {
    fn weights(&self) -> Weights {
        Weights::None
    }

    /// A step with one fault goes by the name of that.
    fn event(&self, event: u32, sources: &Sources) -> Event {
        let (mut described, faults) =
            (self.study.question.model.event(event, sources), self.study.view.role(event).faults);
        if let [only] = faults[..] {
            described.name = self.study.view.catalogue.name(only);
        }
        self.named
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .insert(described.name.clone(), faults.to_vec());
        described
    }

    fn condition(&self, text: Span, _: &Sources) -> Result<Predicate<'_>, Diagnostic> {
        Err(Diagnostic::error(text, "a restricted model has no conditions but its hazard"))
    }

    fn trace(&self, states: &[&[u64]], events: &[u32], sources: &Sources) -> Result<Trace, String> {
        let states = self.whole_states(states, events)?;
        self.study.question.model.trace(
            &Vec::from_iter(states.iter().map(Vec::as_slice)),
            events,
            sources,
        )
    }
}
