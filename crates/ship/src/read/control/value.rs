//! A value as it is by default, and the flag or variable that could change it.

use sayso_extract::code::Code;
use sayso_model::{Span, has_word};
use sayso_syntax::ir::Function;
use smol_str::SmolStr;

use crate::facts::PROMPT;
use crate::facts::outlets::capability_of;

pub const SUBCOMMAND: &str = "a subcommand";
/// Words that mark a switch between rehearsing and acting.
const LIVE_OR_NOT: &str = "dry dryrun preview live real send sending simulate simulation mock noop apply execute commit confirm confirmed \
    yes force test testing enable enabled armed deliver prod production safe whatif";
/// A variable that holds a setting decides whether a send *can* happen, not whether it *should*.
const SETTINGS: &str =
    "key token secret password pass host url port user from to path file dir id sid limit cap";

#[derive(Clone, Debug, Default)]
pub struct Value {
    pub known: Known,
    pub switch: Option<Switch>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Known {
    #[default]
    Unknown,
    Absent,
    Truth(bool),
    Number(SmolStr),
    Text(SmolStr),
    List(Vec<SmolStr>),
    /// A module from outside or something got from it, such as `smtplib.SMTP.login`.
    Outside(SmolStr),
    /// A bundled module.
    Module(sayso_model::FileId),
    /// An index into the walk's routines.
    Routine(usize),
}

#[derive(Clone, Debug)]
pub struct Switch {
    pub name: SmolStr,
    pub span: Span,
    /// It is on or off, or picks among fixed words.
    pub is_toggle: bool,
    /// Something unknown can stand in for it.
    pub is_bypassable: bool,
}

pub struct Routine<'a> {
    pub function: &'a Function,
    pub code: &'a Code,
    /// The name of a method, which is found by that alone.
    pub method: Option<SmolStr>,
}

impl Switch {
    pub fn new(name: &str, span: Span, is_toggle: bool) -> Self {
        Self { name: name.into(), span, is_toggle, is_bypassable: false }
    }

    pub fn variable(name: &str, span: Span) -> Self {
        Self::new(name, span, has_word(name, LIVE_OR_NOT) && !has_word(name, SETTINGS))
    }

    pub fn is_prompt(&self) -> bool {
        self.name == PROMPT
    }

    pub fn is_setting(&self) -> bool {
        has_word(&self.name, SETTINGS)
    }

    pub fn is_about_going_live(&self) -> bool {
        has_word(&self.name, LIVE_OR_NOT)
            || has_word(&self.name, "mode")
            || self.is_prompt()
            || self.name == SUBCOMMAND
    }
}

impl From<Known> for Value {
    fn from(known: Known) -> Self {
        Self { known, switch: None }
    }
}

impl Value {
    pub fn answer(truth: Option<bool>, switch: Option<Switch>) -> Self {
        Self { known: truth.map_or(Known::Unknown, Known::Truth), switch }
    }

    /// Data that no switch decides, as against a function, a module or a client.
    pub fn is_plain(&self) -> bool {
        let is_thing = match &self.known {
            Known::Outside(path) => capability_of(path).is_some(),
            known => matches!(known, Known::Routine(_) | Known::Module(_)),
        };
        self.switch.is_none() && !is_thing
    }

    pub fn truth(&self) -> Option<bool> {
        match &self.known {
            Known::Absent => Some(false),
            Known::Truth(truth) => Some(*truth),
            Known::Number(number) => Some(number != "0"),
            Known::Text(text) => Some(!text.is_empty()),
            _ => None,
        }
    }

    pub fn text(&self) -> Option<&str> {
        match &self.known {
            Known::Text(text) | Known::Number(text) => Some(text),
            Known::Truth(truth) => Some(if *truth { "true" } else { "false" }),
            Known::Absent => Some(""),
            _ => None,
        }
    }

    /// A flag that is looked for among the arguments is, by default, not there.
    pub fn sought_flag(&self, span: Span) -> Option<Value> {
        let flag = self
            .text()
            .filter(|text| text.starts_with("--") && text.len() > 2 && self.switch.is_none())?;
        Some(Self::answer(Some(false), Some(Switch::new(flag, span, true))))
    }

