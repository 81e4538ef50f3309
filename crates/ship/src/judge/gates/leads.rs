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
        let mut lists = files.filter(|(path, text)| {
            Some(path) != plan.record.as_ref() && text.contains(&plan.clean)
        });
        lists.next().map(|(path, text)| Self { path, text, clean: plan.clean.clone() })
    }

    pub fn is_at(&self, path: &str) -> bool {
        self.path == path
    }

    pub fn put_into(&self, mut step: Step, text: String) -> Step {
        step.files.insert(self.path.clone(), text);
        step
    }

    /// With an entry like the clean lead's for each of some further leads.
    pub fn with_more(&self, leads: &[String]) -> String {
        if let Ok(mut root) = serde_json::from_str::<Value>(&self.text)
            && self.extend(&mut root, leads)
        {
            return format!("{root:#}\n");
        }
        let line = self.text.lines().find(|line| line.contains(&self.clean)).unwrap_or_default();
        let more: String =
            leads.iter().map(|lead| format!("\n{}", line.replace(&self.clean, lead))).collect();
        self.text.replacen(line, &format!("{line}{more}"), 1)
    }

    /// Adds to the outermost list that holds the clean lead, and says whether there is one.
    fn extend(&self, value: &mut Value, leads: &[String]) -> bool {
        match value {
            Value::Array(items) => {
                let Some(model) =
                    items.iter().map(Value::to_string).find(|it| it.contains(&self.clean))
                else {
                    return false;
                };
                items.extend(leads.iter().filter_map(|lead| {
                    serde_json::from_str::<Value>(&model.replace(&self.clean, lead)).ok()
                }));
                true
            }
            Value::Object(fields) => fields.values_mut().any(|field| self.extend(field, leads)),
            _ => false,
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
