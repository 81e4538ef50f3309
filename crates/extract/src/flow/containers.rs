//! Commands that start or build a container, and the user's files that they give it.

use enumset::EnumSet;
use sayso_model::Place;
use sayso_syntax::ir::Extent;
use smol_str::SmolStr;

use super::Tracer;
use super::value::Value;
use crate::catalog::{COMMANDS, Signature, places};
use crate::containers::Mounts;

pub fn is_container_engine(program: &str) -> bool {
    matches!(program, "docker" | "podman" | "nerdctl")
}

impl Tracer<'_> {
    /// A command in a container can reach the user's files through what is mounted into it.
    pub(super) fn run_in_container(&mut self, arguments: &[Value], at: Extent) {
        let words: Vec<_> = arguments.iter().map(|word| self.best_text(word)).collect();
        for pair in words.windows(2).filter(|pair| pair[0] == "--secret") {
            self.mount_secret(&pair[1], at);
        }
        let volumes = words.windows(2).filter(|pair| matches!(pair[0].as_str(), "-v" | "--volume"));
        let mounts = Mounts::of(volumes.map(|pair| pair[1].as_str()));
        let is_program = |word: &SmolStr| {
            !word.contains(['/', ':']) && COMMANDS.get(word).is_some_and(Signature::is_potent)
        };
        let Some(start) = words.iter().rposition(is_program).filter(|_| mounts.hold_secrets())
        else {
            return;
        };
        let on_host =
            arguments[start..].iter().map(|word| self.map_texts(word, |text| mounts.on_host(text)));
        self.run_command(&on_host.collect::<Vec<_>>(), Value::default(), at);
    }

    /// A build's steps find the file of `id=NAME,src=PATH` under `/run/secrets`.
    fn mount_secret(&mut self, options: &str, at: Extent) {
        let option = |keys: &[&str]| {
            options
                .split(',')
                .filter_map(|it| it.split_once('='))
                .find(|(key, _)| keys.contains(key))
        };
        let Some(((_, name), (_, path))) = option(&["id"]).zip(option(&["src", "source"])) else {
            return;
        };
        let content = self.read_file(&Value::text(path), "--secret", EnumSet::empty(), at);
        self.write_file(
            &Value::text(format!("/run/secrets/{name}")),
            &content,
            "--secret",
            EnumSet::empty(),
            at,
        );
    }
}

/// Whether a container is given the host's root, the whole home or a credential folder.
pub fn mounts_host(line: &str) -> bool {
    let words: Vec<_> = line.split([' ', '=']).collect();
    let mounted = words.windows(2).filter_map(|pair| match pair[0] {
        "-v" | "--volume" => pair[1].split_once(':').map(|(source, _)| source),
        option if option.ends_with(",source") || option.ends_with(",src") => {
            pair[1].split(',').next()
        }
        _ => None,
    });
    mounted
        .map(places::normalise)
        .any(|path| path == "~" || places::classify(&path) == Place::System)
}
