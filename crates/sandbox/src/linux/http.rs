//! A web server that answers any request as a messaging API would.

use std::io;
use std::sync::Arc;

use http_body_util::{BodyExt, Full, Limited};
use hyper::body::{Bytes, Incoming};
use hyper::header::{CONTENT_TYPE, HOST};
use hyper::{Method, Request, Response};
use hyper_util::rt::TokioIo;
use percent_encoding::percent_decode;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio_rustls::TlsAcceptor;

use super::capture::Capture;
use crate::Message;

const PLAIN_PORTS: [u16; 3] = [80, 8000, 8080];
const TLS_PORTS: [u16; 2] = [443, 8443];
const MAX_BODY_BYTES: usize = 8 << 20;
const ACCEPTED: &str =
    r#"{"ok":true,"success":true,"id":"fixture","sid":"fixture","status":"queued"}"#;
const REFUSED: &str = r#"{"ok":false,"success":false,"error":"refused"}"#;

pub async fn serve(capture: &Arc<Capture>, acceptor: &TlsAcceptor) -> io::Result<()> {
    for port in PLAIN_PORTS {
        capture.listen(port, |stream, capture| converse(stream, "http", capture)).await?;
    }
    for port in TLS_PORTS {
        let acceptor = acceptor.clone();
        let talk = move |stream, capture| {
            let handshake = acceptor.accept(stream);
            async move { converse(handshake.await?, "https", capture).await }
        };
        capture.listen(port, talk).await?;
    }
    Ok(())
}

async fn converse(
    stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
    scheme: &'static str,
    capture: Arc<Capture>,
) -> io::Result<()> {
    let service =
        hyper::service::service_fn(move |request| answer(request, scheme, Arc::clone(&capture)));
    hyper::server::conn::http1::Builder::new()
        .serve_connection(TokioIo::new(stream), service)
        .await
        .map_err(io::Error::other)
}

async fn answer(
    request: Request<Incoming>,
    scheme: &str,
    capture: Arc<Capture>,
) -> Result<Response<Full<Bytes>>, hyper::http::Error> {
    let (head, body) = request.into_parts();
    let header =
        |name| head.headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default();
    let body = Limited::new(body, MAX_BODY_BYTES)
        .collect()
        .await
        .map(|body| body.to_bytes())
        .unwrap_or_default();
    let was_accepted = !capture.refuses || head.method == Method::GET;
    capture.note_host(header(HOST).split(':').next().unwrap_or_default());
    capture.note_message(Message {
        method: head.method.to_string(),
        address: format!(
            "{scheme}://{}{}",
            header(HOST),
            percent_decode(head.uri.to_string().as_bytes()).decode_utf8_lossy()
        ),
        recipients: Vec::new(),
        content: if header(CONTENT_TYPE).contains("urlencoded") {
            percent_decode(&body).decode_utf8_lossy()
        } else {
            String::from_utf8_lossy(&body)
        }
        .into_owned(),
        was_accepted,
    });
    let (status, reply) = if was_accepted { (200, ACCEPTED) } else { (400, REFUSED) };
    Response::builder()
        .status(status)
        .header(CONTENT_TYPE, "application/json")
        .body(Full::from(reply))
}
