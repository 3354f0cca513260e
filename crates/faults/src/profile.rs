//! What each fault is like alone, and which faults may make a cut set likelier.

use std::collections::BTreeSet;

use rayon::prelude::*;
use wherefore_commands::{Command, Laws, Operator, Reading, Rule, Term, Type};
use wherefore_source::Span;
use wherefore_system::safety::Measure;
use wherefore_system::{Budget, Halt};

use crate::catalogue::Fault;
use crate::cuts::CutSets;
use crate::plant::Plant;
use crate::probability::Solution;
use crate::scene::Space;
use crate::study::Study;
use crate::tuning::{
    FOLD_WORK, LATENT_SHARE, MAX_EXTENDERS, NARROW_RULE, NEIGHBOUR_DEPTH, OUTAGE_EDGES,
    UNKNOWN_WEIGHT,
};

#[derive(Clone, Copy, Default)]
pub(crate) struct Profile {
    pub rate: Option<f64>,
    pub outage: Option<f64>,
    /// Whether it can influence the hazard.
    pub matters: bool,
    /// The size of its smallest minimal cut set.
    pub order: Option<usize>,
    /// The first rule that has it.
    rule: usize,
}

pub(crate) struct Profiles<'a> {
    pub all: Vec<Profile>,
    /// Whether each fault happens once, at its own rate, and nothing else happens: a static tree.
    pub is_static: bool,
    laws: Option<&'a dyn Laws>,
    horizon: Option<f64>,
    /// An outage of this length is long.
    long: f64,
}

impl<'a> Profiles<'a> {
    pub(crate) fn new(study: &Study<'a>, cuts: &CutSets, budget: &Budget) -> Self {
        let mut all = vec![
            Profile { matters: study.plants.is_none(), ..Profile::default() };
            study.view.catalogue.len()
        ];
        cuts.families
            .orders(cuts.minimal)
            .into_iter()
            .for_each(|(fault, order)| all[fault as usize].order = Some(order));
        let laws = study.view.catalogue.laws();
        let periods = study.question.periods.iter().map(|it| it.period);
        let (horizon, mut is_static) = (study.horizon(), false);
        let long = LATENT_SHARE * periods.chain(horizon).fold(f64::INFINITY, f64::min);
        if let Some(plants) = &study.plants {
            plants
                .timed
                .rules_of_faults(study.view)
                .keys()
                .for_each(|&it| all[it as usize].matters = true);
            let rules = plants.whole.rules_of_faults(study.view);
            is_static = study.is_continuous() && is_static_tree(&plants.timed, study);
            all.par_iter_mut().enumerate().filter(|_| study.is_continuous()).for_each(
                |(fault, profile)| {
                    let Some(rules) = rules.get(&(fault as Fault)) else { return };
                    profile.rule = rules.first().copied().unwrap_or_default();
                    if laws.is_some() {
                        return;
                    }
                    profile.rate = constant_rate(&plants.whole, rules, fault as Fault, study);
                    profile.outage = match (horizon, profile.rate) {
                        (Some(end), Some(rate)) if is_static && profile.matters => {
                            Some(time_after(rate, end))
                        }
                        (Some(end), _) => outage(
                            (fault as Fault, profile.matters),
                            rules,
                            end,
                            (study, cuts),
                            budget,
                        )
                        .ok()
                        .flatten(),
                        (None, _) => None,
                    };
                },
            );
        }
        Self { all, is_static, laws, horizon, long }
    }

    pub(crate) fn is_latent(&self, fault: Fault) -> Option<bool> {
        let profile = &self.all[fault as usize];
        if profile.order == Some(1) {
            Some(false)
        } else {
            profile.outage.map(|it| it >= self.long)
        }
    }

