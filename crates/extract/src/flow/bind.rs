//! Sorts the arguments of a call or command into the slots of its catalog row.

use enumset::EnumSet;
use sayso_model::{Grasp, Trait};
use sayso_syntax::ir::Extent;
use smol_str::SmolStr;

use super::Tracer;
use super::functions::Arguments;
use super::value::Value;
use crate::catalog::{Mark, Returns, Signature, Slot};

/// A call of a catalog row.
pub struct Call {
    pub signature: &'static Signature,
    /// The command or API, as the catalog names it.
    pub via: SmolStr,
    /// The command line, for a command.
    pub line: String,
    pub slots: Vec<(Slot, Value)>,
    pub traits: EnumSet<Trait>,
    pub receiver: Option<Value>,
    pub arguments: Arguments,
    pub stdin: Value,
    pub at: Extent,
}

impl Call {
    pub fn new(signature: &'static Signature, via: SmolStr, at: Extent) -> Self {
        let (line, slots, arguments, stdin) = Default::default();
        Self {
            signature,
            via,
            line,
            slots,
            traits: signature.traits,
            receiver: None,
            arguments,
            stdin,
            at,
        }
    }

    pub fn values(&self, slot: Slot) -> impl Iterator<Item = &Value> {
        self.slots.iter().filter(move |(it, _)| *it == slot).map(|(_, value)| value)
    }

    pub fn first(&self, slot: Slot) -> Option<&Value> {
        self.values(slot).next()
    }

    pub fn has(&self, slot: Slot) -> bool {
        self.first(slot).is_some()
    }

    pub fn is_command(&self) -> bool {
        !self.line.is_empty()
    }

    /// The receiver, if there is one, and the positional arguments.
    pub fn operands(&self) -> Vec<Value> {
        self.receiver.iter().chain(&self.arguments.positional).cloned().collect()
    }

    fn mark(&mut self, mark: Mark, value: Value) {
        match mark {
            Mark::Slot(slot) => self.slots.push((slot, value)),
            Mark::Trait(_) if value.as_text() == Some("false") => {}
            Mark::Trait(flag) => self.traits |= flag,
        }
    }
}

