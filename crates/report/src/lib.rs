//! The report as plain data, and its renderings.
//!
//! Internal to Wherefore: the API may change in any release. The JSON form is stable.

mod report;
pub mod text;

pub use report::{FORMAT, InputFile, Provenance, Report};
