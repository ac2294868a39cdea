//! Messages for a read that got no answer.

use crate::model::observation::ProbeDetail;
use crate::model::trouble::{CertificateFlaw, Trouble};
use crate::text::duration::display;
use crate::text::{Problem, first_few, one_line, shown};

const REACH_THE_TOKEN_SERVICE: &str = "check that the token service can be reached; a managed identity works only on an Azure host, so elsewhere use --auth cli";
const ASK_FOR_LESS: &str = "ask for less: one resource, a $filter, or a smaller page";
const NARROW_THE_LIST: &str = "narrow the list with a $filter, or name the resources";
const REACH_THE_NAME_SERVER: &str = "check that the name server can be reached from here";

pub fn explain(trouble: &Trouble) -> Problem {
    match trouble {
        Trouble::Silence(limit) => Problem::new(format!("no complete answer came within {}", display(*limit))),
        Trouble::CutOff => Problem::new("no answer came before the deadline"),
        Trouble::StillQueued => Problem::new("its request was still queued at the deadline")
            .hint("requests are paced, for Resource Manager at about 25 a second: allow a longer --timeout"),
        Trouble::Throttled => Problem::new("the service is throttling this caller"),
        Trouble::NameNotFound { host, cause } => Problem::new(format!("the name {host} cannot be looked up: {cause}"))
            .hint("check the spelling, the DNS of this network, and the name of any proxy"),
        Trouble::CannotConnect { host, cause } => Problem::new(format!("cannot connect to {host}: {cause}"))
            .hint("check the firewall, the route and any HTTPS_PROXY"),
        Trouble::ConnectionBroke { host, cause } => Problem::new(format!("the connection to {host} broke: {cause}")),
        Trouble::Certificate { host, flaw } => certificate(host, flaw),
        Trouble::OutOfFiles => {
            Problem::new("the request could not be sent, as this process may open no more files or sockets")
                .hint("raise the limit, for example with `ulimit -n 1024`")
        }
        Trouble::TooLarge => Problem::new("the answer is larger than the limit of 16 MiB").hint(ASK_FOR_LESS),
        Trouble::TooDense => {
            Problem::new("the answer holds too many values to fit the limit of 256 MiB of memory").hint(ASK_FOR_LESS)
        }
        Trouble::Undecodable(coding) => {
            Problem::new(format!("the answer's body is compressed as {}, and cannot be unpacked", shown(coding)))
                .hint("only gzip and deflate are read: check any Accept-Encoding header, and any proxy")
        }
        Trouble::NotJson => Problem::new("the answer is a 200 that is not complete JSON")
            .hint("a proxy or sign-in page may be answering in Azure's place"),
        Trouble::NextPageElsewhere => {
            Problem::new("the list's next page is on another host, where the token may not go").hint(NARROW_THE_LIST)
        }
        Trouble::EndlessPages => {
            Problem::new("the list's pages repeat, or pass the limit of 1,000").hint(NARROW_THE_LIST)
        }
        Trouble::PageWithoutElements => Problem::new("a page of the list has no `value`"),
        Trouble::PageGone => Problem::new("a later page of the list is gone"),
        Trouble::ActionUnfinished => Problem::new("Azure accepted the action, but had not finished it by the deadline"),
        Trouble::ActionElsewhere => Problem::new("the action's result is on another host, where the token may not go")
            .hint("check the endpoint and any proxy"),
        Trouble::ActionGone => Problem::new("the action's result was gone before it could be read"),
        Trouble::SavedError(error) => {
            Problem::new(format!("the saved answer is an error: {error}")).hint("save the resource itself")
        }
        Trouble::SavedPage => Problem::new("the saved answer is one page of a longer list")
            .hint("save the whole list, as az's list commands do"),
        Trouble::DnsSettings(cause) => Problem::new(format!("the system's DNS settings cannot be read: {cause}"))
            .hint("name a server with --resolver"),
        Trouble::DnsLookUp(cause) => {
            Problem::new(format!("the lookup failed: {}", one_line(cause, 200))).hint(REACH_THE_NAME_SERVER)
        }
        Trouble::DnsReferral => {
            Problem::new("the name server does not answer for this name, and only refers to others")
                .hint("give --resolver a server that resolves names, or one of the zone's own")
        }
        Trouble::DnsSilence(limit) => {
            Problem::new(format!("the lookup failed: no answer within {}", display(*limit))).hint(REACH_THE_NAME_SERVER)
        }
        Trouble::NoTokenFor(audience) => Problem::new(format!(
            "STATECHECK_ACCESS_TOKEN is for Resource Manager only, and cannot be used for {audience}"
        ))
        .hint("unset it, or choose another way of signing in with --auth"),
        Trouble::NoGraph => Problem::new("Microsoft Graph's address is not known for this endpoint")
            .hint("set STATECHECK_GRAPH_ENDPOINT"),
        Trouble::SignInSilence(Some(limit)) => {
            Problem::new(format!("signing in got no answer within {}", display(*limit))).hint(REACH_THE_TOKEN_SERVICE)
        }
        Trouble::SignInSilence(None) => {
            Problem::new("signing in did not finish before the deadline").hint(REACH_THE_TOKEN_SERVICE)
        }
        Trouble::SignInBlocked { with, is_managed, cause } => {
            let problem = explain(cause).within(format!("signing in with {with} failed"));
            let is_about_reaching = !matches!(**cause, Trouble::Certificate { .. } | Trouble::TooLarge);
            if *is_managed && is_about_reaching { problem.hint(REACH_THE_TOKEN_SERVICE) } else { problem }
        }
        Trouble::SignInRefused(refusal) => refusal.problem.clone(),
    }
}

fn certificate(host: &str, flaw: &CertificateFlaw) -> Problem {
    let it = |words: &str| Problem::new(format!("the certificate of {host} {words}"));
    match flaw {
        CertificateFlaw::UntrustedIssuer => it("is from an issuer that is not trusted")
            .hint("for a private CA or an inspecting proxy, put its certificate in SSL_CERT_FILE"),
        CertificateFlaw::Expired => it("has expired").hint("renew the certificate, or check this machine's clock"),
        CertificateFlaw::NotValidYet => it("is not valid yet").hint("check this machine's clock"),
        CertificateFlaw::OtherName => {
            it("is for another name").hint("bind a certificate that has this host name as a subjectAltName")
        }
        CertificateFlaw::UnknownAlgorithm => it("is signed in a way that cannot be verified, such as with SHA-1")
            .hint("issue it again, with RSA and SHA-256 or with ECDSA and the hash of its curve's size"),
        CertificateFlaw::NotForServers => {
            it("is not meant for a server").hint("issue it again, for server authentication")
        }
        CertificateFlaw::Other(flaw) => it(&format!("is not valid: {flaw}"))
            .hint("check the certificate that the server presents; a private CA goes in SSL_CERT_FILE"),
    }
}

pub fn probe_detail(probe_detail: &ProbeDetail) -> String {
    match probe_detail {
        ProbeDetail::ErrorCodes(codes) => codes.join(" / "),
        ProbeDetail::Addresses(addresses) => first_few(addresses.iter().cloned(), ", "),
        ProbeDetail::UnreadBody(_) => "its body could not be read".to_owned(),
        ProbeDetail::NoSuchName => "the name does not exist".to_owned(),
        ProbeDetail::NoSuchRecord(kind) => format!("the name has no {kind} record"),
        ProbeDetail::Socket(error) => error.clone(),
        ProbeDetail::Silence(limit) => format!("no answer within {}", display(*limit)),
    }
}
