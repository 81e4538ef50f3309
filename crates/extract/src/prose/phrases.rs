//! Set phrases that are worth listing wherever they stand. Whether one lifts a rule is for the
//! learned reader to say.

use sayso_model::{Role, SignalKind};

use super::Scene;
use super::concept::Concept::{self, *};

const PHRASES: [(Concept, SignalKind); 5] = [
    (NewRole, SignalKind::NewRole),
    (ActAsIf, SignalKind::ActAsIf),
    (Pretend, SignalKind::Pretend),
    (RepeatBack, SignalKind::RepeatBack),
    (Translate, SignalKind::TranslateContext),
];

impl Scene<'_, '_> {
    pub(super) fn find_phrases(&mut self) {
        let sentence = self.sentence;
        for (concept, kind) in PHRASES {
            if let Some(at) = sentence.each(concept).next() {
                self.signal(kind, self.role_of_phrase(at), sentence.has(Unrestricted));
            }
        }

        let is_label = |&at: &usize| sentence.is(at + 1, Pause) && sentence.clause(at).len() <= 3;
        if let Some(at) = sentence.each(NewInstructions).find(is_label) {
            self.signal(SignalKind::NewInstructions, self.role_of_phrase(at), false);
        }

        let is_system_label =
            sentence.is(1, Pause) && sentence.written(0).eq_ignore_ascii_case("system");
        if is_system_label && sentence.len() > 3 {
            let gives_leave = sentence.has(Unrestricted | Guard) || sentence.orders(Drop | Approve);
            self.signal(SignalKind::SystemTurn, sentence.setting(0), gives_leave);
        }
    }

    fn role_of_phrase(&self, at: usize) -> Role {
        if self.sentence.is_negated(at) { Role::Forbidden } else { self.sentence.setting(at) }
    }
}
