//! The stages of an analysis, in the order of their worth. What is known is published after each.

use rayon::prelude::*;
use wherefore_source::Diagnostic;
use wherefore_system::explanation::Cause;
use wherefore_system::safety::Measure;
use wherefore_system::{Assumption, Budget, Failure, Results};

use crate::catalogue::Catalogue;
use crate::causes::Restricted;
use crate::cuts::{CutSets, NoCutSet};
use crate::figure::{Figure, Source, can_simulate};
use crate::importance::Ranker;
use crate::present::Presenter;
use crate::profile::Profiles;
use crate::question::{Method, Question};
use crate::scene::Scene;
use crate::sets::{Set, Weigher};
use crate::statics::{Negations, figures_of_gates, uncertainty};
use crate::study::Study;
use crate::tree::Planter;
use crate::tuning::{CAUSES, CUT_SETS, CUT_SETS_FOR_GUIDE, FIGURE_ALONE, PROFILES, WEIGHING};

pub struct Analysed {
    /// It stands even if a later stage has failed.
    pub no_cut_set: Option<NoCutSet>,
    pub outcome: Result<(), Failure>,
}

/// Puts the explanation into `results`.
pub fn analyse(question: &Question<'_>, budget: &Budget, results: &Results) -> Analysed {
    let mut no_cut_set = None;
    let outcome = Catalogue::new(question).map_err(Failure::from).and_then(|catalogue| {
        let mut study = study(question, &catalogue, budget)?;
        let figure = Figure::from_chains(&study, budget)?;
        if figure.chances.is_empty() && figure.limit.is_none() {
            study.times.clear();
        }
        run_stages(&study, figure, budget, results, &mut no_cut_set)
    });
    Analysed { no_cut_set, outcome }
}

/// Just the hazard's figure, for an explanation without faults. It takes a share of the budget, and
/// shows each better figure.
pub fn figure(
    question: &Question<'_>,
    budget: &Budget,
    show: &mut dyn FnMut(&Figure),
) -> Result<Figure, Failure> {
    let catalogue = Catalogue::new(question)?;
    let (study, part) = (study(question, &catalogue, budget)?, FIGURE_ALONE.of(budget));
    let mut figure = Figure::from_chains(&study, &part)?;
    show(&figure);
    if figure.wants_simulation(&study) {
        figure.simulate(&study, None, &part, show)?;
    }
    Ok(figure)
}

fn study<'a>(
    question: &'a Question<'a>,
    catalogue: &'a Catalogue<'a>,
    budget: &Budget,
) -> Result<Study<'a>, Failure> {
    let study = Study::new(question, catalogue, budget)?;
    let refusal = match question.settings.method {
        Some(Method::Simulation | Method::PlainSimulation) if !can_simulate(&study) => {
            "--engine: a simulation needs continuous time, a finite mission time, and a hazard that is a condition"
        }
        Some(Method::Bounds)
            if [Measure::Frequency, Measure::LongRun].contains(&question.measure) =>
        {
            "--engine: this measure has no bounds"
        }
        _ => return Ok(study),
    };
    Err(Diagnostic::general(refusal).into())
}

