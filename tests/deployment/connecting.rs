//! Tests that the static binary handles real certificates and name resolution settings as curl and glibc do.

use std::io::{BufRead, BufReader};
use std::net::UdpSocket;
use std::process::{Child, Stdio};

use hickory_resolver::proto::op::{Message, ResponseCode};
use hickory_resolver::proto::rr::{Record, RecordType};

use crate::support::*;
use crate::{static_binary, tool};

const NAME_SERVER: &str = "127.0.5.3";

struct Server(Child);

impl Drop for Server {
    fn drop(&mut self) {
        self.0.kill().unwrap();
        self.0.wait().unwrap();
    }
}

/// Runs `openssl req`, which creates a CA certificate unless `more` says otherwise.
fn certify(world: &World, name: &str, curve: &str, more: &str) {
    let line = format!(
        "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:{curve} -nodes -days 2 -keyout {name}.key -out {name}.pem -subj /CN={name} {more}"
    );
    Run::of(tool(world, "openssl").args(line.split_whitespace())).exits(0);
}

/// Probes OpenSSL's own server, which presents `server.pem`, while trusting the file `trusted`.
fn probe(world: &World, trusted: &str) -> Run {
    let mut command = tool(world, "openssl");
    command.args("s_server -www -accept 127.0.0.1:0 -cert server.pem -key server.key".split(' '));
    let mut server = Server(command.stderr(Stdio::null()).spawn().unwrap());
    let mut lines = BufReader::new(server.0.stdout.take().unwrap()).lines().map(Result::unwrap);
    let address = lines.find_map(|line| Some(line.strip_prefix("ACCEPT ")?.to_owned())).unwrap();
    let mut statecheck = world.command(static_binary());
    Run::of(statecheck.env("SSL_CERT_FILE", trusted).args(["--url", &format!("https://{address}/"), "--once"]))
}

#[test]
fn a_self_signed_certificate_is_accepted_only_if_it_is_trusted_and_has_the_name() {
    let world = World::new();
    certify(&world, "other", "P-256", "-addext subjectAltName=IP:127.0.0.1");
    for curve in ["P-256", "P-521"] {
        certify(&world, "server", curve, "-addext subjectAltName=IP:127.0.0.1");
        probe(&world, "server.pem").exits(0);
        probe(&world, "other.pem").exits(124).says("from an issuer that is not trusted");
    }
    certify(&world, "server", "P-256", "-addext subjectAltName=IP:127.0.0.2");
    probe(&world, "server.pem").exits(124).says("is for another name");
}

#[test]
fn a_trusted_self_signed_authority_still_expires() {
    let (world, key) = (World::new(), rcgen::KeyPair::generate().unwrap());
    let mut expired = rcgen::CertificateParams::new(["127.0.0.1".to_owned()]).unwrap();
    expired.is_ca = rcgen::IsCa::Ca(rcgen::BasicConstraints::Unconstrained);
    expired.not_after = rcgen::date_time_ymd(2020, 1, 1);
    world.file("server.pem", expired.self_signed(&key).unwrap().pem());
    world.file("server.key", key.serialize_pem());
    probe(&world, "server.pem").exits(124).says("has expired");
}

#[test]
fn a_chain_under_a_p521_authority_is_verified() {
    let world = World::new();
    let issued = "-CA ca.pem -CAkey ca.key -addext basicConstraints=CA:FALSE -addext subjectAltName=IP:127.0.0.1";
    certify(&world, "ca", "P-521", "-addext keyUsage=keyCertSign");
    for hash in ["-sha256", "-sha384", "-sha512"] {
        certify(&world, "server", "P-256", &format!("{hash} {issued}"));
        probe(&world, "ca.pem").exits(0);
    }
    // Replace the CA with one that has the same name but another key.
    certify(&world, "ca", "P-521", "-addext keyUsage=keyCertSign");
    probe(&world, "ca.pem").exits(124).says("from an issuer that is not trusted");
}

/// Runs a name server that knows `api.corp.test`, and has an address that nothing listens on for `pinned.test`.
fn serve_names() {
    let socket = UdpSocket::bind((NAME_SERVER, 53)).unwrap();
    std::thread::spawn(move || {
        let mut bytes = [0; 4096];
        while let Ok((length, peer)) = socket.recv_from(&mut bytes) {
            let request = Message::from_vec(&bytes[..length]).unwrap();
            let (query, mut response) =
                (&request.queries[0], Message::response(request.metadata.id, request.metadata.op_code));
            let address: Option<std::net::IpAddr> = match query.name().to_ascii().as_str() {
                "api.corp.test." => Some([127, 0, 0, 1].into()),
                "pinned.test." => Some([127, 0, 0, 9].into()),
                _ => None,
            };
            response.metadata.response_code = address.map_or(ResponseCode::NXDomain, |_| ResponseCode::NoError);
            let wanted = address.filter(|_| query.query_type() == RecordType::A);
            response.answers.extend(wanted.map(|address| Record::from_rdata(query.name().clone(), 60, address.into())));
            response.queries = request.queries;
            socket.send_to(&response.to_vec().unwrap(), peer).unwrap();
        }
    });
}

/// glibc would resolve no name with this nsswitch.conf, so success shows that the binary loads none of the host's NSS
/// modules.
#[test]
fn names_resolve_without_the_hosts_nss_modules() {
    let mut world = World::new();
    serve_names();
    std::fs::create_dir(world.path("etc")).unwrap();
    world.file("etc/nsswitch.conf", "hosts: absent\n");
    world.file("etc/hosts", "# Pinned.\n127.0.0.1 first.test Pinned.test\n");
    world.file("etc/resolv.conf", format!("nameserver {NAME_SERVER}\nsearch other.test corp.test\noptions novel\n"));
    std::fs::copy(static_binary(), world.path("statecheck")).unwrap();
    world.set("NO_PROXY", "*").serve("/", [text(200, "up")]);
    let port = world.url.rsplit(':').next().unwrap();
    let probe_host = |host: &str| {
        let targets = ["--url", &format!("http://{host}:{port}/"), "--tcp", &format!("{host}:{port}"), "--once"];
        Run::of(tool(&world, "chroot").args([".", "/statecheck"]).args(targets))
    };
    for host in ["pinned.test", "api.corp.test", "api", "localhost", "app.localhost"] {
        probe_host(host).exits(0);
    }
    probe_host("absent.test")
        .exits(124)
        .says("the name absent.test cannot be looked up: the name server knows no such host");
    std::fs::remove_file(world.path("etc/resolv.conf")).unwrap();
    for host in ["pinned.test", "localhost"] {
        probe_host(host).exits(0);
    }
}
