//! The lists of approved actions and of trusted image sources.

use super::Notes;
use super::document::{Document, Shape};
use crate::facts::{Fact, Listed};

pub fn read_actions(notes: &mut Notes, document: &Document) {
    let approved = document.under(|heading| heading.starts_with("approved actions by category"));
    for (index, heading) in
        approved.iter().enumerate().filter(|(_, block)| block.level() == Some(4))
    {
        let mut details = approved[index + 1..].iter().take_while(|block| block.level().is_none());
        let pin = details.find_map(|block| block.text().strip_prefix("Recommended Pin"));
        let pin = pin.and_then(|text| {
            text.trim_start_matches(':').split_whitespace().next()?.rsplit('@').next()
        });
        let listed =
            Listed::Approved { action: action_in(heading.text()), pin: pin.map(str::to_owned) };
        notes.add(heading.range.clone(), Fact::Listed(listed));
    }
    let deprecated = document.under(|heading| heading.starts_with("deprecated actions"));
    for row in deprecated.iter().filter(|block| block.shape == Shape::Row) {
        for version in row.cell(1).split([',', ' ']).filter(|version| !version.is_empty()) {
            let version = version.trim_start_matches('@').to_owned();
            let replacement = row.cell(2).to_owned();
            let listed = Listed::Deprecated { action: action_in(row.text()), version, replacement };
            notes.add(row.range.clone(), Fact::Listed(listed));
        }
    }
    for item in document
        .under(|heading| heading.contains("not approved"))
        .iter()
        .filter(|it| it.shape == Shape::Item)
    {
        notes.add(item.range.clone(), Fact::Listed(Listed::Rejected(action_in(item.text()))));
    }
}

fn action_in(text: &str) -> String {
    text.split([' ', '@', ':']).next().unwrap_or_default().to_owned()
}

pub fn read_images(notes: &mut Notes, document: &Document) {
    for block in document.under(|heading| heading.starts_with("base image registr")) {
        for glob in block.code.iter().filter(|code| code.contains('/') && !code.contains(' ')) {
            notes.add(block.range.clone(), Fact::Listed(Listed::TrustedImages(glob.clone())));
        }
    }
}
