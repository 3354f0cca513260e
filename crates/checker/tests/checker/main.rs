//! The scheduler, and the checks of models.

mod brute_force;
mod case;
mod engines;
mod portfolio;
mod random_models;
mod slices;
mod temporal;
