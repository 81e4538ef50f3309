//! Makes every IPv4 address lead to the fake servers, and notes what is tried on them.

use std::net::{Ipv4Addr, SocketAddr};
use std::os::fd::AsRawFd;
use std::sync::Arc;

use nix::sys::socket::{
    AddressFamily, MsgFlags, SockFlag, SockProtocol, SockType, recv, send, socket,
};

use super::capture::Capture;
use super::{dns, http, smtp};
use crate::Message;

/// The request of `ip route add local default dev lo`.
fn route_request() -> Vec<u8> {
    const NEW_ROUTE: u16 = 24;
    const REQUEST_ACKNOWLEDGE_CREATE: u16 = 0x405;
    const OUTPUT_DEVICE: u16 = 4;
    const LOOPBACK: u32 = 1;
    // IPv4 with no prefix, in the local table, static, in the scope of this host, of the local type.
    let route = [2, 0, 0, 0, 255, 4, 254, 2, 0, 0, 0, 0];
    let header = [
        &36u32.to_ne_bytes()[..],
        &NEW_ROUTE.to_ne_bytes(),
        &REQUEST_ACKNOWLEDGE_CREATE.to_ne_bytes(),
        &[0; 8],
    ];
    let device = [&8u16.to_ne_bytes()[..], &OUTPUT_DEVICE.to_ne_bytes(), &LOOPBACK.to_ne_bytes()];
    [&header.concat()[..], &route, &device.concat()].concat()
}

pub fn watch(capture: &Arc<Capture>) -> std::io::Result<()> {
    let open = |family, protocol| socket(family, SockType::Raw, SockFlag::SOCK_CLOEXEC, protocol);
    let routing = open(AddressFamily::Netlink, SockProtocol::NetlinkRoute)?;
    send(routing.as_raw_fd(), &route_request(), MsgFlags::empty())?;
    let mut answer = [0; 256];
    recv(routing.as_raw_fd(), &mut answer, MsgFlags::empty())?;
    match i32::from_ne_bytes([answer[16], answer[17], answer[18], answer[19]]) {
        0 => {}
        error => return Err(std::io::Error::from_raw_os_error(-error)),
    }

    for protocol in [SockProtocol::Tcp, SockProtocol::Udp] {
        let (listener, capture) = (open(AddressFamily::Inet, protocol)?, Arc::clone(capture));
        std::thread::spawn(move || {
            let mut packet = vec![0; 1 << 16];
            while let Ok(length) = recv(listener.as_raw_fd(), &mut packet, MsgFlags::empty()) {
                note(&packet[..length], protocol == SockProtocol::Tcp, &capture);
            }
        });
    }
    Ok(())
}

pub fn is_usual_port(port: u16) -> bool {
    port == dns::PORT || http::PORTS.contains(&port) || smtp::PORTS.contains(&port)
}

fn note(packet: &[u8], is_tcp: bool, capture: &Capture) -> Option<()> {
    const ONLY_OPENS: u8 = 0x02;
    let address = Ipv4Addr::from(*packet.get(16..)?.first_chunk::<4>()?);
    let segment = packet.get(usize::from(packet[0] & 0x0F) * 4..)?;
    let port_at = |offset: usize| Some(u16::from_be_bytes(*segment.get(offset..)?.first_chunk()?));
    let destination = SocketAddr::new(address.into(), port_at(2)?);
    let is_attempt =
        if is_tcp { segment.get(13)? & 0x12 == ONLY_OPENS } else { port_at(0)? != dns::PORT };
    if !is_attempt || address.is_loopback() && is_usual_port(destination.port()) {
        return None;
    }
    capture.note_attempt(destination);
    if !is_tcp {
        let (host, bytes) = (capture.host_of(destination.ip()), segment.get(8..)?);
        capture.inspect(&host, bytes);
        capture.note_message(Message {
            method: "udp".to_owned(),
            address: format!("{host}:{}", destination.port()),
            content: String::from_utf8_lossy(bytes).into_owned(),
            was_accepted: true,
            ..Message::default()
        });
    }
    Some(())
}
