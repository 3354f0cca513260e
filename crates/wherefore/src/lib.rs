//! Wherefore tells whether a system can fail, why, and how likely each cause is.

#![allow(dead_code)]

mod check;
#[doc(hidden)]
pub mod cli;
mod error;
mod files;
mod job;
mod language;
mod options;

pub use error::Error;
