//! The safety analysis of a hazard, in terms of faults. The fields are part of the JSON report.
//!
//! Where there are several mission times, importance and the tree's figures are for the longest.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::explanation::Chance;
use crate::{Count, Location};

/// Which figure a probability is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Measure {
    /// The hazard is reached within the mission time: unreliability.
    #[default]
    Reach,
    /// It holds at the mission time: unavailability.
    At,
    /// The share of the mission time in which it holds: PFDavg.
    Average,
    /// Its share of the time in the long run.
    LongRun,
    /// How often it is entered in a unit of time, averaged over the mission: PFH.
    Frequency,
}

impl Measure {
    /// As on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Reach => "reach",
            Self::At => "at",
            Self::Average => "average",
            Self::LongRun => "long-run",
            Self::Frequency => "frequency",
        }
    }

    /// The band of IEC 61508 that a figure lies in, or 0 if it is too large for any. A frequency is
    /// taken to be per hour.
    pub fn integrity_level(self, figure: f64) -> Option<u8> {
        let limits = match self {
            Self::Average => [1e-1, 1e-2, 1e-3, 1e-4],
            Self::Frequency => [1e-5, 1e-6, 1e-7, 1e-8],
            _ => return None,
        };
        Some(limits.iter().filter(|&&limit| figure < limit).count() as u8)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Safety {
    /// How many minimal cut sets there are of size 1, 2 and so on, listed or not.
    pub cut_set_counts: Vec<Count>,
    /// Unless all were found: none of this size or less is missing. Absent if nothing is known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub complete_up_to: Option<usize>,
    /// The likeliest minimal cut sets, each followed by the further sets that extend it.
    #[serde(default)]
    pub listed: Vec<CutSet>,
    /// What the probabilities of the cut sets add up to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cut_set_sum: Option<CutSetSum>,
    /// Every fault, in the order of the source.
    #[serde(default)]
    pub faults: Vec<Fault>,
    /// By name, for each fault that can influence the hazard.
    #[serde(default)]
    pub importance: BTreeMap<String, Importance>,
    /// The faults that are in no minimal cut set, and yet add to the hazard's probability.
    #[serde(default)]
    pub aggravating: Vec<String>,
    /// By falling share.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub improvements: Vec<Improvement>,
    /// The first is the top event. A node comes before its inputs, and several gates may share one.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tree: Vec<Node>,
    /// Where `tree` is the user's dynamic one: a static tree with the same cut sets, for the exports.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub factored_tree: Option<Vec<Node>>,
    /// Where parameters have distributions, that of the hazard's figure.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub uncertainty: Option<Uncertainty>,
    /// Sentences on what is missing or approximate, and why.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct CutSet {
    /// With repeats, which are neighbours.
    pub faults: Vec<String>,
    /// In a tree with negation, the events that must not happen.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub absent: Vec<String>,
    /// For a further set, which is not minimal, the position in `listed` of the one that it extends.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub extends: Option<usize>,
    /// With at least these faults, when all others are ruled out.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub probability: Vec<Chance>,
    /// Its positions in the report's `causes`. It has several if its faults have several orders.
    pub causes: Vec<usize>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct CutSetSum {
    pub minimal: f64,
    /// What the further sets add.
    pub further: f64,
    /// Whether every minimal cut set is in the sum.
    pub complete: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Fault {
    pub name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub location: Option<Location>,
    /// In continuous time, its rate if that is always the same.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rate: Option<f64>,
    /// How long it lasts on average when it is the only fault, up to the mission time.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outage: Option<f64>,
    /// Whether it can stay unnoticed: alone it causes no hazard, and lasts for long. Absent if
    /// that is not known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub latent: Option<bool>,
    /// The size of the smallest minimal cut set that has it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub order: Option<usize>,
}

/// P is the hazard's probability, P0 the same with the fault ruled out, and P1 with it certain.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Importance {
    /// 1 - P0/P. It is negative if the fault protects.
    pub fussell_vesely: f64,
    /// P/P0. Null if P0 is 0.
    pub risk_reduction: Option<f64>,
    /// d ln P / d ln rate.
    pub sensitivity: f64,
    /// P1/P, for an event of a static tree.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub risk_achievement: Option<f64>,
    /// P1 - P0, for an event of a static tree.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub birnbaum: Option<f64>,
    pub basis: Basis,
    /// Around `fussell_vesely`, if that was simulated.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub interval: Option<[f64; 2]>,
}

/// What a figure was computed from. All but the first are approximate.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Basis {
    #[default]
    Exact,
    LikeliestStates,
    Simulation,
    /// The sum of the probabilities of the cut sets.
    CutSets,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Uncertainty {
    pub samples: usize,
    pub mean: f64,
    /// Rising pairs of a share of the samples, and the figure that so many are below.
    pub quantiles: Vec<[f64; 2]>,
}

/// What halving one rate or one period would bring.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Improvement {
    pub event: String,
    pub halved: Halved,
    /// The share of the hazard's probability that it saves. It is negative if it does harm.
    pub saves: f64,
    pub basis: Basis,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Halved {
    Rate,
    Period,
}

/// A gate or an event of a fault tree.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Node {
    pub kind: NodeKind,
    /// Of an event, or of a gate that the user has named.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// The user's description. For an undeveloped event, what it stands for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    /// Positions in the tree.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub inputs: Vec<usize>,
    /// How many inputs a vote needs, or which occurrence of its name an event is if not the first.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub count: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub probability: Option<f64>,
    /// Below an OR at the top: the part of the cut sets' sum that its cut sets have.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub share: Option<f64>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum NodeKind {
    #[default]
    Event,
    Undeveloped,
    /// Never, if it has no inputs.
    Or,
    /// Always, if it has no inputs.
    And,
    Vote,
    Not,
    Xor,
    PriorityAnd,
    PriorityOr,
    Spare,
}
