//! Serves a scenario over HTTP/1.1. The protocol is written by hand, so that the server can also hang, close the
//! connection or truncate a body.

use std::collections::HashMap;
use std::io;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::net::TcpListener;

use super::scenario::{Fault, Received, Scenario};

const MAX_REQUEST_BYTES: usize = 1 << 20;

pub type Shared = Arc<Mutex<Scenario>>;

pub async fn listen(listener: TcpListener, scenario: Shared) {
    while let Ok((stream, _)) = listener.accept().await {
        let _ = stream.set_nodelay(true);
        tokio::spawn(converse(stream, Arc::clone(&scenario)));
    }
}

/// Answers one connection's requests until it closes.
pub async fn converse(mut stream: impl AsyncRead + AsyncWrite + Unpin, scenario: Shared) -> io::Result<()> {
    loop {
        let request = read_request(&mut stream).await?;
        let (reply, latency) = {
            let mut scenario = scenario.lock().unwrap_or_else(PoisonError::into_inner);
            let latency = if request.is_for_resource_manager() { scenario.latency_ms } else { 0 };
            (scenario.answer(request), latency)
        };
        if latency > 0 {
            tokio::time::sleep(Duration::from_millis(latency)).await;
        }
        let sent = match reply.fault {
            Some(Fault::Hang) => return std::future::pending().await,
            Some(Fault::Reset) => return Ok(()),
            Some(Fault::Cut) => reply.body.len() / 2,
            None => reply.body.len(),
        };
        let headers: String = reply.headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
        let kind = if reply.headers.contains_key("Content-Type") { "" } else { "Content-Type: application/json\r\n" };
        let head = format!(
            "HTTP/1.1 {} Simulated\r\n{headers}{kind}Content-Length: {}\r\n\r\n",
            reply.status.unwrap_or(200),
            reply.body.len()
        );
        stream.write_all(&[head.as_bytes(), &reply.body[..sent]].concat()).await?;
        stream.flush().await?;
        if reply.fault.is_some() {
            return Ok(());
        }
    }
}

async fn read_request(stream: &mut (impl AsyncRead + Unpin)) -> io::Result<Received> {
    let mut bytes = Vec::with_capacity(2048);
    while bytes.len() < MAX_REQUEST_BYTES && stream.read_buf(&mut bytes).await? > 0 {
        let mut slots = [httparse::EMPTY_HEADER; 64];
        let mut head = httparse::Request::new(&mut slots);
        let httparse::Status::Complete(end) = head.parse(&bytes).map_err(io::Error::other)? else {
            continue;
        };
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        let headers: HashMap<String, String> =
            head.headers.iter().map(|header| (header.name.to_lowercase(), text(header.value))).collect();
        let length = headers.get("content-length").and_then(|length| length.parse().ok()).unwrap_or(0);
        if let Some(body) = bytes[end..].get(..length) {
            return Ok(Received::new(
                head.method.unwrap_or_default(),
                head.path.unwrap_or_default(),
                headers,
                text(body),
            ));
        }
    }
    Err(io::ErrorKind::UnexpectedEof.into())
}
