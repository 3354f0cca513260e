//! What each fault does to the hazard.

use std::collections::{HashMap, HashSet};
use std::fmt;

use wherefore_system::safety::{Basis, Fault, Halved, Importance, Improvement};

use super::{Analysis, NOISE};
use crate::figure::{marked, number, share_text};
use crate::text::rounded;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Effect {
    SinglePoint,
    /// The size of its smallest known cut set, and whether a smaller one may be missing.
    InCutSet {
        size: usize,
        may_be_fewer: bool,
    },
    Aggravates,
    Protects,
    /// Whether it aggravates the hazard was not computed.
    InNoCutSet,
    None,
    NotKnown,
}

impl fmt::Display for Effect {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::SinglePoint => out.write_str("single point"),
            Self::InCutSet { size, may_be_fewer } => {
                write!(out, "in a cut set of {size}{}", if may_be_fewer { " or fewer" } else { "" })
            }
            Self::Aggravates => out.write_str("aggravates"),
            Self::Protects => out.write_str("protects"),
            Self::InNoCutSet => out.write_str("in no cut set"),
            Self::None => out.write_str("none"),
            Self::NotKnown => out.write_str("not known"),
        }
    }
}

pub(crate) struct Ranked<'a> {
    pub fault: &'a Fault,
    pub importance: Option<&'a Importance>,
    pub effect: Effect,
}

impl Ranked<'_> {
    /// Its effect, and whether it is latent.
    pub(crate) fn role(&self) -> String {
        format!("{}{}", self.effect, if self.fault.latent == Some(true) { ", latent" } else { "" })
    }

    pub(crate) fn matters(&self) -> bool {
        self.importance.is_some() || self.fault.order.is_some()
    }

    pub(crate) fn text(&self, column: Column) -> String {
        self.importance.map(|importance| column.text(importance)).unwrap_or_default()
    }

    /// Around a simulated Fussell-Vesely importance.
    pub(crate) fn interval_text(&self) -> Option<String> {
        let [low, high] = self.importance?.interval?;
        Some(format!("{} to {}", share_text(low), share_text(high)))
    }
}

/// A measure of importance.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Column {
    FussellVesely,
    RiskReduction,
    Sensitivity,
    RiskAchievement,
    Birnbaum,
}

impl Column {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::FussellVesely => "Fussell-Vesely",
            Self::RiskReduction => "risk reduction",
            Self::Sensitivity => "sensitivity",
            Self::RiskAchievement => "risk achievement",
            Self::Birnbaum => "Birnbaum",
        }
    }

    fn formula(self) -> &'static str {
        match self {
            Self::FussellVesely => "1 - P0/P",
            Self::RiskReduction => "P/P0",
            Self::Sensitivity => "d ln P / d ln rate",
            Self::RiskAchievement => "P1/P",
            Self::Birnbaum => "P1 - P0",
        }
    }

    pub(crate) fn value(self, importance: &Importance) -> Option<f64> {
        match self {
            Self::FussellVesely => Some(importance.fussell_vesely),
            Self::RiskReduction => Some(importance.risk_reduction.unwrap_or(f64::INFINITY)),
            Self::Sensitivity => Some(importance.sensitivity),
            Self::RiskAchievement => importance.risk_achievement,
            Self::Birnbaum => importance.birnbaum,
        }
    }

    fn text(self, importance: &Importance) -> String {
        let Some(value) = self.value(importance) else { return String::new() };
        let text = match self {
            _ if value.is_infinite() => "infinite".into(),
            Self::FussellVesely => share_text(value),
            Self::RiskReduction | Self::RiskAchievement if value < 10.0 => format!("{value:.3}"),
            Self::RiskReduction | Self::RiskAchievement => rounded(value, 3),
            Self::Sensitivity | Self::Birnbaum => number(value, 3),
        };
        marked(text, importance.basis == Basis::Exact)
    }

    /// Tools differ in these, so every table has them below it.
    pub(crate) fn formulas(columns: &[Self]) -> String {
        let each = columns.iter().map(|it| format!("{} = {}", it.name(), it.formula()));
        let has_certain =
            columns.contains(&Self::RiskAchievement) | columns.contains(&Self::Birnbaum);
        format!(
            "{}. P is the hazard's figure, and P0 the same with the fault ruled out{}.",
            each.collect::<Vec<_>>().join("; "),
            if has_certain { "; P1 is with the fault certain" } else { "" }
        )
    }
}

