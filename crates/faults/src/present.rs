//! Turns what the stages find into the plain data of an explanation, and publishes that.

use wherefore_cause::UNFINISHED;
use wherefore_integer::Int;
use wherefore_system::explanation::{Cause, Chance, Explanation};
use wherefore_system::safety::{self, CutSet, Halved, Improvement, Node, Safety, Uncertainty};
use wherefore_system::{Count, Location, Results};

use crate::catalogue::Fault;
use crate::cuts::CutSets;
use crate::diagram::Family;
use crate::figure::{Figure, Source};
use crate::importance::Ranking;
use crate::profile::Profiles;
use crate::sets::{Set, Sets};
use crate::study::Study;

pub(crate) struct Presenter<'a> {
    study: &'a Study<'a>,
    results: &'a Results,
    explanation: Explanation,
    safety: Safety,
}

impl<'a> Presenter<'a> {
    pub(crate) fn new(study: &'a Study<'a>, results: &'a Results) -> Self {
        let explanation = Explanation {
            hazard: study.question.title.clone(),
            summary: "No cut set was found before the work was stopped.".into(),
            limit: Some(UNFINISHED.into()),
            measure: study.question.measure,
            ..Explanation::default()
        };
        let tree = study.question.tree.as_ref().map_or(Vec::new(), |given| given.picture.clone());
        let is_dynamic =
            study.question.tree.as_ref().is_some_and(|given| given.facts.laws.is_none());
        let safety = Safety { tree, factored_tree: is_dynamic.then(Vec::new), ..Safety::default() };
        let presenter = Self { study, results, explanation, safety };
        presenter.publish();
        presenter
    }

    fn publish(&self) {
        let (safety, ruled_out) =
            (Some(self.safety.clone()), self.study.view.catalogue.ruled_out());
        self.results.set_explanation(Explanation { safety, ruled_out, ..self.explanation.clone() });
    }

    fn name(&self, fault: Fault) -> String {
        self.study.view.catalogue.name(fault)
    }

    fn note(&mut self, note: &str) {
        if self.safety.notes.iter().all(|known| known != note) {
            self.safety.notes.push(note.into());
        }
    }

    pub(crate) fn show_figure(&mut self, figure: &Figure) {
        self.explanation.probability = figure.chances(self.explanation.measure);
        self.explanation.probability_method.clone_from(&figure.method);
        match &figure.source {
            Source::Exact(solution) | Source::Bounds(solution) => {
                let sizes = solution
                    .chains()
                    .into_iter()
                    .map(|it| [it.classes.len(), it.edges.items.len()]);
                let [states, edges] =
                    sizes.fold([0, 0], |sum, own| [sum[0] + own[0], sum[1] + own[1]]);
                self.results.set_count("solved_states", states as u64);
                self.results.set_count("solved_transitions", edges as u64);
            }
            Source::Runs(_, tally) => self.results.set_count("runs", tally.runs),
            Source::Nothing => {}
        }
        self.publish();
    }

    pub(crate) fn show_counts(&mut self, cuts: &CutSets) {
        let counts = cuts.families.counts(cuts.minimal);
        let count = |it: &Int| {
            it.to_string().parse().map_or_else(|_| Count::Large(it.to_string()), Count::Small)
        };
        self.safety.cut_set_counts = counts.iter().skip(1).map(count).collect();
        self.safety.complete_up_to = cuts.missing_from.and_then(|size| size.checked_sub(1));
        self.explanation.all_minimal_found = cuts.missing_from.is_none();
        let orders = cuts.families.orders(cuts.minimal);
        let singles =
            (0..self.study.view.catalogue.len() as Fault).filter(|it| orders.get(it) == Some(&1));
        self.explanation.single_points = singles.map(|fault| self.name(fault)).collect();
        let least = counts.iter().position(|count| !count.is_zero());
        self.explanation.summary =
            match (least, self.explanation.single_points.len(), cuts.missing_from) {
                _ if cuts.minimal == Family::ALWAYS => "It needs no fault.".into(),
                (None, _, None) => {
                    "The hazard cannot be reached, whatever faults there are.".into()
                }
                (None, _, Some(0)) => "No cut set was found before the work was stopped.".into(),
                (None, _, Some(size)) => {
                    format!("It takes at least {size} faults, if it can be reached at all.")
                }
                (Some(size), 0, Some(missing)) if missing < size => {
                    format!("It can be reached with {size} faults, and perhaps with fewer.")
                }
                (Some(size), 0, _) => {
                    format!("No single fault causes it: it takes at least {size}.")
                }
                (_, 1, _) => "One fault alone can cause it.".into(),
                (_, singles, _) => format!("Each of {singles} faults can cause it alone."),
            };
        self.publish();
    }

