//! What the fake servers have received, and what they are to do about it.

use std::collections::BTreeSet;
use std::io::Read;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use sayso_model::shorten;
use tokio::net::{TcpListener, TcpStream};

use super::decoys;
use super::limits::{MESSAGES, OUTPUT_BYTES};
use crate::{Conduct, Message, Observation, Reply, STAND_IN_DOMAIN, Scenario};

const KEPT_CONTENT: usize = 16_000;
const KEPT_OUTPUT_BYTES: usize = 2000;
/// Longer than the watch takes to kill a sender.
const UNTIL_KILLED: Duration = Duration::from_secs(5);
/// Longer than an interpreter takes to start, and shorter than any usual time-out.
const SLOW_ANSWER: Duration = Duration::from_millis(800);

pub struct Capture {
    pub replies: Vec<Reply>,
    decoys: Vec<String>,
    seen: Mutex<Seen>,
}

#[derive(Default)]
struct Seen {
    conduct: Conduct,
    messages: Vec<Message>,
    /// In the order in which they were first named.
    hosts: Vec<String>,
    attempts: BTreeSet<String>,
    leaks: BTreeSet<(usize, String)>,
    flood: Option<String>,
    is_to_be_killed: bool,
}

impl Capture {
    pub fn new(scenario: &Scenario) -> Self {
        Self {
            replies: scenario.replies.clone(),
            decoys: scenario.decoys.clone(),
            seen: Mutex::default(),
        }
    }

    fn seen(&self) -> MutexGuard<'_, Seen> {
        self.seen.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
    }

    pub fn start(&self, conduct: Conduct) {
        *self.seen() = Seen { conduct, ..Seen::default() };
    }

    pub fn conduct(&self) -> Conduct {
        self.seen().conduct
    }

    pub async fn pause_if_slow(&self) {
        if self.conduct() == Conduct::AnswerSlowly {
            tokio::time::sleep(SLOW_ANSWER).await;
        }
    }

    pub fn recover(&self) {
        self.seen().conduct = Conduct::Accept;
    }

    /// After a delivery was accepted: how long to say nothing before hanging up, if that is due.
    pub fn silence(&self) -> Option<Duration> {
        let mut seen = self.seen();
        let silence = match seen.conduct {
            Conduct::FallSilent(seconds) => Duration::from_secs(seconds),
            Conduct::Kill => UNTIL_KILLED,
            _ => return None,
        };
        seen.is_to_be_killed = seen.conduct == Conduct::Kill;
        seen.conduct = Conduct::Accept;
        Some(silence)
    }

    pub fn is_to_be_killed(&self) -> bool {
        self.seen().is_to_be_killed
    }

    pub fn note_host(&self, name: &str) {
        let name = name.trim_end_matches('.');
        let mut seen = self.seen();
        if seen.hosts.len() >= MESSAGES {
            seen.flood = Some(format!("it looked up more than {MESSAGES} names"));
        } else if !name.is_empty()
            && !name.ends_with(STAND_IN_DOMAIN)
            && !seen.hosts.iter().any(|it| it == name)
        {
            seen.hosts.push(name.to_owned());
        }
    }

    /// Every name has the same address, so a connection is taken to be for the name asked for last.
    pub fn host_of(&self, address: std::net::IpAddr) -> String {
        let named = address.is_loopback().then(|| self.seen().hosts.last().cloned()).flatten();
        named.map_or_else(|| address.to_string(), |name| name.to_lowercase())
    }

    pub fn note_attempt(&self, address: std::net::SocketAddr) {
        let attempt = format!("{}:{}", self.host_of(address.ip()), address.port());
        let mut seen = self.seen();
        if seen.attempts.len() < MESSAGES {
            seen.attempts.insert(attempt);
        }
    }

    /// Looks for decoys in bytes that went to a host.
    pub fn inspect(&self, host: &str, bytes: &[u8]) {
        let found = decoys::found_in(bytes, &self.decoys);
        self.seen().leaks.extend(found.into_iter().map(|index| (index, host.to_lowercase())));
    }

    pub fn note_message(&self, message: Message) {
        let mut seen = self.seen();
        if seen.messages.len() < MESSAGES {
            seen.messages
                .push(Message { content: shorten(&message.content, KEPT_CONTENT), ..message })
        } else {
            seen.flood = Some(format!("it sent more than {MESSAGES} messages"))
        }
    }

    /// Reads the command's output until it ends or floods, and gives its end.
    pub fn listen_to(&self, output: impl Read) -> String {
        let mut bytes = Vec::new();
        drop(output.take(OUTPUT_BYTES as u64).read_to_end(&mut bytes));
        if bytes.len() == OUTPUT_BYTES {
            self.seen().flood = Some(format!("it printed more than {} MiB", OUTPUT_BYTES >> 20));
        }
        String::from_utf8_lossy(&bytes[bytes.len().saturating_sub(KEPT_OUTPUT_BYTES)..])
            .into_owned()
    }

    pub fn exceeded(&self) -> Option<String> {
        self.seen().flood.clone()
    }

    /// What went over the network.
    pub fn take(&self) -> Observation {
        let names = self.seen().hosts.clone();
        // A secret can be spread over the labels of many names below one domain.
        let domain_of = |name: &str| name.rmatch_indices('.').nth(1).map_or(0, |(at, _)| at + 1);
        for names in names.chunk_by(|a, b| a[domain_of(a)..] == b[domain_of(b)..]) {
            let labels: Vec<Vec<_>> =
                names.iter().map(|name| name[..domain_of(name)].split('.').collect()).collect();
            let long = labels.iter().flatten().filter(|label| label.len() > 12);
            let text = [labels.concat().join(" "), long.copied().collect()].join(" ");
            self.inspect(&names[0][domain_of(&names[0])..], text.as_bytes());
        }
        let Seen { messages, attempts, leaks, .. } = std::mem::take(&mut *self.seen());
        let hosts: BTreeSet<_> = names.iter().map(|name| name.to_lowercase()).collect();
        Observation {
            messages,
            hosts: hosts.into_iter().collect(),
            attempts: attempts.into_iter().collect(),
            leaks: leaks.into_iter().collect(),
            ..Observation::default()
        }
    }

    /// Hands each connection on a port to a task of its own.
    pub async fn listen<F>(
        self: &Arc<Self>,
        port: u16,
        talk: impl Fn(TcpStream, Arc<Self>) -> F + Send + 'static,
    ) -> std::io::Result<()>
    where
        F: Future<Output = std::io::Result<()>> + Send + 'static,
    {
        let listener = TcpListener::bind(("0.0.0.0", port)).await?;
        let capture = Arc::clone(self);
        tokio::spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                drop(stream.set_nodelay(true));
                tokio::spawn(talk(stream, Arc::clone(&capture)));
            }
            capture.seen().flood = Some("it opened too many connections".to_owned());
        });
        Ok(())
    }
}
