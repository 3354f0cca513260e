//! Random runs of a circuit, for bad states that lie thousands of steps deep. They prove nothing.
//!
//! A [`Walker`] keeps the states in which something has happened for the first time (`archive`), and
//! goes on from one of them (`choice`) with a few inputs changed (`steer`). It then holds the inputs, and once
//! only counters move it leaps to the next value that one of them is compared with (`leap`).
//!
//! Internal to Wherefore: the API may change in any release.

mod archive;
mod choice;
mod leap;
mod path;
mod steer;
mod tuning;
mod walk;

pub use walk::Walker;
