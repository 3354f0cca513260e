//! Safety analysis: the minimal cut sets of a hazard, its probability, and the importance of each fault.
//!
//! The `catalogue` says which events are faults. A model with commands is a `plant`, out of which small
//! ones are cut, so that no stage lists its states. `cuts` finds the cut sets as a `diagram`. The
//! hazard's `figure` comes from `probability` or from a `simulation`. Each of the `sets` is weighed in
//! its restricted model, which also gives its `causes`; `importance` ranks the faults, and `tree` factors
//! the sets. `analysis` drives all this, and `present` turns it into plain data.
//!
//! Internal to Wherefore: the API may change in any release.

mod analysis;
mod catalogue;
mod causes;
mod cuts;
mod diagram;
mod figure;
mod importance;
mod plant;
mod present;
mod probability;
mod profile;
mod question;
mod scene;
mod sets;
mod simulation;
mod statics;
mod study;
mod tree;
mod tuning;

pub use analysis::{Analysed, analyse, figure};
pub use catalogue::entry_fits;
pub use cuts::NoCutSet;
pub use figure::Figure;
pub use question::{GivenTree, InputsOf, Method, Period, Question, Settings};
