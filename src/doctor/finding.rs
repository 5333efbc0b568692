//! The outcome of one check.

use serde::Serialize;
use std::fmt::{self, Display};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Ok,
    Skipped,
    /// Something is wrong that the configuration does not depend on.
    Warning,
    Problem,
}

impl Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Ok => "ok",
            Self::Skipped => "skipped",
            Self::Warning => "warning",
            Self::Problem => "PROBLEM",
        })
    }
}

#[derive(Debug, Serialize)]
pub struct Finding {
    pub check: &'static str,
    pub verdict: Verdict,
    pub detail: String,
    /// Every warning and problem has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub remedy: Option<String>,
}

impl Finding {
    pub(super) fn ok(check: &'static str, detail: impl Display) -> Self {
        Self { check, verdict: Verdict::Ok, detail: detail.to_string(), remedy: None }
    }

    pub(super) fn skipped(check: &'static str, why: impl Display) -> Self {
        Self { verdict: Verdict::Skipped, ..Self::ok(check, why) }
    }

    /// The detail of an error includes its causes.
    pub(super) fn problem(check: &'static str, detail: impl Display, remedy: impl Display) -> Self {
        Self { check, verdict: Verdict::Problem, detail: format!("{detail:#}"), remedy: Some(remedy.to_string()) }
    }

    pub(super) fn warning(check: &'static str, detail: impl Display, remedy: impl Display) -> Self {
        Self::problem(check, detail, remedy).serious_if(false)
    }

    /// Makes a problem a mere warning unless it `matters`.
    pub(super) fn serious_if(self, matters: bool) -> Self {
        if self.verdict == Verdict::Problem && !matters { Self { verdict: Verdict::Warning, ..self } } else { self }
    }
}
