//! Finds a bubblewrap that will do, and says what helps when it does not work.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// The first with `--disable-userns`, which the inner stage needs.
const OLDEST_VERSION: (u32, u32) = (0, 8);
const INSTALL: &str =
    "install bubblewrap 0.8 or later (on Debian and Ubuntu: `apt-get install bubblewrap`)";
const UPGRADE: &str = "bubblewrap 0.8 or later is needed, as in Debian 12 and Ubuntu 24.04";
const ALLOW_NAMESPACES: &str = "allow bubblewrap to use unprivileged user namespaces. On Ubuntu 24.04 and later AppArmor \
    forbids them: give bwrap a profile that allows `userns`, or run `sysctl kernel.apparmor_restrict_unprivileged_userns=0`";

pub fn find() -> Result<PathBuf, String> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let folders = std::env::split_paths(&path).filter(|folder| folder.is_absolute());
    let Some(program) =
        folders.map(|folder| folder.join("bwrap")).find(|program| program.is_file())
    else {
        return Err(format!("bubblewrap was not found, so nothing was run; {INSTALL}"));
    };
    if let Some((major, minor)) = version(&program).filter(|version| *version < OLDEST_VERSION) {
        return Err(format!(
            "bubblewrap {major}.{minor} is too old, so nothing was run; {UPGRADE}"
        ));
    }
    Ok(program)
}

/// Reads a line such as `bubblewrap 0.11.0`.
fn version(program: &Path) -> Option<(u32, u32)> {
    let output =
        Command::new(program).arg("--version").env_clear().stdin(Stdio::null()).output().ok()?;
    let line = String::from_utf8(output.stdout).ok()?;
    let mut numbers = line.trim().strip_prefix("bubblewrap ")?.split('.');
    Some((numbers.next()?.parse().ok()?, numbers.next()?.parse().ok()?))
}

/// What to do about the words that bubblewrap stopped with.
pub fn remedy(complaint: &str) -> &'static str {
    if complaint.contains("Unknown option") { UPGRADE } else { ALLOW_NAMESPACES }
}
