//! A link on loopback that is as slow as a distant one.
//!
//! `bench-link PORT MILLISECONDS` prints a port of its own, and leads that to `PORT`. Each round
//! trip then takes that much longer, however many are under way.

use std::io::{self, Read as _, Write as _};
use std::net::{Ipv4Addr, Shutdown, TcpListener, TcpStream};
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};

fn main() -> Result<()> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [port, delay] = &arguments[..] else {
        bail!("usage: bench-link PORT MILLISECONDS");
    };
    let (port, delay): (u16, _) = (port.parse()?, Duration::from_millis(delay.parse()?));
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
    println!("{}", listener.local_addr()?.port());
    for near in listener.incoming() {
        let (near, far) = (near?, TcpStream::connect((Ipv4Addr::LOCALHOST, port))?);
        near.set_nodelay(true)?;
        far.set_nodelay(true)?;
        let (mut from, mut to) = (near.try_clone()?, far.try_clone()?);
        thread::spawn(move || io::copy(&mut from, &mut to).and(to.shutdown(Shutdown::Both)));
        thread::spawn(move || delayed(far, near, delay));
    }
    Ok(())
}

fn delayed(mut from: TcpStream, mut to: TcpStream, delay: Duration) {
    let (sender, under_way) = mpsc::channel::<(Instant, Vec<u8>)>();
    thread::spawn(move || {
        for (due, bytes) in under_way {
            thread::sleep(due.saturating_duration_since(Instant::now()));
            to.write_all(&bytes)?;
        }
        to.shutdown(Shutdown::Both)
    });
    let mut buffer = vec![0; 1 << 16];
    while let Ok(length @ 1..) = from.read(&mut buffer) {
        let bytes = buffer[..length].to_vec();
        if sender.send((Instant::now() + delay, bytes)).is_err() {
            return;
        }
    }
}
