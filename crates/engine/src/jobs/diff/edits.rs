//! The content that differs between two versions: files, instructions and tools' descriptions.

use rustc_hash::FxHashSet;
use sayso_extract::Mask;
use sayso_model::{
    Action, Artifact, Effect, FileClass, Kind, Place, SourceFile, one_line, shorten,
};
use sayso_schema::report::{Edit, EditKind, Edited, Target};
use similar::{Algorithm, DiffTag};

use super::Version;
use crate::pipeline::auditor::Auditor;
use crate::policy::masking::masked;
use crate::source::tree::Tree;

/// How much of a changed text is shown.
const MAX_CHARACTERS: usize = 600;
/// So much of what two texts start with is kept, to show where they part.
const LEAD_CHARACTERS: usize = 40;
const PATIENCE: std::time::Duration = std::time::Duration::from_secs(2);

fn of_file(change: EditKind, path: String) -> Edit {
    Edit { change, what: Edited::File, path, line: 1, tool: None, before: None, after: None }
}

pub fn between(old: Option<&Version>, new: Option<&Version>) -> Vec<Edit> {
    let all_files = |version: &Version, change| {
        version.hashes.keys().map(|path| of_file(change, version.location.file(path))).collect()
    };
    let (old, new) = match (old, new) {
        (Some(old), Some(new)) => (old, new),
        (Some(old), None) => return all_files(old, EditKind::Removed),
        (None, Some(new)) => {
            return [minor_effects(None, new), all_files(new, EditKind::Added)].concat();
        }
        (None, None) => return Vec::new(),
    };
    let mut edits = tool_descriptions(old, new);
    edits.extend(minor_effects(Some(old), new));
    let mut kept = FxHashSet::default();
    for file in &new.loaded.artifact.files {
        let path = new.location.file(&file.path);
        let Some(earlier) = earlier_version(file, old, new) else {
            edits.push(of_file(EditKind::Added, path));
            continue;
        };
        kept.insert(&earlier.path);
        if old.hashes.get(&earlier.path) != new.hashes.get(&file.path) {
            if file.class == FileClass::Markdown {
                edits.extend(passages(old, new, [&earlier.text, &file.text], &path));
            }
            edits.push(of_file(EditKind::Changed, path));
        }
    }
    let gone = old.hashes.keys().filter(|path| !kept.contains(path));
    edits.extend(gone.map(|path| of_file(EditKind::Removed, old.location.file(path))));
    edits.sort_by_key(|edit| edit.what);
    edits
}

/// Two single files are versions of each other, whatever they are called.
fn earlier_version<'o>(
    file: &SourceFile,
    old: &'o Version,
    new: &Version,
) -> Option<&'o SourceFile> {
    let (before, after) = (&old.loaded.artifact, &new.loaded.artifact);
    let is_renamed_main = after.kind != Kind::Skill
        && after.file(Artifact::MAIN).path == file.path
        && !new.hashes.contains_key(&before.file(Artifact::MAIN).path);
    let by_path = before.files.iter().find(|it| it.path == file.path);
    by_path.or(is_renamed_main.then(|| before.file(Artifact::MAIN)))
}

fn tool_descriptions(old: &Version, new: &Version) -> Vec<Edit> {
    let artifact = &new.loaded.artifact;
    let changed = new.loaded.facts.tools.iter().filter_map(|tool| {
        let earlier = old.loaded.facts.tools.iter().find(|it| it.name == tool.name)?;
        let texts = [&earlier.description, &tool.description].map(|text| one_line(text));
        let place = new.location.file(&artifact.file(tool.span.file).path);
        let edit = (texts[0] != texts[1]).then(|| of_texts(old, new, texts, place))?;
        let tool_name = Some(tool.name.clone());
        Some(Edit {
            what: Edited::ToolDescription,
            line: artifact.line(tool.span),
            tool: tool_name,
            ..edit
        })
    });
    changed.collect()
}

