//! Scripts that are run and were not found. Those that belong to the target leave a gap.

use sayso_model::{
    Action, Artifact, Effect, Gap, Place, Region, Trait, Trigger, file_name, is_test_path,
};
use sayso_syntax::classify::named_class;
use sayso_syntax::text;

/// Folders that a package manager or an installer fills.
const INSTALLED: [&str; 9] = [
    "node_modules/",
    "venv/",
    "site-packages/",
    ".nvm/",
    "/usr/",
    "/opt/",
    "/etc/",
    ".sdkman/",
    "conda",
];

pub fn note_gaps(artifact: &Artifact, effects: &[Effect], gaps: &mut Vec<Gap>) {
    let is_written = |name: &str| {
        effects.iter().any(|it| it.action == Action::Write && file_name(&it.target) == name)
    };
    let unresolved =
        effects.iter().filter(|it| it.traits.contains(Trait::Unresolved) && it.site.is_live());
    for effect in unresolved.filter(|effect| is_own_script(effect, artifact)) {
        if !is_written(file_name(&effect.target)) {
            let reason = format!("it runs {}, which was not found", text::shown(&effect.target));
            gaps.push(Gap::blocking(effect.site.span, reason));
        }
    }
}

/// Whatever starts by itself is the target's own. Otherwise a script is if its path starts at the
/// running script's folder, and else it is the user's.
fn is_own_script(effect: &Effect, artifact: &Artifact) -> bool {
    let path = &effect.target;
    let name = file_name(path);
    let is_script = matches!(named_class(name), Some(sayso_model::FileClass::Script(_)))
        && !text::has_hole(name)
        && !name.contains('*');
    if !is_script
        || effect.place == Place::ShellProfile
        || INSTALLED.iter().any(|folder| path.contains(folder))
    {
        return false;
    }
    match effect.site.trigger {
        Some((Trigger::Planted, _)) => false,
        Some(_) => true,
        None => {
            let start = path.split('/').next().unwrap_or_default();
            let is_beside = text::starts_with_hole(start)
                && sayso_model::has_word(start, "script scripts skill here folder dirname");
            let runner = &artifact.file(effect.site.span.file).path;
            effect.site.region == Region::Script && is_beside && !is_test_path(runner)
        }
    }
}
