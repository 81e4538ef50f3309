//! Finds the documents of each feature: Spec Kit, Kiro, OpenSpec, BMAD and Task Master folders, and
//! `plan-{feature}.md` files.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use sayso_engine::error::Error;
use sayso_schema::trace::Stage;
use walkdir::WalkDir;

use super::part::read_document;
use super::{TraceRequest, shown};
use crate::read::is_story;

const REQUIREMENT_NAMES: [&str; 4] = ["spec", "requirements", "bugfix", "prd"];
const PLAN_NAMES: [&str; 3] = ["tasks", "plan", "epics"];
const STORY_FOLDERS: [&str; 3] = ["stories", "implementation-artifacts", "sprint-artifacts"];
const EXTENSIONS: [&str; 5] = ["md", "markdown", "txt", "csv", "docx"];
const MAX_DEPTH: usize = 6;
const MAX_NAME_CHARACTERS: usize = 30;
const NO_REQUIREMENTS: &str = "looked for spec, requirements, bugfix or prd (.md, .txt, .csv or .docx) and for an OpenSpec proposal; name them with --requirements FILE";

#[derive(Clone, Debug, Default)]
pub struct Feature {
    pub name: String,
    pub requirements: Vec<PathBuf>,
    /// An OpenSpec proposal, which states the change when no specification does.
    pub proposal: Option<PathBuf>,
    pub research: Option<PathBuf>,
    pub plan: Option<PathBuf>,
    /// A `plan.md` beside the tasks.
    pub design: Option<PathBuf>,
}

impl Feature {
    pub fn has(&self, stage: Stage, request: &TraceRequest) -> bool {
        match stage {
            Stage::Research => self.research.is_some(),
            Stage::Plan => self.plan.is_some(),
            Stage::Code => request.has_code(),
        }
    }

    pub fn main_document(&self) -> &Path {
        self.plan
            .iter()
            .chain(&self.research)
            .chain(&self.requirements)
            .chain(&self.proposal)
            .next()
            .map_or(Path::new("."), PathBuf::as_path)
    }

    fn has_requirements(&self) -> bool {
        !self.requirements.is_empty() || self.proposal.is_some()
    }
}

pub fn lack(stage: Stage) -> &'static str {
    match stage {
        Stage::Research => "there is no research.md or research-*.md",
        Stage::Plan => "there is no tasks.md, plan.md, epics.md or plan-*.md",
        Stage::Code => "no change was given: name a diff, or use --staged, --base or --tree",
    }
}

/// At least one feature, each with requirements and something to hold against them.
pub fn find(request: &TraceRequest, notices: &mut Vec<String>) -> Result<Vec<Feature>, Error> {
    let named = || {
        request
            .folder
            .iter()
            .chain(&request.plan)
            .chain(&request.research)
            .chain(&request.requirements)
    };
    named()
        .try_for_each(|path| std::fs::metadata(path).map(drop).map_err(Error::unreadable(path)))?;
    let file = |path: &Option<PathBuf>| path.clone().filter(|path| !path.is_dir());
    let plan = file(&request.plan);
    let research = file(&request.research);
    let folder = named().find(|path| path.is_dir()).map(PathBuf::as_path);
    let mut features = match (folder, plan.as_ref().or(research.as_ref())) {
        (_, Some(document)) => vec![beside(document, request.folder.as_deref())],
        (None, None) if request.stage == Some(Stage::Code) && !request.requirements.is_empty() => {
            vec![beside(&request.requirements[0], None)]
        }
        (folder, None) => below(folder.unwrap_or(Path::new("."))),
    };
    let requirements: Vec<_> =
        request
            .requirements
            .iter()
            .flat_map(|path| {
                if path.is_dir() { in_folder(path, "").requirements } else { vec![path.clone()] }
            })
            .collect();
    for feature in &mut features {
        (feature.plan, feature.research) =
            (plan.clone().or(feature.plan.take()), research.clone().or(feature.research.take()));
        feature.design.take_if(|design| {
            Some(design.file_name()) == feature.plan.as_ref().map(|it| it.file_name())
        });
        if !requirements.is_empty() {
            (feature.requirements, feature.proposal) = (requirements.clone(), None);
        }
    }

    let place = folder.map_or_else(
        || {
            plan.iter()
                .chain(&research)
                .next()
                .map_or(".".to_owned(), |it| format!("the folder of {}", shown(it)))
        },
        |it| it.display().to_string(),
    );
    let wanted = request.stage.unwrap_or(Stage::Plan);
    let has_work = |it: &Feature| {
        it.has(wanted, request)
            || (request.stage.is_none() && (it.research.is_some() || request.has_code()))
    };
    let (ready, unready): (Vec<_>, Vec<_>) =
        features.into_iter().partition(|it| it.has_requirements() && has_work(it));
    if ready.is_empty() {
        return Err(Error::Usage(
            if unready.iter().any(has_work) || (wanted == Stage::Code && request.has_code()) {
                format!("found no requirements in {place}: {NO_REQUIREMENTS}")
            } else {
                format!("nothing to trace in {place}: {}", lack(wanted))
            },
        ));
    }
    if ready.len() > 1 && (request.has_code() || !requirements.is_empty()) {
        let names: Vec<_> = ready.iter().take(5).map(|it| shown(it.main_document())).collect();
        return Err(Error::Usage(format!(
            "{place} holds {} features, such as {}; name the one that is meant",
            ready.len(),
            names.join(", ")
        )));
    }
    notices.extend(unready.iter().map(|it| {
        format!(
            "{} was not traced, since {}",
            shown(it.main_document()),
            if it.has_requirements() { lack(wanted) } else { "it has no requirements beside it" }
        )
    }));
    Ok(ready)
}

