//! Cheap looks at text that decide whether, and as what, it is worth parsing.

use std::borrow::Cow;
use std::sync::LazyLock;

use rustc_hash::FxHashSet;
use sayso_model::{FileClass, Language};

use crate::catalog::{self, CMDLETS, COMMANDS, Signatures};
use crate::decode::named_class;

/// The first word of every command in the catalog that can do something.
static PROGRAMS: LazyLock<FxHashSet<&str>> = LazyLock::new(|| {
    let active = COMMANDS
        .entries()
        .filter(|(name, row)| row.has_effects() || matches!(*name, "echo" | "printf" | "env" | "printenv"));
    active.filter_map(|(name, _)| name.split(' ').next()).collect()
});

/// The words that a potent API cannot be reached without: its module, or its own name where the module is a common one.
fn potent_words(signatures: &'static Signatures) -> FxHashSet<&'static [u8]> {
    let potent = signatures.entries().filter(|(name, row)| row.is_potent() && !name.starts_with('<'));
    let word = |name: &'static str| match name.split('.').next() {
        Some("*" | "os" | "fs" | "asyncio" | "shutil" | "Deno" | "Bun" | "io" | "dotenv" | "importlib") => {
            name.rsplit('.').next()
        }
        module => module,
    };
    let ways_out_of_project = ["home", "HOME", "homedir", "expanduser", "__import__", "import_module"];
    potent.filter_map(|(name, _)| word(name)).chain(ways_out_of_project).map(str::as_bytes).collect()
}

/// Whether code could reach the network, run something or destroy something.
pub fn could_act(language: Language, text: &str) -> bool {
    static PYTHON: LazyLock<FxHashSet<&[u8]>> = LazyLock::new(|| potent_words(catalog::apis(Language::Python)));
    static JAVASCRIPT: LazyLock<FxHashSet<&[u8]>> = LazyLock::new(|| potent_words(catalog::apis(Language::JavaScript)));
    let mut identifiers =
        text.as_bytes().split(|byte| !byte.is_ascii_alphanumeric() && *byte != b'_').filter(|word| word.len() > 1);
    match language {
        Language::Python => identifiers.any(|word| PYTHON.contains(word)),
        Language::JavaScript | Language::TypeScript => identifiers.any(|word| JAVASCRIPT.contains(word)),
        Language::Shell | Language::PowerShell => {
            text.split([' ', '\t', '\n', ';', '|', '(', '`', '&', '{']).any(|word| {
                let name = catalog::program_name(word);
                COMMANDS.get(&name).or_else(|| CMDLETS.get(&name)).is_some_and(|row| row.is_potent())
            })
        }
        Language::Other => false,
    }
}

/// Whether a line reads as a command rather than as a name or a sentence.
pub fn is_command_line(line: &str) -> bool {
    if !line.bytes().any(|byte| byte == b' ' || byte == b'/') {
        return false;
    }
    let line = line.trim();
    let line = line.strip_prefix("$ ").unwrap_or(line);
    let (first, rest) = line.split_once(' ').unwrap_or((line, ""));
    if first.contains('/') && !first.contains("://") && !first.starts_with("/bin/") && !first.starts_with("/usr/") {
        return matches!(named_class(first), Some(FileClass::Script(_)))
            && (first.starts_with(['.', '$']) || !rest.is_empty())
            || first.starts_with("bin/");
    }
    !rest.is_empty()
        && (PROGRAMS.contains(catalog::program_name(first).as_str()) && !first.starts_with(char::is_uppercase)
            || is_powershell(line)
            || first.contains("=$("))
}

/// The shell that a command line is written for.
pub fn shell_of(line: &str) -> Language {
    if is_powershell(line) { Language::PowerShell } else { Language::Shell }
}

pub fn is_powershell(line: &str) -> bool {
    let first = line.trim_start().split([' ', '(']).next().unwrap_or_default().to_ascii_lowercase();
    (first.contains('-') || matches!(first.as_str(), "iwr" | "irm" | "iex")) && CMDLETS.get(&first).is_some()
}

/// Turns `<file name>` into `{file_name}` and blanks `$ ` prompts, so that documentation parses. Every position stays.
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
    for start in memchr::memchr_iter(b'$', text.as_bytes())
        .filter(|&start| text[start..].starts_with("$ ") && (start == 0 || text[..start].ends_with('\n')))
    {
        masked.to_mut().replace_range(start..=start, " ");
    }
    masked
}

/// Whether a line of data has two whole words in a row between spaces, or is in a script that does without spaces.
pub fn could_hold_sentence(line: &str) -> bool {
    let mut run = 0;
    let mut is_plain_word = |word: &[u8]| {
        run = if !word.is_empty() && word.iter().all(u8::is_ascii_alphabetic) { run + 1 } else { 0 };
        run >= 2
    };
    !line.is_ascii() || line.as_bytes().trim_ascii().split(|&byte| byte == b' ').any(&mut is_plain_word)
}
