//! The scheduler, and the checks of models.

mod engines;
mod portfolio;
mod random_models;
