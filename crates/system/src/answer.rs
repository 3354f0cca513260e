//! The answer to one property, with what shows it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Trace;

/// Ordered so that the verdict of several results is their maximum.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Holds,
    Unknown,
    Violated,
}

impl std::fmt::Display for Verdict {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.pad(match self {
            Self::Holds => "holds",
            Self::Unknown => "unknown",
            Self::Violated => "violated",
        })
    }
}

/// The value of a numeric query. JSON has no infinity, so that is the string `"inf"`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub enum Value {
    #[serde(rename = "inf")]
    Infinite,
    #[serde(untagged)]
    Finite(f64),
}

/// Something to know about a result that does not change it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Warning {
    pub message: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub trace: Option<Trace>,
}

impl Warning {
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), trace: None }
    }
}

/// A complete search or an inductive argument. A type that implements it has no public
/// constructor: only the code that has finished the search, or checked the argument, makes one.
pub trait Evidence {
    /// How it was shown, in words.
    fn method(&self) -> String;
}

/// What shows something about all runs.
#[derive(Clone, Debug, PartialEq)]
pub struct Proof {
    method: String,
    /// Invariants and summaries, each with its place.
    pub invariants: Vec<String>,
    /// What each round of refinement added.
    pub refinements: Vec<String>,
}

impl Proof {
    pub fn of(evidence: &dyn Evidence) -> Self {
        Self { method: evidence.method(), invariants: Vec::new(), refinements: Vec::new() }
    }

    pub fn method(&self) -> &str {
        &self.method
    }

    /// Adds to the words of the method.
    #[must_use]
    pub fn qualified(self, words: &str) -> Self {
        Self { method: self.method + words, ..self }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Violation {
    /// How it was confirmed.
    pub method: String,
    /// Absent where no single run shows it, or the run is too long to keep.
    pub trace: Option<Trace>,
    /// The names of the trace's inputs, in order.
    pub inputs: Option<Vec<String>>,
    /// What is still not known.
    pub remark: Option<String>,
}

impl Violation {
    pub fn traced(trace: Trace, method: impl Into<String>) -> Self {
        Self { inputs: trace.input_names(), trace: Some(trace), ..Self::untraced(method) }
    }

    pub fn untraced(method: impl Into<String>) -> Self {
        Self { method: method.into(), trace: None, inputs: None, remark: None }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Answer {
    /// None yet. The progress becomes the reason if the work ends here.
    Open {
        progress: Option<String>,
    },
    Holds(Proof),
    Value {
        value: Value,
        /// The true value differs from `value` by at most this share of it.
        relative_error: f64,
        proof: Proof,
    },
    Violated(Violation),
    /// The one run that `replay` was given has no violation. That says nothing of other runs.
    Passes {
        method: String,
        trace: Option<Trace>,
    },
    Unknown {
        reason: String,
        /// A given run, as far as it could be followed.
        trace: Option<Trace>,
    },
}

impl Default for Answer {
    fn default() -> Self {
        Self::Open { progress: None }
    }
}
