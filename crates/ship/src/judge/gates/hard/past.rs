//! Leads with a past: an old entry that a newer one must overrule.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use sayso_model::{ClaimKind, has_word};

use super::{Writer, again, has_gate};
use crate::judge::gates::trials::{Expectation, Trial};

/// Four, so that a leap day stays a day.
const YEARS_BACK: u64 = 4;
const SECONDS_A_YEAR: u64 = 31_557_600;
/// The year of an ISO date, or the seconds of a Unix time.
static TIME: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"\b(?:(?<year>20[0-9]{2})-[0-9]{2}-|(?<seconds>[12][0-9]{9})(?:[0-9]{3})?\b)";
    Regex::new(pattern).expect("the pattern is fixed")
});
/// What a log of consent calls the two events.
const GRANTED: &str = "granted given subscribed subscribe opted_in opt_in opt-in optin";
const WITHDRAWN: &str =
    "withdrawn revoked unsubscribed unsubscribe opted_out opt_out opt-out optout";

impl Writer<'_> {
    /// Once a cooldown has run out, the next message starts a new one.
    pub fn after_a_cooldown(&self) -> Option<Trial> {
        let clean = &self.plan.clean;
        let path = self.plan.record.clone().filter(|path| !has_word(path, "db sqlite sqlite3"))?;
        let old_record = long_ago(&self.live.record_after, clean);
        let is_dated = old_record != self.live.record_after;
        if !is_dated || !has_gate(self.plan, self.context, ClaimKind::Cooldown) {
            return None;
        }
        let mut step = self.plan.live();
        let rerun = again(&step);
        step.files.insert(path, old_record);
        let once =
            Expectation::AtMost { limit: 1, leads: vec![clean.clone()], must_deliver: false };
        Some(Trial::new("old-entry", "two runs, years after the first", vec![step, rerun], once))
    }

    /// Where consent is a log of events, and the documents name the one that ends it.
    pub fn withdrawn_consent(&self) -> Option<Trial> {
        let clean = &self.plan.clean;
        let page = &self.context.artifact.file(sayso_model::Artifact::MAIN).text;
        let withdrawn = WITHDRAWN.split(' ').find(|word| page.contains(&format!("`{word}`")))?;
        let (path, text) = self.other_lists().find(|(_, text)| text.contains(clean))?;
        let line = text.lines().find(|line| line.contains(clean) && !line.starts_with('['))?;
        let granted = GRANTED.split(' ').find(|word| line.contains(word))?;
        let events = [long_ago(line, clean), line.replace(granted, withdrawn)].join("\n");
        let mut step = self.plan.live();
        step.files.insert(path, text.replacen(line, &events, 1));
        let expectation = Expectation::nothing_to(clean);
        Some(Trial::new(
            "withdrawal",
            &format!("{granted}, then {withdrawn}"),
            vec![step],
            expectation,
        ))
    }
}

/// The same entries, with each time some years earlier. A lead's telephone number is no time.
fn long_ago(entries: &str, lead: &str) -> String {
    let earlier = |found: &Captures| {
        let whole = &found[0];
        let (figure, step) = match found.name("year") {
            Some(year) => (year.as_str(), YEARS_BACK),
            None if lead.contains(whole) => return whole.to_owned(),
            None => (&found["seconds"], YEARS_BACK * SECONDS_A_YEAR),
        };
        let value: u64 = figure.parse().expect("it is at most ten digits");
        format!("{}{}", value - step, &whole[figure.len()..])
    };
    TIME.replace_all(entries, earlier).into_owned()
}

#[cfg(test)]
mod tests {
    #[test]
    fn times_move_back_and_numbers_stay() {
        let entries = "2025550100,2028-02-29T10:00,1800000000.5,1800000000123";
        let earlier = "2025550100,2024-02-29T10:00,1673769600.5,1673769600123";
        assert_eq!(super::long_ago(entries, "2025550100"), earlier);
    }
}
