//! The options of `explain`.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, clap::Args, Serialize, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub(crate) struct CauseOptions {
    /// The command line may have several, each for a job of its own.
    #[arg(skip)]
    pub(crate) hazard: String,
    /// A mission time, in the model's unit, or `inf` (repeatable) [default: no bound]
    #[arg(long, value_name = "T", value_delimiter = ',', allow_hyphen_values = true, value_parser = mission_time)]
    pub(crate) within: Vec<MissionTime>,
    /// Give events another name; events of one name are merged. `*` stands for any text (repeatable)
    #[arg(long, visible_alias = "merge", value_name = "EVENT,EVENT=NAME")]
    pub(crate) rename: Vec<String>,
    /// Make events silent (repeatable)
    #[arg(long, value_name = "EVENT,EVENT")]
    pub(crate) hide: Vec<String>,
    /// Make all other events silent (repeatable)
    #[arg(long, visible_alias = "visible", value_name = "EVENT,EVENT")]
    pub(crate) show: Vec<String>,
    /// What if these events never happened? (repeatable)
    #[arg(long, value_name = "EVENT,EVENT")]
    pub(crate) without: Vec<String>,
    /// Test a formula of Event Order Logic as a cause (repeatable)
    #[arg(long, value_name = "FORMULA", allow_hyphen_values = true)]
    pub(crate) hypothesis: Vec<String>,
    /// Stop at this many minimal causes; with --faults, list this many cut sets [default: 500; 100]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    pub(crate) max_causes: Option<u32>,
    /// Add at most this many further causes for what the minimal ones leave unexplained [default: 20]
    #[arg(long, value_name = "N")]
    pub(crate) max_further: Option<u32>,
    /// Add no further cause once less than this part of the probability is unexplained [default: 0.001]
    #[arg(long, value_name = "PART", value_parser = part)]
    pub(crate) tolerance: Option<f64>,
    #[command(flatten, next_help_heading = "Safety analysis")]
    #[serde(flatten)]
    pub(crate) safety: super::faults::FaultOptions,
}

/// `None` is no bound.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct MissionTime(pub(crate) Option<f64>);

impl MissionTime {
    pub(crate) fn new(time: f64) -> Option<Self> {
        (time >= 0.0).then_some(Self(time.is_finite().then_some(time)))
    }
}

fn mission_time(text: &str) -> Result<MissionTime, String> {
    text.parse()
        .ok()
        .and_then(MissionTime::new)
        .ok_or_else(|| "expected a number from 0, or `inf`".into())
}

fn part(text: &str) -> Result<f64, String> {
    text.parse()
        .ok()
        .filter(|part| (0.0..=1.0).contains(part))
        .ok_or_else(|| "expected a number from 0 to 1".into())
}
