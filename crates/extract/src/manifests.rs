//! Dependency lists, and the settings that say where packages come from.

use sayso_model::{
    Action, Effect, Facts, FileId, Language, Node, Place, Region, Site, Span, Trait, Trigger,
    file_name,
};
use sayso_syntax::containers::requirements::Requirement;
use sayso_syntax::data;

use crate::catalog::{hosts, packages};
use crate::code::{Code, Placement};

/// Reads a file if its name says that a tool acts on it line by line, and gives the code in it.
pub fn read(path: &str, text: &str, file: FileId, facts: &mut Facts) -> Vec<Code> {
    let name = file_name(path).to_ascii_lowercase();
    let read_line: fn(&str, Span, &mut Facts) -> Option<Code> = match name.as_str() {
        _ if name.starts_with("requirements") && name.ends_with(".txt") => requirement,
        "pyproject.toml" => {
            read_project(text, file, facts);
            return Vec::new();
        }
        "go.mod" => go_requirement,
        ".npmrc" | "pip.conf" | "pip.ini" | ".yarnrc" => registry_setting,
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

fn requirement(line: &str, span: Span, facts: &mut Facts) -> Option<Code> {
    let requirement = Requirement(line);
    if requirement.is_index_setting() {
        return registry_setting(requirement.without_comment(), span, facts);
    }
    facts.effects.extend(requirement.source().and_then(|source| dependency(source, span)));
    None
}

/// One that does not parse is a gap where its tasks are read.
fn read_project(text: &str, file: FileId, facts: &mut Facts) {
    let Ok(root) = data::read_data("pyproject.toml", text, file) else { return };
    let listed = root.get("project").and_then(|project| project.get("dependencies"));
    for item in listed.map(Node::items).unwrap_or_default() {
        requirement(item.text().unwrap_or_default(), item.span, facts);
    }
}

fn go_requirement(line: &str, span: Span, facts: &mut Facts) -> Option<Code> {
    let words: Vec<_> = line.split_whitespace().filter(|word| *word != "require").collect();
    if let [module, version] = words[..]
        && module.contains('/')
        && version.starts_with('v')
    {
        let site = Site::new(span, Region::Config);
        facts.effects.push(Effect::new(Action::Install, module, Place::Package, site));
    }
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