/// The feature that a named document belongs to.
fn beside(document: &Path, folder: Option<&Path>) -> Feature {
    let of_task_master =
        || task_master(parent(parent(document))).filter(|_| document.ends_with("tasks.json"));
    if let Some(feature) = story(document).or_else(of_task_master) {
        return feature;
    }
    let stem = stem(document);
    let suffix = suffix_of(&stem).unwrap_or_default();
    let feature = in_folder(folder.unwrap_or(parent(document)), suffix);
    let is_conventional = !suffix.is_empty()
        || stem == "research"
        || PLAN_NAMES.contains(&stem.as_str())
        || REQUIREMENT_NAMES.contains(&stem.as_str());
    let is_in_spec_folder = feature.has_requirements() && parent(document) != Path::new(".");
    match suffix {
        // A lone `plan.md` is named after its title, once that is read.
        "" if is_conventional && !is_in_spec_folder => Feature { name: String::new(), ..feature },
        _ if is_conventional => feature,
        _ => Feature { name: slug(&stem), ..feature },
    }
}

fn below(root: &Path) -> Vec<Feature> {
    let is_searched = |name: &str| match name.strip_prefix('.') {
        Some(hidden) => ["kiro", "claude", "codex", "taskmaster"].contains(&hidden),
        None => !["node_modules", "target", "vendor", "templates", "fixtures", "testdata"]
            .contains(&name),
    };
    let walk = WalkDir::new(root).max_depth(MAX_DEPTH).sort_by_file_name().into_iter();
    let mut folders = walk.filter_entry(|it| {
        it.depth() == 0
            || (it.file_type().is_dir() && is_searched(&it.file_name().to_string_lossy()))
    });
    let mut features = Vec::new();
    while let Some(folder) = folders.next() {
        let Ok(folder) = folder else { continue };
        features.extend(task_master(folder.path()));
        if STORY_FOLDERS.iter().any(|name| folder.path().ends_with(name)) {
            features.extend(documents(folder.path()).iter().filter_map(|path| story(path)));
        }
        let stems: Vec<_> = documents(folder.path()).iter().map(|it| stem(it)).collect();
        let suffixes: BTreeSet<_> = stems.iter().filter_map(|stem| suffix_of(stem)).collect();
        let own = in_folder(folder.path(), "");
        if own.plan.is_some()
            || own.research.is_some()
            || own.proposal.is_some()
            || (suffixes.is_empty() && stems.iter().any(|stem| stem == "spec"))
        {
            if own.has_requirements() && (own.plan.is_some() || own.proposal.is_some()) {
                folders.skip_current_dir();
            }
            features.push(own);
        } else {
            features.extend(suffixes.into_iter().map(|suffix| in_folder(folder.path(), suffix)));
        }
    }
    if features.is_empty() { vec![in_folder(root, "")] } else { features }
}

