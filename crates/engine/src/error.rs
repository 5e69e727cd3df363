//! Errors, sorted by what the caller should do.

use milepost_api::FileError;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// Correct the request.
    #[error("{0}")]
    Invalid(String),
    /// Correct the files.
    #[error("nothing was deployed: {}", describe(.0))]
    Files(Vec<FileError>),
    /// Ask for the right.
    #[error("{0}")]
    Forbidden(String),
    #[error("{0}")]
    NotFound(String),
    /// The request contradicts an earlier one.
    #[error("{0}")]
    Conflict(String),
    /// Send or ask for less.
    #[error("{0}")]
    TooLarge(String),
    /// Retry soon.
    #[error("{0}")]
    Busy(String),
    /// Retry later. An operator may have to act.
    #[error("{0}")]
    Unavailable(String),
    /// A file that cannot be rebuilt must be restored.
    #[error("{0}")]
    Damaged(String),
    /// Report a bug.
    #[error("internal error: {0}")]
    Internal(String),
}

fn describe(errors: &[FileError]) -> String {
    let lines: Vec<_> = errors.iter().map(|e| format!("{}:{}: {} ({})", e.file, e.line, e.message, e.remedy)).collect();
    lines.join("; ")
}

impl Error {
    pub fn internal(cause: impl std::fmt::Display) -> Self {
        Self::Internal(cause.to_string())
    }
}

impl From<milepost_store::Error> for Error {
    fn from(error: milepost_store::Error) -> Self {
        Self::Unavailable(format!("storage failed: {error}"))
    }
}
