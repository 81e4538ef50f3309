//! What reading shows of how a sender keeps its books.

use sayso_audits::rules;
use sayso_model::Finding;
use sayso_schema::ship::{Capability, Verified, WriteBack};

use super::{Context, as_seen};
use crate::facts::{Lapse, Sender};

pub fn of_script(
    sender: &Sender,
    context: Context,
    findings: &mut Vec<Finding>,
) -> Option<WriteBack> {
    let is_sender = sender.acts.iter().any(|act| act.is_send)
        || sender.capabilities.iter().any(Capability::is_grave);
    let starts_sender = context
        .sending
        .senders
        .iter()
        .any(|other| other.capabilities.iter().any(Capability::is_grave));
    let lapses = sender
        .lapses
        .iter()
        .filter(|(lapse, _)| is_sender || starts_sender || *lapse == Lapse::FailureRecordedAsSent);
    let faults: Vec<_> = lapses
        .map(|(lapse, span)| match lapse {
            Lapse::FailureRecordedAsSent => {
                rules::FAILURE_RECORDED_AS_SENT.at(*span, "a send that failed is recorded as sent")
            }
            Lapse::SwallowedException => {
                rules::SWALLOWED_FAILURE.at(*span, "the failure of a send is swallowed")
            }
            Lapse::IgnoredStatus => rules::IGNORED_CHILD_STATUS
                .at(*span, "the exit status of a child process is ignored"),
            Lapse::CannotResume => rules::BATCH_CANNOT_RESUME
                .at(*span, "nothing is recorded as the batch goes, so it cannot resume"),
        })
        .collect();
    let summary = if !faults.is_empty() {
        let described = faults.iter().map(|fault| {
            format!("{} (line {})", as_seen(&fault.message), context.artifact.line(fault.span))
        });
        described.collect::<Vec<_>>().join("; ")
    } else if is_sender {
        "reading found no fault; only an isolated run shows what it records after a failure"
            .to_owned()
    } else if sender.capabilities.contains(Capability::Unknown) {
        "it is not known whether it sends, or what it records".to_owned()
    } else {
        return None;
    };
    // A record that was not found may be kept in a way that sayso does not know.
    let has_seen_fault = faults.iter().any(|fault| fault.rule != rules::BATCH_CANNOT_RESUME);
    let verified = if has_seen_fault { Verified::No } else { Verified::Unknown };
    findings.extend(faults);
    Some(WriteBack { file: context.artifact.file(sender.file).path.clone(), verified, summary })
}