impl Tracer<'_> {
    pub(super) fn call_api(
        &mut self,
        signature: &'static Signature,
        name: SmolStr,
        receiver: Option<Value>,
        mut arguments: Arguments,
        at: Extent,
    ) -> Value {
        if self.profile().grasp == Grasp::Coarse {
            arguments = without_labels(signature, arguments);
        }
        let mut call = Call::new(
            signature,
            name.strip_prefix("*.").map_or_else(|| name.clone(), SmolStr::from),
            at,
        );
        // The lexical pass cannot tell a module from an object, so only a receiver that carries
        // something counts.
        let receiver = receiver.filter(|it| {
            self.profile().grasp > Grasp::Patterns
                || it.as_text().is_some()
                || !it.taints.is_empty()
        });
        if let Some(receiver) = &receiver {
            call.slots.push((signature.receiver.unwrap_or(Slot::Content), receiver.clone()));
        }

        let plain: Vec<_> =
            arguments.positional.iter().filter(|value| !value.is_function()).collect();
        for (index, value) in plain.iter().enumerate() {
            let slot = signature.slot(index, plain.len());
            let record = value
                .as_object()
                .map(|id| self.object(id))
                .filter(|it| it.kind.is_none() && it.items.is_empty() && !it.is_open);
            match record {
                // JavaScript lets an options record stand in for, or follow, almost any argument.
                Some(record) if matches!(slot, Slot::Options | Slot::Url | Slot::Word) => {
                    for (key, field) in &record.fields {
                        signature
                            .options
                            .get(key.as_str())
                            .into_iter()
                            .for_each(|mark| call.mark(*mark, field.clone()));
                    }
                    if signature.does.is_some() && !record.taints.is_empty() {
                        call.slots.push((Slot::Header, Value::unknown(record.taints.clone())));
                    }
                }
                _ if slot == Slot::Options && signature.does.is_some() => {
                    call.slots.push((Slot::Header, (*value).clone()))
                }
                _ => call.slots.push((slot, (*value).clone())),
            }
        }

        for (key, value) in &arguments.named {
            let fallback =
                Mark::Slot(if signature.has_effects() { Slot::Skip } else { Slot::Content });
            call.mark(
                signature.options.get(key.as_str()).copied().unwrap_or(fallback),
                value.clone(),
            );
        }
        (call.receiver, call.arguments) = (receiver, arguments);
        self.perform(call)
    }

    /// Reads a command's words the way its own option parser would.
    pub(super) fn bind_words(&self, call: &mut Call, words: &[Value], is_cmdlet: bool) {
        let signature = call.signature;
        let mut positional = Vec::new();
        let mut words = words.iter();
        let mut options_ended = signature.builtin && !is_cmdlet && signature.options.is_empty();
        while let Some(word) = words.next() {
            let text = word.as_text().unwrap_or_default();
            let is_bare_cluster = call.via == "tar"
                && call.slots.is_empty()
                && positional.is_empty()
                && text.len() < 7
                && !text.contains(['-', '.', '/']);
            if text == "--" && !options_ended {
                options_ended = true;
            } else if options_ended
                || !self.bind_option(call, word, &mut words, is_bare_cluster, is_cmdlet)
            {
                let is_assignment = text.split_once('=').is_some_and(|(name, _)| {
                    !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || c == '_')
                });
                if !(is_assignment && signature.hands_over_at(positional.len())) {
                    options_ended |= !is_cmdlet && signature.hands_over_at(positional.len());
                    positional.push(word.clone());
                }
            } else if !is_cmdlet
                && call.slots.last().is_some_and(|(slot, _)| {
                    matches!(
                        slot,
                        Slot::Argv | Slot::Module | Slot::Script | Slot::Shell | Slot::Code
                    )
                })
                && call.via != "osascript"
            {
                call.slots.extend(words.by_ref().map(|word| (Slot::Word, word.clone())));
            }
        }
        let is_taken = |slot| {
            call.has(slot)
                || (slot == Slot::Script
                    && (call.has(Slot::Code) || call.traits.contains(Trait::Piped)))
        };
        let first = signature.slot(0, positional.len());
        let skipped =
            usize::from(is_taken(first) && signature.slot(1, positional.len() + 1) != first);
        for (index, value) in positional.iter().enumerate() {
            call.slots
                .push((signature.slot(index + skipped, positional.len() + skipped), value.clone()));
        }
        call.arguments = positional.into();
    }

    /// Binds a word if it is an option, taking its value from the following words.
    fn bind_option<'w>(
        &self,
        call: &mut Call,
        word: &Value,
        rest: &mut impl Iterator<Item = &'w Value>,
        is_bare_cluster: bool,
        is_cmdlet: bool,
    ) -> bool {
        let signature = call.signature;
        let options = &signature.options;
        let text = self.best_text(word);
        let with_text = |text: &str| Value::text(text).with_taints(word.taints.clone());
        let is_dashed = text.len() > 1 && text.starts_with('-');
        let lookup = |name: &str| {
            options
                .get(name)
                .or_else(|| {
                    options.get(&name.to_ascii_lowercase()).filter(|_| {
                        name.len() > 2 || !is_dashed || is_cmdlet || signature.has_cmdlets()
                    })
                })
                .copied()
        };
        if let Some(mark) = lookup(&text).filter(|_| is_dashed || text.starts_with('/')) {
            let value = if matches!(mark, Mark::Slot(_)) {
                rest.next().cloned().unwrap_or_default()
            } else {
                Value::default()
            };
            match mark {
                Mark::Slot(Slot::Named) => {
                    call.slots.extend(rest.next().map(|content| (Slot::Content, content.clone())))
                }
                _ => call.mark(mark, value),
            }
        } else if let Some((mark, value)) =
            text.split_once('=').and_then(|(name, value)| Some((lookup(name)?, value)))
        {
            call.mark(mark, with_text(value));
        } else if is_bare_cluster
            || (is_dashed
                && !is_cmdlet
                && !text.starts_with("--")
                && !call.signature.has_cmdlets()
                && call.via != "find")
        {
            let letters = text.trim_start_matches('-');
            for (at, letter) in letters.char_indices() {
                let attached = &letters[at + letter.len_utf8()..];
                match options.get(&format!("-{letter}")) {
                    Some(&mark @ Mark::Slot(_)) if attached.is_empty() || is_bare_cluster => {
                        call.mark(mark, rest.next().cloned().unwrap_or_default())
                    }
                    Some(&mark @ Mark::Slot(_)) => {
                        call.mark(mark, with_text(attached));
                        break;
                    }
                    Some(&mark) => call.mark(mark, Value::default()),
                    None => {}
                }
            }
        }
        is_dashed
            || is_bare_cluster
            || lookup(text.split('=').next().unwrap_or_default())
                .is_some_and(|_| text.starts_with('/') || text.contains('='))
    }
}

/// A label that is no option of the row only names an argument's place.
fn without_labels(signature: &Signature, arguments: Arguments) -> Arguments {
    let Arguments { mut positional, named } = arguments;
    let keeps_names =
        matches!(signature.returns, Some(Returns::Items | Returns::Process | Returns::Tool));
    let mut options = Vec::new();
    for (label, value) in named {
        let key = label.to_lowercase();
        if keeps_names || signature.options.contains_key(&key) {
            options.push((key.into(), value));
        } else {
            positional.push(value);
        }
    }
    Arguments { positional, named: options }
}
