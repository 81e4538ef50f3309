//! Lists every file under `rules/`, so that adding a rule is adding a file.

use std::error::Error;
use std::fmt::Write;
use std::path::Path;
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=rules");
    let mut entries = Vec::new();
    for audit in fs::read_dir("rules")? {
        for rule in fs::read_dir(audit?.path())? {
            entries.push(rule?.path().to_string_lossy().replace('\\', "/"));
        }
    }
    entries.sort();
    let mut list = String::from("&[\n");
    for path in entries {
        writeln!(list, r#"({path:?}, include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/", {path:?}))),"#)?;
    }
    fs::write(Path::new(&env::var("OUT_DIR")?).join("rules.rs"), list + "]")?;
    Ok(())
}
