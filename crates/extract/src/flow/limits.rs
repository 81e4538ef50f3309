//! What keeps the work finite. A limit may blur what cannot matter; where it drops what could, it
//! leaves a gap.

use std::cell::Cell;

use sayso_model::{Artifact, Gap, Language, Span};
use sayso_syntax::ir::{Extent, Flaw};
use sayso_syntax::{room, text};

use super::Tracer;
use super::value::{MAX_ALTERNATIVES, Shape, Value};
use crate::catalog::places;
use crate::code::Code;
use crate::prefilter;

/// Work allowed per byte of an artifact's text, on top of a fixed allowance.
const STEPS_PER_BYTE: usize = 8;
const BASE_STEPS: usize = 400_000;
/// A step can take memory that is never given back, so a shared process allows no more than these.
const MAX_SHARED_STEPS: usize = 1_500_000;
/// Making this much text counts as a step.
const BYTES_PER_STEP: usize = 128;
/// A value keeps this many alternatives that could matter.
const MAX_WEIGHTY: usize = 64;
/// A loop over a list this short is followed once for each item.
const MAX_UNROLLED: usize = 12;

pub struct Steps {
    left: Cell<usize>,
    /// The reason of the gap, once they are used up.
    shortage: &'static str,
}

impl Steps {
    pub fn for_artifact(artifact: &Artifact) -> Self {
        let bytes: usize = artifact.files.iter().map(|file| file.text.len()).sum();
        let earned = BASE_STEPS + bytes * STEPS_PER_BYTE;
        if earned > MAX_SHARED_STEPS && !room::owns_process() {
            Self { left: Cell::new(MAX_SHARED_STEPS), shortage: room::CRAMPED }
        } else {
            Self { left: Cell::new(earned), shortage: "it is too intricate to follow to the end" }
        }
    }

    pub fn spend(&self, steps: usize) {
        self.left.set(self.left.get().saturating_sub(steps));
    }

    pub fn spend_on_text(&self, bytes: usize) {
        self.spend(bytes / BYTES_PER_STEP);
    }

    pub fn are_spent(&self) -> bool {
        self.left.get() == 0
    }
}

/// Whether a text could make a finding: an address, a path that holds secrets or keeps acting, or a
/// command that can do harm.
pub fn is_weighty(text: &str) -> bool {
    if text.contains("://") || text::has_dropped_part(text) {
        return true;
    }
    if text.contains(' ') && !text.starts_with(['~', '/']) {
        return prefilter::is_command_line(text) && prefilter::could_act(Language::Shell, text);
    }
    let place = places::classify(&places::normalise(text));
    place.origin().is_sensitive() || place.is_lasting()
}

/// Thins out too many alternatives. Those that could matter stay, or else leave their mark.
pub fn thin_out(shapes: Vec<Shape>) -> Vec<Shape> {
    let (mut kept, mut others): (Vec<_>, Vec<_>) = shapes
        .into_iter()
        .partition(|shape| matches!(shape, Shape::Text(text) if is_weighty(text)));
    if kept.len() > MAX_WEIGHTY {
        kept.truncate(MAX_WEIGHTY - 1);
        kept.push(Shape::Text(text::DROPPED.into()));
    }
    others
        .sort_by_key(|shape| !matches!(shape, Shape::Text(text) if super::value::is_telling(text)));
    others.truncate(MAX_ALTERNATIVES.saturating_sub(kept.len()));
    kept.append(&mut others);
    kept
}

impl<'a> Tracer<'a> {
    /// Takes one step, unless none is left.
    pub(super) fn take_step(&mut self, at: Extent) -> bool {
        if self.steps.are_spent() {
            self.give_up(at, self.steps.shortage);
            return false;
        }
        self.steps.spend(1);
        true
    }

    pub(super) fn give_up(&mut self, at: Extent, reason: &str) {
        self.give_up_at(self.span(at), reason);
    }

    pub(super) fn give_up_at(&mut self, span: Span, reason: &str) {
        if self.abandoned.insert((span.file, super::hash_of(&reason))) {
            self.facts.gaps.push(Gap::blocking(span, reason));
        }
    }

    /// Leaves a gap if some of a text that is run or acted on was dropped.
    pub(super) fn insist_on_whole(&mut self, text: &str, span: Span) {
        if text::has_dropped_part(text) {
            self.give_up_at(
                span,
                "it acts on a text that is too long, or has too many possible values, to follow",
            );
        }
    }

    /// The one way into a piece of code, so that what its parser gave up on is never passed over.
    pub(super) fn run_body(&mut self, code: &'a Code) -> Value {
        for flaw in &code.program.flaws {
            if let Flaw::Guard(reason) = flaw {
                self.give_up_at(code.site.span, reason);
            }
        }
        self.eval(&code.program.body)
    }

    /// Whether a value is, or directly holds, a text that could make a finding.
    pub(super) fn holds_weight(&self, value: &Value) -> bool {
        let has_weighty_text = |value: &Value| {
            value
                .shape
                .alternatives()
                .iter()
                .any(|alternative| matches!(alternative, Shape::Text(text) if is_weighty(text)))
        };
        let Some(object) = value.as_object().map(|id| self.object(id)) else {
            return has_weighty_text(value);
        };
        self.steps.spend((object.fields.len() + object.items.len()) / 4);
        object.fields.iter().map(|(_, member)| member).chain(&object.items).any(has_weighty_text)
    }

    /// The values that a loop is followed with. Those of a long list are merged, where that hides
    /// nothing that could matter.
    pub(super) fn turns_over(&self, items: Vec<Value>) -> Vec<Value> {
        if items.len() <= MAX_UNROLLED {
            return items;
        }
        // Of merged lists and records only the first is looked into.
        let (mut turns, mergeable): (Vec<_>, Vec<_>) = items
            .into_iter()
            .partition(|item| item.as_object().is_some() && self.holds_weight(item));
        let size = mergeable.len().div_ceil(MAX_UNROLLED / 3).clamp(1, MAX_WEIGHTY);
        turns.extend(mergeable.chunks(size).map(|chunk| self.any_of(chunk.to_vec())));
        turns
    }
}
