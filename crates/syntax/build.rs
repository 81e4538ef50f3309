//! Lists every file under `agents/`, so that adding an agent is adding a file.

use std::error::Error;
use std::fmt::Write;
use std::path::Path;
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=agents");
    let mut paths = Vec::new();
    for entry in fs::read_dir("agents")? {
        paths.push(entry?.path());
    }
    paths.sort();

    let mut list = String::new();
    for path in paths {
        writeln!(list, "{:?},", fs::read_to_string(path)?)?;
    }
    fs::write(Path::new(&env::var("OUT_DIR")?).join("agents.rs"), format!("&[{list}]"))?;
    Ok(())
}
