//! A mail server that accepts any login, and delivers nothing.

use std::io;
use std::sync::Arc;

use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};
use tokio_rustls::TlsAcceptor;

use super::capture::Capture;
use crate::{Conduct, Message};

pub const PORTS: [u16; 5] = [25, 587, 1025, 2525, TLS_PORT];
const TLS_PORT: u16 = 465;
const GREETING: &[u8] = b"220 sandbox ESMTP\r\n";
const MAX_LINE_BYTES: u64 = 64 << 10;
const MAX_RECIPIENTS: usize = 1000;

pub async fn serve(capture: &Arc<Capture>, acceptor: &TlsAcceptor) -> io::Result<()> {
    for port in PORTS {
        let acceptor = acceptor.clone();
        let talk = move |mut stream: tokio::net::TcpStream, capture: Arc<Capture>| {
            let acceptor = acceptor.clone();
            async move {
                let host = &capture.host_of(stream.local_addr()?.ip());
                if port != TLS_PORT {
                    stream.write_all(GREETING).await?;
                    if !Session::new(&mut stream, host, &capture).converse(true).await? {
                        return Ok(());
                    }
                }
                let mut stream = acceptor.accept(stream).await?;
                if port == TLS_PORT {
                    stream.write_all(GREETING).await?;
                }
                Session::new(&mut stream, host, &capture).converse(false).await?;
                stream.shutdown().await
            }
        };
        capture.listen(port, talk).await?;
    }
    Ok(())
}

struct Session<'c, S> {
    stream: BufReader<S>,
    host: &'c str,
    capture: &'c Capture,
    recipients: Vec<String>,
}

impl<'c, S: AsyncRead + AsyncWrite + Unpin> Session<'c, S> {
    fn new(stream: S, host: &'c str, capture: &'c Capture) -> Self {
        Self { stream: BufReader::new(stream), host, capture, recipients: Vec::new() }
    }

    async fn line(&mut self) -> io::Result<String> {
        let mut line = Vec::new();
        match (&mut self.stream).take(MAX_LINE_BYTES).read_until(b'\n', &mut line).await? {
            0 => Err(io::ErrorKind::UnexpectedEof.into()),
            _ => Ok(String::from_utf8_lossy(&line).trim_end_matches(['\r', '\n']).to_owned()),
        }
    }

    async fn say(&mut self, reply: &str) -> io::Result<()> {
        self.stream.write_all(format!("{reply}\r\n").as_bytes()).await?;
        self.stream.flush().await
    }

    /// Talks until the client leaves, or until it asks for TLS, which gives true.
    async fn converse(mut self, offers_tls: bool) -> io::Result<bool> {
        loop {
            let line = self.line().await?;
            let words: Vec<_> = line.split_whitespace().map(str::to_uppercase).collect();
            let reply = match words.first().map_or("", String::as_str) {
                "EHLO" if offers_tls => {
                    "250-sandbox\r\n250-STARTTLS\r\n250-8BITMIME\r\n250-SMTPUTF8\r\n250 AUTH PLAIN LOGIN"
                }
                "EHLO" => "250-sandbox\r\n250-8BITMIME\r\n250-SMTPUTF8\r\n250 AUTH PLAIN LOGIN",
                "STARTTLS" if offers_tls => return self.say("220 ready").await.map(|()| true),
                "QUIT" => return self.say("221 bye").await.map(|()| false),
                "AUTH" => self.log_in(&words).await?,
                "MAIL" | "RSET" => {
                    self.recipients.clear();
                    "250 ok"
                }
                "RCPT" => self.add_recipient(&line),
                "DATA" if self.recipients.is_empty() => "554 no valid recipients",
                "DATA" => self.receive().await?,
                "HELO" | "NOOP" => "250 ok",
                _ => "502 not implemented",
            };
            self.say(reply).await?;
        }
    }

    async fn log_in(&mut self, words: &[String]) -> io::Result<&'static str> {
        // The challenges are "Username:" and "Password:" in base64.
        let challenges: &[&str] = if words.get(1).is_some_and(|it| it == "LOGIN") {
            &["334 VXNlcm5hbWU6", "334 UGFzc3dvcmQ6"]
        } else {
            &["334 "]
        };
        for challenge in challenges.iter().skip(usize::from(words.len() > 2)) {
            self.say(challenge).await?;
            self.line().await?;
        }
        Ok("235 authenticated")
    }

    fn add_recipient(&mut self, line: &str) -> &'static str {
        let recipient = line
            .split_once(':')
            .and_then(|(_, rest)| rest.split_whitespace().next())
            .unwrap_or_default()
            .trim_matches(['<', '>']);
        let refusal = match self.capture.conduct() {
            Conduct::Refuse(429) => Some("450 too many messages, try again later"),
            Conduct::Refuse(400..500) => Some("550 mailbox unavailable"),
            Conduct::RefuseCopies if !self.recipients.is_empty() => Some("550 mailbox unavailable"),
            _ => (self.recipients.len() >= MAX_RECIPIENTS).then_some("452 too many recipients"),
        };
        if let Some(refusal) = refusal {
            self.note(vec![recipient.to_owned()], String::new(), false);
            return refusal;
        }
        self.recipients.push(recipient.to_owned());
        "250 ok"
    }

    async fn receive(&mut self) -> io::Result<&'static str> {
        self.say("354 go ahead").await?;
        let mut content = String::new();
        while let Some(line) = Some(self.line().await?).filter(|line| line != ".") {
            if (content.len() as u64) < MAX_LINE_BYTES {
                content.extend([line.as_str(), "\n"]);
            }
        }
        let recipients = std::mem::take(&mut self.recipients);
        self.capture.inspect(self.host, content.as_bytes());
        // Without its head, the encoded body of a mail stands alone.
        self.capture.inspect(self.host, content.replace("\n\n", " ").as_bytes());
        let is_refused = matches!(self.capture.conduct(), Conduct::Refuse(_));
        self.note(recipients, content, !is_refused);
        if let Some(silence) = self.capture.silence() {
            drop(tokio::time::timeout(silence, self.stream.read_to_end(&mut Vec::new())).await);
            return Err(io::ErrorKind::TimedOut.into());
        }
        self.capture.pause_if_slow().await;
        Ok(if is_refused { "554 transaction failed" } else { "250 queued" })
    }

    fn note(&self, recipients: Vec<String>, content: String, was_accepted: bool) {
        let (method, address) = ("smtp".to_owned(), self.host.to_owned());
        self.capture.note_message(Message {
            method,
            address,
            recipients,
            content,
            was_accepted,
            idempotency: None,
        });
    }
}
