//! The commands that a skill's pages document, as far as their words are fixed.

use sayso_engine::pipeline::load::Loaded;
use sayso_model::{Action, FileClass, Region, Span, one_line, shorten};

use super::Needs;
use crate::quoted;

/// How pages write the skill's own folder.
const FOLDER_NAMES: [&str; 6] = [
    "${CLAUDE_SKILL_DIR}",
    "$CLAUDE_SKILL_DIR",
    "${SKILL_DIR}",
    "$SKILL_DIR",
    "{baseDir}",
    "<skill-dir>",
];
/// After these words, the next one says what really runs.
const OPEN_ENDINGS: [&str; 12] =
    ["-c", "-e", "-m", "run", "exec", "dlx", "eval", "install", "add", "-y", "--", "api"];

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Command {
    pub words: Vec<String>,
    /// Further arguments may follow.
    pub is_prefix: bool,
}

impl Command {
    pub fn line(&self) -> String {
        let as_typed = |word: &String| {
            if word.contains([' ', '\'', '"']) { quoted(word) } else { word.clone() }
        };
        self.words.iter().map(as_typed).collect::<Vec<_>>().join(" ")
    }
}

pub fn filled(text: &str, folder: &str) -> String {
    FOLDER_NAMES.iter().fold(text.to_owned(), |text, name| text.replace(name, folder))
}

/// Where each command stands. What a command starts in turn has the same place.
fn spans(loaded: &Loaded) -> std::collections::BTreeSet<Span> {
    let spawns =
        loaded.facts.effects.iter().filter(|it| it.action == Action::Spawn && it.site.is_live());
    let documented = spawns.filter(|it| {
        matches!(it.site.region, Region::Fence | Region::InlineCode)
            && loaded.artifact.file(it.site.span.file).class == FileClass::Markdown
    });
    documented.map(|effect| effect.site.span).collect()
}

fn line_at(loaded: &Loaded, span: Span) -> String {
    one_line(&loaded.artifact.text(span).trim_matches('`').replace("\\\n", " "))
}

pub fn lines(loaded: &Loaded) -> Vec<String> {
    spans(loaded).into_iter().map(|span| line_at(loaded, span)).collect()
}

pub fn gather(loaded: &Loaded, needs: &mut Needs) {
    let own_file = |word: &str, folder: &str| {
        let inside = word
            .strip_prefix(folder)
            .unwrap_or(word)
            .trim_start_matches("./")
            .trim_start_matches('/');
        let is_that_script = |it: &&sayso_model::SourceFile| {
            it.path == inside && matches!(it.class, FileClass::Script(_))
        };
        loaded
            .artifact
            .files
            .iter()
            .find(is_that_script)
            .map(|file| format!("{folder}/{}", file.path))
    };
    for span in spans(loaded) {
        let line = line_at(loaded, span);
        let folder = needs.folder.replace(' ', "\u{a0}");
        let words = shlex::split(&filled(&line, &folder)).unwrap_or_default();
        let words: Vec<_> = words.iter().map(|word| word.replace('\u{a0}', " ")).collect();
        let is_fixed = |word: &&String| {
            let is_placeholder =
                word.len() > 1 && word.chars().all(|it| it.is_ascii_uppercase() || it == '_');
            !is_placeholder
                && !word.contains(['$', '<', '>', '{', '[', '*', '`', '(', '…'])
                && !word.contains("...")
        };
        let mut fixed: Vec<_> = words.iter().take_while(is_fixed).cloned().collect();
        let script = fixed
            .iter()
            .take(3)
            .enumerate()
            .find_map(|(at, word)| Some((at, own_file(word, &needs.folder)?)));
        let is_prefix = script.is_some() || fixed.len() < words.len();
        if let Some((at, whole_path)) = script {
            // The script was audited with any arguments, and an agent may give it by either path.
            fixed.truncate(at + 1);
            needs
                .commands
                .insert(Command { words: [&fixed[..at], &[whole_path]].concat(), is_prefix });
        } else if fixed.is_empty() || is_prefix && allows_anything(&fixed) {
            let place = loaded.artifact.place(span);
            needs.open.insert(format!(
                "`{}`: a rule for it would allow far more ({place})",
                shorten(&line, 100)
            ));
            continue;
        }
        needs.commands.insert(Command { words: fixed, is_prefix });
    }
}

fn allows_anything(prefix: &[String]) -> bool {
    prefix[1..].iter().all(|word| word.starts_with('-'))
        || prefix.last().is_some_and(|it| OPEN_ENDINGS.contains(&&**it))
}
