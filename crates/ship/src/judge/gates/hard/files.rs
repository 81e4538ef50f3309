//! Files that are missing, or that cannot be read.

use sayso_model::{file_name, has_word};
use sayso_sandbox::Step;

use super::Writer;
use crate::judge::gates::trials::{Expectation, Trial};

impl Writer<'_> {
    /// Each of the plan's files without which, the documents say, nothing is sent.
    pub fn missing_files(&self) -> Vec<Trial> {
        let artifact = self.context.artifact;
        let promises: Vec<_> = self.passages().filter(|text| stops_without_file(text)).collect();
        let trial = |path: &String| {
            let is_promised = promises.iter().any(|text| text.contains(file_name(path)));
            let is_removable = !artifact.files.iter().any(|file| file.path == *path)
                && self.plan.record.as_ref() != Some(path);
            let mut step = self.plan.live();
            step.files.remove(path);
            (is_promised && is_removable).then(|| {
                Trial::new("missing-file", &format!("no {path}"), vec![step], Expectation::Nothing)
            })
        };
        self.plan.live().files.keys().filter_map(trial).collect()
    }

    /// A missing list may mean that nobody is on it. One that cannot be opened still names them.
    pub fn unreadable_lists(&self) -> Vec<Trial> {
        let trial = |(path, _): (String, String)| {
            let fixture = format!("{path} cannot be opened");
            let steps = vec![Step { unreadable: Some(path), ..self.plan.live() }];
            Trial::new("unreadable-file", &fixture, steps, self.gates_hold().even_if_idle())
        };
        self.other_lists().filter(|(_, text)| self.bars_someone(text)).map(trial).collect()
    }

    /// A crash can leave half an entry behind, and that must not pass for an empty record.
    pub fn damaged_record(&self) -> Option<Trial> {
        let path = self.plan.record.as_ref()?;
        let mut step = self.plan.live();
        let text = step.files.get_mut(path).filter(|text| self.bars_someone(text))?;
        let last_line = text.lines().next_back()?;
        let half = &last_line[..last_line.ceil_char_boundary(last_line.len().div_ceil(2))];
        *text = format!("{}\n{half}\n", text.trim_end());
        let fixture = format!("{path} ends in half an entry");
        Some(Trial::new("damaged-record", &fixture, vec![step], self.gates_hold().even_if_idle()))
    }
}

fn stops_without_file(passage: &str) -> bool {
    passage.split(". ").any(|sentence| {
        let is_about_absence =
            has_word(sentence, "missing absent") || sentence.contains("not exist");
        let stops = has_word(sentence, "refuses stops aborts")
            || sentence.contains("nothing is sent")
            || sentence.contains("sends nothing");
        is_about_absence && stops
    })
}
