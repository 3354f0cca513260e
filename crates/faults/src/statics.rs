//! What only a static tree has: absent events, a figure for each gate, and uncertain parameters.

use wherefore_commands::Term;
use wherefore_system::safety::Uncertainty;
use wherefore_system::{Budget, Halt};

use crate::catalogue::Fault;
use crate::diagram::{Atoms, Scopes, Trend};
use crate::figure::{Figure, Source, unless_stopped};
use crate::probability::{Variant, figures_of_goals};
use crate::study::Study;
use crate::tuning::{FOLD_WORK, GATES, QUANTILES, SAMPLES, SAMPLES_OF_ROUND, UNCERTAINTY};

/// The events of a static tree, each of which is one Boolean variable.
pub(crate) struct Negations<'a> {
    study: &'a Study<'a>,
    /// By variable: its fault, and whether that may prevent the hazard.
    events: Vec<(Fault, bool)>,
}

impl<'a> Negations<'a> {
    /// None if no event can prevent the hazard, or the model is no static tree.
    pub(crate) fn new(study: &'a Study<'a>) -> Option<Self> {
        let plant = &study.view.catalogue.laws().and(study.plants.as_ref())?.timed;
        let (model, blocks) =
            (plant.model(), Vec::from_iter((0..plant.originals.len()).map(|it| vec![it])));
        let (start, mut events) = (model.default_state(), Vec::new());
        let all_atoms = Atoms::of(&plant.goals, &Scopes::new(&blocks, &plant.goals), blocks.len());
        for ((mut atoms, variable), writers) in
            all_atoms.into_iter().zip(&model.variables).zip(&plant.writers)
        {
            let (terms, mut failed) = (atoms.terms.clone(), start.clone());
            variable.field.write(&mut failed, 1);
            let [from, to] = [&start, &failed]
                .map(|state| atoms.class(terms.iter().map(|it| it.value(state).unwrap_or(0.0))));
            let fault = writers.first().and_then(|&it| {
                study.view.role(model.rules[it].first_event).faults.first().copied()
            });
            events.push((
                fault.unwrap_or(Fault::MAX),
                fault.is_some() && from != to && atoms.trend(from, to) != Trend::Rising,
            ));
        }
        events.iter().any(|it| it.1).then_some(Self { study, events })
    }

    /// With the set, and with none of these, the hazard holds whatever else happens.
    pub(crate) fn absent(&self, set: &[Fault], budget: &Budget) -> Result<Vec<Fault>, Halt> {
        let Some(plant) = self.study.plants.as_ref().map(|it| &it.timed) else {
            return Ok(Vec::new());
        };
        let mut values =
            Vec::from_iter(self.events.iter().map(|it| Some(f64::from(set.contains(&it.0)))));
        let mut absent = Vec::new();
        for (variable, &(fault, _)) in
            self.events.iter().enumerate().filter(|(_, it)| it.1 && !set.contains(&it.0))
        {
            budget.spend(FOLD_WORK * values.len() as u64)?;
            values[variable] = None;
            if plant.hazard_with(&values) != Some(1.0) {
                values[variable] = Some(0.0);
                absent.push(fault);
            }
        }
        absent.sort_unstable();
        Ok(absent)
    }
}

/// At the longest time. Empty if the budget does not do.
pub(crate) fn figures_of_gates(
    study: &Study<'_>,
    gates: &[Term],
    budget: &Budget,
) -> Result<Vec<f64>, Halt> {
    let (Some(plants), Some(longest), part) = (&study.plants, study.longest(), GATES.of(budget))
    else {
        return Ok(Vec::new());
    };
    let figures = figures_of_goals(
        &plants.whole.part(gates, study.view),
        study.times[longest],
        &study.solving(&part),
    );
    Ok(unless_stopped(figures, &mut None)?.unwrap_or_default())
}

/// From as many samples as the budget allows. Each sample depends only on the seed and its number.
pub(crate) fn uncertainty(
    study: &Study<'_>,
    figure: &Figure,
    budget: &Budget,
) -> Option<Uncertainty> {
    let Source::Exact(solution) = &figure.source else { return None };
    study.view.catalogue.laws().filter(|laws| laws.is_uncertain())?;
    budget.set_progress("sampling the uncertain parameters".into());
    let (time, part, mut figures) =
        (study.times[study.longest()?], UNCERTAINTY.of(budget), Vec::new());
    let variants = Vec::from_iter(
        (0..SAMPLES).map(|number| Variant::Sample(study.question.settings.seed, number)),
    );
    let rounds = variants
        .chunks(SAMPLES_OF_ROUND)
        .map_while(|it| solution.varied(time, it, &study.solving(&part)).ok());
    figures.extend(rounds.flatten().filter(|figure| !figure.is_nan()));
    let (samples, mean) = (figures.len(), figures.iter().sum::<f64>() / figures.len() as f64);
    figures.sort_by(f64::total_cmp);
    let quantile = |share: f64| Some([share, *figures.get((share * samples as f64) as usize)?]);
    Some(Uncertainty {
        samples,
        mean,
        quantiles: QUANTILES.into_iter().map(quantile).collect::<Option<_>>()?,
    })
}
