//! Which lines of a file are new.

use similar::{Algorithm, DiffTag, capture_diff_slices};

/// The numbers of the lines that the old text did not have, counted from 1 and in order.
///
/// Unlike `diffy`, `similar` bounds its search for the shortest diff, so a file that changes
/// throughout stays cheap.
pub fn added_lines(old: &str, new: &str) -> Vec<usize> {
    let old_lines: Vec<_> = old.split_inclusive('\n').collect();
    let new_lines: Vec<_> = new.split_inclusive('\n').collect();
    let steps = capture_diff_slices(Algorithm::Myers, &old_lines, &new_lines);
    let changes = steps.iter().filter(|step| step.tag() != DiffTag::Equal);
    changes.flat_map(|change| change.new_range()).map(|index| index + 1).collect()
}
