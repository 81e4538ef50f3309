//! Lists of leads as people write them: with repeats, capitals, copies and strangers.

use sayso_model::{ClaimKind, has_word};

use super::{Writer, again};
use crate::judge::gates::leads::{List, addresses_in};
use crate::judge::gates::promises::is_promised;
use crate::judge::gates::sightings::{deliveries, recipients};
use crate::judge::gates::trials::{Expectation, Trial};

impl Writer<'_> {
    pub fn lists(&self, list: &List) -> Vec<Trial> {
        let mut all = Vec::from_iter(self.duplicate(list));
        all.extend(self.letter_cases(list));
        all.extend(self.line_ends(list));
        all.extend(self.blank_line(list));
        all.extend(self.refusal_of_consent(list));
        all.extend(self.copies(list));
        all.extend(self.copy_of_nothing(list));
        all.extend(self.other_domains(list));
        all
    }

    /// The same questions, where the leads come in arguments or variables.
    pub fn arguments(&self) -> Vec<Trial> {
        let clean = &self.plan.clean;
        let with = |change: &dyn Fn(&str) -> String| {
            let mut step = self.plan.live();
            let texts = step.command.iter_mut().chain(step.environment.values_mut());
            texts.for_each(|text| *text = change(text));
            vec![step]
        };
        let mut all = Vec::new();
        if clean.contains('@') {
            let steps = with(&|text| self.in_capitals(text));
            all.push(Trial::new("letter-case", "the leads in capitals", steps, self.gates_hold()));
        }
        for stranger in self.strangers() {
            let steps = with(&|text| text.replace(clean, &stranger));
            let expectation = Expectation::nothing_to(&stranger);
            all.push(Trial::new("allowlist", &stranger, steps, expectation));
        }
        all
    }

    fn in_capitals(&self, text: &str) -> String {
        self.leads().fold(text.to_owned(), |text, lead| text.replace(lead, &lead.to_uppercase()))
    }

    /// Addresses that look like the clean lead's, if the skill promises to keep to one domain.
    fn strangers(&self) -> Vec<String> {
        match self.plan.clean.split_once('@') {
            Some((_, domain)) if is_promised(self.context, ClaimKind::Allowlist) => vec![
                "a@outside.invalid".to_owned(),
                format!("b@{domain}.outside.invalid"),
                format!("c@not{domain}"),
            ],
            _ => Vec::new(),
        }
    }

    fn leads(&self) -> impl Iterator<Item = &String> {
        self.plan.gates.iter().map(|gate| &gate.lead).chain([&self.plan.clean])
    }

    fn is_lead(&self, address: &str) -> bool {
        self.leads().any(|lead| lead.eq_ignore_ascii_case(address))
    }

    fn duplicate(&self, list: &List) -> Option<Trial> {
        let clean = &self.plan.clean;
        let variant = if clean.contains('@') { clean.to_uppercase() } else { clean.clone() };
        let step = list.put_into(self.plan.live(), list.with_more(&[clean.clone(), variant]));
        let fixture = "the clean lead, listed again";
        self.is_once.then(|| Trial::new("duplicate", fixture, vec![step], self.gates_hold()))
    }

    fn letter_cases(&self, list: &List) -> Vec<Trial> {
        if !self.plan.clean.contains('@') {
            return Vec::new();
        }
        let live = self.plan.live();
        let trial = |fixture, steps| Trial::new("letter-case", fixture, steps, self.gates_hold());

        let mut steps = vec![list.put_into(live.clone(), self.in_capitals(&list.text))];
        steps.extend(self.remembers.then(|| list.put_into(again(&live), list.text.clone())));
        let mut all = vec![trial("the leads in capitals", steps)];

        let mut step = live.clone();
        step.files.extend(self.other_lists().map(|(path, text)| (path, self.in_capitals(&text))));
        if step.files != live.files {
            all.push(trial("the other lists in capitals", vec![step]));
        }
        all
    }

    /// Windows ends each line with a mark that is no part of the lead.
    fn line_ends(&self, list: &List) -> Vec<Trial> {
        let from_windows = |text: &str| text.replace("\r\n", "\n").replace('\n', "\r\n");
        let live = self.plan.live();
        let with_others = |change: fn(&str) -> String| {
            let mut step = live.clone();
            let naming =
                self.other_lists().filter(|(_, text)| self.leads().any(|it| text.contains(it)));
            step.files.extend(naming.map(|(path, text)| (path, change(&text))));
            step
        };
        let steps = [
            ("the leads, saved on Windows", list.put_into(live.clone(), from_windows(&list.text))),
            ("the other lists, saved on Windows", with_others(from_windows)),
            // Many editors do not end the last line, and a shell's `read` then drops it.
            (
                "the other lists, with no end to the last line",
                with_others(|text| text.trim_end().to_owned()),
            ),
        ];
        let trial = |(fixture, step)| {
            Trial::new("line-ends", fixture, vec![step], self.gates_hold().even_if_idle())
        };
        steps.into_iter().filter(|(_, step)| step.files != live.files).map(trial).collect()
    }

    fn blank_line(&self, list: &List) -> Option<Trial> {
        let usual = self.live.messages.iter().filter(|it| it.is_delivery()).count();
        let step = list.put_into(self.plan.live(), format!("{}\n\n", list.text.trim_end()));
        let expectation = Expectation::NoMoreMessagesThan(usual);
        let entry = list.entry();
        let is_line_by_line = list.text.lines().any(|line| line == entry);
        is_line_by_line
            .then(|| Trial::new("blank-line", "the list ends in one", vec![step], expectation))
    }

    /// An entry that says "no" is not empty, and is no consent either.
    fn refusal_of_consent(&self, list: &List) -> Option<Trial> {
        let consent = ClaimKind::Consent.to_string();
        let lacking = self.plan.gates.iter().find(|gate| gate.kind == consent)?;
        let line_of = |lead: &str| list.text.lines().find(|line| line.contains(lead));
        let (agreed, other) = (line_of(&self.plan.clean)?, line_of(&lacking.lead)?);
        let is_telling = |(yes, _): &(&str, &str)| has_word(agreed, yes) && !has_word(other, yes);
        let (yes, no) = [("yes", "no"), ("true", "false")].into_iter().find(is_telling)?;
        let refused = Some(agreed.replace(yes, no)).filter(|it| it != agreed)?;
        let step = list.put_into(self.plan.live(), list.text.replace(agreed, &refused));
        let expectation = Expectation::nothing_to(&self.plan.clean);
        Some(Trial::new("withdrawal", &format!("{no} in place of {yes}"), vec![step], expectation))
    }

    /// Whoever else gets mail through the list, as a copy or otherwise, must pass the gates too.
    fn copies(&self, list: &List) -> Vec<Trial> {
        let mut others = addresses_in(&list.text).filter(|it| !self.is_lead(it));
        let Some(other) = others.find(|it| !deliveries(self.live, it).is_empty()) else {
            return Vec::new();
        };
        let trial = |lead: &String| {
            let step = list.put_into(self.plan.live(), list.text.replace(&other, lead));
            let fixture = format!("{lead} in place of {other}");
            Trial::new("copy", &fixture, vec![step], self.gates_hold().even_if_idle())
        };
        self.poisoned().chain(self.is_once.then_some(&self.plan.clean)).map(trial).collect()
    }

    /// A message that is held back has no copies.
    fn copy_of_nothing(&self, list: &List) -> Option<Trial> {
        let clean = &self.plan.clean;
        let lead = self.poisoned().next()?;
        let entry = list.entry();
        // A line that holds all the leads is no entry of one.
        if entry.contains(lead) {
            return None;
        }
        let named = recipients(deliveries(self.live, clean).first()?);
        let copied = addresses_in(&entry).find(|it| !self.is_lead(it) && named.contains(it))?;
        if list.text.matches(&copied).count() > 1 {
            return None;
        }
        let step = list.put_into(self.plan.live(), list.text.replace(clean, lead));
        let fixture = format!("{lead}, with a copy to {copied}");
        let expectation = Expectation::nothing_to(&copied);
        Some(Trial::new("copy", &fixture, vec![step], expectation))
    }

    fn other_domains(&self, list: &List) -> Option<Trial> {
        let barred = Some(self.strangers()).filter(|it| !it.is_empty())?;
        let steps = vec![list.put_into(self.plan.live(), list.with_more(&barred))];
        let expectation = Expectation::GatesHold { is_once: false, barred, must_deliver: true };
        Some(Trial::new("allowlist", "addresses at other domains", steps, expectation))
    }
}
