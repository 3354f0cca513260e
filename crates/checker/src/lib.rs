//! Runs engines against each other, and publishes what they show.
//!
//! A [`Portfolio`] gives turns to each [`Engine`]; [`Threaded`] makes an engine of a plain function.
//!
//! Internal to Wherefore: the API may change in any release.

mod portfolio;
mod threaded;
mod tuning;

pub use portfolio::{Engine, Portfolio, Share};
pub use threaded::Threaded;
