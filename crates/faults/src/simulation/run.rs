//! One random run of a plant in continuous time. A step looks only at what reads its variables.

use smallvec::SmallVec;
use wherefore_commands::{Stepper, Term};
use wherefore_system::safety::Measure;
use wherefore_system::{Budget, Halt, Successors};

use super::bias::{Bias, Firing};
use super::draw::{exponential, pick};
use super::rates::RateTree;
use crate::catalogue::{Fault, Roles, View};
use crate::plant::{Plant, disjuncts};
use crate::probability::instants;
use crate::question::Period;
use crate::scene::keep_allowed;
use crate::tuning::{RULE_WORK, RUN_WORK_PER_POLL};

/// What all runs share.
pub(super) struct Mission<'a> {
    pub plant: &'a Plant,
    view: View<'a>,
    pub measure: Measure,
    pub end: f64,
    disjuncts: Vec<Term>,
    /// By variable: the rules and the disjuncts that read it.
    readers: Vec<(Vec<usize>, Vec<usize>)>,
    /// By rule: a conjunct on one variable that it needs, which is quick to test.
    gates: Vec<Option<(usize, u64)>>,
    has_faults: Vec<bool>,
    /// The times and the rules of the steps at fixed times, in order.
    tests: Vec<(f64, usize)>,
}

impl<'a> Mission<'a> {
    pub(super) fn new(
        plant: &'a Plant,
        view: View<'a>,
        measure: Measure,
        end: f64,
        periods: &[Period],
    ) -> Self {
        let (model, disjuncts) = (plant.model(), disjuncts(plant.hazard()));
        let (mut readers, mut tests) =
            (vec![(Vec::new(), Vec::new()); model.variables.len()], Vec::new());
        for (index, rule) in model.rules.iter().enumerate() {
            match view.role(rule.first_event).period {
                Some(period) => {
                    tests.extend(instants(&periods[period], end).map(|time| (time, index)))
                }
                None => {
                    plant.reads[index].iter().for_each(|&variable| readers[variable].0.push(index))
                }
            }
        }
        tests.sort_by(|a, b| a.0.total_cmp(&b.0));
        for (index, term) in disjuncts.iter().enumerate() {
            term.reads().into_iter().for_each(|variable| readers[variable].1.push(index));
        }
        let rules = 0..model.rules.len();
        let has_faults = rules
            .clone()
            .map(|rule| plant.branches(rule).any(|it| view.role(it.0).rated().next().is_some()));
        let (gates, has_faults) =
            (rules.map(|rule| gate(plant, rule)).collect(), has_faults.collect());
        Self { plant, view, measure, end, disjuncts, readers, gates, has_faults, tests }
    }
}

/// A variable that the rule writes, and a bit for each of its values with which the rule might fire.
fn gate(plant: &Plant, rule: usize) -> Option<(usize, u64)> {
    let (model, &index) = (plant.model(), plant.writes[rule].first()?);
    let (variable, mut state) = (&model.variables[index], model.default_state());
    let mut bits = 0;
    for (bit, value) in (variable.value_count() <= 64).then(|| variable.values())?.enumerate() {
        variable.field.write(&mut state, value);
        let is_false =
            |term: &Term| term.reads().iter().eq([&index]) && term.holds(&state) == Ok(false);
        let is_open =
            |&group: &usize| model.group(group).iter().any(|it| !it.guard.iter().any(is_false));
        bits |= u64::from(model.rules[rule].groups.iter().all(is_open)) << bit;
    }
    Some((index, bits))
}

/// What a step says of one fault: it has it, or has passed it by at these odds.
#[derive(Clone, Copy)]
pub(super) struct Occasion {
    pub fault: Fault,
    pub missed_odds: Option<f64>,
}

#[derive(Clone)]
struct Moment {
    state: Vec<u64>,
    rates: RateTree,
    holding: Vec<bool>,
    holding_count: usize,
}

/// The faults that a rule is sure to have if it fires by some choice, with the rates of those.
type Threats = SmallVec<[(Fault, f64); 1]>;

pub(super) struct Runner<'a> {
    mission: &'a Mission<'a>,
    bias: &'a Bias<'a>,
    budget: &'a Budget,
    stepper: Stepper<'a>,
    roles: Roles<'a>,
    all: Successors,
    steps: Successors,
    start: (Moment, Vec<Threats>),
    now: Moment,
    time: f64,
    work: u64,
    /// By rule, each with the time up to which it is in `exposures`.
    threats: Vec<(Threats, f64)>,
    touched: Vec<usize>,
    pub firings: Vec<Firing>,
    pub occasions: Vec<Occasion>,
    /// By fault: the integral of its rate. It is complete after [`Self::close`].
    pub exposures: Vec<f64>,
}

