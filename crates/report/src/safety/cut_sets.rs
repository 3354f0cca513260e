//! The listed cut sets, with their figures and the gist of their causes.

use std::collections::{HashMap, HashSet};

use wherefore_system::explanation::{Cause, Chance};
use wherefore_system::safety::CutSet;

use super::Analysis;
use crate::figure::{is_exact, marked, share_text, value_text};
use crate::text::folded;
use crate::tree::{absence_text, event_text};

/// A figure that is not known to within this factor has no shares.
const WIDEST_BOUNDS: f64 = 2.0;

pub(crate) struct ListedSet<'a> {
    /// `3` for the third minimal set, and `3.1` for the first further set that extends it.
    pub number: String,
    pub set: &'a CutSet,
    pub causes: Vec<&'a Cause>,
    /// For the time of the hazard's figure.
    pub chance: Option<&'a Chance>,
    /// Of the hazard's figure.
    pub share: Option<f64>,
    is_share_exact: bool,
}

/// A minimal cut set, and the further sets that extend it.
pub(crate) struct Family<'a> {
    pub minimal: ListedSet<'a>,
    pub further: Vec<ListedSet<'a>>,
}

impl<'a> Analysis<'a> {
    pub(crate) fn families(self) -> Vec<Family<'a>> {
        let mut families = Vec::<Family>::new();
        let mut family_of = HashMap::<usize, usize>::new();
        for (position, set) in self.safety.listed.iter().enumerate() {
            let extended = set.extends.and_then(|it| family_of.get(&it).copied());
            family_of.insert(position, extended.unwrap_or(families.len()));
            if let Some(index) = extended {
                let further = &mut families[index].further;
                further.push(self.listed(set, format!("{}.{}", index + 1, further.len() + 1)));
            } else {
                let minimal = self.listed(set, (families.len() + 1).to_string());
                families.push(Family { minimal, further: Vec::new() });
            }
        }
        families
    }

    fn listed(self, set: &'a CutSet, number: String) -> ListedSet<'a> {
        let figure = self.figure();
        let chance = match figure {
            Some(figure) => set.probability.iter().find(|it| it.within == figure.within),
            None => crate::figure::longest(&set.probability),
        };
        let is_sharp = |it: &&Chance| it.value > 0.0 && it.upper() <= WIDEST_BOUNDS * it.value;
        let both = chance.zip(figure.filter(is_sharp));
        ListedSet {
            number,
            set,
            causes: set.causes.iter().filter_map(|&it| self.explanation.causes.get(it)).collect(),
            chance,
            share: both.map(|(own, all)| own.value / all.value),
            is_share_exact: both.is_none_or(|(own, all)| is_exact(own) && is_exact(all)),
        }
    }
}

impl ListedSet<'_> {
    pub(crate) fn chance_text(&self) -> String {
        self.chance.map(|chance| value_text(chance, 3)).unwrap_or_default()
    }

    pub(crate) fn share_text(&self) -> String {
        self.share.map(|share| marked(share_text(share), self.is_share_exact)).unwrap_or_default()
    }

    /// The faults, and those that must not happen.
    pub(crate) fn members(&self) -> String {
        let faults = self.faults();
        let present = if faults.is_empty() { "no fault".into() } else { folded(faults) };
        self.set.absent.iter().fold(present, |text, name| format!("{text}, not {name}"))
    }

    /// In the order in which they must happen, if there is just one.
    fn faults(&self) -> &[String] {
        fn sorted(names: &[String]) -> Vec<&String> {
            let mut names = Vec::from_iter(names);
            names.sort();
            names
        }
        match self.causes[..] {
            [only] if is_chain(only) && sorted(&only.events) == sorted(&self.set.faults) => {
                &only.events
            }
            _ => &self.set.faults,
        }
    }

    /// The order and the absences of each cause. The short form leaves out where an absence begins
    /// and ends. It is empty if there is nothing to say.
    pub(crate) fn conditions(&self, is_short: bool) -> String {
        if is_short
            && let [one, other] = self.causes[..]
            && are_both_orders(one, other)
        {
            let parts = ["in either order".to_owned()].into_iter().chain(preventions(&self.causes));
            return parts.collect::<Vec<_>>().join(", ");
        }
        let of_cause = |cause: &&Cause| {
            let mut parts = Vec::from_iter(self.order_text(cause));
            if is_short {
                parts.extend(preventions(&[cause]));
            } else {
                parts.extend(cause.absent.iter().map(|absent| absence_text(cause, absent)));
            }
            if !cause.verified && !is_short {
                parts.insert(0, "not verified".into());
            }
            parts.join(", ")
        };
        let texts = self.causes.iter().map(of_cause).filter(|text| !text.is_empty());
        let text = texts.collect::<Vec<_>>().join("; or ");
        // The short form may be cut off, so its doubt goes first.
        match is_short && self.causes.iter().any(|cause| !cause.verified) {
            true if text.is_empty() => "not verified".into(),
            true => format!("not verified: {text}"),
            false => text,
        }
    }

    fn order_text(&self, cause: &Cause) -> Option<String> {
        let is_one_event = cause.events.windows(2).all(|pair| pair[0] == pair[1]);
        if is_one_event {
            return None;
        }
        Some(if cause.order.is_empty() {
            "in any order".into()
        } else if !is_chain(cause) {
            let pairs = cause.order.iter().map(|&[first, second]| {
                format!("{} before {}", event_text(cause, first), event_text(cause, second))
            });
            pairs.collect::<Vec<_>>().join(", ")
        } else if cause.events == self.faults() {
            "in this order".into()
        } else {
            let runs = cause.events.chunk_by(|a, b| a == b);
            runs.map(folded).collect::<Vec<_>>().join(" then ")
        })
    }
}

/// The events that some of the causes must do without.
fn preventions(causes: &[&Cause]) -> Option<String> {
    let mut seen = HashSet::new();
    let names = causes.iter().flat_map(|cause| &cause.absent).map(|it| it.event.as_str());
    let names: Vec<&str> = names.filter(|name| seen.insert(*name)).collect();
    (!names.is_empty()).then(|| format!("unless prevented by {}", names.join(" or ")))
}

/// Whether they are verified, and the two orders of two events.
fn are_both_orders(one: &Cause, other: &Cause) -> bool {
    let is_pair = |cause: &Cause| cause.verified && cause.events.len() == 2 && is_chain(cause);
    is_pair(one) && is_pair(other) && one.events.iter().eq(other.events.iter().rev())
}

/// Whether its events have just one order.
fn is_chain(cause: &Cause) -> bool {
    let links = cause.order.iter().filter(|pair| pair[0] + 1 == pair[1]).count();
    links + 1 >= cause.events.len()
}
