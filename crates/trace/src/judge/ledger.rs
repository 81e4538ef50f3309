//! Collects findings and questions, and counts each item once for each score.

use std::collections::BTreeSet;

use sayso_audits::{Refine, RuleId};
use sayso_model::{Finding, Severity, Span, one_line, shorten, words};
use sayso_schema::trace::{Answer, Answered, ItemStanding, Link, Question};

use super::links::Links;
use super::{Case, is_main};
use crate::facts::ItemKind;

const MAX_QUESTIONS: usize = 5;

pub struct Ledger<'c> {
    case: &'c Case<'c>,
    pub findings: Vec<Finding>,
    pub questions: Vec<Question>,
    pub answered: Vec<Answered>,
    pub not_assessed: Vec<String>,
    pub invented: BTreeSet<usize>,
    pub unnecessary: BTreeSet<usize>,
    /// Items that are unnecessary unless an answer says otherwise.
    pub doubted: BTreeSet<usize>,
    /// Items that wait for any other answer.
    pub assumed: BTreeSet<usize>,
    pub confirmed: BTreeSet<usize>,
    pub has_rejected_assumption: bool,
    /// The ids of what a finding is about that an answer could settle.
    pub urgent: BTreeSet<String>,
    asked: BTreeSet<String>,
}

/// A question that is about to be asked.
pub struct Query<'t> {
    /// Starts its key.
    pub kind: &'static str,
    pub rule: RuleId,
    pub subject: &'t str,
    /// The text that the key is made from.
    pub about: &'t str,
    /// More text on which the answer depends.
    pub also_about: &'t str,
    pub text: String,
    pub candidates: Vec<Link>,
}

impl<'c> Ledger<'c> {
    pub fn new(case: &'c Case<'c>) -> Self {
        let (findings, questions, answered, not_assessed, has_rejected_assumption, asked) =
            Default::default();
        let [invented, unnecessary, doubted, assumed, confirmed] = Default::default();
        Self {
            case,
            findings,
            questions,
            answered,
            not_assessed,
            invented,
            unnecessary,
            doubted,
            assumed,
            confirmed,
            has_rejected_assumption,
            urgent: BTreeSet::new(),
            asked,
        }
    }

    pub fn report(&mut self, rule: RuleId, span: Span, message: String) {
        self.findings.push(rule.at(span, message));
    }

    /// The answer, if there is one; otherwise the question is put on the list. `settled_by` names a
    /// record that confirms it.
    pub fn ask(&mut self, query: Query, settled_by: Option<String>) -> Option<Answer> {
        let short_key = key(query.kind, self.case.feature, query.about);
        let key =
            key(query.kind, self.case.feature, &format!("{} {}", query.about, query.also_about));
        // Files of version 1 hold keys that were made without the further text.
        let stored = self.case.answers.get(&key).or(self.case.answers.get(&short_key));
        let answer = stored.cloned().or(settled_by.map(|source| (Answer::Confirm, source)));
        if self.asked.insert(key.clone()) {
            let Query { rule, subject, text, candidates, .. } = query;
            match answer.clone() {
                Some((answer, source)) => {
                    self.answered.push(Answered { key, text, answer, source })
                }
                None => self.questions.push(Question {
                    key,
                    rule: rule.id().to_owned(),
                    subject: subject.to_owned(),
                    text,
                    candidates,
                }),
            }
        }
        answer.map(|(answer, _)| answer)
    }

    /// First come those about a finding, then assumptions, then those with the weakest candidates.
    pub fn keep_pressing_questions(&mut self) {
        let rank = |question: &Question| {
            let closest = question.candidates.first().map_or(0.0, |link| link.score);
            let is_urgent = self.urgent.contains(&question.subject);
            (!is_urgent, !super::is_about_an_assumption(question), (closest * 1000.0) as u32)
        };
        let mut questions = std::mem::take(&mut self.questions);
        questions.sort_by_key(rank);
        let further = questions.split_off(questions.len().min(MAX_QUESTIONS)).len();
        self.questions = questions;
        if further > 0 {
            self.not_assessed
                .push(format!("Further questions ({further}): they come up as these are answered"));
        }
    }

    pub fn standing(&self, item: usize, links: &Links) -> ItemStanding {
        match links.items[item] {
            _ if self.invented.contains(&item) => ItemStanding::Invented,
            _ if self.unnecessary.contains(&item) => ItemStanding::Unnecessary,
            _ if self.doubted.contains(&item) || self.assumed.contains(&item) => {
                ItemStanding::Unconfirmed
            }
            it if self.confirmed.contains(&item) || it.kind == ItemKind::Confirmed => {
                ItemStanding::UserConfirmed
            }
            _ if links.is_traced[item] => ItemStanding::Traced,
            it if is_main(it) => ItemStanding::Justified,
            _ => ItemStanding::Remark,
        }
    }
}

/// Made from words alone, so that it outlasts renumbering and reformatting. FNV-1a is the same on
/// every platform.
fn key(kind: &str, feature: &str, about: &str) -> String {
    let text = format!("{feature}\n{}", words(about).join(" "));
    let hash = text.bytes().fold(0xcbf2_9ce4_8422_2325_u64, |hash, byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3)
    });
    format!("{kind}-{:010x}", (hash ^ (hash >> 40)) & 0xff_ffff_ffff)
}

pub fn excerpt(text: &str) -> String {
    shorten(&one_line(text), 160)
}

/// As many names as a message has room for.
pub fn some_of<'n>(names: impl IntoIterator<Item = &'n str>) -> String {
    sayso_model::some_of(names, 6)
}

/// What a plan's wording suggests matters little once the code is there to be judged.
pub fn unless_done(finding: Finding, is_done: bool) -> Finding {
    if is_done {
        finding.assessed(Severity::Low, "the work is done, so audit its code")
    } else {
        finding
    }
}
