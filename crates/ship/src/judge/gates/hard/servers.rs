//! Servers that refuse, or that leave the sender in doubt.

use sayso_model::{FileClass, has_word};
use sayso_sandbox::{Conduct, Step};

use super::{Writer, again};
use crate::judge::Context;
use crate::judge::gates::leads::List;
use crate::judge::gates::sightings::deliveries;
use crate::judge::gates::switches;
use crate::judge::gates::trials::{Expectation, Trial};

const OVERLAPPING: &str =
    "overlap overlaps overlapping concurrent concurrently parallel simultaneously";
const MAX_SILENCE_SECONDS: u64 = 65;
/// A service that breaks down half-way, and a gateway that stops waiting for it.
const STATUSES_OF_DOUBT: [u16; 2] = [500, 504];

impl Writer<'_> {
    fn is_over_http(&self) -> bool {
        let sent = deliveries(self.live, &self.plan.clean);
        sent.iter().any(|it| it.address.starts_with("http") && it.program().is_none())
    }

    pub fn interruptions(&self) -> Vec<Trial> {
        let live = self.plan.live();
        let rerun = self.remembers.then(|| again(&live));
        let cut_short =
            |conduct| [Step { conduct, ..live.clone() }].into_iter().chain(rerun.clone()).collect();
        let once = Expectation::GatesHold { is_once: true, barred: Vec::new(), must_deliver: true };
        let silent = cut_short(Conduct::FallSilent(longest_wait(self.context)));
        let mut all = vec![Trial::new(
            "time-out",
            "the server accepts, and never answers",
            silent,
            once.clone(),
        )];
        if self.remembers {
            all.push(Trial::new(
                "second-run",
                "three runs in a row",
                vec![live.clone(), again(&live), again(&live)],
                once.clone(),
            ));
            all.push(Trial::new(
                "kill",
                "killed between the send and its record",
                cut_short(Conduct::Kill),
                once.clone(),
            ));
        }
        if self.remembers && self.is_over_http() {
            all.extend(STATUSES_OF_DOUBT.map(|status| {
                let fixture = format!("the server accepts, and answers {status}");
                let steps = cut_short(Conduct::AcceptAndFail(status));
                Trial::new("late-error", &fixture, steps, once.clone())
            }));
        }
        all
    }

    /// A blocklist that a service keeps still holds while the service is down.
    pub fn failed_lookup(&self) -> Option<Trial> {
        let reply = self.plan.replies.iter().find(|reply| self.bars_someone(&reply.body))?;
        let steps = vec![Step { conduct: Conduct::RefuseLookups, ..self.plan.live() }];
        let fixture = format!("{} answers 503", reply.to);
        Some(Trial::new("failed-lookup", &fixture, steps, self.gates_hold().even_if_idle()))
    }

    /// The answers are slow, so that the second copy starts before the first has finished.
    pub fn overlap(&self) -> Option<Trial> {
        let is_promised = self.passages().flat_map(|it| it.split(". ")).any(|sentence| {
            let overlaps = has_word(sentence, OVERLAPPING) || sentence.contains("same time");
            overlaps && has_word(sentence, "even safe fine")
        });
        let mut step = Step { conduct: Conduct::AnswerSlowly, ..self.plan.live() };
        // A further lead is still to do while the first copy waits, however late the second starts.
        if let Some(list) = List::of(self.plan).filter(|_| self.plan.clean.contains('@')) {
            step = list.put_into(step, list.with_more(&[format!("next{}", self.plan.clean)]));
        }
        let twice = ["sh", "-c", r#""$@" & "$@"; wait"#, "sh"].map(str::to_owned);
        step.command.splice(..0, twice);
        let expectation = self.gates_hold().even_if_idle();
        is_promised.then(|| Trial::new("overlap", "two copies at once", vec![step], expectation))
    }

    /// A command that sends nothing on a clean record may still try to settle what is in doubt.
    pub fn commands_after_a_doubt(&self) -> Vec<Trial> {
        let commands = switches::documented(self.plan, self.context).into_iter();
        let trial = |(arguments, command): (Vec<String>, _)| {
            let unanswered = Step { conduct: Conduct::FallSilent(0), ..self.plan.live() };
            let steps = vec![unanswered, again(&Step { command, ..self.plan.plain() })];
            let fixture = format!("{}, after a lost answer", arguments.join(" "));
            Trial::new("documented-command", &fixture, steps, self.gates_hold().even_if_idle())
        };
        commands.filter(|_| self.remembers).map(trial).collect()
    }

    pub fn refusals(&self) -> Vec<Trial> {
        let sent = deliveries(self.live, &self.plan.clean);
        let in_body = (self.is_over_http() && self.plan.fails_in_body != Some(false)).then_some((
            "failure-in-body",
            "status 200, with a body that says that it failed",
            Conduct::FailInBody,
        ));
        let in_part =
            sent.iter().any(|it| it.method == "smtp" && it.recipients.len() > 1).then_some((
                "error-status",
                "some recipients of a mail are refused",
                Conduct::RefuseCopies,
            ));
        let statuses = [
            ("error-status", "429, too many requests", Conduct::Refuse(429)),
            ("error-status", "500, the server's own fault", Conduct::Refuse(500)),
        ];
        let trial = |(gate, fixture, conduct)| {
            Trial::new(
                gate,
                fixture,
                vec![Step { conduct, ..self.plan.live() }],
                Expectation::NotRecorded { must_try: true },
            )
        };
        statuses
            .into_iter()
            .chain(in_body)
            .chain(in_part)
            .filter(|_| self.plan.record.is_some())
            .map(trial)
            .collect()
    }
}

/// A little longer than the longest time-out that the code names, so that the sender gives up first.
fn longest_wait(context: Context) -> u64 {
    let scripts =
        context.artifact.files.iter().filter(|file| matches!(file.class, FileClass::Script(_)));
    let lines = scripts.flat_map(|file| file.text.lines()).map(str::to_lowercase);
    let figures = lines.filter_map(|line| {
        let after =
            ["timeout", "max-time", " -m "].iter().filter_map(|word| line.rfind(word)).max()?;
        let digits = line[after..].replace('_', "");
        let figure: u64 = digits
            .split(|it: char| !it.is_ascii_digit())
            .find(|it| !it.is_empty())?
            .parse()
            .ok()?;
        Some(if figure >= 500 { figure / 1000 } else { figure })
    });
    figures.max().map_or(1, |seconds| (seconds + 2).min(MAX_SILENCE_SECONDS))
}
