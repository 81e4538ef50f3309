//! What a target can do, for the reader who decides whether to install it.

use rustc_hash::FxHashSet;
use sayso_model::{Trait, shorten};
use sayso_schema::report::{Automation, Effect};

use super::Assembler;

impl Assembler<'_> {
    pub(super) fn effects(&self) -> Vec<Effect> {
        let mut seen = FxHashSet::default();
        let live =
            self.facts.effects.iter().filter(|effect| {
                effect.site.is_live() && !effect.traits.contains(Trait::CharCodes)
            });
        let listed =
            live.filter(|effect| seen.insert((effect.action, &effect.target))).map(|effect| {
                Effect {
                    action: effect.action,
                    target: effect.target.clone(),
                    place: effect.place.to_string(),
                    path: self.path(effect.site.span.file),
                    line: self.line(effect.site.span),
                    declared: effect.traits.contains(Trait::Declared),
                }
            });
        listed.collect()
    }

    pub(super) fn automations(&self) -> Vec<Automation> {
        let listed = self.facts.automations.iter().map(|automation| Automation {
            trigger: automation.trigger.to_string(),
            name: automation.name.clone(),
            command: shorten(&self.mask.text(&automation.command), 300),
            path: self.path(automation.span.file),
            line: self.line(automation.span),
        });
        listed.collect()
    }
}