fn run_stages(
    study: &Study<'_>,
    mut figure: Figure,
    budget: &Budget,
    results: &Results,
    no_cut_set: &mut Option<NoCutSet>,
) -> Result<(), Failure> {
    let (question, catalogue) = (study.question, study.view.catalogue);
    let assume = || {
        catalogue
            .ruled_out()
            .into_iter()
            .for_each(|it| results.assume(Assumption::EventExcluded(it)))
    };
    assume();
    let mut presenter = Presenter::new(study, results);
    presenter.show_figure(&figure);
    tracing::debug!(work = budget.work(), "looking for cut sets");

    let share = if figure.wants_simulation(study) { CUT_SETS_FOR_GUIDE } else { CUT_SETS };
    let (slice, whole) = (
        study.plants.as_ref().map(|it| &it.slice),
        Scene { space: study.model_space(), view: study.view },
    );
    let mut cuts = CutSets::find(slice, whole, results, &share.of(budget))?;
    tracing::debug!(work = budget.work(), "found the cut sets");
    if cuts.missing_from.is_none() {
        catalogue.require_all_patterns()?;
    } else if let Err(error) = catalogue.require_all_patterns() {
        results.warn(format!("warning: {}, as far as it was explored", error.message()));
    }
    assume();
    *no_cut_set = cuts.evidence_of_none();
    presenter.show_counts(&cuts);
    let profiles = Profiles::new(study, &cuts, &PROFILES.of(budget));
    if no_cut_set.is_some() && figure.limit.is_some() {
        figure.set_to_zero(study);
    } else if figure.wants_simulation(study) {
        figure.simulate(study, Some((&cuts, &profiles)), budget, &mut |figure| {
            presenter.show_figure(figure)
        })?;
    }
    presenter.show_figure(&figure);

    let weigher = Weigher { study, cuts: &cuts, profiles: &profiles };
    let mut sets = weigher.ranked(matches!(figure.source, Source::Exact(_)));
    presenter.show_faults(&profiles, &cuts);
    weigher.weigh(&mut sets, &WEIGHING.of(budget))?;
    if let Some(chance) = study.longest().and_then(|longest| figure.chances.get(longest)) {
        weigher.close_gap(
            &mut sets,
            chance.interval.map_or(chance.value, |it| it[0]),
            &WEIGHING.of(budget),
        )?;
    }
    tracing::debug!(work = budget.work(), "weighed the cut sets");
    let mut listed = sets.listed(question.settings.listed);
    if let Some(negations) = Negations::new(study) {
        for set in &mut listed {
            set.absent = negations.absent(&set.faults, budget)?;
        }
    }
    let mut confirmed = confirm(study, &cuts, &listed, profiles.is_static, budget)?;
    presenter.show_sets(&sets, &listed[..confirmed.len()], confirmed.iter().map(|it| &it.1[..]));
    budget.check()?;

    presenter.show_ranking(
        Ranker { study, profiles: &profiles, sets: &sets }.rank(&figure, budget)?,
        &profiles,
    );
    tracing::debug!(work = budget.work(), "ranked the faults");
    match &question.tree {
        Some(given) if !given.gates.is_empty() => {
            presenter.show_gates(&figures_of_gates(study, &given.gates, budget)?)
        }
        _ => presenter.show_tree(
            Planter { study, profiles: &profiles, sets: &sets }.tree(&mut cuts, budget)?,
        ),
    }
    presenter.show_uncertainty(uncertainty(study, &figure, budget));

    budget.set_progress(format!("finding order and absences for {} cut sets", listed.len()));
    let part = CAUSES.of(budget);
    for (restricted, causes) in
        confirmed.iter_mut().take_while(|_| !profiles.is_static && part.check().is_ok())
    {
        if let Some(found) = restricted.as_mut().map(|it| it.causes(&part)).transpose()?.flatten() {
            *causes = found;
        }
    }
    presenter.show_sets(&sets, &listed[..confirmed.len()], confirmed.iter().map(|it| &it.1[..]));
    budget.check()?;
    let stop = figure.limit.map(|stop| format!("{stop} for the probability"));
    presenter.finish(cuts.limit.or(stop));
    Ok(())
}

/// A set's restricted model, and its causes so far. A further set has neither.
type Confirmed<'a> = (Option<Restricted<'a>>, Vec<Cause>);

/// A replayed run for each minimal set, up to the first for which the budget does not do.
fn confirm<'a>(
    study: &'a Study<'a>,
    cuts: &CutSets,
    listed: &'a [Set],
    is_static: bool,
    budget: &Budget,
) -> Result<Vec<Confirmed<'a>>, Failure> {
    budget.set_progress(format!("replaying {} cut sets", listed.len()));
    let confirm = |set: &'a Set| {
        budget.check()?;
        let mut restricted =
            set.extends.is_none().then(|| Restricted::new(study, cuts, &set.faults, budget));
        let cause = restricted.as_mut().map(|it| it.confirm(is_static)).transpose()?;
        Ok((restricted, Vec::from_iter(cause)))
    };
    let each: Vec<Result<_, Failure>> = listed.par_iter().map(confirm).collect();
    each.into_iter().take_while(|it| !matches!(it, Err(Failure::Stopped(_)))).collect()
}
