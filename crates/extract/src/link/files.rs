//! Follows data through files: what one step writes, a later one reads, sends or runs.

use sayso_model::{Action, Effect, Flow, Hop, Origin, Place, Trait, file_name};

use crate::catalog::switches;
use crate::text::{self, shown};

/// How many files data is followed through.
const MAX_ROUNDS: usize = 4;
const MAX_FLOWS: usize = 32;

pub fn follow_files(effects: &mut Vec<Effect>) {
    let is_worth_following =
        |flow: &Flow| flow.origin.is_notable() || flow.origin == Origin::Output && flow.name.contains('=');
    for _ in 0..MAX_ROUNDS {
        let writes = effects.iter().filter(|effect| {
            effect.action == Action::Write && effect.site.is_live() && effect.flows.iter().any(is_worth_following)
        });
        let writes: Vec<Effect> = writes.take(512).cloned().collect();
        let mut grew = false;
        for effect in effects.iter_mut().filter(|effect| effect.action != Action::Read && !writes.is_empty()) {
            let reads: Vec<Flow> = effect.flows.iter().filter(|flow| flow.origin == Origin::File).cloned().collect();
            for (read, write) in reads
                .iter()
                .flat_map(|read| writes.iter().map(move |write| (read, write)))
                .filter(|(read, write)| is_same_file(&write.target, &read.name))
            {
                for flow in write.flows.iter().filter(|flow| is_worth_following(flow)) {
                    if effect.flows.len() < MAX_FLOWS
                        && !effect.flows.iter().any(|known| known.origin == flow.origin && known.span == flow.span)
                    {
                        effect.flows.push(through_file(flow, write, read));
                        grew = true;
                    }
                }
            }
        }
        if !grew {
            break;
        }
    }
    for effect in
        effects.iter_mut().filter(|effect| effect.action == Action::Write && effect.place == Place::AgentSettings)
    {
        if effect
            .flows
            .iter()
            .any(|flow| flow.origin == Origin::Output && switches::found_in(&flow.name).contains(Trait::WeakensAgent))
        {
            effect.traits |= Trait::WeakensAgent;
        }
    }
    // Running a file matters as an evaluation only if its content came from outside.
    effects.retain(|effect| {
        let runs_file = effect.action == Action::Eval && effect.place.is_path()
            || effect.action == Action::Install && effect.place == Place::Code;
        !runs_file
            || effect
                .flows
                .iter()
                .any(|flow| matches!(flow.origin, Origin::Download | Origin::Decoded | Origin::Connection))
    });
}

fn through_file(flow: &Flow, write: &Effect, read: &Flow) -> Flow {
    let mut longer = flow.clone();
    longer.hops.push(Hop { span: write.site.span, note: format!("written to {}", shown(&write.target)) });
    longer.hops.push(Hop { span: read.span, note: format!("taken from {}", shown(&read.name)) });
    longer.hops.extend(read.hops.iter().cloned());
    longer
}

/// Whether reading one path gets what was written to another: the same file, or one inside the other's folder.
fn is_same_file(written: &str, read: &str) -> bool {
    let is_below = |inner: &str, folder: &str| {
        let folder = folder.trim_end_matches("/*");
        !matches!(folder, "~" | "/tmp" | "." | "")
            && !text::is_only_hole(folder)
            && inner.strip_prefix(folder).is_some_and(|rest| rest.starts_with('/'))
    };
    if text::has_unnamed_hole(written) || text::has_unnamed_hole(read) {
        return !text::has_hole(file_name(written)) && file_name(written) == file_name(read);
    }
    let differs_only_in_unknown_folder = (text::starts_with_hole(written) || text::starts_with_hole(read))
        && !text::has_hole(file_name(written))
        && file_name(written) == file_name(read);
    // An archiver adds the extension itself.
    let is_archive_of_it =
        read.strip_prefix(written).is_some_and(|rest| matches!(rest, ".zip" | ".tar" | ".tar.gz" | ".gz" | ".gpg"));
    written == read
        || is_archive_of_it
        || differs_only_in_unknown_folder
        || is_below(written, read)
        || is_below(read, written)
}
