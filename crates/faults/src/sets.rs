//! The probabilities of cut sets, and the further sets that close a gap to the hazard's own.

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use wherefore_system::safety::{CutSetSum, Measure};
use wherefore_system::{Budget, Halt};

use crate::catalogue::Fault;
use crate::cuts::CutSets;
use crate::figure::unless_stopped;
use crate::probability::Solution;
use crate::profile::Profiles;
use crate::study::Study;
use crate::tuning::{FOLD_WORK, MAX_EXTENDED, MAX_WEIGHED, SET_EDGES, SETS_OF_CHUNK};

#[derive(Clone, Default)]
pub(crate) struct Set {
    /// Rising, with repeats.
    pub faults: Vec<Fault>,
    /// In a tree with negation, for a set that is listed.
    pub absent: Vec<Fault>,
    /// By time. Empty if it is not known.
    pub figures: Vec<f64>,
    /// For a further set, the position of its minimal one.
    pub extends: Option<usize>,
    /// The faults that it has beyond that one.
    added: Vec<Fault>,
}

#[derive(Default)]
pub(crate) struct Sets {
    /// The likeliest first. There may be more than are listed.
    pub minimal: Vec<Set>,
    pub further: Vec<Set>,
    pub sum: Option<CutSetSum>,
    /// Whether a set that is not among them might be likelier than one that is.
    pub is_rough: bool,
    /// Whether a set's probability is the product of its faults'.
    pub is_product: bool,
    longest: usize,
}

pub(crate) struct Weigher<'a> {
    pub study: &'a Study<'a>,
    pub cuts: &'a CutSets,
    pub profiles: &'a Profiles<'a>,
}

impl Weigher<'_> {
    /// The sets that look likeliest, without their figures.
    pub(crate) fn ranked(&self, is_exact: bool) -> Sets {
        let (study, profiles) = (self.study, self.profiles);
        let is_product = profiles.is_static
            && ![Measure::Average, Measure::Frequency].contains(&study.question.measure);
        let listed = study.question.settings.listed;
        let limit =
            if is_product || study.times.is_empty() { listed } else { listed.max(MAX_WEIGHED) };
        let mut sets = self.cuts.families.cheapest(
            self.cuts.minimal,
            &|it| -profiles.weight(it).ln(),
            limit + 1,
        );
        let is_rough = sets.len() > limit && !is_product && !study.times.is_empty();
        // Their sum cannot be whole, and beside an exact figure they serve only to order the list.
        sets.truncate(if is_rough && is_exact {
            listed.saturating_mul(2).min(limit)
        } else {
            limit
        });
        let minimal = sets.into_iter().map(|faults| Set { faults, ..Set::default() }).collect();
        Sets {
            minimal,
            is_rough,
            is_product,
            longest: study.longest().unwrap_or(0),
            ..Sets::default()
        }
    }

    pub(crate) fn weigh(&self, sets: &mut Sets, budget: &Budget) -> Result<(), Halt> {
        let Some(time) = self.study.longest().map(|index| self.study.times[index]) else {
            return Ok(());
        };
        budget.set_progress(format!("weighing {} cut sets", sets.minimal.len()));
        let is_product = sets.is_product;
        self.weigh_each(&mut sets.minimal, is_product, budget)?;
        let longest = sets.longest;
        sets.minimal.sort_by(|a, b| b.figure(longest).total_cmp(&a.figure(longest)));
        sets.is_rough |= sets.minimal.iter().any(|set| set.figures.is_empty());
        let minimal = match is_product {
            true => {
                self.cuts
                    .families
                    .sums(self.cuts.minimal, &|it| self.profiles.probability(it, time))
                    .0
            }
            false => sets.minimal.iter().fold(0.0, |sum, set| sum + set.figure(longest)),
        };
        sets.sum = Some(CutSetSum {
            minimal,
            further: 0.0,
            complete: !sets.is_rough && self.cuts.missing_from.is_none(),
        });
        Ok(())
    }

    /// Adds further sets while the sum is below the hazard's figure by more than the tolerance.
    pub(crate) fn close_gap(
        &self,
        sets: &mut Sets,
        figure: f64,
        budget: &Budget,
    ) -> Result<(), Halt> {
        let (settings, longest) = (&self.study.question.settings, sets.longest);
        let least = settings.tolerance * figure;
        let Some(sum) =
            sets.sum.as_mut().filter(|sum| sum.complete && figure - sum.minimal > least)
        else {
            return Ok(());
        };
        let mut further = Vec::<Set>::new();
        for (index, set) in sets.minimal.iter().enumerate().take(MAX_EXTENDED) {
            let Some(plant) = self.study.restricted(self.cuts, &set.faults, None, false) else {
                break;
            };
            for faults in self.profiles.extensions(&set.faults, &plant, self.study) {
                if further.iter().all(|known| known.faults != faults) {
                    let added =
                        faults.iter().copied().filter(|it| !set.faults.contains(it)).collect();
                    further.push(Set { faults, extends: Some(index), added, ..Set::default() });
                }
            }
        }
        // If the budget does not do for all, those come first whose faults no other set accounts for.
        let is_known = |fault: &&Fault| self.profiles.all[**fault as usize].order.is_some();
        further.sort_by_key(|set| (set.added.iter().filter(is_known).count(), set.added.len()));
        self.weigh_each(&mut further, false, budget)?;
        further.sort_by(|a, b| b.figure(longest).total_cmp(&a.figure(longest)));
        for set in further.into_iter().take(settings.max_further) {
            if set.figure(longest) > least && figure - sum.minimal - sum.further > least {
                sum.further += set.figure(longest);
                sets.further.push(set);
            }
        }
        Ok(())
    }

    /// As far as the budget goes.
    fn weigh_each(&self, sets: &mut [Set], is_product: bool, budget: &Budget) -> Result<(), Halt> {
        for chunk in sets.chunks_mut(SETS_OF_CHUNK) {
            let each = chunk.par_iter().map(|set| self.figures(set, is_product, budget));
            let Some(each) = unless_stopped(each.collect::<Result<Vec<_>, _>>(), &mut None)? else {
                break;
            };
            chunk.iter_mut().zip(each).for_each(|(set, figures)| set.figures = figures);
        }
        Ok(())
    }

    fn figures(&self, set: &Set, is_product: bool, budget: &Budget) -> Result<Vec<f64>, Halt> {
        let (study, cuts, faults) = (self.study, self.cuts, &set.faults[..]);
        if is_product {
            let product = |&time: &Option<f64>| {
                faults.iter().map(|&it| self.profiles.probability(it, time)).product()
            };
            return Ok(study.times.iter().map(product).collect());
        }
        budget.spend(
            FOLD_WORK * study.plants.as_ref().map_or(0, |it| it.slice.originals.len()) as u64,
        )?;
        // If these faults make just one cut set, every run into the hazard has at least its counts.
        let mut least = faults.to_vec();
        if cuts.missing_from.is_none() && cuts.families.count_within(cuts.minimal, faults, 2) == 1 {
            least.retain(|fault| set.added.contains(fault));
        }
        let (plant, solving) = (
            study.restricted(cuts, faults, None, true),
            study.solving_for(faults, study.question.measure, budget),
        );
        let space = study.scene_of(plant.as_ref(), faults).space;
        let Some(solution) = Solution::new(space, &least, SET_EDGES, &solving)? else {
            return Ok(Vec::new());
        };
        Ok(solution.figures(&study.times, &solving)?.into_iter().map(|bounds| bounds[0]).collect())
    }
}

