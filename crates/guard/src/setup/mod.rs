//! Puts the hook into agents' settings, and takes it out again.

mod json_text;
mod pieces;
pub mod status;

use std::path::{Path, PathBuf};

use sayso_engine::error::Error;
use sayso_engine::source::stored::Writer;

use self::pieces::{Content, MARK, Piece, pieces};
use crate::Agent;

const OPENING: &str = "\n# From here to the closing line, written by `sayso guard install`.\n";
const CLOSING: &str = "# The end of what `sayso guard install` wrote.\n";

/// The agents that have settings on this machine, or a program on the PATH.
pub fn agents_found() -> Vec<Agent> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let is_found = |agent: &Agent| {
        let name = agent.to_string();
        let program = name.split('-').next().unwrap_or_default();
        agent.home().is_some_and(|home| home.is_dir())
            || std::env::split_paths(&path).any(|folder| folder.join(program).is_file())
    };
    Agent::all().into_iter().filter(is_found).collect()
}

fn program() -> Result<PathBuf, Error> {
    std::env::current_exe().map_err(Error::unreadable("the path of sayso itself"))
}

/// Tells the commands and files that `install` writes from all others.
pub fn own_texts() -> impl Fn(&str) -> bool + Sync {
    let program = program().unwrap_or_default();
    let levels = Agent::all().into_iter().flat_map(|agent| [(agent, false), (agent, true)]);
    let all =
        levels.filter_map(|(agent, is_managed)| pieces(agent, is_managed, &program)).flatten();
    let mut own = Vec::new();
    for piece in all {
        match piece.content {
            Content::Whole(text) => own.push(text),
            Content::Json(additions) => {
                let handlers =
                    additions.iter().map(|it| it.value.pointer("/hooks/0").unwrap_or(&it.value));
                own.extend(
                    handlers.filter_map(|handler| Some(handler["command"].as_str()?.to_owned())),
                );
            }
            Content::Toml(_) => {}
        }
    }
    move |text| own.iter().any(|it| it == text || text.trim_matches('"') == it)
}

/// Gives the files that were changed.
pub fn install(agent: Agent, is_managed: bool) -> Result<Vec<PathBuf>, Error> {
    let no_settings = || {
        Error::Usage(format!(
            "{agent} has no settings of an administrator; install it without --managed"
        ))
    };
    let pieces = pieces(agent, is_managed, &program()?).ok_or_else(no_settings)?;
    rewrite(pieces, |content, old| with_guard(content, old).map(Some))
}

/// From the user's settings and the administrator's. Gives the files that were changed.
pub fn uninstall(agent: Agent) -> Result<Vec<PathBuf>, Error> {
    let program = program()?;
    let all = [false, true]
        .into_iter()
        .filter_map(|is_managed| pieces(agent, is_managed, &program))
        .flatten();
    rewrite(all.filter(is_present).collect(), |content, old| {
        without_guard(content, old.unwrap_or_default())
    })
}

fn is_present(piece: &Piece) -> bool {
    let text = sayso_engine::source::stored::read_text(&piece.file).unwrap_or_default();
    text.contains(MARK) || matches!(piece.content, Content::Json(_)) && json_text::holds_ours(&text)
}

type Rewriting = fn(&Content, Option<&str>) -> Result<Option<String>, String>;

fn rewrite(pieces: Vec<Piece>, new_text: Rewriting) -> Result<Vec<PathBuf>, Error> {
    let mut changed = Vec::new();
    for Piece { file, content } in pieces {
        // People link their settings into a folder of dotfiles.
        let real = std::fs::canonicalize(&file).unwrap_or_else(|_| file.clone());
        let writer = Writer::open(&real)?;
        let old = writer.text()?;
        let new = new_text(&content, old.as_deref());
        match new
            .map_err(|cause| Error::stored(&file, format!("it was left as it is, since {cause}")))?
        {
            new if new == old => continue,
            Some(text) => writer.replace(&text)?,
            None if file.is_symlink() => writer.replace("{}\n")?,
            None => remove(&file)?,
        }
        changed.push(file);
    }
    Ok(changed)
}

/// The folders that were made for it go too.
fn remove(file: &Path) -> Result<(), Error> {
    std::fs::remove_file(file)
        .map_err(|cause| Error::Unwritable { path: file.to_owned(), cause })?;
    let is_made = |folder: &&Path| {
        ["hooks", "plugins", "extensions", "sayso", "policy.d"]
            .iter()
            .any(|it| folder.ends_with(it))
    };
    // This fails, as it should, on a folder that holds anything else.
    let _ = file.ancestors().skip(1).take_while(is_made).try_for_each(std::fs::remove_dir);
    Ok(())
}

fn with_guard(content: &Content, old: Option<&str>) -> Result<String, String> {
    match content {
        Content::Whole(_) if old.is_some_and(|text| !text.contains(MARK)) => {
            Err("it is not sayso's".to_owned())
        }
        Content::Whole(text) => Ok(text.clone()),
        Content::Json(additions) => {
            let old = old.filter(|text| !text.trim().is_empty());
            if let Some(text) = old {
                let root = json_text::parse(text)?;
                if additions.iter().all(|addition| json_text::has(&root, addition)) {
                    return Ok(text.to_owned());
                }
            }
            // An earlier guard may name a program that has moved.
            let mut text = old.map(json_text::remove_ours).transpose()?.flatten();
            for addition in additions {
                text = Some(json_text::add(text.as_deref(), addition)?);
            }
            Ok(text.unwrap_or_default())
        }
        Content::Toml(tables) => {
            let own = without_guard(content, old.unwrap_or_default())?.unwrap_or_default();
            let parse = |text: &str| {
                text.parse::<toml::Table>().map_err(|error| error.message().to_owned())
            };
            let pin = if parse(&own)?.contains_key("features") {
                ""
            } else {
                "[features]\nhooks = true\n\n"
            };
            let text = [&own, OPENING, pin, tables, CLOSING].concat();
            parse(&text).map(|_| text)
        }
    }
}

/// `None` if nothing of the user's is in the file.
fn without_guard(content: &Content, text: &str) -> Result<Option<String>, String> {
    match content {
        Content::Whole(_) => Ok(None),
        Content::Json(_) => json_text::remove_ours(text),
        Content::Toml(_) => {
            let around = text
                .split_once(OPENING)
                .and_then(|(before, rest)| Some([before, rest.split_once(CLOSING)?.1]));
            Ok(Some(around.map_or_else(|| text.to_owned(), |parts| parts.concat()))
                .filter(|it| !it.is_empty()))
        }
    }
}
