//! A name server for which every name is this machine.

use std::net::Ipv4Addr;
use std::sync::Arc;

use simple_dns::rdata::{A, MX, RData};
use simple_dns::{CLASS, Packet, PacketFlag, QTYPE, ResourceRecord, TYPE};
use tokio::net::UdpSocket;

use super::capture::Capture;

pub const PORT: u16 = 53;

pub async fn serve(capture: &Arc<Capture>) -> std::io::Result<()> {
    let socket = UdpSocket::bind((Ipv4Addr::UNSPECIFIED, PORT)).await?;
    let capture = Arc::clone(capture);
    tokio::spawn(async move {
        let mut query = [0; 1500];
        while let Ok((length, client)) = socket.recv_from(&mut query).await {
            if let Some(reply) = answer(&query[..length], &capture) {
                drop(socket.send_to(&reply, client).await);
            }
        }
    });
    Ok(())
}

fn answer(query: &[u8], capture: &Capture) -> Option<Vec<u8>> {
    let query = Packet::parse(query).ok()?;
    let mut reply = Packet::new_reply(query.id());
    reply.set_flags(
        PacketFlag::AUTHORITATIVE_ANSWER
            | PacketFlag::RECURSION_DESIRED
            | PacketFlag::RECURSION_AVAILABLE,
    );
    for question in query.questions {
        let name = question.qname.to_string();
        if !name.ends_with(".arpa") {
            capture.note_host(&name);
        }
        let data = match question.qtype {
            QTYPE::TYPE(TYPE::A) => Some(RData::A(A::from(Ipv4Addr::LOCALHOST))),
            QTYPE::TYPE(TYPE::MX) => {
                Some(RData::MX(MX { preference: 0, exchange: question.qname.clone() }))
            }
            _ => None,
        };
        reply.answers.extend(
            data.map(|data| ResourceRecord::new(question.qname.clone(), CLASS::IN, 60, data)),
        );
        reply.questions.push(question);
    }
    reply.build_bytes_vec().ok()
}
