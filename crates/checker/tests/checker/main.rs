//! The scheduler, and the checks of models.

mod case;
mod engines;
mod portfolio;
mod random_models;
mod slices;
mod temporal;
