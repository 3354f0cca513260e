//! From a model and a hazard to its explanation, which is published anew after each stage.

use std::borrow::Cow;

use rayon::prelude::*;
use wherefore_checker::Stage;
use wherefore_explore::Order;
use wherefore_source::{Diagnostic, Sources};
use wherefore_system::explanation::{Automaton, Chance, Hypothesis};
use wherefore_system::safety::Measure;
use wherefore_system::{Budget, Evidence, Failure, Model, Results, Stop, Weights};

use crate::absence::{rankings, with_absences};
use crate::counts::{Bounds, Counts, Reached};
use crate::eol::{Eol, ltl_of};
use crate::explore::{Cut, Hazard};
use crate::graph::{EventGraph, Kind};
use crate::monitor::automaton;
use crate::order::orders;
use crate::pattern::Pattern;
use crate::present::{Found, Presenter, Standing};
use crate::probability::{Figure, probabilities};
use crate::probe::Traces;
use crate::product::{Base, Outcome, Product};
use crate::search::{Explored, explore};
use crate::tuning::{SEARCH_MEMORY, SEARCH_TIME};
use crate::vocabulary::Naming;

/// The `limit` of an explanation on which work is still going on.
pub const UNFINISHED: &str = "not finished";

pub struct Question<'a> {
    pub model: &'a dyn Model,
    pub sources: &'a Sources,
    pub hazard: Hazard<'a>,
    /// What the user calls the hazard.
    pub title: String,
    pub naming: Naming,
    pub order: Order,
    /// The mission times; `None` is no bound.
    pub times: Vec<Option<f64>>,
    pub max_causes: usize,
    /// Further causes are added until there are this many, or what is left unexplained is at most
    /// `tolerance` of the hazard's probability.
    pub max_further: usize,
    pub tolerance: f64,
    pub hypotheses: Vec<Eol>,
    /// Whether to return the causes' monitors.
    pub wants_automata: bool,
    pub known: Known,
}

/// The hazard's figure, if it has been computed beforehand. It stands where the causes give no better.
#[derive(Clone, Default)]
pub struct Known {
    pub probability: Vec<Chance>,
    pub method: Option<String>,
    pub measure: Measure,
    /// Whether it is not the model's plain probability of reaching the hazard. The causes then get none.
    pub is_apart: bool,
}

impl<'a> Question<'a> {
    /// For all minimal causes, with every event visible.
    pub fn new(
        model: &'a dyn Model,
        sources: &'a Sources,
        hazard: Hazard<'a>,
        title: &str,
    ) -> Self {
        Self {
            model,
            sources,
            hazard,
            title: title.into(),
            naming: Naming::default(),
            order: Order::Breadth,
            times: Vec::new(),
            max_causes: u32::MAX as usize,
            max_further: 0,
            tolerance: 0.0,
            hypotheses: Vec::new(),
            wants_automata: false,
            known: Known::default(),
        }
    }
}

/// A search of the whole model for count vectors that has ended with none.
pub struct NoCause(());

impl Evidence for NoCause {
    fn method(&self) -> String {
        "a search of all runs".into()
    }
}

pub struct Explained {
    /// It stands even if a later stage has failed.
    pub no_cause: Option<NoCause>,
    /// In the order of the causes, or why the work has ended early.
    pub automata: Result<Vec<Automaton>, Failure>,
}

/// Puts the explanation into `results`.
pub fn explain(question: &Question, budget: &Budget, results: &Results) -> Explained {
    let mut no_cause = None;
    let automata = run_stages(question, budget, results, &mut no_cause);
    Explained { no_cause, automata }
}

fn run_stages(
    question: &Question,
    budget: &Budget,
    results: &Results,
    no_cause: &mut Option<NoCause>,
) -> Result<Vec<Automaton>, Failure> {
    if question.model.weights() == Weights::None && !question.times.is_empty() {
        return Err(Diagnostic::general("a mission time needs a model with probabilities").into());
    }
    let Explored { graph, states, vocabulary, counts, cut } = explore(question, budget, results)?;
    results.set_size(graph.len() as u64, graph.targets.len() as u64);
    let times = times(question, &graph)?;
    let presenter = Presenter {
        question,
        graph: &graph,
        states: &states,
        vocabulary: &vocabulary,
        times: &times,
        cut,
        budget,
    };
    let base = Base::new(&graph, vocabulary.names.len());
    let analysis = Analysis { question, presenter, base, budget, results };
    let hypotheses = question.hypotheses.iter().map(|formula| formula.patterns(&vocabulary.names));
    let hypotheses: Vec<_> = hypotheses.collect::<Result<_, _>>()?;
    let (words, standing) = analysis.minimal_words(counts)?;
    *no_cause = (words.is_empty() && standing.limit.is_none()).then_some(NoCause(()));
    let causes = analysis.run(&words, standing, &hypotheses)?;
    let wanted = causes.iter().filter(|_| question.wants_automata);
    wanted.map(|cause| automaton(&cause.pattern, &vocabulary)).collect()
}

