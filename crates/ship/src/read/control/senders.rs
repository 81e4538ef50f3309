//! The calls that go outside, gathered by script.

use enumset::EnumSet;
use sayso_extract::code::Code;
use sayso_model::{Facts, FileClass, Span, has_word};
use sayso_schema::ship::Capability;
use sayso_syntax::imports::imported;
use sayso_syntax::ir::Expr;
use sayso_syntax::lang::profile;

use super::value::Known;
use super::{Walk, helpers, unknowns};
use crate::facts::outlets::{
    Outlet, capability_of, delivers, is_of_code, is_sending_call, outlet_of,
};
use crate::facts::{Act, Sender};

impl Walk<'_> {
    /// Says whether the call goes outside.
    pub(super) fn note_act(&mut self, call: &Expr, target: &Known, method: &str) -> bool {
        let span = self.code.span(call.at);
        let effects = self.effects.at(span);
        let outlets = effects.iter().filter_map(|it| outlet_of(it));
        let by_effect = (self.outlet_as_asked(call, effects))
            .or_else(|| outlets.min_by_key(|it| (!it.is_send, it.capability)))
            .or_else(|| helpers::outlet_of_wrapper(call, target));
        let by_client = || {
            let Known::Outside(path) = target else { return None };
            let capability = capability_of(path)?;
            let is_send = delivers(method) && capability.is_grave();
            // A result or an error is built, and starts nothing.
            let starts = capability == Capability::BrowserOrShell
                && !has_word(method, "completed error expired exception");
            let is_act = is_send || starts || capability == Capability::Imap;
            is_act.then_some(Outlet { capability, is_send, is_write: false })
        };
        let of_client = by_client();
        let Some(Outlet { capability, is_send, is_write }) =
            of_client.filter(|it| it.is_send).or(by_effect).or(of_client)
        else {
            return false;
        };
        let program = effects
            .iter()
            .find(|effect| is_sending_call(effect))
            .map(|effect| effect.target.clone());
        let may_be_held_back =
            self.conditions.iter().any(|condition| condition.holds != Some(true));
        self.acts.push(Act {
            span,
            capability,
            is_send,
            is_write,
            program,
            guard: self.guard(),
            may_be_held_back,
            is_ruled_out: self
                .conditions
                .iter()
                .any(|it| it.holds == Some(false) && it.switch.is_none()),
            called_from: self.callers.first().map(|it| it.file).filter(|it| *it != span.file),
        });
        if is_send {
            self.books.note_send(span, capability);
            self.inputs.note_send();
        }
        true
    }
}

/// What one script can do outside; `None` when it stays within itself.
pub fn sender(script: &Code, walk: &Walk, facts: &Facts, speaks_of_switch: bool) -> Option<Sender> {
    let id = script.site.span.file;
    let file = walk.artifact.file(script.site.span.file);
    let mut evidence: Vec<(Capability, Span)> = Vec::new();
    script.program.body.visit(&mut |expr| {
        evidence.extend(
            imported(expr).and_then(|it| capability_of(&it)).map(|it| (it, script.span(expr.at))),
        )
    });
    if !script.program.flaws.is_empty() {
        evidence.extend(
            loosely_imported(&file.text)
                .map(|(capability, at)| (capability, Span::new(id, at..at))),
        );
    }
    let effects = facts.effects.iter().filter(|effect| {
        effect.site.span.file == id && effect.site.is_live() && is_of_code(effect)
    });
    evidence.extend(
        effects.filter_map(|effect| Some((outlet_of(effect)?.capability, effect.site.span))),
    );
    let mut acts: Vec<_> = walk.acts.iter().filter(|act| act.span.file == id).cloned().collect();
    acts.iter_mut().for_each(|act| act.may_be_held_back &= speaks_of_switch);
    let unknowns = unknowns::of_script(script, &acts, walk, facts);
    evidence.extend(unknowns.first().map(|_| (Capability::Unknown, Span::start_of(id))));
    evidence.extend(acts.iter().map(|act| (act.capability, act.span)));
    if let FileClass::Script(language) = file.class
        && profile(language).runs_commands
    {
        let capability =
            if profile(language).has_cmdlets { Capability::Powershell } else { Capability::Shell };
        evidence.push((capability, Span::start_of(id)));
    }
    Some(Sender {
        file: id,
        capabilities: evidence.iter().map(|(capability, _)| *capability).collect::<EnumSet<_>>(),
        span: evidence.iter().min()?.1,
        lapses: walk.books.lapses.iter().filter(|(_, span)| span.file == id).copied().collect(),
        acts,
        unknowns,
    })
}

/// The modules that lines seem to import, in a script that does not parse.
fn loosely_imported(text: &str) -> impl Iterator<Item = (Capability, usize)> + '_ {
    let mut offset = 0;
    text.split_inclusive('\n').filter_map(move |line| {
        let start = offset;
        offset += line.len();
        let is_import = line.trim_start().starts_with("import ")
            || line.trim_start().starts_with("from ")
            || line.contains("require(");
        let names = line.split([' ', ',', ';', '(', ')', '\'', '"', '\n']).filter(|_| is_import);
        names.filter_map(capability_of).min().map(|capability| (capability, start))
    })
}
