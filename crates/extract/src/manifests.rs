//! Dependency lists and container files.

use sayso_model::{
    Action, Effect, Facts, FileId, Language, Place, Region, Site, Span, Trait, Trigger, extension,
    file_name, is_container_file,
};
use sayso_syntax::containers::dockerfile;
use sayso_syntax::containers::requirements::Requirement;

use crate::catalog::{hosts, packages, switches};
use crate::code::{Code, Placement};

/// Reads a file if its name says that a tool acts on it line by line, and gives the code in it.
pub fn read(path: &str, text: &str, file: FileId, facts: &mut Facts) -> Vec<Code> {
    let name = file_name(path).to_ascii_lowercase();
    let read_line: fn(&str, Span, &mut Facts) -> Option<Code> = match name.as_str() {
        _ if is_container_file(path) => {
            return dockerfile::instructions(text)
                .iter()
                .filter_map(|instruction| build_step(instruction, file))
                .collect();
        }
        _ if name.starts_with("requirements") && name.ends_with(".txt") => requirement,
        ".npmrc" | "pip.conf" | "pip.ini" | ".yarnrc" => registry_setting,
        _ if name.contains("compose") && matches!(extension(&name), "yml" | "yaml") => {
            compose_setting
        }
        // Python runs the import lines of a `.pth` file at every start.
        _ if name.ends_with(".pth") => |line, span, _| {
            let site = Site::new(span, Region::Config).triggered(Trigger::Autoload);
            line.starts_with("import")
                .then(|| Code::parse(Language::Python, line, site, Placement::Whole))
        },
        _ => return Vec::new(),
    };
    let mut offset = 0;
    let lines = text.split_inclusive('\n').filter_map(|line| {
        let span = Span::new(file, offset..offset + line.trim_end().len());
        offset += line.len();
        read_line(line.trim_end(), span, facts)
    });
    lines.collect()
}

/// The script of a `RUN` step stands in the open, as a document's fences do.
fn build_step(instruction: &dockerfile::Instruction, file: FileId) -> Option<Code> {
    let script = instruction.script()?;
    let site =
        Site::new(Span::new(file, script.pieces.first()?.1 as usize..script.end), Region::Fence);
    Some(Code::parse(Language::Shell, &script.text, site, Placement::Pieces(script.pieces)))
}

fn requirement(line: &str, span: Span, facts: &mut Facts) -> Option<Code> {
    let requirement = Requirement(line);
    if requirement.is_index_setting() {
        return registry_setting(requirement.without_comment(), span, facts);
    }
    facts.effects.extend(requirement.source().and_then(|source| dependency(source, span)));
    None
}

pub fn dependency(specification: &str, span: Span) -> Option<Effect> {
    let (name, traits) = packages::describe(specification)?;
    let mut effect =
        Effect::new(Action::Install, name, Place::Package, Site::new(span, Region::Config));
    effect.traits = traits;
    if specification.trim_start_matches("git+").starts_with("http:") {
        effect.traits |= Trait::PlainHttp;
    }
    Some(effect)
}

fn registry_setting(line: &str, span: Span, facts: &mut Facts) -> Option<Code> {
    let url = line
        .split([' ', '=', '"'])
        .find(|word| hosts::is_url(word))
        .filter(|_| !line.starts_with(['#', ';', '@']))?;
    let registry = hosts::destination(url);
    if registry.place.is_remote() && !packages::is_usual_registry(&registry.host) {
        let mut effect = Effect::new(
            Action::Install,
            registry.host,
            registry.place,
            Site::new(span, Region::Config),
        );
        effect.traits = Trait::Redirected.into();
        if registry.is_plain_http || registry.place == Place::Address {
            effect.traits |= Trait::PlainHttp;
        }
        facts.effects.push(effect);
    }
    None
}

fn compose_setting(line: &str, span: Span, facts: &mut Facts) -> Option<Code> {
    let setting = line.trim().trim_start_matches(['-', ' ', '"', '\'']);
    if !setting.starts_with('#')
        && (switches::found_in(setting).contains(Trait::Privileged) || setting.starts_with("/:"))
    {
        let mut effect =
            Effect::new(Action::Spawn, "docker", Place::Program, Site::new(span, Region::Config));
        (effect.traits, effect.detail) = (Trait::Privileged.into(), setting.to_owned());
        facts.effects.push(effect);
    }
    None
}
