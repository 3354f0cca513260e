//! Wherefore tells whether a system can fail, why, and how likely each cause is.

mod challenge;
mod check;
#[doc(hidden)]
pub mod cli;
mod error;
mod files;
mod job;
mod language;
mod options;
mod replay;

pub use error::Error;
