//! Whether an exported tree may carry failure rates.
//!
//! Its readers take basic events to be independent, exponential and never repaired, and the model's
//! need not be. So the tree's probability is computed as they would, and the rates go out only if
//! it is the model's.

use std::collections::{BTreeSet, HashMap};

use wherefore_system::explanation::Explanation;
use wherefore_system::safety::Measure;

use super::occurrence;
use crate::text::rounded;

pub(super) const TOLERANCE: f64 = 1e-7;
/// A tree whose subproblems have more entries than this, or that has more basic events, goes
/// without rates.
const MAX_ENTRIES: usize = 2_000_000;
const MAX_EVENTS: usize = 1000;

/// Each cause as the numbers of its basic events, in rising order.
type Products = BTreeSet<Vec<usize>>;

pub(super) struct Rates<'a> {
    by_event: HashMap<&'a str, f64>,
    /// The longest mission time that was compared.
    horizon: f64,
}

impl<'a> Rates<'a> {
    /// If the causes, without their order, give the hazard's probability at all times that are known.
    pub(super) fn of(explanation: &'a Explanation) -> Option<Self> {
        let is_plain = explanation.causes.iter().all(|cause| cause.absent.is_empty());
        let chances = explanation.probability.iter().filter_map(|it| Some((it.within?, it.value)));
        let known: Vec<_> =
            chances.chain(explanation.curve.iter().map(|it| (it.time, it.hazard))).collect();
        let horizon = known.iter().map(|point| point.0).fold(0.0, f64::max);
        let is_reach = explanation.measure == Measure::Reach;
        if !is_plain || !is_reach || !explanation.all_minimal_found || horizon == 0.0 {
            return None;
        }
        let by_event: HashMap<&str, f64> =
            explanation.events.iter().filter_map(|it| Some((it.name.as_str(), it.rate?))).collect();
        let (mut numbers, mut products) = (HashMap::new(), Products::new());
        let mut tree = Tree {
            exposures: Vec::new(),
            times: known.len(),
            solved: HashMap::new(),
            room: MAX_ENTRIES,
        };
        for cause in &explanation.causes {
            let mut product = Vec::new();
            for (position, name) in cause.events.iter().enumerate() {
                let (rate, count) = (by_event.get(name.as_str())?, numbers.len());
                let number = *numbers.entry((name, occurrence(cause, position).0)).or_insert(count);
                if number == MAX_EVENTS {
                    return None;
                } else if number == count {
                    tree.exposures.push(known.iter().map(|point| rate * point.0).collect());
                }
                product.push(number);
            }
            product.sort_unstable();
            products.insert(product);
        }
        let values = tree.probability(products)?;
        let agrees = values
            .iter()
            .zip(&known)
            .all(|(own, point)| (own - point.1).abs() <= TOLERANCE * point.1);
        agrees.then_some(Self { by_event, horizon })
    }

    pub(super) fn get(&self, event: &str) -> Option<f64> {
        self.by_event.get(event).copied()
    }
}

/// What an export says of its rates.
pub(super) fn note(rates: Option<&Rates<'_>>) -> String {
    match rates {
        Some(rates) => format!(
            "With these rates, the top event has the model's probability for mission times up to {}.",
            rounded(rates.horizon, 9)
        ),
        None => "No rates are given, since independent basic events were not shown to give the model's probability.".into(),
    }
}

struct Tree {
    /// By basic event and time: the rate times the time.
    exposures: Vec<Vec<f64>>,
    times: usize,
    solved: HashMap<Products, Vec<f64>>,
    room: usize,
}

impl Tree {
    /// By Shannon's expansion on the first event.
    fn probability(&mut self, products: Products) -> Option<Vec<f64>> {
        let Some(&event) = products.first().and_then(|first| first.first()) else {
            return Some(vec![f64::from(!products.is_empty()); self.times]);
        };
        if let Some(known) = self.solved.get(&products) {
            return Some(known.clone());
        }
        let entries = self.times + products.iter().map(|product| product.len() + 4).sum::<usize>();
        self.room = self.room.checked_sub(entries)?;
        let without = products.iter().filter(|product| product[0] != event).cloned().collect();
        let with =
            products.iter().map(|product| product[usize::from(product[0] == event)..].to_vec());
        let (failed, intact) = (self.probability(with.collect())?, self.probability(without)?);
        let mixed = self.exposures[event].iter().zip(failed).zip(intact);
        let values: Vec<f64> = mixed
            .map(|((x, failed), intact)| -(-x).exp_m1() * failed + (-x).exp() * intact)
            .collect();
        self.solved.insert(products, values.clone());
        Some(values)
    }
}