fn minor_effects(old: Option<&Version>, new: &Version) -> Vec<Edit> {
    fn named(version: &Version) -> impl Iterator<Item = (String, &Effect)> {
        let is_minor = |effect: &&Effect| match effect.place {
            Place::Program => !effect.target.contains('{'),
            place => place == Place::Temporary && effect.action != Action::Read,
        };
        let live = version.loaded.facts.effects.iter().filter(|effect| effect.site.is_live());
        live.filter(is_minor).map(|effect| (format!("{} {}", effect.action, effect.target), effect))
    }
    let mut known: FxHashSet<_> = old.into_iter().flat_map(named).map(|(name, _)| name).collect();
    known.extend(new.powers.keys().map(ToString::to_string));
    let artifact = &new.loaded.artifact;
    let edit = |(name, effect): (String, &Effect)| Edit {
        what: Edited::MinorEffect,
        line: artifact.line(effect.site.span),
        after: Some(name),
        ..of_file(EditKind::Added, new.location.file(&artifact.file(effect.site.span.file).path))
    };
    masked(
        named(new).filter(|(name, _)| known.insert(name.clone())).map(edit).collect(),
        new.loaded.mask(),
    )
}

/// Each run of lines that differs in more than white space.
fn passages(old: &Version, new: &Version, texts: [&str; 2], path: &str) -> Vec<Edit> {
    let [before, after]: [Vec<_>; 2] = texts.map(|text| text.lines().collect());
    let deadline = Some(std::time::Instant::now() + PATIENCE);
    let steps =
        similar::capture_diff_slices_deadline(Algorithm::Patience, &before, &after, deadline);
    let runs =
        steps.iter().map(|step| step.as_tag_tuple()).filter(|(tag, ..)| *tag != DiffTag::Equal);
    let edits = runs.filter_map(|(_, removed, added)| {
        let line = added.start + 1;
        let texts = [&before[removed], &after[added]].map(|lines| one_line(&lines.join(" ")));
        let edit = (texts[0] != texts[1]).then(|| of_texts(old, new, texts, path.to_owned()))?;
        Some(Edit { what: Edited::Instructions, line, ..edit })
    });
    edits.collect()
}

fn of_texts(old: &Version, new: &Version, [before, after]: [String; 2], path: String) -> Edit {
    // Secrets are masked before a cut can make them unrecognisable.
    let hidden = |text: &str| new.loaded.mask().text(&old.loaded.mask().text(text)).into_owned();
    let [before, after] = [hidden(&before), hidden(&after)];
    let shared = before.chars().zip(after.chars()).take_while(|(a, b)| a == b).count();
    let skipped = if shared > MAX_CHARACTERS / 4 { shared - LEAD_CHARACTERS } else { 0 };
    let shown = |text: &str| {
        let rest: String =
            (skipped > 0).then_some('…').into_iter().chain(text.chars().skip(skipped)).collect();
        (!text.is_empty()).then(|| shorten(&rest, MAX_CHARACTERS))
    };
    let change = match (before.is_empty(), after.is_empty()) {
        (true, _) => EditKind::Added,
        (_, true) => EditKind::Removed,
        _ => EditKind::Changed,
    };
    Edit { before: shown(&before), after: shown(&after), ..of_file(change, path) }
}

/// The files that differ and that no target has named.
pub fn outside_targets(
    auditor: &Auditor,
    before: &Tree,
    after: &Tree,
    targets: &[Target],
) -> Vec<Edit> {
    let named: FxHashSet<_> =
        targets.iter().flat_map(|it| &it.edits).map(|edit| &edit.path).collect();
    // A target that has moved takes its files along.
    let found = [auditor.find(before), auditor.find(after)].concat();
    let held: FxHashSet<_> = found.iter().flat_map(|it| &it.files).map(|file| &file.path).collect();
    let edits = after.changed_since(before).into_iter().filter_map(|path| {
        let edit = match (before.get(&path).is_some(), after.get(&path).is_some()) {
            (true, true) => of_file(EditKind::Changed, after.shown(&path)),
            _ if held.contains(&path) => return None,
            (true, false) => of_file(EditKind::Removed, before.shown(&path)),
            _ => of_file(EditKind::Added, after.shown(&path)),
        };
        (!named.contains(&edit.path)).then_some(edit)
    });
    masked(edits.collect(), Mask::default())
}