/// With a suffix, the documents are called `plan-{suffix}.md` and so on.
fn in_folder(folder: &Path, suffix: &str) -> Feature {
    let documents = documents(folder);
    let with_stem =
        |wanted: &str| documents.iter().find(|document| stem(document) == wanted).cloned();
    let named = |name: &&str| {
        if suffix.is_empty() { with_stem(name) } else { with_stem(&format!("{name}-{suffix}")) }
    };
    let proposal = with_stem("proposal");
    let plan = PLAN_NAMES.iter().find_map(named);
    // `requirements.txt` is far more often a list of Python packages.
    let is_packages = |path: &PathBuf| {
        path.ends_with("requirements.txt")
            && std::fs::read_to_string(path).is_ok_and(|text| {
                text.lines().all(|line| line.starts_with('#') || line.split(' ').count() < 4)
            })
    };
    let shared = || REQUIREMENT_NAMES.into_iter().filter_map(with_stem);
    let mut requirements: Vec<_> = REQUIREMENT_NAMES
        .iter()
        .filter_map(named)
        .chain(shared())
        .filter(|it| !is_packages(it))
        .take(1)
        .collect();
    let nested = |subfolder: &str, wanted: &'static str| {
        let files = WalkDir::new(folder.join(subfolder))
            .max_depth(MAX_DEPTH)
            .sort_by_file_name()
            .into_iter()
            .flatten();
        files
            .map(walkdir::DirEntry::into_path)
            .filter(move |it| is_document(it) && stem(it) == wanted)
    };
    if requirements.is_empty() && proposal.is_some() {
        requirements.extend(nested("specs", "spec"));
    } else if requirements.is_empty() {
        // BMAD dates its PRD folders, so the last is the newest.
        requirements.extend(nested("prds", "prd").last());
    }
    let real = std::fs::canonicalize(folder).unwrap_or_default();
    let name = if suffix.is_empty() {
        real.file_name().unwrap_or_default().to_string_lossy().into_owned()
    } else {
        suffix.to_owned()
    };
    let design = named(&"plan").filter(|design| plan.as_ref() != Some(design));
    Feature { name, requirements, proposal, research: named(&"research"), plan, design }
}

fn story(path: &Path) -> Option<Feature> {
    let text = read_document(path).ok()?.text;
    is_story(&text).then(|| Feature {
        name: slug(&stem(path)),
        requirements: vec![path.to_owned()],
        plan: Some(path.to_owned()),
        ..Feature::default()
    })
}

/// Task Master keeps its tasks and its PRD in folders of their own.
fn task_master(folder: &Path) -> Option<Feature> {
    let plan = folder.join("tasks/tasks.json");
    let is_there = plan.symlink_metadata().is_ok_and(|it| it.is_file());
    let is_prd = |path: &PathBuf| stem(path).contains("prd") && !stem(path).contains("example");
    is_there.then(|| Feature {
        name: "tasks".to_owned(),
        requirements: documents(&folder.join("docs")).into_iter().filter(is_prd).collect(),
        plan: Some(plan),
        ..Feature::default()
    })
}

fn suffix_of(stem: &str) -> Option<&str> {
    stem.strip_prefix("plan-").or_else(|| stem.strip_prefix("research-"))
}

/// Markdown first, where one name comes in several formats.
fn documents(folder: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let mut documents: Vec<_> =
        entries.map(|entry| entry.path()).filter(|path| is_document(path)).collect();
    documents.sort_by_key(|path| (format_of(path), path.clone()));
    documents
}

fn format_of(path: &Path) -> Option<usize> {
    EXTENSIONS
        .iter()
        .position(|known| path.extension().is_some_and(|it| it.eq_ignore_ascii_case(known)))
}

/// A link is not followed, since it could bring any file of the machine into a report.
fn is_document(path: &Path) -> bool {
    format_of(path).is_some() && path.symlink_metadata().is_ok_and(|it| it.is_file())
}

fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().to_lowercase()
}

pub fn parent(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

pub fn slug(text: &str) -> String {
    sayso_model::slug(text, MAX_NAME_CHARACTERS)
}
