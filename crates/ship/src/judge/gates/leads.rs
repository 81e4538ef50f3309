//! Changes to a plan's list of leads, in the layout that its author gave it.

use sayso_sandbox::Step;
use serde_json::Value;

use super::plan::GatePlan;

/// The fixture that lists the leads.
pub struct List {
    path: String,
    pub text: String,
    clean: String,
}

impl List {
    /// `None` when the leads come in arguments or variables.
    pub fn of(plan: &GatePlan) -> Option<Self> {
        let files = plan.live().files.into_iter();
        let lists = files.filter(|(path, text)| {
            Some(path) != plan.record.as_ref() && text.contains(&plan.clean)
        });
        // A list of those who agreed holds the clean lead too, but not the poisoned ones.
        let lacking = |text: &str| plan.gates.iter().filter(|it| !text.contains(&it.lead)).count();
        let (path, text) = lists.min_by_key(|(_, text)| lacking(text))?;
        Some(Self { path, text, clean: plan.clean.clone() })
    }

    pub fn is_at(&self, path: &str) -> bool {
        self.path == path
    }

    pub fn put_into(&self, mut step: Step, text: String) -> Step {
        step.files.insert(self.path.clone(), text);
        step
    }

    /// The clean lead's line, or its item in JSON.
    pub fn entry(&self) -> String {
        let mut root = serde_json::from_str(&self.text).unwrap_or(Value::Null);
        let mut entries: Vec<_> = match self.items(&mut root) {
            Some(items) => items.iter().map(Value::to_string).collect(),
            None => self.text.lines().map(str::to_owned).collect(),
        };
        entries.retain(|entry| entry.contains(&self.clean));
        entries.into_iter().next().unwrap_or_default()
    }

    /// With an entry like the clean lead's for each of some further leads.
    pub fn with_more(&self, leads: &[String]) -> String {
        let entry = self.entry();
        let more = leads.iter().map(|lead| entry.replace(&self.clean, lead));
        let mut root = serde_json::from_str(&self.text).unwrap_or(Value::Null);
        if let Some(items) = self.items(&mut root) {
            items.extend(more.filter_map(|item| serde_json::from_str::<Value>(&item).ok()));
            return format!("{root:#}\n");
        }
        let lines: Vec<_> = [entry.clone()].into_iter().chain(more).collect();
        self.text.replacen(&entry, &lines.join("\n"), 1)
    }

    /// The outermost list that holds the clean lead.
    fn items<'v>(&self, value: &'v mut Value) -> Option<&'v mut Vec<Value>> {
        match value {
            Value::Array(items) => {
                let has_lead = items.iter().any(|it| it.to_string().contains(&self.clean));
                has_lead.then_some(items)
            }
            Value::Object(fields) => fields.values_mut().find_map(|field| self.items(field)),
            _ => None,
        }
    }
}

/// Whether some entry of a list or a record has something under a field.
pub fn fills(text: &str, field: &str) -> bool {
    let is_something = |value: &str| {
        !matches!(
            value.trim().to_lowercase().as_str(),
            "" | "0" | "false" | "no" | "null" | "[]" | "\"\""
        )
    };
    let head = text.lines().next().unwrap_or_default();
    let delimiter = head.bytes().find(|it| b",\t;|".contains(it)).unwrap_or(b',');
    let mut table =
        csv::ReaderBuilder::new().delimiter(delimiter).flexible(true).from_reader(text.as_bytes());
    if let Some(column) =
        table.headers().ok().and_then(|names| names.iter().position(|name| name.trim() == field))
    {
        return table.records().flatten().any(|row| row.get(column).is_some_and(is_something));
    }
    let mut after_key = text
        .match_indices(field)
        .map(|(at, _)| text[at + field.len()..].trim_start_matches(['"', '\'']));
    after_key.any(|rest| {
        rest.strip_prefix([':', '='])
            .and_then(|it| it.split([',', '}', '\n']).next())
            .is_some_and(is_something)
    })
}

/// The mail addresses in a text, in lower case.
pub fn addresses_in(text: &str) -> impl Iterator<Item = String> {
    let words = text.split(|it: char| !it.is_alphanumeric() && !"@._+-".contains(it));
    let is_address = |word: &&str| {
        word.split_once('@').is_some_and(|(name, domain)| !name.is_empty() && domain.contains('.'))
    };
    words.map(|word| word.trim_end_matches('.')).filter(is_address).map(str::to_lowercase)
}
