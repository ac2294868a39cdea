//! Probes a TCP port. The port counts as closed only if the remote side refuses or does not respond, and never because
//! this machine could not attempt the connection.

use std::io::ErrorKind;
use std::time::Duration;

use futures_util::stream::{self, StreamExt};
use serde_json::json;
use tokio::net::TcpStream;
use tokio::time::timeout;
use url::Host;

use crate::http::{addresses_of, is_out_of_files};
use crate::model::observation::{Content, Fault, ProbeDetail};
use crate::model::read::TcpProbe;
use crate::model::trouble::Trouble;

const CONCURRENT_ADDRESSES: usize = 8;

pub async fn connect(probe: &TcpProbe, limit: Duration) -> Result<Content, Fault> {
    let host = probe.host.to_string();
    let look_up = async {
        match &probe.host {
            Host::Domain(name) => addresses_of(name).await,
            Host::Ipv4(address) => Ok(vec![(*address).into()]),
            Host::Ipv6(address) => Ok(vec![(*address).into()]),
        }
    };
    let addresses = match timeout(limit, look_up).await {
        Ok(Ok(addresses)) => addresses,
        Ok(Err(error)) if is_out_of_files(&error) => return Err(Fault::transient(Trouble::OutOfFiles)),
        Ok(Err(error)) => return Ok(Content::Unreachable(Trouble::NameNotFound { host, cause: error.to_string() })),
        Err(_) => return Ok(Content::Unreachable(Trouble::DnsSilence(limit))),
    };
    // The addresses are probed concurrently, so that one silent address does not hide another that answers.
    let connections = stream::iter(addresses).map(|address| timeout(limit, TcpStream::connect((address, probe.port))));
    let mut connections = connections.buffer_unordered(CONCURRENT_ADDRESSES);
    let (mut refusal, mut ran_out_of_files, mut cause) = (None, false, "it has no address".to_owned());
    while let Some(result) = connections.next().await {
        match result {
            Ok(Ok(_)) => return Ok(Content::Document(json!({"connected": true}).into(), None)),
            Ok(Err(error)) if is_a_refusal(error.kind()) => {
                refusal = Some(ProbeDetail::Socket(error.kind().to_string()))
            }
            Ok(Err(error)) if is_out_of_files(&error) => ran_out_of_files = true,
            // This is a local error, such as a missing route for IPv6. If another address can be reached, its result is
            // used for the host.
            Ok(Err(error)) => cause = error.to_string(),
            Err(_) => refusal = Some(ProbeDetail::Silence(limit)),
        }
    }
    match refusal {
        _ if ran_out_of_files => Err(Fault::transient(Trouble::OutOfFiles)),
        Some(_) => Ok(Content::Document(json!({"connected": false}).into(), refusal)),
        None => Ok(Content::Unreachable(Trouble::CannotConnect { host, cause })),
    }
}

/// Whether the error is how a host, or a firewall in front of it, rejects a connection.
fn is_a_refusal(error: ErrorKind) -> bool {
    use ErrorKind::{ConnectionRefused, ConnectionReset, HostUnreachable, TimedOut};
    matches!(error, ConnectionRefused | ConnectionReset | HostUnreachable | TimedOut)
}
