//! Which files are heavy to read.

use sayso_model::{FileClass, SourceFile, extension};
use sayso_syntax::lang::profile;

/// Whether a file is a script that only a process of its own may parse.
pub fn needs_own_process(file: &SourceFile) -> bool {
    matches!(file.class, FileClass::Script(language) if !(profile(language).is_safe_to_parse)(&file.text))
}

/// Whether a file is data that no parser sees, so that the work on it grows in step with its size.
pub fn is_read_by_line(file: &SourceFile) -> bool {
    let is_parsed = matches!(extension(&file.path), "json" | "jsonc" | "toml" | "graphql" | "gql");
    file.class == FileClass::Text && !is_parsed && !crate::files::could_act(&file.path)
}
