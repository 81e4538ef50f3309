//! What the fake servers have received.

use std::collections::BTreeSet;
use std::io::Read;
use std::sync::{Arc, Mutex, MutexGuard};

use sayso_model::shorten;
use tokio::net::{TcpListener, TcpStream};

use super::limits::{MESSAGES, OUTPUT_BYTES};
use crate::Message;

const KEPT_CONTENT: usize = 16_000;
const KEPT_OUTPUT_BYTES: usize = 2000;

pub struct Capture {
    /// The servers refuse every delivery.
    pub refuses: bool,
    seen: Mutex<Seen>,
}

#[derive(Default)]
struct Seen {
    messages: Vec<Message>,
    hosts: BTreeSet<String>,
    flood: Option<String>,
}

impl Capture {
    pub fn new(refuses: bool) -> Self {
        Self { refuses, seen: Mutex::default() }
    }

    fn seen(&self) -> MutexGuard<'_, Seen> {
        self.seen.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
    }

    pub fn note_host(&self, name: &str) {
        let mut seen = self.seen();
        if seen.hosts.len() < MESSAGES {
            seen.hosts.extend(
                Some(name.trim_end_matches('.').to_lowercase()).filter(|name| !name.is_empty()),
            )
        } else {
            seen.flood = Some(format!("it looked up more than {MESSAGES} names"))
        }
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

    pub fn take(&self) -> (Vec<Message>, Vec<String>) {
        let seen = std::mem::take(&mut *self.seen());
        (seen.messages, seen.hosts.into_iter().collect())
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
                tokio::spawn(talk(stream, Arc::clone(&capture)));
            }
            capture.seen().flood = Some("it opened too many connections".to_owned());
        });
        Ok(())
    }
}
