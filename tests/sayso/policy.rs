//! `[policy]`, which `check`, `installed` and the guard enforce alike.

use crate::guard::{SKILL, approve, use_skill, with_script};
use crate::support::{Folder, assert_none, rules};

const OWN: &str = "user-config/sayso/sayso.toml";

/// Whether each of the three refuses the skill.
fn refusals(folder: &Folder) -> [bool; 3] {
    let check = folder.run(&["check", SKILL]).code == 1;
    [check, folder.run(&["installed"]).code == 1, use_skill(folder, "tidy").code == 2]
}

#[test]
fn hosts_programs_and_paths_are_refused_alike_everywhere() {
    let cases = [
        ("hosts.allow = ['*.example.com']", "curl https://api.example.com", false),
        ("hosts.allow = ['*.example.com']", "curl https://api.example.com.example.net", true),
        ("hosts.allow = ['*.example.com']", "curl \"https://$1.example.com\"", true),
        ("hosts.deny = ['example.net']", "curl https://API.example.net:8443/a", true),
        ("hosts.deny = ['example.net']", "curl \"$1\"", false),
        ("programs.deny = ['terraform']", "env A=1 /usr/local/bin/terraform apply", true),
        ("programs.deny = ['terraform']", "echo terraform # terraform", false),
        ("programs.allow = ['jq']", "jq . a.json", false),
        ("programs.allow = ['jq']", "\"$1\" a.json", true),
        ("paths.deny = ['~/.ssh/**']", "wc -l \"$HOME/.ssh/config\"; cat $HOME/.ssh/config", true),
        ("paths.deny = ['~/.ssh/**']", "tar cf a.tar ~/.ssh", true),
        ("paths.deny = ['~/.ssh/**']", "cat ~/.vimrc", false),
    ];
    assert_none(cases.iter().filter_map(|(policy, script, is_refused)| {
        let found = refusals(&with_script(script).file(OWN, format!("[policy]\n{policy}\n")));
        (found != [*is_refused; 3]).then(|| format!("{policy} on {script}: {found:?}"))
    }));
}

#[test]
fn nothing_but_the_policys_owner_lifts_a_breach() {
    let folder = with_script("curl https://a.example.net\n");
    approve(&folder, SKILL, &[]);
    folder.write(OWN, "[policy]\nhosts.allow = ['a.example.com']\n");
    folder.write("sayso.toml", "[policy]\nhosts.allow = ['*']\n");
    folder.write(
        "loose.toml",
        "mode = 'permissive'\nrules.ignore = ['POL']\n[policy]\nhosts.allow = ['*']\n",
    );
    assert_eq!(refusals(&folder), [true; 3]);
    folder.run(&["baseline", SKILL]);
    let loosened = folder.json(&[
        "check",
        SKILL,
        "--config",
        "loose.toml",
        "--baseline",
        "sayso-baseline.toml",
    ]);
    assert_eq!((rules(&loosened), &loosened["verdict"]), (vec!["POL-001"], &"fail".into()));
    assert_eq!(folder.run(&["approve", SKILL, "--reason", "Please.", "--yes"]).code, 1);
}

#[test]
fn a_project_can_tighten_it() {
    let folder = with_script("echo hello\n").file(OWN, "[policy]\nunapproved = 'allow'\n");
    assert_eq!(refusals(&folder), [false; 3]);
    folder.write("sayso.toml", "[policy]\nunapproved = 'block'\n");
    assert_eq!(refusals(&folder), [true; 3]);
    approve(&folder, SKILL, &[]);
    assert_eq!(refusals(&folder), [false; 3]);
}

#[test]
fn a_source_must_be_known_and_allowed() {
    let folder = with_script("echo hello\n")
        .file(OWN, "[policy]\nsources.allow = ['git.example.com/tools/*']\n");
    assert_eq!(refusals(&folder), [true; 3]);
    for (owner, is_refused) in [("tools", false), ("others", true), ("tools/../others", true)] {
        let settings =
            format!("[remote \"origin\"]\n\turl = git@git.example.com:{owner}/tidy.git\n");
        folder.write(&format!("{SKILL}/.git/config"), settings);
        assert_eq!(refusals(&folder), [is_refused; 3], "{owner}");
    }
}
