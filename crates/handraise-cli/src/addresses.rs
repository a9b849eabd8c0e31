//! Where a server listens, and at which address people find it.

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::str::FromStr;

use anyhow::{Context as _, Result};
use handraise_web::Server;
use serde::Deserialize;

/// "HAND" on a phone's keypad.
pub(crate) const USUAL_PORT: u16 = 4263;

/// An address to listen on, which may leave its port open.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "toml::Value")]
pub(crate) struct Listen {
    ip: IpAddr,
    port: Option<u16>,
}

impl Listen {
    pub(crate) const LOOPBACK: Self = Self {
        ip: IpAddr::V4(Ipv4Addr::LOCALHOST),
        port: None,
    };

    pub(crate) fn has_port(self) -> bool {
        self.port.is_some()
    }

    /// The same address with the usual port, unless it names one.
    pub(crate) fn fixed(self) -> SocketAddr {
        SocketAddr::new(self.ip, self.port.unwrap_or(USUAL_PORT))
    }

    /// With no port given, it takes `usual`, or any free port when that is taken.
    pub(crate) fn bind(self, usual: u16) -> Result<Server> {
        let address = SocketAddr::new(self.ip, self.port.unwrap_or(usual));
        let server = match Server::bind(address) {
            Err(error) if error.kind() == io::ErrorKind::AddrInUse && self.port.is_none() => {
                Server::bind(SocketAddr::new(self.ip, 0))
            }
            bound => bound,
        };
        server.with_context(|| {
            format!("could not listen on {address} (--listen names another address)")
        })
    }
}

impl FromStr for Listen {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let address = match text.trim().strip_prefix("localhost") {
            Some(port) if port.is_empty() || port.starts_with(':') => format!("127.0.0.1{port}"),
            _ => text.trim().to_owned(),
        };
        let with_port = |ip, port| Self { ip, port };
        (address.parse().map(|socket: SocketAddr| with_port(socket.ip(), Some(socket.port()))))
            .or_else(|_| address.trim_matches(['[', ']']).parse().map(|ip| with_port(ip, None)))
            .or_else(|_| address.parse().map(|port| with_port(Self::LOOPBACK.ip, Some(port))))
            .map_err(|_| format!(
                "{text:?} is no address to listen on: write an IP address, a port or both, as in 127.0.0.1:{USUAL_PORT} or 0.0.0.0"
            ))
    }
}

impl TryFrom<toml::Value> for Listen {
    type Error = String;

    fn try_from(value: toml::Value) -> Result<Self, String> {
        match value {
            toml::Value::String(text) => text.parse(),
            port => port.to_string().parse(),
        }
    }
}

/// The address that works on this machine.
pub(crate) fn local(bound: SocketAddr) -> SocketAddr {
    let ip = match bound.ip() {
        IpAddr::V4(Ipv4Addr::UNSPECIFIED) => Ipv4Addr::LOCALHOST.into(),
        IpAddr::V6(Ipv6Addr::UNSPECIFIED) => Ipv6Addr::LOCALHOST.into(),
        ip => ip,
    };
    SocketAddr::new(ip, bound.port())
}

/// The address that a phone is most likely to reach.
pub(crate) fn outside(bound: SocketAddr) -> SocketAddr {
    if !bound.ip().is_unspecified() {
        return bound;
    }
    let interfaces = if_addrs::get_if_addrs().unwrap_or_default();
    let interfaces = interfaces
        .iter()
        .map(|interface| (interface.name.as_str(), interface.ip()));
    likeliest(interfaces).map_or_else(|| local(bound), |ip| SocketAddr::new(ip, bound.port()))
}

/// Whether one of this machine's interfaces has this address.
pub(crate) fn is_own(ip: IpAddr) -> bool {
    let interfaces = if_addrs::get_if_addrs().unwrap_or_default();
    interfaces.iter().any(|interface| interface.ip() == ip)
}

/// The local network before any other, and the bridges of containers last.
fn likeliest<'a>(interfaces: impl Iterator<Item = (&'a str, IpAddr)>) -> Option<IpAddr> {
    const VIRTUAL: [&str; 6] = ["docker", "br-", "bridge", "veth", "virbr", "vmnet"];
    let usable = interfaces.filter_map(|(name, ip)| match ip {
        IpAddr::V4(ip) if !ip.is_loopback() && !ip.is_link_local() => Some((name, ip)),
        _ => None,
    });
    let rank = |&(name, ip): &(&str, Ipv4Addr)| {
        (
            VIRTUAL.iter().any(|start| name.starts_with(start)),
            !ip.is_private(),
        )
    };
    usable.min_by_key(rank).map(|(_, ip)| ip.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_may_leave_out_its_ip_or_its_port() {
        for (text, ip, port) in [
            ("0.0.0.0:80", "0.0.0.0", Some(80)),
            ("0.0.0.0", "0.0.0.0", None),
            ("8080", "127.0.0.1", Some(8080)),
            ("localhost:0", "127.0.0.1", Some(0)),
            ("[::1]:80", "::1", Some(80)),
            ("[::]", "::", None),
        ] {
            let ip = ip.parse().unwrap();
            assert_eq!(text.parse(), Ok(Listen { ip, port }), "{text}");
        }
        // `:80` means every interface to some programs and loopback to others.
        for text in ["", ":80", "70000", "localhost80", "http://127.0.0.1:80"] {
            assert!(text.parse::<Listen>().is_err(), "{text}");
        }
    }

    #[test]
    fn a_phone_is_sent_to_the_local_network() {
        let interfaces = [
            ("lo", "127.0.0.1"),
            ("docker0", "172.17.0.1"),
            ("tailscale0", "100.64.0.7"),
            ("wlan0", "192.168.1.20"),
        ];
        let pick = |count| {
            let some = interfaces[..count]
                .iter()
                .map(|&(name, ip)| (name, ip.parse().unwrap()));
            likeliest(some).map(|ip| ip.to_string())
        };
        assert_eq!(pick(4).unwrap(), "192.168.1.20");
        assert_eq!(pick(3).unwrap(), "100.64.0.7");
        assert_eq!(pick(1), None);
    }
}