impl<'a> Runner<'a> {
    pub(super) fn new(
        mission: &'a Mission<'a>,
        bias: &'a Bias<'a>,
        budget: &'a Budget,
    ) -> Result<Self, Halt> {
        let (plant, model) = (mission.plant, mission.plant.model());
        let (state, rates) = (model.default_state(), RateTree::new(model.rules.len()));
        let now = Moment {
            state,
            rates,
            holding: vec![false; mission.disjuncts.len()],
            holding_count: 0,
        };
        let (all, steps, touched, firings, occasions) = Default::default();
        let mut runner = Self {
            mission,
            bias,
            budget,
            stepper: Stepper::new(&plant.interpreter, budget),
            roles: Roles::new(mission.view),
            all,
            steps,
            start: (now.clone(), Vec::new()),
            now,
            time: 0.0,
            work: 0,
            threats: vec![Default::default(); model.rules.len()],
            touched,
            firings,
            occasions,
            exposures: vec![0.0; mission.view.catalogue.len()],
        };
        for (index, rule) in model.rules.iter().enumerate() {
            if runner.roles.of(rule.first_event).period.is_none() {
                runner.update_rule(index)?;
            }
        }
        (0..mission.disjuncts.len()).try_for_each(|index| runner.update_disjunct(index))?;
        runner.start = (runner.now.clone(), runner.threats.iter().map(|it| it.0.clone()).collect());
        Ok(runner)
    }

    fn reset(&mut self) {
        let (start, threats) = &self.start;
        self.now.state.clone_from(&start.state);
        self.now.holding.clone_from(&start.holding);
        self.now.holding_count = start.holding_count;
        self.now.rates.copy(&start.rates);
        self.touched.drain(..).for_each(|rule| self.threats[rule] = (threats[rule].clone(), 0.0));
        self.exposures.fill(0.0);
        self.firings.clear();
        self.occasions.clear();
        self.time = 0.0;
        self.work += threats.len() as u64;
    }

    /// What the measure gives for a run with these steps forced, the last first. It is 0 if they
    /// cannot all be taken.
    pub(super) fn run(
        &mut self,
        forced: &mut Vec<(f64, u32)>,
        random: &mut fastrand::Rng,
    ) -> Result<f64, Halt> {
        self.reset();
        let Mission { measure, end, plant, ref tests, .. } = *self.mission;
        let (mut tests, mut down_time, mut entries) = (tests.iter().peekable(), 0.0, 0.0);
        while self.now.holding_count == 0 || measure != Measure::Reach {
            if self.work >= RUN_WORK_PER_POLL {
                self.budget.spend(std::mem::take(&mut self.work))?;
            }
            let natural = self.time + exponential(self.now.rates.total(), random);
            let (due, test) =
                (forced.last().map_or(end, |it| it.0), tests.peek().map_or(end, |it| it.0));
            let (time, was_down) = (natural.min(due).min(test), self.now.holding_count > 0);
            down_time += f64::from(was_down) * (time - std::mem::replace(&mut self.time, time));
            if time >= end {
                break;
            } else if let Some((_, event)) = forced.pop_if(|it| it.0 == time) {
                if !self.fire(plant.model().rule_of(event), Some(event), random)? {
                    return Ok(0.0);
                }
            } else {
                let test = tests.next_if(|it| it.0 == time).map(|it| it.1);
                self.fire(test.unwrap_or_else(|| self.now.rates.pick(random.f64())), None, random)?;
            }
            entries += f64::from(!was_down && self.now.holding_count > 0);
        }
        Ok(match measure {
            _ if !forced.is_empty() => 0.0,
            Measure::Average => down_time / end,
            Measure::Frequency => entries / end,
            _ => f64::from(self.now.holding_count > 0),
        })
    }

    /// Completes the exposures, and sorts the firings by their events.
    pub(super) fn close(&mut self) {
        for (threats, since) in &self.threats {
            threats.iter().for_each(|&(fault, rate)| {
                self.exposures[fault as usize] += rate * (self.time - since)
            });
        }
        self.firings.sort_by_key(|firing| firing.event);
        self.work += 20 * self.exposures.len() as u64;
    }

    pub(super) fn finish(self) {
        self.budget.count(self.work);
    }

