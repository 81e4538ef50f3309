//! Lists every page under `rules/` and gives each a constant, so that adding a rule is adding a
//! file, and a wrong id does not compile.

use std::collections::BTreeMap;
use std::error::Error;
use std::fmt::Write;
use std::path::Path;
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=rules");
    let pages = pages_by_id()?;

    let mut sources = String::new();
    let mut constants = String::new();
    for (index, (id, (path, text))) in pages.iter().enumerate() {
        if let Some(unknown) =
            quoted_in(text, "yields-to").find(|other| !pages.contains_key(*other))
        {
            return Err(format!("{path} yields to {unknown}, and there is no such rule").into());
        }
        let name = Path::new(path).file_stem().unwrap_or_default().to_string_lossy();
        let constant = name.to_uppercase().replace('-', "_");
        writeln!(sources, "({path:?}, {text:?}),")?;
        writeln!(
            constants,
            "pub const {constant}: RuleId = RuleId {{ index: {index}, id: {id:?} }};"
        )?;
    }

    let out = env::var("OUT_DIR")?;
    fs::write(Path::new(&out).join("sources.rs"), format!("&[{sources}]"))?;
    fs::write(Path::new(&out).join("constants.rs"), constants)?;
    Ok(())
}

/// The path and the text of each page.
fn pages_by_id() -> Result<BTreeMap<String, (String, String)>, Box<dyn Error>> {
    let mut pages = BTreeMap::new();
    for audit in fs::read_dir("rules")? {
        for page in fs::read_dir(audit?.path())? {
            let path = page?.path().to_string_lossy().replace('\\', "/");
            let text = fs::read_to_string(&path)?;
            let id = quoted_in(&text, "id")
                .next()
                .ok_or_else(|| format!("{path} has no id"))?
                .to_owned();
            if let Some((other, _)) = pages.insert(id, (path.clone(), text)) {
                return Err(format!("{path} has the id of {other}").into());
            }
        }
    }
    Ok(pages)
}

/// The strings on the line that sets a key.
fn quoted_in<'t>(page: &'t str, key: &str) -> impl Iterator<Item = &'t str> {
    let value = page.lines().find_map(|line| line.strip_prefix(key)?.strip_prefix(" = "));
    value.unwrap_or_default().split('"').skip(1).step_by(2)
}
