//! The DNS probe. It queries a name server, and keeps only the records of the requested type.

use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use hickory_resolver::TokioResolver;
use hickory_resolver::config::{NameServerConfig, ResolveHosts, ResolverConfig};
use hickory_resolver::net::runtime::TokioRuntimeProvider;
use hickory_resolver::net::{DnsError, NetError, NoRecords};
use hickory_resolver::proto::op::ResponseCode;
use hickory_resolver::proto::rr::{RData, RecordType};
use serde_json::json;
use tokio::time::timeout;

use crate::model::observation::{Content, Fault, ProbeDetail};
use crate::model::read::{DnsProbe, Record};
use crate::model::trouble::Trouble;

/// Builds a new resolver for each poll, so that no answer is cached.
fn resolver(server: Option<SocketAddr>) -> Result<TokioResolver, NetError> {
    let Some(server) = server else {
        return TokioResolver::builder_tokio()?.build();
    };
    let mut config = NameServerConfig::udp_and_tcp(server.ip());
    config.connections.iter_mut().for_each(|connection| connection.port = server.port());
    let mut builder = TokioResolver::builder_with_config(
        ResolverConfig::from_name_servers(vec![config]),
        TokioRuntimeProvider::default(),
    );
    builder.options_mut().use_hosts_file = ResolveHosts::Never;
    builder.build()
}

pub async fn resolve(probe: &DnsProbe, limit: Duration) -> Result<Content, Fault> {
    let wanted = match probe.record {
        Record::A => RecordType::A,
        Record::Aaaa => RecordType::AAAA,
        Record::Cname => RecordType::CNAME,
        Record::Txt => RecordType::TXT,
    };
    let resolver =
        resolver(probe.resolver).map_err(|error| Fault::permanent(Trouble::DnsSettings(error.to_string())))?;
    Ok(match timeout(limit, resolver.lookup(probe.name.clone(), wanted)).await {
        Ok(Ok(lookup)) => {
            // An answer also holds the CNAME records that led to the requested records.
            let records = lookup.answers().iter().filter(|record| record.record_type() == wanted);
            let mut records: Vec<String> = records.map(|record| record_text(&record.data)).collect();
            // Servers rotate the order of their records, which must not count as a change.
            records.sort();
            let has_addresses = matches!(probe.record, Record::A | Record::Aaaa) && !records.is_empty();
            // A name with no address is neither private nor public.
            let private = has_addresses.then(|| records.iter().all(|record| record.parse().is_ok_and(is_private)));
            let probe_detail = has_addresses.then(|| ProbeDetail::Addresses(records.clone()));
            Content::Document(json!({"records": records, "private": private}).into(), probe_detail)
        }
        Ok(Err(NetError::Dns(DnsError::NoRecordsFound(answer)))) => without_records(&answer, wanted),
        Ok(Err(error)) => Content::Unreachable(Trouble::DnsLookUp(error.to_string())),
        Err(_) => Content::Unreachable(Trouble::DnsSilence(limit)),
    })
}

fn without_records(answer: &NoRecords, wanted: RecordType) -> Content {
    let probe_detail = match answer.response_code {
        ResponseCode::NXDomain => ProbeDetail::NoSuchName,
        // A server that knows the zone sends its SOA record. NS records alone are a referral to other servers.
        ResponseCode::NoError if answer.ns.is_some() && answer.soa.is_none() => {
            return Content::Unreachable(Trouble::DnsReferral);
        }
        ResponseCode::NoError => ProbeDetail::NoSuchRecord(wanted.to_string()),
        other => return Content::Unreachable(Trouble::DnsLookUp(other.to_string())),
    };
    Content::Document(json!({"records": [], "private": null}).into(), Some(probe_detail))
}

fn record_text(data: &RData) -> String {
    match data {
        RData::TXT(text) => String::from_utf8_lossy(&text.txt_data.concat()).into_owned(),
        RData::CNAME(alias) => alias.to_ascii().trim_end_matches('.').to_owned(),
        RData::A(address) => address.0.to_string(),
        RData::AAAA(address) => address.0.to_string(),
        _ => String::new(),
    }
}

/// Whether the address is in a private range that a virtual network may use: RFC 1918, RFC 6598's shared space, or IPv6
/// unique local addresses.
fn is_private(address: IpAddr) -> bool {
    match address.to_canonical() {
        IpAddr::V4(v4) => v4.is_private() || matches!(v4.octets(), [100, 64..=127, ..]),
        IpAddr::V6(v6) => v6.is_unique_local(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_ranges_of_a_virtual_network_are_private() {
        for (address, private) in [
            ("10.1.0.4", true),
            ("172.31.0.1", true),
            ("100.64.0.1", true),
            ("fd00::4", true),
            ("::ffff:10.0.0.1", true),
        ] {
            assert_eq!(is_private(address.parse().unwrap()), private, "{address}");
        }
        for address in ["172.32.0.1", "100.128.0.1", "127.0.0.1", "0.0.0.0", "169.254.0.1", "2001:db8::1"] {
            assert!(!is_private(address.parse().unwrap()), "{address}");
        }
    }
}
