//! Follows data through files: what one step writes, a later one reads, sends or runs.

use sayso_model::{Action, Effect, Flow, Gap, Hop, Origin, Place, Span, Trait, file_name};
use sayso_syntax::text::{self, shown};

use crate::catalog::switches;

/// How many files data is followed through.
const MAX_ROUNDS: usize = 16;
const MAX_FLOWS: usize = 64;
/// How often a path that is read is held against one that is written.
const MAX_COMPARISONS: usize = 4_000_000;

pub fn follow_files(effects: &mut Vec<Effect>, gaps: &mut Vec<Gap>) {
    if let Err(span) = carry_through_files(effects) {
        gaps.push(Gap::blocking(span, "it passes data through files in too many ways to follow"));
    }
    for effect in effects
        .iter_mut()
        .filter(|effect| effect.action == Action::Write && effect.place == Place::AgentSettings)
    {
        if effect.flows.iter().any(|flow| {
            flow.origin == Origin::Output
                && switches::found_in(&flow.name).contains(Trait::WeakensAgent)
        }) {
            effect.traits |= Trait::WeakensAgent;
        }
    }
    // Running a file matters as an evaluation only if its content came from outside.
    effects.retain(|effect| {
        let runs_file = effect.action == Action::Eval && effect.place.is_path()
            || effect.action == Action::Install && effect.place == Place::Code;
        !runs_file
            || effect.flows.iter().any(|flow| {
                matches!(flow.origin, Origin::Download | Origin::Decoded | Origin::Connection)
            })
    });
}

fn is_worth_following(flow: &Flow) -> bool {
    flow.origin.is_notable() || flow.origin == Origin::Output && flow.name.contains('=')
}

/// Adds to each effect what was written to the files that it reads. The error is the place at which
/// a limit stopped that.
fn carry_through_files(effects: &mut [Effect]) -> Result<(), Span> {
    let mut comparisons = 0;
    let mut crowded = None;
    let mut last_grown = None;
    for _ in 0..MAX_ROUNDS {
        let is_telling_write = |effect: &&Effect| {
            effect.action == Action::Write
                && effect.site.is_live()
                && effect.flows.iter().any(is_worth_following)
        };
        let writes: Vec<Effect> = effects.iter().filter(is_telling_write).cloned().collect();
        last_grown = None;
        for effect in
            effects.iter_mut().filter(|effect| effect.action != Action::Read && !writes.is_empty())
        {
            let reads: Vec<Flow> =
                effect.flows.iter().filter(|flow| flow.origin == Origin::File).cloned().collect();
            comparisons += reads.len() * writes.len();
            if comparisons > MAX_COMPARISONS {
                return Err(effect.site.span);
            }
            for (flow, write, read) in flows_into(&reads, &writes) {
                let mut of_its_kind =
                    effect.flows.iter().filter(|known| known.origin == flow.origin);
                if effect.flows.len() >= MAX_FLOWS && of_its_kind.clone().next().is_some() {
                    // More of a kind that is there already make no other finding, but a key may be
                    // another's.
                    crowded = crowded.or((flow.origin == Origin::Key).then_some(effect.site.span));
                } else if !of_its_kind.any(|known| known.span == flow.span) {
                    effect.flows.push(through_file(flow, write, read));
                    last_grown = Some(effect.site.span);
                }
            }
        }
        if last_grown.is_none() {
            break;
        }
    }
    last_grown.or(crowded).map_or(Ok(()), Err)
}

/// Each flow that was written to a file which is read, with that write and that read.
fn flows_into<'e>(
    reads: &'e [Flow],
    writes: &'e [Effect],
) -> impl Iterator<Item = (&'e Flow, &'e Effect, &'e Flow)> {
    let pairs = reads.iter().flat_map(|read| writes.iter().map(move |write| (write, read)));
    pairs.filter(|(write, read)| is_same_file(&write.target, &read.name)).flat_map(
        |(write, read)| {
            write
                .flows
                .iter()
                .filter(|flow| is_worth_following(flow))
                .map(move |flow| (flow, write, read))
        },
    )
}

fn through_file(flow: &Flow, write: &Effect, read: &Flow) -> Flow {
    let mut longer = flow.clone();
    longer
        .hops
        .push(Hop { span: write.site.span, note: format!("written to {}", shown(&write.target)) });
    longer.hops.push(Hop { span: read.span, note: format!("taken from {}", shown(&read.name)) });
    longer.hops.extend(read.hops.iter().cloned());
    longer
}

/// Whether reading one path gets what was written to another: the same file, or one inside the
/// other's folder.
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
    let differs_only_in_unknown_folder = (text::starts_with_hole(written)
        || text::starts_with_hole(read))
        && !text::has_hole(file_name(written))
        && file_name(written) == file_name(read);
    // An archiver adds the extension itself.
    let is_archive_of_it = read
        .strip_prefix(written)
        .is_some_and(|rest| matches!(rest, ".zip" | ".tar" | ".tar.gz" | ".gz" | ".gpg"));
    written == read
        || is_archive_of_it
        || differs_only_in_unknown_folder
        || is_below(written, read)
        || is_below(read, written)
}
