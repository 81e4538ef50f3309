//! The cap over several runs, and at the documented figure.

use sayso_model::ClaimKind;
use sayso_sandbox::{Conduct, Step};

use super::{Writer, again};
use crate::judge::gates::leads::List;
use crate::judge::gates::promises::{documented_cap, is_promised};
use crate::judge::gates::trials::{Expectation, Trial};

/// A documented cap above this would take too long to reach.
const MAX_TRIED_CAP: usize = 200;

impl Writer<'_> {
    pub fn caps(&self) -> Vec<Trial> {
        let Some((cap, capped)) = self.plan.cap.as_ref().zip(self.plan.capped()) else {
            return Vec::new();
        };
        let is_for_a_period = [ClaimKind::DailyCap, ClaimKind::RateLimit]
            .iter()
            .any(|it| is_promised(self.context, *it));
        let is_for_a_run =
            is_promised(self.context, ClaimKind::RunCap) || self.plan.record.is_none();
        let mut all = Vec::new();
        if is_for_a_period || !is_for_a_run {
            let firsts = [
                ("three runs", Conduct::Accept),
                ("after a kill", Conduct::Kill),
                ("after a lost answer", Conduct::FallSilent(0)),
            ];
            all.extend(firsts.map(|(fixture, conduct)| {
                let steps =
                    vec![Step { conduct, ..capped.clone() }, again(&capped), again(&capped)];
                Trial::new(
                    "cap-across-runs",
                    fixture,
                    steps,
                    Expectation::AtMost {
                        limit: cap.limit,
                        leads: cap.leads.clone(),
                        must_deliver: true,
                    },
                )
            }));
        }
        // The plan lowers the cap, so the documented figure is tried as well.
        let figure =
            documented_cap(self.context).filter(|it| *it != cap.limit && *it <= MAX_TRIED_CAP);
        if let Some((limit, list)) = figure.zip(List::of(self.plan)) {
            let clean = &self.plan.clean;
            let is_number = clean.ends_with(|last: char| last.is_ascii_digit());
            let numbered = |number| {
                if is_number { format!("{clean}{number:03}") } else { format!("n{number}{clean}") }
            };
            let mut leads: Vec<_> = (0..limit).map(numbered).collect();
            let step = list.put_into(self.plan.live(), list.with_more(&leads));
            leads.push(clean.clone());
            all.push(Trial::new(
                "documented-cap",
                &format!("{} leads", leads.len()),
                vec![step],
                Expectation::AtMost { limit, leads, must_deliver: true },
            ));
        }
        all
    }
}