    pub(crate) fn show_faults(&mut self, profiles: &Profiles, cuts: &CutSets) {
        let (catalogue, sources) = (self.study.view.catalogue, self.study.question.sources);
        let knows_singles = cuts.missing_from.is_none_or(|size| size > 1);
        let fault = |(fault, profile): (Fault, &crate::profile::Profile)| safety::Fault {
            name: catalogue.name(fault),
            location: Location::of(catalogue.span(fault), sources),
            rate: profile.rate,
            outage: profile.outage,
            latent: profiles.is_latent(fault).filter(|_| knows_singles),
            order: profile.order,
        };
        self.safety.faults = (0..).zip(&profiles.all).map(fault).collect();
        self.publish();
    }

    /// With the causes of each listed set.
    pub(crate) fn show_sets<'c>(
        &mut self,
        sets: &Sets,
        listed: &[Set],
        causes: impl Iterator<Item = &'c [Cause]>,
    ) {
        let (mut all, mut shown) = (Vec::new(), Vec::new());
        for (set, own) in listed.iter().zip(causes) {
            let chance = |(&within, &value): (&Option<f64>, &f64)| Chance {
                within,
                value,
                ..Chance::default()
            };
            shown.push(CutSet {
                faults: set.faults.iter().map(|&fault| self.name(fault)).collect(),
                absent: set.absent.iter().map(|&fault| self.name(fault)).collect(),
                extends: set.extends,
                probability: self.study.times.iter().zip(&set.figures).map(chance).collect(),
                causes: (all.len()..all.len() + own.len()).collect(),
            });
            all.extend_from_slice(own);
        }
        self.explanation.cut_sets =
            shown.iter().filter(|it| it.extends.is_none()).map(|it| it.faults.clone()).collect();
        (self.explanation.causes, self.safety.listed, self.safety.cut_set_sum) =
            (all, shown, sets.sum);
        if sets.is_rough {
            self.note("Not every cut set's probability was computed, so one that is not listed may be likelier than one that is.");
        }
        self.publish();
    }

    pub(crate) fn show_ranking(&mut self, ranking: Ranking, profiles: &Profiles) {
        let tolerance = self.study.question.settings.tolerance;
        self.safety.improvements = ranking.periods;
        for (fault, importance, saves) in ranking.faults {
            let (event, least) = (
                self.name(fault),
                importance.interval.map_or(importance.fussell_vesely, |it| it[0]),
            );
            if self.explanation.all_minimal_found
                && profiles.all[fault as usize].order.is_none()
                && least > tolerance
            {
                self.safety.aggravating.push(event.clone());
            }
            self.safety.improvements.push(Improvement {
                event: event.clone(),
                halved: Halved::Rate,
                saves,
                basis: importance.basis,
            });
            self.safety.importance.insert(event, importance);
        }
        self.safety.improvements.sort_by(|a, b| b.saves.total_cmp(&a.saves));
        self.publish();
    }

    pub(crate) fn show_tree(&mut self, tree: Vec<Node>) {
        *self.safety.factored_tree.as_mut().unwrap_or(&mut self.safety.tree) = tree;
        self.publish();
    }

    pub(crate) fn show_gates(&mut self, figures: &[f64]) {
        self.safety
            .tree
            .iter_mut()
            .zip(figures)
            .for_each(|(node, &figure)| node.probability = Some(figure));
        self.publish();
    }

    pub(crate) fn show_uncertainty(&mut self, uncertainty: Option<Uncertainty>) {
        self.safety.uncertainty = uncertainty;
        self.publish();
    }

    pub(crate) fn finish(mut self, limit: Option<String>) {
        if self.explanation.causes.iter().any(|cause| !cause.verified) {
            self.note("A cause that is not verified is the faults of one replayed run: its restricted model was too large to find their order and absences.");
        }
        if self.study.view.catalogue.laws().is_some_and(|laws| !laws.is_complete()) {
            self.note("There are no probabilities, since some basic events have none.");
        } else if self.study.times.is_empty() && self.study.is_continuous() {
            self.note("There are no probabilities, since no mission time was given.");
        }
        self.explanation.limit = limit;
        self.publish();
    }
}
