//! Finds the addresses of a host.

use std::io;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};

use hickory_resolver::config::{
    LookupIpStrategy, NameServerConfig, ResolveHosts, ResolverConfig, ServerOrderingStrategy,
};
use hickory_resolver::net::NetError;
use hickory_resolver::net::runtime::TokioRuntimeProvider;
use hickory_resolver::proto::op::Query;
use hickory_resolver::proto::rr::{Name, RecordType};
use hickory_resolver::{Hosts, TokioResolver};

/// Linux does not use the system's resolver: a static glibc loads the modules that the host's nsswitch.conf names, and
/// crashes on some, such as myhostname.
const USES_SYSTEM_RESOLVER: bool = !cfg!(target_os = "linux");

/// The DNS resolver that reqwest uses.
pub struct DnsResolver;

impl reqwest::dns::Resolve for DnsResolver {
    fn resolve(&self, name: reqwest::dns::Name) -> reqwest::dns::Resolving {
        Box::pin(async move {
            let addresses = addresses_of(name.as_str()).await?.into_iter();
            // reqwest replaces port 0 with the URL's port.
            Ok(Box::new(addresses.map(|address| SocketAddr::new(address, 0))) as reqwest::dns::Addrs)
        })
    }
}

/// Nothing is cached, since the user is often waiting for a DNS record to change.
pub async fn addresses_of(host: &str) -> io::Result<Vec<IpAddr>> {
    if USES_SYSTEM_RESOLVER {
        return Ok(tokio::net::lookup_host((host, 0)).await?.map(|address| address.ip()).collect());
    }
    let name = Name::from_str_relaxed(host).map_err(io::Error::other)?;
    let from_hosts_file = look_up_in_hosts_file(&name);
    if !from_hosts_file.is_empty() {
        return Ok(from_hosts_file);
    }
    match build_resolver().map_err(io::Error::other)?.lookup_ip(name).await {
        Ok(found) => Ok(found.iter().collect()),
        Err(error) if error.is_no_records_found() => Err(io::Error::other("the name server knows no such host")),
        Err(NetError::Io(error)) => Err(error.raw_os_error().map_or(error.kind().into(), io::Error::from_raw_os_error)),
        Err(error) => Err(io::Error::other(error.to_string())),
    }
}

/// The hosts file is read here because hickory would ask a name server for the address family (IPv4 or IPv6) that the
/// file lacks, and so bypass the file.
fn look_up_in_hosts_file(name: &Name) -> Vec<IpAddr> {
    let hosts = Hosts::from_system().unwrap_or_default();
    let look_up = |kind| hosts.lookup_static_host(&Query::query(name.clone(), kind));
    let mut addresses = Vec::new();
    for found in [RecordType::A, RecordType::AAAA].into_iter().filter_map(look_up) {
        addresses.extend(found.answers().iter().filter_map(|record| record.data.ip_addr()));
    }
    addresses
}

/// Builds a resolver for the system's name servers. It resolves `localhost` and its subdomains without asking a server.
fn build_resolver() -> Result<TokioResolver, NetError> {
    // Without a resolv.conf, the name server on localhost is used, as glibc does.
    let mut builder = TokioResolver::builder_tokio().unwrap_or_else(|_| {
        let config = ResolverConfig::from_name_servers(vec![NameServerConfig::udp_and_tcp(Ipv4Addr::LOCALHOST.into())]);
        TokioResolver::builder_with_config(config, TokioRuntimeProvider::default())
    });
    let options = builder.options_mut();
    (options.use_hosts_file, options.ip_strategy) = (ResolveHosts::Never, LookupIpStrategy::Ipv4AndIpv6);
    // Servers are asked one at a time and in order, since the first may have a private address for a name that the
    // second resolves to a public one.
    (options.server_ordering_strategy, options.num_concurrent_reqs) = (ServerOrderingStrategy::UserProvidedOrder, 1);
    builder.build()
}
