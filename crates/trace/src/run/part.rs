//! One stage of one feature, read into facts.

use std::path::{Path, PathBuf};

use sayso_engine::error::Error;
use sayso_engine::source::changeset::Changeset;
use sayso_model::{FileClass, FileId, Gap, SourceFile, Span};
use sayso_schema::trace::{Input, Stage};

use super::features::{Feature, slug};
use super::project::Project;
use super::{TraceRequest, shown};
use crate::facts::{ChangedFile, ItemKind, Requirements, Work};
use crate::read::{open_document, read_change, read_requirements, read_work};

pub struct Part {
    pub feature: String,
    pub stage: Stage,
    pub path: String,
    pub inputs: Vec<Input>,
    pub files: Vec<SourceFile>,
    pub gaps: Vec<Gap>,
    pub requirements: Requirements,
    pub work: Work,
    pub research: Option<Work>,
    pub changes: Vec<ChangedFile>,
}

impl Part {
    pub fn read(
        feature: &Feature,
        stage: Stage,
        request: &TraceRequest,
        project: &Project,
    ) -> Result<Self, Error> {
        let (path, inputs, files, gaps, requirements, work, research, changes) = Default::default();
        let mut part = Self {
            feature: feature.name.clone(),
            stage,
            path,
            inputs,
            files,
            gaps,
            requirements,
            work,
            research,
            changes,
        };
        let kind = if stage == Stage::Research { Stage::Research } else { Stage::Plan };
        if let Some(document) =
            if stage == Stage::Research { &feature.research } else { &feature.plan }
        {
            (part.work, part.path) = (part.read_work(document, kind)?, shown(document));
            let is_work = |kind| {
                matches!(kind, ItemKind::Task | ItemKind::Statement)
                    || (stage == Stage::Research && kind != ItemKind::Confirmed)
            };
            if !part.work.items.iter().any(|item| is_work(item.kind)) {
                return Err(Error::stored(
                    document,
                    "found no items: looked for ids such as T1 or R1, checkboxes, list items and sentences",
                ));
            }
        }
        if let Some(path) = feature.design.as_ref().filter(|_| stage != Stage::Research) {
            let index = part.add(path, "design")?;
            let design = read_work(&part.files[index], FileId(index as u32), Stage::Plan);
            part.work.add_design(design, &part.files[index].text);
        }
        if let Some(note) = feature.research.as_ref().filter(|_| stage != Stage::Research) {
            part.research = Some(part.read_work(note, Stage::Research)?);
        }
        part.read_requirements(feature)?;
        if stage == Stage::Code {
            part.path = request
                .change_name
                .clone()
                .or(request.change.as_ref().map(Changeset::describe))
                .unwrap_or_else(|| "the working tree".to_owned());
            part.inputs.insert(0, Input::new("change", part.path.clone()));
            part.read_changes(project);
        }
        if part.feature.is_empty() {
            let title = part
                .work
                .title
                .as_deref()
                .map(|title| slug(title.split_once(':').map_or(title, |(_, name)| name)));
            part.feature =
                title.filter(|it| !it.is_empty()).unwrap_or_else(|| "feature".to_owned());
        }
        Ok(part)
    }

    fn add(&mut self, path: &Path, role: &str) -> Result<usize, Error> {
        let file = read_document(path)?;
        self.inputs.push(Input::new(role, file.path.clone()));
        let start = Span::start_of(FileId(self.files.len() as u32));
        self.gaps.extend(file.undecoded().map(|cause| Gap::blocking(start, cause)));
        self.files.push(file);
        Ok(self.files.len() - 1)
    }

    fn read_work(&mut self, path: &Path, stage: Stage) -> Result<Work, Error> {
        let index = self.add(path, stage.into())?;
        Ok(read_work(&self.files[index], FileId(index as u32), stage))
    }

    fn read_requirements(&mut self, feature: &Feature) -> Result<(), Error> {
        for paths in [feature.requirements.as_slice(), feature.proposal.as_slice()] {
            let indices = paths
                .iter()
                .map(|path| self.add(path, "requirements"))
                .collect::<Result<Vec<_>, _>>()?;
            self.requirements = read_requirements(
                indices.into_iter().map(|index| (FileId(index as u32), &self.files[index])),
            );
            let inputs = self.inputs.iter_mut().rev();
            for (input, read) in inputs.zip(self.requirements.yields.iter().rev()) {
                input.requirements = Some(read.requirements);
                input.silent_sections = read.silent_sections.clone();
            }
            if !self.requirements.entries.is_empty() {
                return Ok(());
            }
        }
        let paths: Vec<_> = feature
            .requirements
            .iter()
            .chain(&feature.proposal)
            .map(PathBuf::as_path)
            .map(shown)
            .collect();
        Err(Error::Usage(format!(
            "found no requirements in {}: looked for ids such as R1 or FR-001, table rows, list items and sentences with must or shall",
            paths.join(", ")
        )))
    }

    fn read_changes(&mut self, project: &Project) {
        for (old, new, is_deleted) in project.changed_files() {
            let id = FileId(self.files.len() as u32);
            if let FileClass::Unread(cause) = &new.class {
                // A picture that a diff leaves out hides no code.
                let is_code = matches!(
                    sayso_syntax::classify::named_class(&new.path),
                    Some(FileClass::Script(_))
                );
                self.gaps.push(Gap {
                    span: Span::start_of(id),
                    reason: cause.clone(),
                    matters: is_code,
                });
            }
            let added =
                sayso_engine::source::changeset::added_lines(&old, &new.text).into_iter().collect();
            self.changes.push(read_change(&new, id, (!is_deleted).then_some(&added)));
            self.files.push(new);
        }
    }
}

pub fn read_document(path: &Path) -> Result<SourceFile, Error> {
    let bytes = sayso_engine::source::stored::read_bytes(path)?;
    open_document(shown(path), bytes).map_err(|cause| Error::stored(path, cause))
}
