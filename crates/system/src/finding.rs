//! The answer for one property. Its fields are part of the JSON report.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Assumption, Location, Trace};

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

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Finding {
    pub id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub verdict: Option<Verdict>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value: Option<Value>,
    /// The true value differs from `value` by at most this share of it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub relative_error: Option<f64>,
    /// The property in words.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// The property as the user wrote it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub formula: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub location: Option<Location>,
    /// Why the verdict is `unknown`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// How the verdict was shown.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub method: Option<String>,
    /// What a `holds` rests on.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub assumptions: Vec<String>,
    /// Signs that a true `holds` may not mean what was intended.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub doubts: Vec<String>,
    /// The engine that gave the verdict, where several compete.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub engine: Option<String>,
    /// The invariants and summaries of a proof, each with its place.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub invariants: Vec<String>,
    /// What each round of refinement added.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub refinements: Vec<String>,
    /// The names of the trace's inputs, in order.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub inputs: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trace: Option<Trace>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<Warning>,
}

impl Finding {
    /// A property with no answer yet.
    pub fn new(id: impl Into<String>) -> Self {
        Self { id: id.into(), ..Self::default() }
    }

    #[must_use]
    pub fn holds(self, method: impl Into<String>) -> Self {
        Self { verdict: Some(Verdict::Holds), method: Some(method.into()), reason: None, ..self }
    }

    /// `method` says how the trace was confirmed.
    #[must_use]
    pub fn violated(self, trace: Trace, method: impl Into<String>) -> Self {
        let choices = trace.steps.iter().flat_map(|step| &step.inputs);
        Self {
            verdict: Some(Verdict::Violated),
            method: Some(method.into()),
            reason: None,
            inputs: Some(choices.map(|choice| choice.name.clone()).collect()),
            trace: Some(trace),
            ..self
        }
    }

    #[must_use]
    pub fn unknown(self, reason: impl ToString) -> Self {
        Self { verdict: Some(Verdict::Unknown), reason: Some(reason.to_string()), ..self }
    }

    /// For what this property alone rests on; see [`crate::Results::assume`] for the rest.
    pub fn assume(&mut self, assumption: &Assumption) {
        let sentence = assumption.to_string();
        if !self.assumptions.contains(&sentence) {
            self.assumptions.push(sentence);
        }
    }

    /// Whether it speaks of all runs, as a `holds` or a value does, and so rests on assumptions.
    pub fn is_universal(&self) -> bool {
        self.verdict == Some(Verdict::Holds) || self.value.is_some()
    }

    /// Whether there is a verdict or a value, be it `unknown`.
    pub fn is_answered(&self) -> bool {
        self.verdict.is_some() || self.value.is_some()
    }
}
