//! What a safety analysis says, in the words that the terminal, the page and the tables share.

mod cut_sets;
mod faults;

use wherefore_system::Count;
use wherefore_system::explanation::{Chance, Explanation};
use wherefore_system::safety::Safety;

pub(crate) use cut_sets::{Family, ListedSet};
pub(crate) use faults::{Column, Ranked, improvement_text, saving_text};

use crate::figure::{is_exact, longest, marked, number, share_text};
use crate::text::{grouped, rounded};

/// A sum of cut sets that misses the figure by more than this share of it gets a warning.
const NOTABLE_GAP: f64 = 0.01;
/// A smaller relative difference may come from rounding in the numerics.
const NOISE: f64 = 1e-6;

pub(crate) const NO_FAULT: &str =
    "The design fails with no fault: normal operation alone can reach the hazard.";

#[derive(Clone, Copy)]
pub(crate) struct Analysis<'a> {
    pub explanation: &'a Explanation,
    pub safety: &'a Safety,
}

/// How the cut sets' sum stands to the hazard's figure.
pub(crate) struct SumText {
    pub sentences: String,
    pub is_too_small: bool,
}

impl<'a> Analysis<'a> {
    pub(crate) fn of(explanation: &'a Explanation) -> Option<Self> {
        Some(Self { explanation, safety: explanation.safety.as_ref()? })
    }

