//! Which inputs the conditions before a send look at: switches, and what a list's entries hold.
//!
//! A run that never supplies one of them says nothing of what happens when it is there.

use rustc_hash::FxHashMap;
use sayso_model::Span;
use smol_str::SmolStr;

use super::Walk;
use super::value::{Known, Value};
use crate::facts::{Input, InputKind};

/// A set of inputs, by their indices.
pub type Marks = u128;
/// It comes from an entry of a list that the script goes through.
pub const ENTRY: Marks = 1;
/// It is what a program found in a file.
const LOOKED_UP: Marks = 2;
/// What `typeof` answers.
const TYPES: [&str; 6] = ["string", "number", "boolean", "object", "function", "undefined"];
const NO_FIELDS: [&str; 3] = ["length", "size", "constructor"];

#[derive(Default)]
pub struct Inputs {
    all: Vec<Input>,
    /// What the expression under way has used so far.
    used: Marks,
    /// What the next names to be bound are made of.
    pub given: Marks,
    /// By name alone, whichever function a variable is in.
    variables: FxHashMap<SmolStr, Marks>,
    tested: Marks,
    decisive: Marks,
}

impl Inputs {
    fn add(&mut self, kind: InputKind, name: &str, words: Vec<String>, span: Span) {
        let is_same = |it: &Input| {
            (it.kind, it.name.as_str(), &it.words, it.span.file) == (kind, name, &words, span.file)
        };
        let index = self.all.iter().position(is_same).unwrap_or_else(|| {
            self.all.push(Input {
                kind,
                name: name.to_owned(),
                words,
                span,
                is_tested: false,
                is_decisive: false,
            });
            self.all.len() - 1
        });
        // Those beyond the last bit share it, and so count as soon as one of them does.
        self.used |= mark_of(index);
    }

    pub fn read(&mut self, name: &str) {
        self.used |= self.variables.get(name).copied().unwrap_or_default();
    }

    pub fn bind(&mut self, name: &str) {
        *self.variables.entry(name.into()).or_default() |= self.given;
    }

    pub fn test(&mut self, marks: Marks) {
        self.tested |= marks;
    }

    pub fn note_lookup(&mut self) {
        self.used |= LOOKED_UP;
    }

    pub fn note_send(&mut self) {
        self.decisive |= self.tested;
    }

    /// What a service answers is no input of the caller's.
    pub fn forget_used(&mut self) {
        self.used = 0;
    }

    pub fn note_switch(&mut self, value: &Value) {
        let Some(switch) = value.switch.as_ref().filter(|it| !it.is_prompt()) else { return };
        let kind = match &value.known {
            _ if switch.is_toggle && switch.name.starts_with('-') => InputKind::Toggle,
            Known::Absent => InputKind::Setting,
            _ => return,
        };
        self.add(kind, &switch.name, Vec::new(), switch.span);
    }

    pub fn note_field(&mut self, holder: Marks, key: &str, span: Span) {
        if holder & ENTRY != 0 && key.contains(char::is_alphabetic) && !NO_FIELDS.contains(&key) {
            self.add(InputKind::Field, key, Vec::new(), span);
        }
    }

    /// One side is held against the fixed words of the other.
    pub fn note_comparison(
        &mut self,
        (subject, marks): (&Value, Marks),
        fixed: &Value,
        span: Span,
    ) {
        let words: Vec<String> = match &fixed.known {
            _ if fixed.switch.is_some() => return,
            Known::List(words) => words.iter().map(ToString::to_string).collect(),
            Known::Text(word) | Known::Number(word) if !word.is_empty() => vec![word.to_string()],
            _ => return,
        };
        let is_telling = |word: &String| word.matches(char::is_alphabetic).count() > 1;
        match &subject.switch {
            _ if words.iter().any(|word| word.starts_with('-')) => {}
            _ if words.iter().all(|word| TYPES.contains(&word.as_str())) => {}
            // The outcome of a search, which no entry spells out.
            _ if marks & LOOKED_UP != 0 && matches!(words[0].as_str(), "true" | "false") => {}
            _ if marks & ENTRY != 0 && words.iter().all(is_telling) => {
                self.add(InputKind::Word, "", words, span)
            }
            Some(switch)
                if !(switch.is_prompt() || switch.is_toggle && switch.name.starts_with('-')) =>
            {
                self.add(InputKind::Setting, &switch.name, words, span)
            }
            _ => {}
        }
    }

    pub fn into_list(self) -> Vec<Input> {
        let marked = |(index, input)| Input {
            is_tested: self.tested & mark_of(index) != 0,
            is_decisive: self.decisive & mark_of(index) != 0,
            ..input
        };
        self.all.into_iter().enumerate().map(marked).collect()
    }
}

fn mark_of(index: usize) -> Marks {
    1 << (index + 2).min(Marks::BITS as usize - 1)
}

impl Walk<'_> {
    /// Does some work, and says which inputs it used.
    pub(super) fn noting<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> (T, Marks) {
        let outer = std::mem::take(&mut self.inputs.used);
        let result = work(self);
        let own = self.inputs.used;
        self.inputs.used |= outer;
        (result, own)
    }

    /// The same for a condition.
    pub(super) fn testing<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let (result, marks) = self.noting(work);
        self.inputs.test(marks);
        result
    }

    /// Binds a name or a pattern to a value that is made of some inputs.
    pub(super) fn bind_from(
        &mut self,
        marks: Marks,
        target: &sayso_syntax::ir::Expr,
        bind: impl FnOnce(&mut Self),
    ) {
        self.inputs.given = marks;
        if let sayso_syntax::ir::Op::Record(entries) = &target.op {
            let span = self.code.span(target.at);
            self.noting(|walk| {
                entries
                    .iter()
                    .filter_map(|(key, _)| key.as_text())
                    .for_each(|key| walk.inputs.note_field(marks, key, span));
                walk.inputs.given |= walk.inputs.used;
            });
        }
        bind(self);
        self.inputs.given = 0;
    }
}
