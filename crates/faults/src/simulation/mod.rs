//! Estimates by importance sampling. Most runs are forced along `scripts` of rare steps, and each is
//! weighted back. The seed alone decides the runs, whatever the number of threads.

mod bias;
mod draw;
mod rates;
mod run;
mod scripts;
mod tally;

use rayon::prelude::*;
use wherefore_system::explanation::Chance;
use wherefore_system::safety::Measure;
use wherefore_system::{Budget, Halt};

use crate::catalogue::View;
use crate::plant::Plant;
use crate::probability::Variant;
use crate::question::Settings;
use crate::tuning::{
    BATCHES_OF_ROUND, ENOUGH_RUNS, FEW_HITS, FIRST_BATCH, LARGEST_BATCH, LATE_SHARE, LEAST_HITS,
};
use bias::Bias;
use run::{Mission, Runner};
pub(crate) use scripts::Script;
use tally::CONFIDENCE;
pub(crate) use tally::Tally;

/// What the runs are biased towards.
#[derive(Default)]
pub(crate) struct Guide {
    pub scripts: Vec<Script>,
    /// Whether every cut set that may matter has its scripts.
    pub is_complete: bool,
}

pub(crate) struct Simulation<'a> {
    pub plant: &'a Plant,
    pub view: View<'a>,
    pub measure: Measure,
    pub end: f64,
    pub guide: &'a Guide,
    pub settings: &'a Settings,
}

impl Simulation<'_> {
    /// Shows each better estimate, until it is accurate enough or the budget ends.
    pub(crate) fn run(
        &self,
        variant: Variant,
        budget: &Budget,
        show: &mut dyn FnMut(Chance, &Tally),
    ) -> Result<(), Halt> {
        let periods = variant.periods(self.view.catalogue.periods());
        let mission = Mission::new(self.plant, self.view, self.measure, self.end, &periods);
        let late_share = if self.measure == Measure::At { LATE_SHARE } else { 0.0 };
        let bias = Bias::new(&self.guide.scripts, self.end, late_share);
        let (mut seeds, mut tally) =
            (fastrand::Rng::with_seed(self.settings.seed), Tally::new(self.view.catalogue.len()));
        loop {
            let runs = (tally.runs / BATCHES_OF_ROUND / 4).clamp(FIRST_BATCH, LARGEST_BATCH);
            let batches = Vec::from_iter((0..BATCHES_OF_ROUND).map(|_| seeds.u64(..)));
            let batch = |&seed: &u64| self.batch((&mission, &bias), seed, runs, budget);
            batches
                .par_iter()
                .map(batch)
                .collect::<Result<Vec<_>, _>>()?
                .iter()
                .for_each(|it| tally.add(it));
            let (chance, wanted) =
                (self.estimate(&tally, &bias), self.settings.accuracy * tally.mean());
            tracing::debug!(
                tally.runs,
                tally.hits,
                chance.value,
                half_width = tally.half_width(),
                "simulated"
            );
            budget.set_progress(format!("{} runs of the simulation", tally.runs));
            show(chance, &tally);
            let is_narrow = chance.upper() - chance.value <= wanted || tally.runs >= ENOUGH_RUNS;
            if tally.hits >= LEAST_HITS && tally.half_width() <= wanted && is_narrow {
                return Ok(());
            }
        }
    }

    fn batch(
        &self,
        (mission, bias): (&Mission<'_>, &Bias<'_>),
        seed: u64,
        runs: u64,
        budget: &Budget,
    ) -> Result<Tally, Halt> {
        let (mut runner, mut tally) =
            (Runner::new(mission, bias, budget)?, Tally::new(self.view.catalogue.len()));
        let (mut random, mut forced) = (fastrand::Rng::with_seed(seed), Vec::new());
        for _ in 0..runs {
            bias.draw(&mut forced, &mut random);
            let value = runner.run(&mut forced, &mut random)?;
            if value > 0.0 {
                runner.close();
                tally.hit(value / bias.density(&runner.firings), &mut runner);
            }
        }
        tally.runs = runs;
        runner.finish();
        budget.check()?;
        Ok(tally)
    }

    /// A way into the hazard that has no script is seen only by plain runs. What all of those miss
    /// has a probability of at most 3 over their number, at this confidence.
    fn estimate(&self, tally: &Tally, bias: &Bias<'_>) -> Chance {
        let is_frequency = self.measure == Measure::Frequency;
        let unseen = match self.guide.is_complete && tally.hits >= FEW_HITS {
            true => 0.0,
            false => {
                3.0 / (bias.plain_share * tally.runs as f64)
                    / if is_frequency { self.end } else { 1.0 }
            }
        };
        let most = if is_frequency { f64::INFINITY } else { 1.0 };
        let (value, half_width) = (tally.mean().min(most), tally.half_width());
        // Runs that all give the same show no spread.
        let least = value
            - half_width.max(if half_width > 1e-9 * value {
                0.0
            } else {
                3.0 * value / tally.runs as f64
            });
        let interval = Some([least.max(0.0), (value + half_width + unseen).min(most)]);
        Chance {
            within: Some(self.end),
            value,
            interval,
            confidence: Some(CONFIDENCE),
            ..Chance::default()
        }
    }
}
