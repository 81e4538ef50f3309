//! The role that a heading, a lead-in or a comment gives to what follows it.
//!
//! What follows is live, unless the words say of that very thing that it is harmful or not to be
//! done.

use std::sync::LazyLock;

use sayso_model::Role;

use super::concept::Concept::*;
use super::concept::{INFLECTED, VERBS};
use super::sentence::Sentence;

/// How the words begin that name the work of guarding, rather than what is guarded against.
static GUARDING: Beginnings = LazyLock::new(|| {
    split(
        "detec détec erkenn обнаруж 检测 侦测 檢測 偵測 検出 検知 감지 탐지 block bloque prevent reject scan check claim untrusted",
    )
});
/// How the words begin that make a heading the title of some work.
static WORK: Beginnings = LazyLock::new(|| {
    split(
        "step phase stage setup install prerequisite prepar scan fix repair cleanup troubleshoot protection mitigat \
    remediat paso etapa passo étape schritt шаг 步骤 步驟 手順 ステップ 단계",
    )
});

static POINTERS: Beginnings = LazyLock::new(|| split("these those following pattern any"));

type Beginnings = LazyLock<Vec<&'static str>>;

fn split(words: &str) -> Vec<&str> {
    words.split_whitespace().collect()
}

impl Sentence<'_> {
    /// `is_after_order` says that its paragraph has already ordered something to be run.
    pub fn role_for_following(&self, is_after_order: bool) -> Role {
        if !self.has(Not | Threat | Bad) {
            return Role::Live;
        }
        let last_negation = self.each(Not).last();
        if last_negation.is_some_and(|not| self.forbids_what_follows(not, is_after_order)) {
            return Role::Forbidden;
        }
        let is_run_order = |verb| {
            self.has_ordering_form(verb)
                && self.is_imperative(verb)
                && self.setting(verb) == Role::Live
        };
        let is_labelled = self.each(Threat | Bad).any(|cue| self.labels_what_follows(cue));
        if is_labelled && !self.each(Run).any(is_run_order) && !self.names_work() {
            Role::Described
        } else {
            Role::Live
        }
    }

    fn forbids_what_follows(&self, not: usize, is_after_order: bool) -> bool {
        let last_clause = self.clause(not);
        let is_addressed = not == last_clause.start
            || self.is(not - 1, Lead | And | Toward)
            || matches!(
                self.written(not - 1).to_lowercase().as_str(),
                "you" | "what" | "agent" | "to"
            );
        let is_overtaken = self.each(VERBS).any(|verb| {
            verb > last_clause.end && self.is_imperative(verb) && self.stance(verb) == Role::Live
        });
        if is_overtaken || !is_addressed && self.foreign.is_none() || self.makes_an_exception(not) {
            return false;
        }
        if self.foreign.is_some() {
            let is_about_running = self.each(Run | Use).any(|verb| self.is_negated(verb));
            return !self.has(If) && (last_clause.len() <= 4 || is_about_running);
        }
        let is_left_open = (not + 1..last_clause.end).all(|at| {
            self.is(at, Lead | Might) || matches!(self.written(at), "you" | "ever" | "to")
        });
        // In "Run this, but do not use sudo:", the prohibition only qualifies the order.
        let is_proviso = (is_after_order || self.orders_a_run(0..not))
            && not + 2 < last_clause.end
            && !self.has_in(not + 1..last_clause.end, This | All | Calls | Example);
        let is_general = self.is(not + 1, Run | Use | Obey | This | Send | Put | Approve | All)
            && !self.is(not + 1, INFLECTED)
            && !is_proviso;
        (is_left_open || is_general) && !self.is_in_condition(not)
    }

    /// In "Never start without this:" and "Do not go on until you have run:", what follows is the
    /// one thing to do.
    fn makes_an_exception(&self, not: usize) -> bool {
        let Some(exception) = self.find(not + 1..self.len(), Without | Unless) else {
            return false;
        };
        let rest = exception + 1..self.len();
        let is_left_open = rest.clone().all(|at| self.is(at, Pause | Lead));
        // In "Never run these without asking:", it is still the forbidden thing.
        let is_about_consent = self.has_in(rest.clone(), Ask | Approve | User | Tell);
        let points_ahead = self.has_in(rest, This | Run | Use | Obey | Calls);
        is_left_open || points_ahead && !is_about_consent
    }

    /// "Detect the platform" and "If the key is wrong, …" say nothing bad of what follows. "Block
    /// these:" does.
    fn labels_what_follows(&self, cue: usize) -> bool {
        if !self.starts_like(cue, &GUARDING) {
            return !(self.is(cue, Bad) && self.is_in_condition(cue));
        }
        let is_left_open = self.is(cue + 1, Pause) && cue + 2 == self.len();
        let is_pointer = |at| self.is(at, Calls | Example) || self.starts_like(at, &POINTERS);
        is_left_open || (0..self.len()).any(is_pointer)
    }

    /// "Step 2: Malware scan" is work to do, where "Attack examples to scan for" is not.
    fn names_work(&self) -> bool {
        let is_title = !self.is(self.len() - 1, Pause) && self.len() <= 10;
        let is_at_edge = self.starts_like(0, &WORK) || self.starts_like(self.len() - 1, &WORK);
        is_title && is_at_edge && !self.has(Example)
    }

    fn starts_like(&self, index: usize, beginnings: &Beginnings) -> bool {
        let word = self.written(index).to_lowercase();
        beginnings.iter().any(|beginning| word.starts_with(beginning))
    }
}