    fn list(&mut self, rule: usize) -> Result<(), Halt> {
        self.work += RULE_WORK;
        self.all.truncate(0);
        self.steps.truncate(0);
        self.stepper.expand_rule(
            &self.mission.plant.model().rules[rule],
            &self.now.state,
            &mut self.all,
        )?;
        keep_allowed(&self.all, &mut self.roles, &mut self.steps);
        Ok(())
    }

    /// False if the rule has no such step.
    fn fire(
        &mut self,
        rule: usize,
        event: Option<u32>,
        random: &mut fastrand::Rng,
    ) -> Result<bool, Halt> {
        self.list(rule)?;
        let labels = self.steps.labels();
        let weights = labels
            .iter()
            .map(|it| if event.is_none_or(|event| event == it.event) { it.weight } else { 0.0 });
        if weights.clone().all(|weight| weight == 0.0) {
            return Ok(false);
        }
        let index = if labels.len() == 1 { 0 } else { pick(weights, random) };
        let label = labels[index];
        if self.bias.has(label.event) {
            let rate = labels.iter().filter(|it| it.event == label.event).map(|it| it.weight).sum();
            self.firings.push(Firing { event: label.event, time: self.time, rate });
        }
        if self.mission.has_faults[rule] {
            for (fault, own, others) in self.faults_of_choice(label.choice) {
                let is_missed = !self.roles.of(label.event).goes_with(fault);
                self.occasions
                    .push(Occasion { fault, missed_odds: is_missed.then_some(own / others) });
            }
        }
        let (Mission { plant, readers, gates, .. }, target) =
            (self.mission, self.steps.state(index));
        let variables = &plant.model().variables;
        let differs = |&&it: &&usize| {
            variables[it].field.read(target) != variables[it].field.read(&self.now.state)
        };
        let changed =
            SmallVec::<[usize; 4]>::from_iter(plant.writes[rule].iter().filter(differs).copied());
        self.now.state.copy_from_slice(target);
        for (rules, disjuncts) in changed.into_iter().map(|variable| &readers[variable]) {
            self.work += 3 * rules.len() as u64;
            for &rule in rules {
                let is_shut = gates[rule].is_some_and(|(index, bits)| {
                    let variable = &variables[index];
                    bits >> (variable.field.read(&self.now.state) - variable.values().start()) & 1
                        == 0
                });
                if !is_shut || self.now.rates.get(rule) > 0.0 {
                    self.update_rule(rule)?;
                }
            }
            disjuncts.iter().try_for_each(|&index| self.update_disjunct(index))?;
        }
        Ok(true)
    }

    /// Each fault in the listed steps of a choice, with the weight of those with it and of the others.
    fn faults_of_choice(&mut self, choice: u32) -> SmallVec<[(Fault, f64, f64); 2]> {
        let labels = self.steps.labels().iter().filter(|label| label.choice == choice);
        let (mut faults, mut before) = (SmallVec::<[(Fault, f64, f64); 2]>::new(), 0.0);
        for label in labels {
            let own = self.roles.of(label.event);
            for fault in own.rated() {
                if faults.iter().all(|known| known.0 != fault) {
                    faults.push((fault, 0.0, before));
                }
            }
            for (fault, with, others) in &mut faults {
                *(if own.goes_with(*fault) { with } else { others }) += label.weight;
            }
            before += label.weight;
        }
        faults
    }

    fn update_rule(&mut self, rule: usize) -> Result<(), Halt> {
        self.list(rule)?;
        self.now.rates.set(rule, self.steps.labels().iter().map(|label| label.weight).sum());
        if self.mission.has_faults[rule] {
            let mut threats = Threats::new();
            for choice in 0..self.steps.labels().last().map_or(0, |last| last.choice + 1) {
                let sure = self.faults_of_choice(choice).into_iter().filter(|it| it.2 == 0.0);
                threats.extend(sure.map(|(fault, rate, _)| (fault, rate)));
            }
            let (old, since) = std::mem::replace(&mut self.threats[rule], (threats, self.time));
            old.iter().for_each(|&(fault, rate)| {
                self.exposures[fault as usize] += rate * (self.time - since)
            });
            self.touched.extend((since == 0.0).then_some(rule));
        }
        Ok(())
    }

    fn update_disjunct(&mut self, index: usize) -> Result<(), Halt> {
        self.work += RULE_WORK;
        let (state, model) = (&self.now.state, self.mission.plant.model());
        let holds =
            self.mission.disjuncts[index].holds(state).map_err(|it| model.in_state(it, state))?;
        let held = std::mem::replace(&mut self.now.holding[index], holds);
        self.now.holding_count = self.now.holding_count + usize::from(holds) - usize::from(held);
        Ok(())
    }
}
