//! The size of the work. Its fields are part of the JSON report.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Statistics {
    /// Absent if the answers were found without it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub states: Option<Count>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub transitions: Option<Count>,
    #[serde(default)]
    pub seconds: f64,
    /// Counts that only some engines have, by their `snake_case` names.
    #[serde(flatten)]
    pub counts: BTreeMap<String, Count>,
}

impl Default for Statistics {
    fn default() -> Self {
        let zero = || Some(Count::Small(0));
        Self { states: zero(), transitions: zero(), seconds: 0.0, counts: BTreeMap::new() }
    }
}

/// A number of things. Beyond 64 bits it is the string of its digits, which JSON readers keep exact.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Count {
    Small(u64),
    Large(String),
}

impl From<u64> for Count {
    fn from(count: u64) -> Self {
        Self::Small(count)
    }
}

impl std::fmt::Display for Count {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Small(count) => count.fmt(formatter),
            Self::Large(digits) => digits.fmt(formatter),
        }
    }
}