    pub fn equals(&self, other: &Value, span: Span) -> Value {
        if let Some(absent) = self.sought_flag(span).or_else(|| other.sought_flag(span)) {
            return absent;
        }
        let (switched, fixed) = if self.switch.is_some() { (self, other) } else { (other, self) };
        let picks_word = fixed.text().is_some_and(|text| !text.is_empty());
        let switch = switched
            .switch
            .clone()
            .map(|it| Switch { is_toggle: it.is_toggle || picks_word, ..it });
        Self::answer(self.text().zip(other.text()).map(|(own, other)| own == other), switch)
    }

    pub fn is_among(&self, choices: &Value, span: Span) -> Value {
        let Known::List(words) = &choices.known else {
            return self
                .sought_flag(span)
                .unwrap_or_else(|| Self::answer(None, self.switch.clone()));
        };
        let answers = words.iter().map(|word| self.equals(&Known::Text(word.clone()).into(), span));
        Self::any(answers.collect(), true)
    }

    /// The first value whose truth is `wanted`, as `or` and `and` give it.
    pub fn any(values: Vec<Value>, wanted: bool) -> Value {
        let decisive = values.iter().position(|value| value.truth() == Some(wanted));
        let is_sure = values[..decisive.unwrap_or(values.len().saturating_sub(1))]
            .iter()
            .all(|it| it.truth().is_some());
        let known = match decisive {
            _ if is_sure => {
                decisive.map_or(values.last(), |index| values.get(index)).map(|it| it.known.clone())
            }
            Some(index) if matches!(values[index].known, Known::Truth(_) | Known::Absent) => {
                Some(Known::Truth(wanted))
            }
            _ => values
                .iter()
                .map(|value| value.known.clone())
                .find(|it| matches!(it, Known::Outside(_))),
        };
        let rank = |value: &&Value| {
            let switch = value.switch.as_ref();
            (
                switch.is_some_and(|it| it.is_toggle),
                value.truth() == Some(wanted),
                switch.is_some_and(Switch::is_about_going_live),
                switch.is_some(),
            )
        };
        let known = known.unwrap_or_default();
        let chosen = values.iter().max_by_key(rank);
        // The switch alone would decide the other way.
        let is_bypassed = known == Known::Unknown
            && chosen.is_some_and(|it| it.truth() == Some(!wanted))
            && values.iter().any(|it| it.truth().is_none() && it.switch.is_none());
        let switch = chosen.and_then(|it| it.switch.clone());
        Self {
            known,
            switch: switch
                .map(|it| Switch { is_bypassable: it.is_bypassable || is_bypassed, ..it }),
        }
    }

    /// One or the other, where it is not known which.
    pub fn or_else(self, other: Value) -> Value {
        // `argv[1] if len(argv) > 1 else "preview"` gives the subcommand its default.
        let is_subcommand = self.switch.as_ref().is_some_and(|it| it.name == SUBCOMMAND);
        if is_subcommand && self.known == Known::Absent && matches!(other.known, Known::Text(_)) {
            return Self { known: other.known, ..self };
        }
        // So does `read answer || answer=n`.
        let is_answer = self.switch.as_ref().is_some_and(Switch::is_prompt);
        if is_answer && matches!(other.text(), Some("n" | "N" | "no")) {
            return self;
        }
        let is_overruled = self.switch.is_some() != other.switch.is_some()
            && self.truth().zip(other.truth()).is_some_and(|(own, other)| own != other);
        let known = match (self.known, other.known) {
            (first, second) if first == second => first,
            (thing @ (Known::Outside(_) | Known::Routine(_) | Known::Module(_)), _)
            | (_, thing @ (Known::Outside(_) | Known::Routine(_) | Known::Module(_))) => thing,
            _ => Known::Unknown,
        };
        let switch = self.switch.or(other.switch);
        Self {
            known,
            switch: switch
                .map(|it| Switch { is_bypassable: it.is_bypassable || is_overruled, ..it }),
        }
    }
}
