//! Turns patterns and products into the plain data of an explanation.

use wherefore_explore::Store;
use wherefore_system::explanation::{Cause, Chance, CurvePoint, Example, Explanation, Remainder};
use wherefore_system::{Budget, Failure, Weights};

use crate::describe::described;
use crate::explain::{Question, UNFINISHED};
use crate::explore::Cut;
use crate::graph::EventGraph;
use crate::pattern::Pattern;
use crate::probability::{Figure, probabilities};
use crate::product::{Outcome, Product};
use crate::vocabulary::Vocabulary;

const CURVE_POINTS: u32 = 24;

#[derive(Clone)]
pub(crate) struct Found {
    pub(crate) pattern: Pattern,
    /// A bad trace that it matches.
    pub(crate) word: Vec<u32>,
    pub(crate) is_minimal: bool,
    pub(crate) is_verified: bool,
}

impl Found {
    /// A minimal trace as it stands, before its order and absences are known.
    pub(crate) fn unchecked(word: &[u32]) -> Self {
        let pattern = Pattern::of_word(word);
        Self { pattern, word: word.to_vec(), is_minimal: true, is_verified: false }
    }
}

/// How far the work has come.
pub(crate) struct Standing {
    /// Why some minimal causes may be missing.
    pub(crate) limit: Option<String>,
    pub(crate) is_final: bool,
}

pub(crate) struct Presenter<'a> {
    pub(crate) question: &'a Question<'a>,
    pub(crate) graph: &'a EventGraph,
    pub(crate) states: &'a Store,
    pub(crate) vocabulary: &'a Vocabulary,
    pub(crate) times: &'a [Option<f64>],
    pub(crate) cut: Option<Cut>,
    pub(crate) budget: &'a Budget,
}

fn in_hazard<'a>(test: impl Fn(&[u32]) -> bool + Sync + 'a) -> Figure<'a> {
    Box::new(move |outcome| matches!(outcome, Outcome::Hazard(matched) if test(matched)))
}

/// The hazard, and its unexplained part; each followed by the same with the frontier.
fn overall_figures<'a>() -> Vec<Figure<'a>> {
    let or_frontier = |figure: Figure<'a>| -> Figure<'a> {
        Box::new(move |outcome| *outcome == Outcome::Frontier || figure(outcome))
    };
    vec![
        in_hazard(|_| true),
        or_frontier(in_hazard(|_| true)),
        in_hazard(<[u32]>::is_empty),
        or_frontier(in_hazard(<[u32]>::is_empty)),
    ]
}

