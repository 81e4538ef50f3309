//! The report of a technology audit.

use crate::Report;

pub fn text(report: &Report, detail: super::Detail) -> String {
    super::text::findings(report, detail)
}

pub fn markdown(report: &Report, date: &str) -> String {
    super::markdown::findings(report, date)
}
