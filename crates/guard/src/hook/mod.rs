//! What an agent calls before it uses a skill. Whatever goes wrong here blocks.

mod decide;
mod memory;
mod message;
mod payload;
mod shelf;
mod shell;

use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use sayso_engine::error::Error;
use sayso_engine::jobs::lock::Lock;
use sayso_engine::pipeline::auditor::{Auditor, Found};
use sayso_engine::policy::settings::Settings;
use sayso_engine::source::plugins::Plugins;
use sayso_model::Kind;
use serde_json::json;

use self::decide::Stop;
use self::memory::Memory;
use self::payload::{Moment, Payload};
use self::shelf::{Shelf, Unit};
use crate::{Agent, subject};

/// The settings give the hook twice as long.
pub const DEADLINE: Duration = Duration::from_secs(20);
/// OpenClaw waits ten seconds at an installation, and that cannot be changed.
const SHORT_DEADLINE: Duration = Duration::from_secs(8);
const STACK_BYTES: usize = 16 << 20;

#[derive(Default)]
pub struct Answer {
    pub blocks: bool,
    /// For standard error.
    pub message: String,
    /// For standard output, in the agent's own protocol.
    pub reply: String,
}

/// The payload is read within the deadline too.
pub fn answer(
    agent: Agent,
    settings: Settings,
    input: impl std::io::Read + Send + 'static,
) -> Answer {
    let (sender, receiver) = channel();
    let work = move || {
        let answer = match Payload::read(input) {
            Ok(payload) => respond(agent, payload.moment, judge(agent, settings, &payload)),
            Err(cause) => respond(agent, Moment::Tool, Err(Error::Usage(cause))),
        };
        let _ = sender.send(answer);
    };
    let _ = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(work);
    let deadline = if agent == Agent::Openclaw { SHORT_DEADLINE } else { DEADLINE };
    receiver.recv_timeout(deadline).unwrap_or_else(|failure| {
        let cause = match failure {
            RecvTimeoutError::Timeout => {
                format!("it had no answer after {} seconds", deadline.as_secs())
            }
            RecvTimeoutError::Disconnected => "it has a fault; please report this".to_owned(),
        };
        respond(agent, Moment::Tool, Err(Error::Usage(cause)))
    })
}

fn respond(agent: Agent, moment: Moment, objection: Result<Option<String>, Error>) -> Answer {
    let objection = objection.unwrap_or_else(|error| Some(message::fault(&error, moment)));
    let reply = match (agent, moment, &objection) {
        (_, Moment::Install, None) => json!({"protocolVersion": 1, "decision": "allow"}),
        (_, Moment::Install, Some(why)) => {
            json!({"protocolVersion": 1, "decision": "block", "reason": why})
        }
        (_, Moment::Start, Some(warning)) => json!({"systemMessage": warning}),
        (Agent::Copilot, _, Some(why)) => {
            json!({"permissionDecision": "deny", "permissionDecisionReason": why})
        }
        (Agent::Cursor, _, Some(why)) => {
            json!({"permission": "deny", "continue": false, "user_message": why, "agent_message": why})
        }
        // Cursor may take silence for a failure, and "allow" for a command could skip its prompt.
        (Agent::Cursor, Moment::FileRead, None) => json!({"permission": "allow"}),
        (Agent::Cursor, _, None) => json!({"continue": true}),
        _ => json!(null),
    };
    Answer {
        blocks: objection.is_some() && moment != Moment::Start,
        message: objection.unwrap_or_default(),
        reply: if reply.is_null() { String::new() } else { format!("{reply}\n") },
    }
}

/// Gives the objection, if there is one.
fn judge(agent: Agent, settings: Settings, payload: &Payload) -> Result<Option<String>, Error> {
    if payload.command.as_deref().is_some_and(shell::changes_guard) {
        return Ok(Some(message::NOT_FOR_AGENTS.to_owned()));
    }
    let units = Shelf::new(agent, payload).units();
    let unknown = payload.skill.as_ref().filter(|_| units.is_empty());
    if units.is_empty() && unknown.is_none() {
        return Ok(None);
    }
    let project = settings.project.as_ref().map(|_| payload.folders[0].clone());
    let auditor = Auditor::new(Settings { project, may_fetch: false, threads: 2, ..settings })?;
    if let Some(name) = unknown {
        // An agent's built-in skills are in no folder.
        let is_strict = auditor.policy.configured.organisation.blocks_unapproved;
        return Ok(is_strict.then(|| message::not_found(name)));
    }

    let mut stops = Vec::new();
    for unit in &units {
        stops.extend(judge_unit(&auditor, unit, payload.moment)?.map(|stop| (unit, stop)));
    }
    Ok(match (payload.moment, stops.first()) {
        (_, None) => None,
        (Moment::Start, _) => Some(message::warning(&stops)),
        (_, Some((unit, stop))) => Some(message::refusal(unit, stop)),
    })
}

fn judge_unit(auditor: &Auditor, unit: &Unit, moment: Moment) -> Result<Option<Stop>, Error> {
    let mut tree = subject::open(auditor, &unit.path)?;
    let approval_files = auditor.policy.approval_files();
    approval_files.iter().for_each(|file| tree.leave_out(file));
    let memory = Memory::of(unit)?;
    let circumstances = memory::circumstances(auditor, &tree, &approval_files)?;
    if memory.has_allowed(circumstances, &tree) {
        return Ok(None);
    }

    let all: Vec<Found> = auditor.find(&tree).into_iter().map(|it| (&tree, it)).collect();
    let plugins = Plugins::among(&all);
    // What a plugin's authors keep beside it is not loaded, unless it was just asked for.
    let is_loaded = |(_, candidate): &&Found| {
        let is_of_root = |&manifest: &usize| all[manifest].1.path.matches('/').count() <= 1;
        !unit.is_plugin
            || plugins.holding(&tree, candidate).iter().any(is_of_root)
            || candidate.kind != Kind::Instructions
                && unit.path.join(candidate.path) == unit.asked_for
    };
    let found: Vec<_> = all.iter().filter(is_loaded).cloned().collect();
    if found.is_empty() {
        return Err(Error::NothingToAudit(unit.path.display().to_string()));
    }
    let (members, approvals) =
        auditor.pool.join(|| subject::audit(auditor, &found), || Lock::in_force(&auditor.policy));
    let outcome = decide::decide(&members, &approvals?, &memory, &auditor.policy)?;
    match outcome {
        Err(stop) => Ok(Some(stop)),
        // What is being installed lies in a temporary folder.
        Ok(_) if moment == Moment::Install => Ok(None),
        Ok(allowance) => memory.remember(&members, &allowance, circumstances, &tree).map(|()| None),
    }
}