    /// For an event of a static tree.
    pub(crate) fn probability(&self, fault: Fault, time: Option<f64>) -> f64 {
        if let Some(laws) = self.laws {
            return laws
                .read(self.all[fault as usize].rule, Reading::at(time.unwrap_or(f64::INFINITY)))
                [0];
        }
        let rate = self.all[fault as usize].rate.unwrap_or(0.0);
        time.map_or(1.0, |time| -(-rate * time).exp_m1())
    }

    /// About the share of the time in which it is there. Cut sets are ranked by the product of these
    /// before their probabilities are known.
    pub(crate) fn weight(&self, fault: Fault) -> f64 {
        let Profile { rate, outage, .. } = self.all[fault as usize];
        let weight = match (rate, self.horizon) {
            _ if self.laws.is_some() => Some(self.probability(fault, self.horizon))
                .filter(|it| !it.is_nan())
                .unwrap_or(UNKNOWN_WEIGHT),
            (Some(_), Some(_)) if self.is_static => self.probability(fault, self.horizon),
            (Some(rate), _) => rate * outage.or(self.horizon).unwrap_or(1.0),
            (None, _) => UNKNOWN_WEIGHT,
        };
        weight.clamp(f64::MIN_POSITIVE, 1.0f64.next_down())
    }

    fn may_aggravate(&self, fault: Fault) -> bool {
        self.all[fault as usize].order.is_none() || self.is_latent(fault) == Some(true)
    }

    /// The set with one to three more faults that may aggravate it: those that its restricted model
    /// would read, and that are latent or in no cut set.
    pub(crate) fn extensions(
        &self,
        set: &[Fault],
        restricted: &Plant,
        study: &Study<'_>,
    ) -> Vec<Vec<Fault>> {
        let Some(plant) = study.plants.as_ref().map(|plants| &plants.slice) else {
            return Vec::new();
        };
        let mut seen = BTreeSet::from_iter(restricted.originals.iter().copied());
        // Each variable with whether to look past it.
        let mut frontier = Vec::from_iter(restricted.originals.iter().map(|&it| (it, true)));
        let mut extenders = indexmap::IndexSet::<Fault>::new();
        for _ in 0..NEIGHBOUR_DEPTH {
            for (variable, is_open) in std::mem::take(&mut frontier) {
                for &rule in &plant.writers[variable] {
                    let roles = plant.branches(rule).map(|it| study.view.role(it.0));
                    let faults =
                        roles.filter(|role| !role.is_ruled_out).flat_map(|role| role.faults);
                    extenders
                        .extend(faults.filter(|it| self.may_aggravate(*it) && !set.contains(it)));
                    // Past a rule that reads many variables, as with a shared crew, all would be near.
                    let (read, is_narrow) =
                        (&plant.reads[rule], plant.reads[rule].len() <= NARROW_RULE);
                    frontier.extend(
                        read.iter()
                            .filter(|&&it| is_open && seen.insert(it))
                            .map(|&it| (it, is_narrow)),
                    );
                }
            }
        }
        extenders.truncate(MAX_EXTENDERS);
        let extended = |bits: u32| {
            let more = extenders.iter().enumerate().filter(|it| bits >> it.0 & 1 == 1);
            let mut set = Vec::from_iter(set.iter().chain(more.map(|it| it.1)).copied());
            set.sort_unstable();
            set
        };
        (1..1u32 << extenders.len()).filter(|bits| bits.count_ones() <= 3).map(extended).collect()
    }
}

/// The mean time from a failure at this rate to the end, if it happens before.
fn time_after(rate: f64, end: f64) -> f64 {
    let exposure = rate * end;
    if exposure < 1e-6 { end / 2.0 } else { end / -(-exposure).exp_m1() - rate.recip() }
}

fn is_static_tree(plant: &Plant, study: &Study<'_>) -> bool {
    let rules = &plant.model().rules;
    let is_event = |(index, rule): (usize, &Rule)| {
        matches!(rule.groups[..], [group] if plant.rate_of_single_event(group).is_some())
            && plant.branches(index).all(|(event, _)| study.view.role(event).faults.len() == 1)
    };
    rules.iter().enumerate().all(is_event) && plant.rules_of_faults(study.view).len() == rules.len()
}