/// None if there are no probabilities to compute.
fn times(question: &Question, graph: &EventGraph) -> Result<Vec<Option<f64>>, Diagnostic> {
    let weights = question.model.weights();
    match (&question.times[..], graph.initial) {
        _ if question.known.is_apart => Ok(Vec::new()),
        (times, _)
            if weights != Weights::Rates
                && times.iter().flatten().any(|time| time.fract() != 0.0) =>
        {
            Err(Diagnostic::general(
                "a mission time counts steps in this model, so it must be a whole number",
            ))
        }
        ([], 1) if weights != Weights::None => Ok(vec![None]),
        ([_, ..], 2..) => {
            Err(Diagnostic::general("a mission time needs a model with one initial state"))
        }
        (times, _) => Ok(times.to_vec()),
    }
}

struct Analysis<'a> {
    question: &'a Question<'a>,
    presenter: Presenter<'a>,
    base: Base<'a>,
    budget: &'a Budget,
    results: &'a Results,
}

impl Analysis<'_> {
    fn publish(&self, causes: &[Found], standing: &Standing) -> Result<(), Failure> {
        self.presenter
            .unmeasured(causes, standing)
            .map(|explanation| self.results.set_explanation(explanation))
    }

    /// A bad trace for each minimal count vector.
    fn minimal_words(&self, mut counts: Counts) -> Result<(Vec<Vec<u32>>, Standing), Failure> {
        self.budget
            .set_progress(format!("searching {} states for minimal causes", self.base.graph.len()));
        let (known, max) = ((self.base.graph, &self.base.distances[..]), self.question.max_causes);
        let stage = Stage::part(self.budget, SEARCH_TIME, SEARCH_MEMORY);
        let outcome = counts.advance(known, Bounds::vectors(max + 1), true, &stage);
        let mut words = counts.traces();
        tracing::debug!(vectors = words.len(), work = self.budget.work(), "searched for counts");
        words.truncate(max);
        let limit = match (self.presenter.cut, outcome) {
            (Some(Cut::Budget(stop)), _) | (None, Err(stop)) => Some(stop.to_string()),
            (Some(Cut::Model), _) => Some("no exact graph of all runs was found".into()),
            (None, Ok(Reached::End)) => None,
            _ => Some(format!("the limit of {max} causes")),
        };
        let standing = Standing { limit, is_final: false };
        let raw: Vec<Found> = words.iter().map(|word| Found::unchecked(word)).collect();
        self.publish(&raw, &standing)?;
        Ok((words, standing))
    }

    fn run(
        &self,
        words: &[Vec<u32>],
        mut standing: Standing,
        hypotheses: &[Vec<Pattern>],
    ) -> Result<Vec<Found>, Failure> {
        let graph = self.base.graph;
        let deterministic = if graph.is_deterministic() {
            Cow::Borrowed(graph)
        } else {
            Cow::Owned(graph.determinised(self.budget)?)
        };
        let reversed = deterministic.reversed();
        let futures = reversed.futures(|state| !deterministic.is_hazard(state));
        let distances = reversed.distances(|kind| kind == Kind::Hazard);
        drop(reversed);
        let traces = Traces {
            graph: &deterministic,
            futures,
            event_count: self.base.event_count,
            budget: self.budget,
        };
        self.budget.set_progress(format!("finding order and absences for {} causes", words.len()));
        let mut causes = self.causes_of(words, (&deterministic, &distances), &traces, true)?;
        if causes.len() > self.question.max_causes {
            causes.truncate(self.question.max_causes);
            standing.limit.get_or_insert_with(|| format!("the limit of {} causes", causes.len()));
        }
        let room =
            if standing.limit.is_some() { 0 } else { causes.len() + self.question.max_further };
        loop {
            self.publish(&causes, &standing)?;
            self.budget.set_progress(format!("checking {} causes against the model", causes.len()));
            let product =
                self.base.product(causes.iter().map(|cause| &cause.pattern), self.budget)?;
            self.results.set_count("product_states", product.graph.len() as u64);
            let (left, further) =
                self.unexplained_words(&product, room.saturating_sub(causes.len()).max(1))?;
            let (mut explanation, ranking) =
                self.presenter.measured(&causes, &product, further.first(), &standing)?;
            self.results.set_explanation(explanation.clone());
            let remainder = explanation
                .unexplained
                .iter()
                .flat_map(|it| &it.probability)
                .zip(&explanation.probability);
            let is_small = !explanation.probability.is_empty()
                && remainder.into_iter().all(|(rest, all)| {
                    rest.value < self.question.tolerance * all.value || all.value == 0.0
                });
            if further.is_empty() || is_small || causes.len() >= room {
                let each = self.question.hypotheses.iter().zip(hypotheses);
                explanation.hypotheses = each
                    .map(|(formula, patterns)| self.test(formula, patterns, &traces))
                    .collect::<Result<_, _>>()?;
                self.presenter.conclude(&mut explanation, &Standing { is_final: true, ..standing });
                self.results.set_explanation(explanation);
                return Ok(ranking.into_iter().map(|index| causes[index].clone()).collect());
            }
            causes.extend(self.causes_of(&further, (&product.graph, &left), &traces, false)?);
            causes.truncate(room);
        }
    }

    /// The product's distances, and its shortest unexplained traces: one for each count vector.
    fn unexplained_words(
        &self,
        product: &Product,
        max: usize,
    ) -> Result<(Vec<u32>, Vec<Vec<u32>>), Stop> {
        if product.explains_all() {
            return Ok(Default::default());
        }
        let distances = product.graph.reversed().distances(|kind| kind == Kind::Hazard);
        let least = distances[..product.graph.initial as usize].iter().min();
        let bounds = Bounds { size: *least.unwrap_or(&0), ..Bounds::vectors(max) };
        let mut counts = Counts::new(product.graph.initial);
        let stage = Stage::whole(self.budget);
        counts.advance((&product.graph, &distances), bounds, true, &stage)?;
        Ok((distances, counts.traces()))
    }

    /// The causes for the counts of `words`, which are traces into the hazard of `graph`.
    fn causes_of(
        &self,
        words: &[Vec<u32>],
        (graph, distances): (&EventGraph, &[u32]),
        traces: &Traces,
        is_minimal: bool,
    ) -> Result<Vec<Found>, Failure> {
        let rankings = rankings(self.base.graph, self.base.event_count);
        let ordered = words
            .par_iter()
            .map(|word| orders(graph, distances, word, traces))
            .collect::<Result<Vec<_>, _>>()?;
        let complete = |(pattern, word): (Pattern, Vec<u32>)| {
            let pattern = self.widest(with_absences(traces, &pattern, &rankings)?)?;
            let pattern = pattern.ok_or_else(|| {
                Failure::Internal("a good trace keeps the order of a cause".into())
            })?;
            if traces.good_match(&pattern)?.is_some() {
                return Err(Failure::Internal("a good trace matches a cause".into()));
            }
            Ok(Found { pattern, word, is_minimal, is_verified: self.presenter.cut.is_none() })
        };
        ordered.concat().into_par_iter().map(complete).collect()
    }

    /// Of several choices of absences, the one that leaves least unexplained.
    fn widest(&self, mut choices: Vec<Pattern>) -> Result<Option<Pattern>, Stop> {
        let Some(time) = self.presenter.times.last().filter(|_| choices.len() > 1) else {
            return Ok(choices.into_iter().next());
        };
        let product = self.base.product(choices.iter(), self.budget)?;
        let figure = |choice: u32| -> Figure {
            Box::new(
                move |outcome| matches!(outcome, Outcome::Hazard(matched) if matched.contains(&choice)),
            )
        };
        let figures: Vec<Figure> = (0..choices.len() as u32).map(figure).collect();
        let values = probabilities(
            &product,
            self.question.model.weights(),
            &figures,
            &[*time],
            self.budget,
        )?;
        let best = (0..choices.len()).rev().max_by(|&a, &b| values[a][0].total_cmp(&values[b][0]));
        Ok(best.map(|index| choices.swap_remove(index)))
    }

    fn test(
        &self,
        formula: &Eol,
        patterns: &[Pattern],
        traces: &Traces,
    ) -> Result<Hypothesis, Failure> {
        let good = patterns
            .iter()
            .map(|pattern| traces.good_match(pattern))
            .collect::<Result<Vec<_>, _>>()?;
        let good = good.into_iter().flatten().min_by_key(Vec::len);
        let product = self.base.product(patterns.iter(), self.budget)?;
        let unexplained = self.unexplained_words(&product, 1)?.1;
        let is_whole = self.presenter.cut.is_none();
        let (probability, unexplained) = self.presenter.coverage(&product, unexplained.first())?;
        Ok(Hypothesis {
            formula: formula.to_unicode(),
            ltl: ltl_of(patterns, &self.presenter.vocabulary.names),
            sufficient: is_whole.then_some(good.is_none()),
            counterexample: good
                .filter(|_| is_whole)
                .map(|word| self.presenter.example(&word, false))
                .transpose()?,
            complete: unexplained.is_none(),
            unexplained,
            probability,
        })
    }
}
