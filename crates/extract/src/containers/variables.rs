//! The variables of a build file, which are filled in before a shell sees a command.

use std::cell::Cell;

use rustc_hash::FxHashMap;
use sayso_model::{Facts, Gap, Span};

/// A variable may be set in several branches. A command is read with each of so many values.
const MAX_VALUES: usize = 8;
const MAX_DEPTH: usize = 16;
/// How much text one file's variables may be filled in with.
const MAX_BYTES: usize = 4 << 20;

#[derive(Default)]
pub struct Variables {
    values: FxHashMap<String, Vec<String>>,
    /// Which of its values each variable stands for right now.
    choice: Cell<usize>,
    /// The most values that any variable has which was looked up.
    widest: Cell<usize>,
    depth: Cell<usize>,
    spent: Cell<usize>,
}

impl Variables {
    pub fn set(&mut self, name: &str, value: &str) {
        self.values.entry(name.to_owned()).or_default().push(value.to_owned());
    }

    pub fn append(&mut self, name: &str, more: &str) {
        match self.values.get_mut(name).and_then(|values| values.last_mut()) {
            Some(last) => last.extend([" ", more]),
            None => self.set(name, more),
        }
    }

    /// A variable's value, with the variables in it filled in by `expand`.
    pub fn get(&self, name: &str, expand: impl FnOnce(&str) -> String) -> Option<String> {
        let values = self.values.get(name)?;
        self.widest.set(self.widest.get().max(values.len()));
        let value = &values[self.choice.get().min(values.len() - 1)];
        self.spent.set(self.spent.get() + value.len() + 1);
        // A variable that names itself means what it was before, which may be nothing.
        Some(self.nested(|| expand(value)).unwrap_or_default())
    }

    /// Does work that may recurse, unless that has gone too deep or made too much.
    pub fn nested(&self, work: impl FnOnce() -> String) -> Option<String> {
        if self.depth.get() == MAX_DEPTH || self.spent.get() > MAX_BYTES {
            return None;
        }
        self.depth.set(self.depth.get() + 1);
        let result = work();
        self.depth.set(self.depth.get() - 1);
        Some(result)
    }

    /// Each text that a command can become.
    pub fn variants(
        &self,
        span: Span,
        facts: &mut Facts,
        expand: impl Fn() -> String,
    ) -> Vec<String> {
        let mut variants = Vec::new();
        self.widest.set(1);
        for choice in (0..MAX_VALUES).take_while(|choice| *choice < self.widest.get()) {
            self.choice.set(choice);
            variants.push(expand());
        }
        variants.dedup();
        if self.spent.get() > MAX_BYTES || self.widest.get() > MAX_VALUES {
            facts.gaps.push(Gap::blocking(
                span,
                "its variables have too many values, or too long ones, to fill in",
            ));
        }
        variants
    }
}

/// Replaces each stretch between two marks, such as `{{` and `}}`.
pub fn fill(
    text: &str,
    opening: &str,
    closing: &str,
    mut value_of: impl FnMut(&str) -> String,
) -> String {
    let mut filled = String::with_capacity(text.len());
    let mut rest = text;
    while let Some((before, after)) = rest.split_once(opening)
        && let Some((inside, after)) = after.split_once(closing)
    {
        filled += before;
        filled += &value_of(inside.trim());
        rest = after;
    }
    filled + rest
}

/// What stands in a command for a value that is not known here. In capitals it is the environment's.
pub fn from_outside(name: &str) -> String {
    let plain = name.replace(|it: char| !it.is_ascii_alphanumeric(), "_");
    let plain = plain.trim_start_matches(|it: char| !it.is_alphabetic());
    format!("${{{}}}", if plain.is_empty() { "value" } else { plain })
}