impl<'a> Analysis<'a> {
    /// Every fault, in the order of the source.
    pub(crate) fn faults(self) -> Vec<Ranked<'a>> {
        let single: HashSet<&String> = self.explanation.single_points.iter().collect();
        let aggravating: HashSet<&String> = self.safety.aggravating.iter().collect();
        let ranked = |fault: &'a Fault| {
            let importance = self.safety.importance.get(&fault.name);
            let most = importance.map(|it| it.interval.map_or(it.fussell_vesely, |ends| ends[1]));
            let effect = match fault.order {
                _ if fault.order == Some(1) || single.contains(&fault.name) => Effect::SinglePoint,
                Some(size) => {
                    let may_be_fewer = !self.is_complete_up_to(size.saturating_sub(1));
                    Effect::InCutSet { size, may_be_fewer }
                }
                None if aggravating.contains(&fault.name) => Effect::Aggravates,
                None if most.is_some_and(|most| most < -NOISE) => Effect::Protects,
                None if !self.explanation.all_minimal_found => Effect::NotKnown,
                None if self.could_aggravate(importance) => Effect::InNoCutSet,
                None => Effect::None,
            };
            Ranked { fault, importance, effect }
        };
        self.safety.faults.iter().map(ranked).collect()
    }

    /// Whether a fault could add to the figure without the analysis having seen it.
    fn could_aggravate(self, importance: Option<&Importance>) -> bool {
        match importance {
            Some(importance) => importance.basis == Basis::CutSets,
            None => {
                let is_missing = self.figure().is_some() && self.safety.importance.is_empty();
                is_missing || self.explanation.limit.is_some()
            }
        }
    }

    /// By falling importance. Without that, by their smallest cut set, then by how many listed sets
    /// have them.
    pub(crate) fn ranking(self) -> Vec<Ranked<'a>> {
        let mut listed = HashMap::<&str, usize>::new();
        for name in self.safety.listed.iter().flat_map(|set| &set.faults) {
            *listed.entry(name).or_default() += 1;
        }
        let weight = |it: &Ranked| it.importance.map_or(f64::NEG_INFINITY, |it| it.fussell_vesely);
        let size = |it: &Ranked| it.fault.order.unwrap_or(usize::MAX);
        let sets = |it: &Ranked| listed.get(it.fault.name.as_str());
        let mut faults = self.faults();
        faults.sort_by(|a, b| {
            weight(b).total_cmp(&weight(a)).then(size(a).cmp(&size(b))).then(sets(b).cmp(&sets(a)))
        });
        faults
    }

    pub(crate) fn protecting(self) -> Vec<&'a str> {
        let ranking = self.ranking().into_iter().rev();
        ranking.filter(|it| it.effect == Effect::Protects).map(|it| &*it.fault.name).collect()
    }

    /// Those that some fault has.
    pub(crate) fn columns(self) -> Vec<Column> {
        use Column::{Birnbaum, FussellVesely, RiskAchievement, RiskReduction, Sensitivity};
        let all = [FussellVesely, RiskReduction, Sensitivity, RiskAchievement, Birnbaum];
        let is_used =
            |it: &Column| self.safety.importance.values().any(|of| it.value(of).is_some());
        all.into_iter().filter(is_used).collect()
    }

    /// What `≈` means before an importance or a saving, if any has it.
    pub(crate) fn approximation_text(self) -> Option<String> {
        let importance = self.safety.importance.values().map(|it| it.basis);
        let used: Vec<Basis> =
            importance.chain(self.safety.improvements.iter().map(|it| it.basis)).collect();
        let sources = [
            (Basis::LikeliestStates, "the likeliest states"),
            (Basis::Simulation, "simulation"),
            (Basis::CutSets, "the sum of the cut sets"),
        ];
        let sources: Vec<&str> =
            sources.iter().filter(|it| used.contains(&it.0)).map(|it| it.1).collect();
        (!sources.is_empty()).then(|| format!("≈ is approximate, from {}.", sources.join(" or ")))
    }
}

pub(crate) fn improvement_text(improvement: &Improvement) -> &'static str {
    match improvement.halved {
        Halved::Rate => "halve the rate of",
        Halved::Period => "halve the period of",
    }
}

pub(crate) fn saving_text(improvement: &Improvement) -> String {
    marked(share_text(improvement.saves), improvement.basis == Basis::Exact)
}