impl Set {
    fn figure(&self, time: usize) -> f64 {
        self.figures.get(time).copied().unwrap_or(0.0)
    }
}

impl Sets {
    /// At the longest time.
    pub(crate) fn figure_of(&self, set: &Set) -> f64 {
        set.figure(self.longest)
    }

    /// The first so many minimal sets and any that is extended, each followed by its further ones.
    /// Their `extends` is a position in this list.
    pub(crate) fn listed(&self, count: usize) -> Vec<Set> {
        let mut listed = Vec::new();
        for (index, set) in self.minimal.iter().enumerate() {
            let (further, extends) =
                (self.further.iter().filter(|it| it.extends == Some(index)), Some(listed.len()));
            if index < count || further.clone().next().is_some() {
                listed.push(set.clone());
                listed.extend(further.map(|it| Set { extends, ..it.clone() }));
            }
        }
        listed
    }

    /// For each fault, shares of the sum: that of the sets with it, the same with each set counted as
    /// often as it has it, and what half its rate would save.
    pub(crate) fn shares(&self) -> FxHashMap<Fault, [f64; 3]> {
        let all = || self.minimal.iter().chain(&self.further);
        let (total, mut shares) =
            (all().map(|it| self.figure_of(it)).sum::<f64>(), FxHashMap::<_, [f64; 3]>::default());
        for set in all().filter(|_| total > 0.0) {
            for same in set.faults.chunk_by(|a, b| a == b) {
                let factors = [1.0, same.len() as f64, 1.0 - 0.5f64.powi(same.len() as i32)];
                let own = shares.entry(same[0]).or_default().iter_mut().zip(factors);
                own.for_each(|(share, factor)| *share += factor * self.figure_of(set) / total);
            }
        }
        shares
    }
}
