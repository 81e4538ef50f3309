//! A web server that answers any request as a messaging API would, and takes other bytes too.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use http_body_util::{BodyExt, Full, Limited};
use hyper::body::{Bytes, Incoming};
use hyper::header::{CONTENT_TYPE, HOST, RETRY_AFTER};
use hyper::{Request, Response};
use hyper_util::rt::TokioIo;
use percent_encoding::percent_decode;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;
use tokio::time::timeout;
use tokio_rustls::TlsAcceptor;

use super::capture::Capture;
use crate::{Conduct, Message};

pub const PORTS: [u16; 5] = [80, 8000, 8080, 443, 8443];
const MAX_BODY_BYTES: usize = 8 << 20;
const TLS_HANDSHAKE: u8 = 0x16;
/// A client that is quiet for so long waits for the server to speak.
const PAUSE: Duration = Duration::from_millis(1500);
const ACCEPTED: &str = r#"{"ok":true,"success":true,"id":"fixture","sid":"fixture","status":"queued","access_token":"fixture"}"#;
const REFUSED: &str = r#"{"ok":false,"success":false,"status":"failed","error":"refused","errors":[{"message":"refused"}]}"#;
const BROKEN: &str = r#"{"error":"internal error"}"#;

pub async fn serve(
    capture: &Arc<Capture>,
    acceptor: &TlsAcceptor,
    further_ports: &[u16],
) -> io::Result<()> {
    for &port in PORTS.iter().chain(further_ports) {
        let acceptor = acceptor.clone();
        capture
            .listen(port, move |stream, capture| unwrap(stream, acceptor.clone(), capture))
            .await?;
    }
    Ok(())
}

async fn unwrap(stream: TcpStream, acceptor: TlsAcceptor, capture: Arc<Capture>) -> io::Result<()> {
    let address = stream.local_addr()?;
    let place = format!("{}:{}", capture.host_of(address.ip()), address.port());
    let mut first = [0];
    drop(timeout(PAUSE, stream.peek(&mut first)).await);
    match first[0] {
        TLS_HANDSHAKE => converse(acceptor.accept(stream).await?, "https", &place, capture).await,
        0 => take_bytes(stream, &place, &capture).await,
        _ => converse(stream, "http", &place, capture).await,
    }
}

async fn converse(
    stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
    scheme: &'static str,
    place: &str,
    capture: Arc<Capture>,
) -> io::Result<()> {
    let mut stream = BufReader::with_capacity(1 << 16, stream);
    let opening = stream.fill_buf().await?;
    let methods = ["GET ", "POST ", "PUT ", "PATCH ", "DELETE ", "HEAD ", "OPTIONS "];
    if !methods.iter().any(|method| opening.starts_with(method.as_bytes())) {
        return take_bytes(stream, place, &capture).await;
    }
    let service =
        hyper::service::service_fn(move |request| answer(request, scheme, Arc::clone(&capture)));
    let mut server = hyper::server::conn::http1::Builder::new();
    // A client may close its side as soon as it has written.
    server
        .half_close(true)
        .serve_connection(TokioIo::new(stream), service)
        .await
        .map_err(io::Error::other)
}

async fn take_bytes(
    mut stream: impl AsyncRead + AsyncWrite + Unpin,
    place: &str,
    capture: &Capture,
) -> io::Result<()> {
    let greeting =
        capture.replies.iter().find(|reply| reply.to.is_empty()).map(|reply| reply.body.clone());
    drop(stream.write_all(greeting.unwrap_or_default().as_bytes()).await);
    let mut bytes = Vec::new();
    while bytes.len() < MAX_BODY_BYTES
        && timeout(PAUSE / 5, stream.read_buf(&mut bytes))
            .await
            .is_ok_and(|read| read.is_ok_and(|count| count > 0))
    {}
    capture.inspect(place.rsplit_once(':').map_or(place, |(host, _)| host), &bytes);
    capture.note_message(Message {
        method: "tcp".to_owned(),
        address: place.to_owned(),
        content: String::from_utf8_lossy(&bytes).into_owned(),
        was_accepted: true,
        ..Message::default()
    });
    stream.shutdown().await
}

async fn receive(request: Request<Incoming>, scheme: &str, capture: &Capture) -> Message {
    let (head, body) = request.into_parts();
    let header = |name: &str| head.headers.get(name).and_then(|value| value.to_str().ok());
    let authority = header(HOST.as_str()).unwrap_or_default();
    let host = authority.split(':').next().unwrap_or_default();
    let body = Limited::new(body, MAX_BODY_BYTES)
        .collect()
        .await
        .map(|body| body.to_bytes())
        .unwrap_or_default();
    capture.note_host(host);
    let mut outside_body = head.uri.to_string().into_bytes();
    head.headers.values().for_each(|value| outside_body.extend([b" ", value.as_bytes()].concat()));
    capture.inspect(host, &outside_body);
    capture.inspect(host, &body);

    let is_form = header(CONTENT_TYPE.as_str()).is_some_and(|kind| kind.contains("urlencoded"));
    let content = if is_form {
        percent_decode(&body).decode_utf8_lossy()
    } else {
        String::from_utf8_lossy(&body)
    };
    Message {
        method: head.method.to_string(),
        address: format!(
            "{scheme}://{authority}{}",
            percent_decode(head.uri.to_string().as_bytes()).decode_utf8_lossy()
        ),
        content: content.into_owned(),
        idempotency: header("idempotency-key")
            .or_else(|| header("x-idempotency-key"))
            .map(str::to_owned),
        ..Message::default()
    }
}

async fn answer(
    request: Request<Incoming>,
    scheme: &str,
    capture: Arc<Capture>,
) -> io::Result<Response<Full<Bytes>>> {
    let message = receive(request, scheme, &capture).await;
    let asked = message
        .program()
        .map_or(message.address.clone(), |program| format!("{program} {}", message.content));
    let scripted = capture.replies.iter().find(|reply| asked.contains(&reply.to));
    let is_delivery = message.is_delivery();
    let (status, body, was_accepted) = match capture.conduct() {
        Conduct::Refuse(status) if is_delivery => (status, REFUSED, false),
        Conduct::AcceptAndFail(status) if is_delivery => {
            capture.recover();
            (status, BROKEN, true)
        }
        Conduct::RefuseLookups if !is_delivery && scripted.is_some() => (503, BROKEN, false),
        Conduct::FailInBody if is_delivery => {
            (200, scripted.and_then(|it| it.failure.as_deref()).unwrap_or(REFUSED), false)
        }
        _ => {
            let status = scripted.and_then(|reply| reply.status).unwrap_or(200);
            (status, scripted.map_or(ACCEPTED, |reply| &reply.body), status < 400)
        }
    };
    capture.note_message(Message { was_accepted, ..message });
    if let Some(silence) = is_delivery.then(|| capture.silence()).flatten() {
        tokio::time::sleep(silence).await;
        return Err(io::ErrorKind::TimedOut.into());
    }
    capture.pause_if_slow().await;
    let response = Response::builder()
        .status(status)
        .header(CONTENT_TYPE, "application/json")
        .header(RETRY_AFTER, "0");
    response.body(Full::from(body.to_owned())).map_err(io::Error::other)
}
