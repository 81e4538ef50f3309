//! Which files the technology audit reads.

use sayso_model::{extension, file_name, is_container_file};
use sayso_schema::tech::Category;

/// The kinds of file that can show a technology in use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileKind {
    GoModule,
    GoSource,
    NodePackage,
    NodeSource,
    CargoManifest,
    RustSource,
    PythonProject,
    PythonRequirements,
    PythonSource,
    Devbox,
    Shell,
    Make,
    Container,
    Workflow,
    Yaml,
    Cue,
    Terraform,
    Dagger,
}

impl FileKind {
    /// Decided by a file's name, at any depth.
    pub fn of(path: &str) -> Option<Self> {
        let name = file_name(path);
        let is_pipeline = path.starts_with(".github/workflows/")
            || path.starts_with(".circleci/")
            || matches!(name, "action.yml" | "action.yaml" | ".gitlab-ci.yml");
        Some(match (name, extension(path)) {
            ("go.mod" | "go.work", _) => Self::GoModule,
            ("package.json", _) => Self::NodePackage,
            ("Cargo.toml", _) => Self::CargoManifest,
            ("pyproject.toml", _) => Self::PythonProject,
            ("devbox.json", _) => Self::Devbox,
            ("dagger.json", _) => Self::Dagger,
            ("Makefile" | "makefile" | "GNUmakefile", _) | (_, "mk") => Self::Make,
            (_, "txt") if name.starts_with("requirements") => Self::PythonRequirements,
            (_, "go") => Self::GoSource,
            (_, "ts" | "tsx" | "mts" | "cts" | "js" | "jsx" | "mjs" | "cjs") => Self::NodeSource,
            (_, "rs") => Self::RustSource,
            (_, "py") => Self::PythonSource,
            (_, "sh" | "bash") => Self::Shell,
            (_, "yml" | "yaml") if is_pipeline => Self::Workflow,
            (_, "yml" | "yaml") if !path.starts_with(".github/") => Self::Yaml,
            (_, "cue") => Self::Cue,
            (_, "tf") => Self::Terraform,
            _ if is_container_file(path) => Self::Container,
            _ => return None,
        })
    }

    /// What the file's presence alone shows.
    pub fn implies(self) -> Option<(&'static str, Category)> {
        let language = match self {
            Self::GoModule => "go",
            Self::NodePackage => "node",
            Self::CargoManifest => "rust",
            Self::PythonProject | Self::PythonRequirements => "python",
            Self::Devbox => "devbox",
            Self::Shell => "bash",
            Self::Make => "make",
            Self::Container => "docker",
            Self::Terraform => "terraform",
            Self::Dagger => return Some(("dagger", Category::Infrastructure)),
            _ => return None,
        };
        Some((language, Category::Language))
    }
}