    /// The figure that shares and importance refer to.
    pub(crate) fn figure(self) -> Option<&'a Chance> {
        longest(&self.explanation.probability)
    }

    pub(crate) fn uncertainty_text(self) -> Option<String> {
        let (known, short) = (self.safety.uncertainty.as_ref()?, |it| crate::text::rounded(it, 3));
        let quantiles = known
            .quantiles
            .iter()
            .map(|&[share, figure]| format!("{}% below {}", short(100.0 * share), short(figure)));
        Some(format!(
            "a mean of {} over {} samples, with {}",
            short(known.mean),
            known.samples,
            Vec::from_iter(quantiles).join(", ")
        ))
    }

    pub(crate) fn fails_with_no_fault(self) -> bool {
        self.safety.listed.first().is_some_and(|set| set.faults.is_empty() && set.absent.is_empty())
    }

    /// Whether no minimal cut set of this size or less is missing.
    pub(crate) fn is_complete_up_to(self, size: usize) -> bool {
        self.explanation.all_minimal_found || self.safety.complete_up_to >= Some(size)
    }

    /// How many minimal cut sets were found. It is exact up to 2^53.
    pub(crate) fn total(self) -> f64 {
        let empty = self.safety.listed.first().is_some_and(|set| set.faults.is_empty());
        self.safety.cut_set_counts.iter().map(magnitude).fold(f64::from(empty), |sum, it| sum + it)
    }

    pub(crate) fn total_text(self) -> String {
        found_text(self.total(), self.explanation.all_minimal_found)
    }

    /// The number of minimal cut sets, by size, and whether any may be missing.
    pub(crate) fn counts_text(self) -> String {
        let sizes = (1..).zip(&self.safety.cut_set_counts).filter(|it| magnitude(it.1) > 0.0);
        let sizes: Vec<String> = sizes
            .map(|(size, count): (usize, _)| format!("{} of size {size}", amount(magnitude(count))))
            .collect();
        let is_complete = self.explanation.all_minimal_found;
        let (total, by_size) = (amount(self.total()), sizes.join(", "));
        match self.safety.complete_up_to.filter(|&size| size > 0) {
            _ if self.fails_with_no_fault() => "only the empty one".into(),
            _ if is_complete && self.total() == 0.0 => {
                "none: no combination of faults leads to the hazard".into()
            }
            _ if is_complete && sizes.is_empty() => format!("{total} in all"),
            _ if is_complete => format!("{total} in all: {by_size}"),
            Some(size) if sizes.is_empty() => {
                format!("none up to size {size}; larger ones may be missing")
            }
            Some(size) => format!(
                "{total} found: {by_size}. Complete up to size {size}; larger ones may be missing"
            ),
            None if sizes.is_empty() => "not known".into(),
            None => format!("{total} found: {by_size}. Some of any size may be missing"),
        }
    }

    pub(crate) fn single_point_count(self) -> f64 {
        let counted = self.safety.cut_set_counts.first().map_or(0.0, magnitude);
        counted.max(self.explanation.single_points.len() as f64)
    }

    /// Their number, and at most so many of their names.
    pub(crate) fn single_points_text(self, most: usize) -> String {
        let (names, count) = (&self.explanation.single_points, self.single_point_count());
        let number = found_text(count, self.is_complete_up_to(1));
        match number.as_str() {
            "0" => "none".into(),
            _ if names.is_empty() => number,
            _ => format!("{number}: {}", first_of(names, most, count as usize)),
        }
    }

    pub(crate) fn sum_text(self) -> Option<SumText> {
        let sum = self.safety.cut_set_sum?;
        let subject = if sum.complete { "The" } else { "Some of the" };
        let mut sentences =
            format!("{subject} minimal cut sets add up to {}", number(sum.minimal, 4));
        let Some(figure) = self.figure().filter(|figure| figure.value > 0.0) else {
            return Some(SumText { sentences: sentences + ".", is_too_small: false });
        };
        let part = |value: f64| marked(share_text(value / figure.value), is_exact(figure));
        let least = figure.interval.map_or(figure.value, |interval| interval[0]);
        let is_too_small = sum.complete && sum.minimal < least * (1.0 - NOTABLE_GAP);
        let factor = figure.value / sum.minimal;
        let whole = if figure.interval.is_none() && !is_exact(figure) {
            "the figure's lower bound"
        } else {
            "the figure"
        };
        sentences += &format!(", which is {} of {whole}.", part(sum.minimal));
        if !sum.complete {
            sentences += " This sum leaves out the others: it is no upper bound.";
        } else if is_too_small && (2.0..f64::INFINITY).contains(&factor) {
            let factor = marked(rounded(factor, 3), is_exact(figure));
            sentences += &format!(" This sum is {factor} times too small: it is no upper bound.");
        } else if is_too_small {
            sentences += " This sum is too small: it is no upper bound.";
        } else if sum.minimal < least * (1.0 - NOISE) {
            sentences += " This sum is slightly too small.";
        }
        if sum.further > 0.0 {
            let both = part(sum.minimal + sum.further);
            sentences += &format!(" With the further sets it is {both} of {whole}.");
        }
        Some(SumText { sentences, is_too_small })
    }
}

fn magnitude(count: &Count) -> f64 {
    count.to_string().parse().unwrap_or(f64::NAN)
}

fn amount(count: f64) -> String {
    if count < 1e15 { grouped(count as u64) } else { format!("{count:.3e}") }
}

/// A number of things found, of which more may exist.
pub(crate) fn found_text(count: f64, is_all: bool) -> String {
    match (is_all, count > 0.0) {
        (true, _) => amount(count),
        (false, true) => format!("at least {}", amount(count)),
        (false, false) => "not known".into(),
    }
}

/// At most so many names, and how many more there are of `total`.
pub(crate) fn first_of(names: &[impl AsRef<str>], most: usize, total: usize) -> String {
    let shown: Vec<&str> = names.iter().take(most).map(AsRef::as_ref).collect();
    match total.saturating_sub(shown.len()) {
        0 => shown.join(", "),
        more => format!("{} and {} more", shown.join(", "), grouped(more as u64)),
    }
}

/// The hazard, with its design if it has one.
pub(crate) fn subject(explanation: &Explanation) -> String {
    match explanation.design.join(", ") {
        design if design.is_empty() => explanation.hazard.clone(),
        design => format!("{} ({design})", explanation.hazard),
    }
}
