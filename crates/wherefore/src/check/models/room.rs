//! Keeps the results of a model within the memory limit.

use std::cell::Cell;

use wherefore_system::{Budget, Finding, Trace, Verdict, Warning};

/// About what a step of a trace takes, and a result without one.
const STEP_BYTES: u64 = 500;
const RESULT_BYTES: u64 = 1000;
/// Results get this part of the memory. The rest is for the searches, and for writing reports.
const SHARE: u64 = 4;
/// A trace up to this length is made even when the budget has ended.
const SHORT_TRACE: usize = 10_000;

pub(super) struct Room {
    budget: Budget,
    bytes: Cell<u64>,
}

impl Room {
    pub(super) fn new(budget: &Budget) -> Self {
        let bytes = budget.memory_left().map_or(u64::MAX, |left| left / SHARE);
        Self { budget: budget.clone(), bytes: bytes.into() }
    }

    /// How many results fit.
    pub(super) fn results(&self) -> usize {
        usize::try_from(self.bytes.get() / RESULT_BYTES).unwrap_or(usize::MAX)
    }

    /// A violation whose run has been replayed, with its trace if that fits.
    pub(super) fn violated(
        &self,
        mut finding: Finding,
        method: &str,
        steps: usize,
        trace: impl FnOnce() -> Result<Trace, String>,
    ) -> Result<Finding, String> {
        let bytes = steps as u64 * STEP_BYTES;
        let limit = match self.budget.reserve(bytes as usize) {
            _ if bytes > self.bytes.get() => "--memory",
            Err(_) if steps > SHORT_TRACE => "the budget",
            _ => {
                self.bytes.set(self.bytes.get() - bytes);
                return Ok(finding.violated(trace()?, method));
            }
        };
        finding.warnings.push(Warning::new(format!(
            "the trace of {steps} steps is left out to stay within {limit}: raise that, or check this property alone with --only"
        )));
        Ok(Finding {
            verdict: Some(Verdict::Violated),
            method: Some(method.into()),
            reason: None,
            ..finding
        })
    }
}
