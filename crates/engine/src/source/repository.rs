//! The git repository that a folder lies in.

use std::path::Path;

pub fn is_root(folder: &Path) -> bool {
    folder.join(".git").exists()
}

/// The nearest root at or above a real path, and how many levels up it is.
pub fn root_above(real: &Path) -> Option<(usize, &Path)> {
    real.ancestors().enumerate().find(|(_, folder)| is_root(folder))
}
