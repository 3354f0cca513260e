//! Source files as people save them, places in them, and messages about those places.
//!
//! Internal to Wherefore: the API may change in any release.

mod decode;
mod diagnostic;
mod files;
pub mod preprocess;
mod span;
mod suggest;

pub use diagnostic::{Diagnostic, Severity};
pub use files::{FileId, MAX_FILE_BYTES, Position, SourceFile, Sources};
pub use span::Span;
pub use suggest::nearest_name;
