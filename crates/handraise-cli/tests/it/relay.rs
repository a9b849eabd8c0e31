//! One address for a server that gets a new port at each start. Its old port could go to another
//! test, so clients must never be left to retry that one. It can also cut its clients off.

use std::io;
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

pub(crate) struct Relay {
    pub(crate) url: String,
    server: Arc<Mutex<Option<SocketAddr>>>,
    /// The connections to that server.
    carried: Arc<Mutex<Vec<TcpStream>>>,
}

impl Relay {
    pub(crate) fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let relay = Self {
            url: format!("http://{}", listener.local_addr().unwrap()),
            server: Arc::default(),
            carried: Arc::default(),
        };
        let (server, carried) = (relay.server.clone(), relay.carried.clone());
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                if let Some(Ok(server)) = server.lock().unwrap().map(TcpStream::connect) {
                    carried.lock().unwrap().push(server.try_clone().unwrap());
                    pump(client.try_clone().unwrap(), server.try_clone().unwrap());
                    pump(server, client);
                }
            }
        });
        relay
    }

    pub(crate) fn lead_to(&self, server: Option<SocketAddr>) {
        *self.server.lock().unwrap() = server;
        self.carried.lock().unwrap().clear();
    }

    pub(crate) fn cut(&self) {
        *self.server.lock().unwrap() = None;
        self.break_connections();
    }

    /// New ones can be made at once.
    pub(crate) fn break_connections(&self) {
        for connection in self.carried.lock().unwrap().drain(..) {
            let _ = connection.shutdown(Shutdown::Both);
        }
    }
}

fn pump(mut from: TcpStream, mut to: TcpStream) {
    thread::spawn(move || {
        let _ = to.set_nodelay(true);
        let _ = io::copy(&mut from, &mut to);
        let _ = to.shutdown(Shutdown::Both);
    });
}
