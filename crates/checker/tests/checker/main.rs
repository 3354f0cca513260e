//! The scheduler, and the checks of models.

mod portfolio;
