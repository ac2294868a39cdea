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

/// A static glibc loads the modules that the host's nsswitch.conf names, and crashes on some, such as myhostname.
const ASKS_THE_SYSTEM: bool = !cfg!(target_os = "linux");

/// The DNS resolver that reqwest uses.
pub struct Names;

impl reqwest::dns::Resolve for Names {
    fn resolve(&self, name: reqwest::dns::Name) -> reqwest::dns::Resolving {
        Box::pin(async move {
            let addresses = addresses_of(name.as_str()).await?.into_iter();
            // reqwest puts in the URL's port.
            Ok(Box::new(addresses.map(|address| SocketAddr::new(address, 0))) as reqwest::dns::Addrs)
        })
    }
}

/// Nothing is cached, since a name that changes is often what is waited for.
pub async fn addresses_of(host: &str) -> io::Result<Vec<IpAddr>> {
    if ASKS_THE_SYSTEM {
        return Ok(tokio::net::lookup_host((host, 0)).await?.map(|address| address.ip()).collect());
    }
    let name = Name::from_str_relaxed(host).map_err(io::Error::other)?;
    let in_the_file = in_the_hosts_file(&name);
    if !in_the_file.is_empty() {
        return Ok(in_the_file);
    }
    match name_servers().map_err(io::Error::other)?.lookup_ip(name).await {
        Ok(found) => Ok(found.iter().collect()),
        Err(error) if error.is_no_records_found() => Err(io::Error::other("the name server knows no such host")),
        Err(NetError::Io(error)) => Err(error.raw_os_error().map_or(error.kind().into(), io::Error::from_raw_os_error)),
        Err(error) => Err(io::Error::other(error.to_string())),
    }
}

/// hickory would ask a name server for the kind of address that the file lacks, and so bypass the file.
fn in_the_hosts_file(name: &Name) -> Vec<IpAddr> {
    let hosts = Hosts::from_system().unwrap_or_default();
    let look_up = |kind| hosts.lookup_static_host(&Query::query(name.clone(), kind));
    let mut addresses = Vec::new();
    for found in [RecordType::A, RecordType::AAAA].into_iter().filter_map(look_up) {
        addresses.extend(found.answers().iter().filter_map(|record| record.data.ip_addr()));
    }
    addresses
}

/// The resolver answers for `localhost` and the names below it without asking a server.
fn name_servers() -> Result<TokioResolver, NetError> {
    // Without a resolv.conf, glibc too asks this machine.
    let mut builder = TokioResolver::builder_tokio().unwrap_or_else(|_| {
        let config = ResolverConfig::from_name_servers(vec![NameServerConfig::udp_and_tcp(Ipv4Addr::LOCALHOST.into())]);
        TokioResolver::builder_with_config(config, TokioRuntimeProvider::default())
    });
    let options = builder.options_mut();
    (options.use_hosts_file, options.ip_strategy) = (ResolveHosts::Never, LookupIpStrategy::Ipv4AndIpv6);
    // The first server may know private names that the second has public addresses for.
    (options.server_ordering_strategy, options.num_concurrent_reqs) = (ServerOrderingStrategy::UserProvidedOrder, 1);
    builder.build()
}
