//! A name server on loopback.

use hickory_resolver::proto::op::{Message, ResponseCode};
use hickory_resolver::proto::rr::rdata::{CNAME, NS, TXT};
use hickory_resolver::proto::rr::{Name, RData, Record};
use tokio::net::UdpSocket;

use super::World;

/// Parses `NAME VALUE`. The value is an address, a name that ends in a dot (CNAME), `NS` for a referral, or
/// `|`-separated text (TXT).
fn record(line: &str) -> Record {
    let (name, value) = line.split_once(' ').unwrap();
    let data = match value.parse::<std::net::IpAddr>() {
        Ok(address) => address.into(),
        Err(_) if value == "NS" => RData::NS(NS(Name::from_ascii("ns.example.test.").unwrap())),
        Err(_) if value.ends_with('.') => RData::CNAME(CNAME(Name::from_ascii(value).unwrap())),
        Err(_) => RData::TXT(TXT::try_new(value.split('|').map(str::as_bytes)).unwrap()),
    };
    Record::from_rdata(Name::from_ascii(name).unwrap(), 3600, data)
}

impl World {
    /// Each query takes the next answer, and the last answer repeats. An empty answer is NXDOMAIN. Returns `IP:PORT`.
    pub fn serve_dns(&self, answers: &[&[&str]]) -> String {
        let socket = self.runtime.block_on(UdpSocket::bind("127.0.0.1:0")).unwrap();
        let address = socket.local_addr().unwrap().to_string();
        let mut answers: Vec<Vec<Record>> =
            answers.iter().rev().map(|lines| lines.iter().map(|line| record(line)).collect()).collect();
        self.runtime.spawn(async move {
            let mut bytes = [0; 4096];
            while let Ok((length, peer)) = socket.recv_from(&mut bytes).await {
                let query = Message::from_vec(&bytes[..length]).unwrap();
                let mut response = Message::response(query.metadata.id, query.metadata.op_code);
                response.queries = query.queries;
                response.answers = if answers.len() > 1 { answers.pop().unwrap() } else { answers[0].clone() };
                response.metadata.recursion_available = true;
                if response.answers.is_empty() {
                    response.metadata.response_code = ResponseCode::NXDomain;
                }
                if response.answers.iter().any(|record| matches!(record.data, RData::NS(_))) {
                    response.authorities = std::mem::take(&mut response.answers);
                }
                socket.send_to(&response.to_vec().unwrap(), peer).await.unwrap();
            }
        });
        address
    }
}
