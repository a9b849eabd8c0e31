//! One address for a server that gets a new port at each start. Its old port could go to another
//! test, so clients must never be left to retry that one.

use std::io;
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

pub(super) struct Relay {
    pub(super) url: String,
    server: Arc<Mutex<Option<SocketAddr>>>,
}

impl Relay {
    pub(super) fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let relay = Self {
            url: format!("http://{}", listener.local_addr().unwrap()),
            server: Arc::default(),
        };
        let server = relay.server.clone();
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                if let Some(Ok(server)) = server.lock().unwrap().map(TcpStream::connect) {
                    pump(client.try_clone().unwrap(), server.try_clone().unwrap());
                    pump(server, client);
                }
            }
        });
        relay
    }

    pub(super) fn lead_to(&self, server: Option<SocketAddr>) {
        *self.server.lock().unwrap() = server;
    }
}

fn pump(mut from: TcpStream, mut to: TcpStream) {
    thread::spawn(move || {
        let _ = to.set_nodelay(true);
        let _ = io::copy(&mut from, &mut to);
        let _ = to.shutdown(Shutdown::Both);
    });
}
