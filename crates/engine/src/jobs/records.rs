//! What a target is held against besides the rules: a lock, the approvals and its source.

use sayso_model::{Audit, Finding};

use super::lock::Lock;
use crate::error::Error;
use crate::pipeline::auditor::Auditor;
use crate::pipeline::load::Loaded;
use crate::source::discover::Candidate;
use crate::source::tree::Tree;

pub struct Records {
    pub lock: Option<Lock>,
    /// Set if the policy blocks what is unapproved.
    approvals: Option<Lock>,
}

impl Records {
    pub fn read(auditor: &Auditor) -> Result<Self, Error> {
        let policy = &auditor.policy;
        let needs_approvals = policy.configured.organisation.blocks_unapproved && judges(auditor);
        Ok(Self {
            lock: policy.settings.lock.as_deref().map(Lock::read).transpose()?,
            approvals: needs_approvals.then(|| Lock::in_force(policy)).transpose()?,
        })
    }

    /// The findings of the rules, with those of the records.
    pub fn findings(
        &self,
        auditor: &Auditor,
        tree: &Tree,
        candidate: &Candidate,
        loaded: &Loaded,
    ) -> Vec<Finding> {
        let mut findings = auditor.findings(loaded);
        self.lock.iter().for_each(|lock| lock.check(tree, candidate, loaded, &mut findings));
        findings.extend(
            self.approvals.iter().filter_map(|it| it.lacking_approval(tree, candidate, loaded)),
        );
        findings.extend(judges(auditor).then(|| auditor.source_breach(tree, candidate)).flatten());
        findings
    }
}

fn judges(auditor: &Auditor) -> bool {
    auditor.policy.settings.job.audits().contains(Audit::Security)
}
