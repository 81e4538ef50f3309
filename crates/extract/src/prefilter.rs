//! Cheap looks at text that decide whether, and as what, it is worth parsing.

use std::borrow::Cow;
use std::sync::{LazyLock, OnceLock};

use rustc_hash::FxHashSet;
use sayso_model::{FileClass, Grasp, Language};
use sayso_syntax::byte_set::ByteSet;
use sayso_syntax::classify::named_class;
use sayso_syntax::lang::profile;

use crate::catalog::{self, CMDLETS, COMMANDS, LANGUAGES, Signatures};

/// The first word of every command in the catalog that can do something.
static PROGRAMS: LazyLock<FxHashSet<&str>> = LazyLock::new(|| {
    let active = COMMANDS.entries().filter(|(name, row)| {
        row.has_effects() || matches!(*name, "echo" | "printf" | "env" | "printenv")
    });
    active.filter_map(|(name, _)| name.split(' ').next()).collect()
});

/// The words that a potent API cannot be reached without: its module, or its own name where the
/// module is a common one.
struct PotentWords {
    words: FxHashSet<&'static str>,
    /// By first byte, a bit for each length that such a word has. It spares nearly every identifier
    /// the hashing.
    lengths: [u32; 256],
}

impl PotentWords {
    fn of(signatures: &'static Signatures) -> Self {
        let potent =
            signatures.entries().filter(|(name, row)| row.is_potent() && !name.starts_with('<'));
        let word = |name: &'static str| match name.split('.').next() {
            Some(
                "*" | "os" | "fs" | "asyncio" | "shutil" | "Deno" | "Bun" | "io" | "dotenv"
                | "importlib",
            ) => name.rsplit('.').next(),
            module => module,
        };
        let ways_out_of_project =
            ["home", "HOME", "homedir", "expanduser", "__import__", "import_module"];
        let words = potent.filter_map(|(name, _)| word(name)).chain(ways_out_of_project);
        let words = words.chain(catalog::libraries::first_words());
        let (words, mut lengths): (FxHashSet<_>, _) =
            (words.filter(|word| word.len() > 1).collect(), [0; 256]);
        words
            .iter()
            .for_each(|word| lengths[usize::from(word.as_bytes()[0])] |= 1 << (word.len() % 32));
        Self { words, lengths }
    }

    fn is_in(&self, text: &str) -> bool {
        let could_be = |word: &str| {
            self.lengths[usize::from(word.as_bytes()[0])] & 1 << (word.len() % 32) != 0
        };
        ByteSet::IDENTIFIER.runs(text).any(|(_, word)| could_be(word) && self.words.contains(word))
    }
}

/// Whether code could reach the network, run something or destroy something.
pub fn could_act(language: Language, text: &str) -> bool {
    static POTENT_WORDS: [OnceLock<PotentWords>; LANGUAGES] =
        [const { OnceLock::new() }; LANGUAGES];

    let profile = profile(language);
    if profile.runs_commands {
        return text.split([' ', '\t', '\n', ';', '|', '(', '`', '&', '{']).any(is_potent_command);
    }
    let load = || PotentWords::of(catalog::apis(language));
    profile.grasp < Grasp::Full
        || POTENT_WORDS[profile.family as usize].get_or_init(load).is_in(text)
}

fn is_potent_command(word: &str) -> bool {
    let name = catalog::program_name(word);
    COMMANDS.get(&name).or_else(|| CMDLETS.get(&name)).is_some_and(|row| row.is_potent())
}

/// Whether a line reads as a command rather than as a name or a sentence.
pub fn is_command_line(line: &str) -> bool {
    if !const { ByteSet::of(b" /") }.is_in(line) {
        return false;
    }
    let line = line.trim();
    let line = line.strip_prefix("$ ").unwrap_or(line);
    let (first, rest) = line.split_once(' ').unwrap_or((line, ""));
    if first.contains('/')
        && !first.contains("://")
        && !first.starts_with("/bin/")
        && !first.starts_with("/usr/")
    {
        return matches!(named_class(first), Some(FileClass::Script(_)))
            && (first.starts_with(['.', '$']) || !rest.is_empty())
            || first.starts_with("bin/");
    }
    !rest.is_empty()
        && (PROGRAMS.contains(catalog::program_name(first).as_str())
            && !first.starts_with(char::is_uppercase)
            || is_powershell(line)
            || first.contains("=$("))
}

/// The shell that a command line is written for.
pub fn shell_of(line: &str) -> Language {
    if is_powershell(line) { Language::PowerShell } else { Language::Shell }
}

pub fn is_powershell(line: &str) -> bool {
    let first = line.trim_start().split([' ', '(']).next().unwrap_or_default().to_ascii_lowercase();
    (first.contains('-') || matches!(first.as_str(), "iwr" | "irm" | "iex"))
        && CMDLETS.get(&first).is_some()
}

/// Turns `<file name>` into `{file_name}` and blanks `$ ` prompts, so that documentation parses.
/// Every position stays.
pub fn mask_placeholders(text: &str) -> Cow<'_, str> {
    let mut masked = Cow::Borrowed(text);
    for start in memchr::memchr_iter(b'<', text.as_bytes()) {
        let inner = &text[start + 1..];
        let length = inner
            .bytes()
            .take(60)
            .take_while(|byte| byte.is_ascii_alphanumeric() || b"_- ./|:,".contains(byte))
            .count();
        let is_placeholder = inner[length..].starts_with('>')
            && inner.starts_with(|c: char| c.is_ascii_alphabetic())
            && !inner[..length].ends_with(' ')
            && !inner[..length].contains("| ");
        if is_placeholder && !text[..start].ends_with('<') {
            let name = inner[..length].replace(|c: char| !c.is_ascii_alphanumeric(), "_");
            masked.to_mut().replace_range(start..start + length + 2, &format!("{{{name}}}"));
        }
    }
    for start in memchr::memchr_iter(b'$', text.as_bytes()).filter(|&start| {
        text[start..].starts_with("$ ") && (start == 0 || text[..start].ends_with('\n'))
    }) {
        masked.to_mut().replace_range(start..=start, " ");
    }
    masked
}

/// Whether a line of data has two whole words in a row between spaces, or is in a script that does
/// without spaces.
pub fn could_hold_sentence(line: &str) -> bool {
    let bytes = line.as_bytes().trim_ascii();
    let is_word = |word: Option<&[u8]>| {
        word.is_some_and(|it| !it.is_empty() && it.iter().all(u8::is_ascii_alphabetic))
    };
    let joins_words = |blank: usize| {
        bytes[blank - 1].is_ascii_alphabetic()
            && is_word(bytes[..blank].rsplit(|&byte| byte == b' ').next())
            && is_word(bytes[blank + 1..].split(|&byte| byte == b' ').next())
    };
    !line.is_ascii() || memchr::memchr_iter(b' ', bytes).any(joins_words)
}