/// Its rate, if that is the same in each of its commands. A branch among others has none of its own.
fn constant_rate(
    plant: &Plant,
    rules: &BTreeSet<usize>,
    fault: Fault,
    study: &Study<'_>,
) -> Option<f64> {
    let model = plant.model();
    if rules.iter().any(|&it| study.view.role(model.rules[it].first_event).period.is_some()) {
        return None;
    }
    let of_rule = |&index: &usize| {
        let rule = &model.rules[index];
        let has_fault =
            |digit: u32| study.view.role(rule.first_event + digit).faults.contains(&fault);
        let total = |command: &Command| {
            command.branches.iter().map(|it| it.weight.constant()).sum::<Option<f64>>()
        };
        match rule.groups[..] {
            _ if has_fault(0) => {
                rule.groups.iter().map(|&it| common(model.group(it).iter().map(total))).product()
            }
            [group] => {
                let own = model
                    .group(group)
                    .iter()
                    .filter(|it| it.branches.iter().any(|it| has_fault(it.digit)));
                common(own.map(|command| total(command).filter(|_| command.branches.len() == 1)))
            }
            _ => None,
        }
    };
    common(rules.iter().map(of_rule))
}

fn common(mut values: impl Iterator<Item = Option<f64>>) -> Option<f64> {
    let first = values.next()?;
    first.filter(|_| values.all(|value| value == first))
}

/// For how long, on average, the variables that it writes stay off their initial values.
fn outage(
    (fault, matters): (Fault, bool),
    rules: &BTreeSet<usize>,
    end: f64,
    (study, cuts): (&Study<'_>, &CutSets),
    budget: &Budget,
) -> Result<Option<f64>, Halt> {
    let (Some(plants), faults) = (&study.plants, [fault]) else { return Ok(None) };
    let written =
        BTreeSet::from_iter(rules.iter().flat_map(|&rule| &plants.whole.writes[rule]).copied());
    let variables = Vec::from_iter(
        written.iter().map(|&it| Term::Variable(plants.whole.model().variables[it].field)),
    );
    budget.spend(FOLD_WORK * if matters { 100 } else { plants.whole.originals.len() as u64 })?;
    let is_in_slice = written.iter().all(|&it| !plants.slice.writers[it].is_empty());
    let restricted =
        if is_in_slice { study.restricted(cuts, &faults, Some(&variables), true) } else { None };
    let mut plant =
        restricted.unwrap_or_else(|| plants.whole.part(&variables, study.only(&faults)));
    let apply = |operator, operands| Term::apply(operator, operands, Type::Bool, Span::NONE);
    let start = plant.model().default_state();
    let is_off = |goal: &Term| {
        apply(
            Operator::NotEqual,
            vec![goal.clone(), Term::Constant(goal.value(&start).unwrap_or(0.0))],
        )
    };
    let any_off =
        plant.goals.iter().map(is_off).reduce(|all, one| apply(Operator::Or, vec![all, one]));
    plant.goals = vec![any_off.unwrap_or(Term::Constant(0.0))];
    let figure = |measure| {
        let solving = &study.solving_for(&faults, measure, budget);
        let solution = Solution::new(Space::Plant(&plant), &[], OUTAGE_EDGES, solving)?;
        let figures = solution.map(|it| it.figures(&[Some(end)], solving)).transpose()?;
        Ok::<_, Halt>(figures.map_or(0.0, |figures| figures[0][0]))
    };
    let (share, frequency) = (figure(Measure::Average)?, figure(Measure::Frequency)?);
    let happens = plant.rules_of_faults(study.only(&faults)).contains_key(&fault);
    Ok((happens && frequency > 0.0).then(|| share / frequency))
}
