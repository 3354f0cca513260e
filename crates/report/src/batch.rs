//! The reports on several inputs of one call.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use wherefore_system::Verdict;

use crate::Report;
use crate::report::FORMAT;

/// The JSON of a call with several inputs. With one input, the JSON is its report alone.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Batch {
    pub format: u32,
    /// Not `holds` if an input was refused.
    pub verdict: Verdict,
    pub reports: Vec<Report>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub errors: Vec<Refusal>,
}

/// An input that has no report.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Refusal {
    pub input: String,
    pub message: String,
}

/// What `--json` writes.
#[derive(JsonSchema)]
#[schemars(untagged, title = "Wherefore report")]
#[expect(dead_code, reason = "only its schema is used")]
enum Document {
    One(Box<Report>),
    Several(Batch),
}

/// The JSON Schema of both forms.
pub fn schema() -> serde_json::Value {
    schemars::schema_for!(Document).into()
}

impl Batch {
    pub fn new(reports: Vec<Report>, errors: Vec<Refusal>) -> Self {
        let verdicts = reports
            .iter()
            .map(|report| report.verdict)
            .chain(errors.iter().map(|_| Verdict::Unknown));
        Self { format: FORMAT, verdict: verdicts.max().unwrap_or(Verdict::Holds), reports, errors }
    }

    /// The report, if there was just one input.
    pub fn only(&self) -> Option<&Report> {
        self.reports.first().filter(|_| self.reports.len() == 1 && self.errors.is_empty())
    }

    /// Reads either form.
    pub fn from_json(text: &str) -> Result<Self, String> {
        match serde_json::from_str::<Self>(text) {
            Ok(batch) if batch.format == FORMAT => Ok(batch),
            _ => Ok(Self::new(vec![Report::from_json(text)?], Vec::new())),
        }
    }
}