impl Presenter<'_> {
    /// Without probabilities, and not yet checked for completeness.
    pub(crate) fn unmeasured(
        &self,
        causes: &[Found],
        standing: &Standing,
    ) -> Result<Explanation, Failure> {
        self.explanation(causes, &ranking(causes, |_| 0.0), standing)
    }

    /// Also gives, for each of its causes, the position in `causes`.
    pub(crate) fn measured(
        &self,
        causes: &[Found],
        product: &Product,
        unexplained: Option<&Vec<u32>>,
        standing: &Standing,
    ) -> Result<(Explanation, Vec<usize>), Failure> {
        let mut figures = overall_figures();
        let (first_cause, first_event) = (figures.len(), figures.len() + 2 * causes.len());
        for cause in 0..causes.len() as u32 {
            figures.extend([
                in_hazard(move |matched| matched.contains(&cause)),
                in_hazard(move |matched| matched == [cause]),
            ]);
        }
        for event in 0..self.vocabulary.names.len() as u32 {
            figures.push(in_hazard(move |matched| {
                matched.iter().any(|&cause| causes[cause as usize].pattern.count(event) > 0)
            }));
        }
        let curve = self.curve_times();
        let values = self.values(product, &figures, &curve)?;
        let longest = (0..self.times.len()).max_by(|&a, &b| {
            f64::total_cmp(
                &self.times[a].unwrap_or(f64::INFINITY),
                &self.times[b].unwrap_or(f64::INFINITY),
            )
        });
        let total = |cause: usize| &values[first_cause + 2 * cause];
        let ranking = ranking(causes, |cause| longest.map_or(0.0, |time| total(cause)[time]));
        let mut explanation = self.explanation(causes, &ranking, standing)?;
        explanation.probability = self.bounded_chances(&values[0], &values[1]);
        explanation.unexplained = self.remainder(unexplained, &values)?;
        explanation.complete = explanation.unexplained.is_none();
        for (cause, &index) in explanation.causes.iter_mut().zip(&ranking) {
            let chances =
                self.chances(total(index)).into_iter().zip(&values[first_cause + 2 * index + 1]);
            cause.probability = chances
                .map(|(chance, &alone)| Chance { exclusive: Some(alone), ..chance })
                .collect();
        }
        for (event, own) in explanation
            .events
            .iter_mut()
            .zip(&values[first_event..])
            .filter(|entry| !entry.0.causes.is_empty())
        {
            let shares: Vec<f64> = own
                .iter()
                .zip(&values[0])
                .map(|(own, &all)| if all > 0.0 { (own / all).min(1.0) } else { 0.0 })
                .collect();
            event.share = self.chances(&shares);
        }
        let point = |(column, &time): (usize, &f64)| CurvePoint {
            time,
            hazard: values[0][column],
            causes: ranking.iter().map(|&index| total(index)[column]).collect(),
        };
        explanation.curve = (self.times.len()..).zip(&curve).map(point).collect();
        self.conclude(&mut explanation, standing);
        Ok((explanation, ranking))
    }

    /// The probability of the runs that match some pattern of the product, and what is left.
    pub(crate) fn coverage(
        &self,
        product: &Product,
        unexplained: Option<&Vec<u32>>,
    ) -> Result<(Vec<Chance>, Option<Remainder>), Failure> {
        let mut figures = overall_figures();
        figures.push(in_hazard(|matched| !matched.is_empty()));
        let values = self.values(product, &figures, &[])?;
        Ok((self.chances(&values[figures.len() - 1]), self.remainder(unexplained, &values)?))
    }

    /// For each figure: its value at each mission time, and then at each time of `curve`.
    fn values(
        &self,
        product: &Product,
        figures: &[Figure],
        curve: &[f64],
    ) -> Result<Vec<Vec<f64>>, Failure> {
        if self.times.is_empty() {
            return Ok(vec![Vec::new(); figures.len()]);
        }
        let times: Vec<Option<f64>> =
            self.times.iter().copied().chain(curve.iter().copied().map(Some)).collect();
        Ok(probabilities(product, self.question.model.weights(), figures, &times, self.budget)?)
    }

    fn curve_times(&self) -> Vec<f64> {
        let longest = self.times.iter().flatten().copied().fold(0.0, f64::max);
        let is_continuous = self.question.model.weights() == Weights::Rates;
        let even =
            (0..=CURVE_POINTS).map(|point| longest * f64::from(point) / f64::from(CURVE_POINTS));
        let mut times: Vec<f64> = even
            .filter(|_| longest > 0.0)
            .map(|time| if is_continuous { time } else { time.round() })
            .collect();
        times.dedup();
        times
    }

    fn chances(&self, values: &[f64]) -> Vec<Chance> {
        self.times
            .iter()
            .zip(values)
            .map(|(&within, &value)| Chance { within, value, ..Chance::default() })
            .collect()
    }

    fn bounded_chances(&self, values: &[f64], bounds: &[f64]) -> Vec<Chance> {
        let chances = self.chances(values).into_iter().zip(bounds);
        chances
            .map(|(chance, &bound)| Chance { at_most: self.cut.map(|_| bound), ..chance })
            .collect()
    }

    fn remainder(
        &self,
        word: Option<&Vec<u32>>,
        overall: &[Vec<f64>],
    ) -> Result<Option<Remainder>, Failure> {
        let example = word.map(|word| self.example(word, true)).transpose()?;
        let probability = self.bounded_chances(&overall[2], &overall[3]);
        Ok((example.is_some() || self.cut.is_some()).then_some(Remainder { example, probability }))
    }

    /// A run of the model with these events, which ends in the hazard if it `is_bad`.
    pub(crate) fn example(&self, word: &[u32], is_bad: bool) -> Result<Example, Failure> {
        let path = self.graph.run_of(word, |state| self.graph.is_hazard(state) == is_bad);
        let path =
            path.ok_or_else(|| Failure::Internal("no run has the events of an example".into()))?;
        let states = std::iter::once(path.start)
            .chain(path.edges.iter().map(|&edge| self.graph.targets[edge]));
        let states: Vec<&[u64]> = states.map(|state| self.states.get(state)).collect();
        let events: Vec<u32> =
            path.edges.iter().map(|&edge| self.vocabulary.originals[edge]).collect();
        let mut trace = self
            .question
            .model
            .trace(&states, &events, self.question.sources)
            .map_err(Failure::Internal)?;
        trace.end = trace
            .end
            .or_else(|| is_bad.then(|| format!("the hazard {} is reached", self.question.title)));
        Ok(Example { events: word.iter().map(|&event| self.name(event)).collect(), trace })
    }

    pub(crate) fn name(&self, event: u32) -> String {
        self.vocabulary.names[event as usize].clone()
    }

    fn explanation(
        &self,
        causes: &[Found],
        ranking: &[usize],
        standing: &Standing,
    ) -> Result<Explanation, Failure> {
        let ranked: Vec<&Found> = ranking.iter().map(|&index| &causes[index]).collect();
        let mut explanation = Explanation {
            hazard: self.question.title.clone(),
            causes: (0..ranked.len())
                .map(|index| self.cause(&ranked, index))
                .collect::<Result<_, _>>()?,
            cut_sets: self.cut_sets(&ranked),
            single_points: self.single_points(&ranked),
            events: self.roles(&ranked),
            ruled_out: self.vocabulary.ruled_out.clone(),
            ..Explanation::default()
        };
        self.conclude(&mut explanation, standing);
        Ok(explanation)
    }

    fn cause(&self, ranked: &[&Found], index: usize) -> Result<Cause, Failure> {
        let Found { pattern, word, is_minimal, is_verified } = ranked[index];
        Ok(Cause {
            minimal: *is_minimal,
            verified: *is_verified,
            extends: ranked[..index]
                .iter()
                .rposition(|earlier| earlier.is_minimal)
                .filter(|_| !is_minimal),
            ..described(pattern, &self.vocabulary.names, self.example(word, true)?)
        })
    }

    /// Takes the figure that was known before, unless the causes have come with a narrower one.
    fn keep_known_figure(&self, explanation: &mut Explanation) {
        let known = &self.question.known;
        let width = |chances: &[Chance]| {
            let width = |it: &Chance| it.upper() - it.interval.map_or(it.value, |both| both[0]);
            chances.iter().map(width).reduce(f64::max).unwrap_or(f64::INFINITY)
        };
        let is_kept = width(&known.probability) < width(&explanation.probability)
            || explanation.probability == known.probability
                && (self.cut.is_some() || known.is_apart);
        explanation.measure = known.measure;
        explanation.probability_method = known.method.clone().filter(|_| is_kept);
        if is_kept {
            explanation.probability.clone_from(&known.probability);
        }
    }

    /// Says how the explanation stands, in its flags and in words.
    pub(crate) fn conclude(&self, explanation: &mut Explanation, standing: &Standing) {
        self.keep_known_figure(explanation);
        let is_sound = explanation.causes.iter().all(|cause| cause.verified);
        explanation.all_minimal_found = standing.limit.is_none() && is_sound;
        explanation.limit =
            standing.limit.clone().or_else(|| (!standing.is_final).then(|| UNFINISHED.into()));
        let further = explanation.causes.iter().filter(|cause| !cause.minimal).count();
        let counted = |count: usize, kind: &str| {
            format!("{count} {kind} cause{}", if count == 1 { "" } else { "s" })
        };
        let mut found = counted(explanation.causes.len() - further, "minimal");
        found.extend((further > 0).then(|| format!(" and {}", counted(further, "further"))));
        explanation.summary = match &explanation.causes[..] {
            [] if explanation.all_minimal_found => "The hazard cannot be reached.".into(),
            [] => "No way into the hazard was found, but the search was cut short.".into(),
            _ if (0..self.graph.initial).any(|state| self.graph.is_hazard(state)) => "The hazard holds at the start, so no event causes it.".into(),
            [only] if only.events.is_empty() => "The design is unsafe without any fault: the hazard is reached with none of the visible events.".into(),
            _ if !explanation.all_minimal_found => format!("The result is partial: {found} found so far, the smallest first."),
            _ if explanation.complete => format!("{found}. Every run into the hazard matches one."),
            _ if explanation.unexplained.is_some() => format!("{found}. Some runs into the hazard match none."),
            _ => format!("{found}. Whether they explain every run was not checked."),
        };
    }
}

/// Minimal causes by falling weight, each followed by the further ones that extend it.
fn ranking(causes: &[Found], weight: impl Fn(usize) -> f64) -> Vec<usize> {
    let mut order: Vec<usize> = (0..causes.len()).collect();
    order.sort_by(|&a, &b| weight(b).total_cmp(&weight(a)));
    let (minimal, further): (Vec<usize>, Vec<usize>) =
        order.into_iter().partition(|&index| causes[index].is_minimal);
    let parent = |&child: &usize| {
        let is_included = |parent: &&usize| {
            let pattern = &causes[**parent].pattern;
            pattern
                .names
                .iter()
                .all(|&event| pattern.count(event) <= causes[child].pattern.count(event))
        };
        minimal
            .iter()
            .rev()
            .filter(is_included)
            .max_by_key(|&&parent| causes[parent].pattern.len())
            .or(minimal.first())
            .copied()
    };
    let parents: Vec<Option<usize>> = further.iter().map(parent).collect();
    let family = |&head: &usize| {
        std::iter::once(head).chain(
            further
                .iter()
                .zip(&parents)
                .filter(move |entry| *entry.1 == Some(head))
                .map(|entry| *entry.0),
        )
    };
    minimal.iter().flat_map(family).collect()
}
