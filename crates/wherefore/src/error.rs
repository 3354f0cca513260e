//! Why there is no report.

use wherefore_source::{Diagnostic, Sources};

/// Why there is no report. A property that cannot be decided is not an error: it is `unknown`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// Bad or unsupported input, or bad options. The text gives the place and the cause.
    Input(String),
    /// A defect of Wherefore, such as evidence that does not pass its check.
    Internal(String),
}

impl std::fmt::Display for Error {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Input(rendered) => formatter.write_str(rendered),
            Self::Internal(cause) => write!(formatter, "internal error: {cause}"),
        }
    }
}

impl std::error::Error for Error {}

impl Error {
    /// Bad input that has no place in a file.
    pub(crate) fn general(message: impl Into<String>) -> Self {
        Self::placeless(Diagnostic::general(message))
    }

    pub(crate) fn placeless(diagnostic: Diagnostic) -> Self {
        Self::Input(diagnostic.render(&Sources::default()))
    }
}
