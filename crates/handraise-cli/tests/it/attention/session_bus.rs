//! Just enough of a D-Bus session bus, and of a notification service on it, to take notifications.

use std::io::{self, BufRead as _, BufReader, Read as _, Write as _};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::Path;
use std::sync::{Arc, Mutex};

/// The title and the body of each notification.
pub(crate) type Shown = Arc<Mutex<Vec<(String, String)>>>;

pub(crate) fn listen(socket: &Path) -> Shown {
    let (listener, shown) = (UnixListener::bind(socket).unwrap(), Shown::default());
    let kept = shown.clone();
    std::thread::spawn(move || {
        for client in listener.incoming().flatten() {
            let shown = kept.clone();
            std::thread::spawn(move || serve(&client, &shown));
        }
    });
    shown
}

fn serve(mut client: &UnixStream, shown: &Shown) -> io::Result<()> {
    let mut input = BufReader::new(client);
    loop {
        let mut line = String::new();
        input.read_line(&mut line)?;
        match line.trim_start_matches('\0').split_whitespace().next() {
            Some("AUTH") => client.write_all(b"OK 0123456789abcdef0123456789abcdef\r\n")?,
            Some("NEGOTIATE_UNIX_FD") => client.write_all(b"AGREE_UNIX_FD\r\n")?,
            _ => break,
        }
    }
    loop {
        let mut head = [0; 16];
        input.read_exact(&mut head)?;
        let mut fields = vec![0; number(&head, 12).next_multiple_of(8)];
        let mut body = vec![0; number(&head, 4)];
        input.read_exact(&mut fields)?;
        input.read_exact(&mut body)?;
        let calls =
            |method: &str| String::from_utf8_lossy(&fields).contains(&format!("\0{method}\0"));
        let (signature, value) = if calls("Hello") {
            ("s", string(":1.1"))
        } else if calls("GetCapabilities") {
            let markup = string("body-markup");
            ("as", [bytes(markup.len()), markup].concat())
        } else if calls("Notify") {
            shown.lock().unwrap().push(title_and_body(&body));
            ("u", bytes(1))
        } else {
            ("", Vec::new())
        };
        // Two header fields: the serial that this replies to, and the value's signature.
        let length = [signature.len() as u8];
        let fields = [
            b"\x05\x01u\0",
            &head[8..12],
            b"\x08\x01g\0",
            &length,
            signature.as_bytes(),
            b"\0",
        ]
        .concat();
        let mut reply = [
            b"l\x02\0\x01".to_vec(),
            bytes(value.len()),
            bytes(1),
            bytes(fields.len()),
            fields,
        ]
        .concat();
        reply.resize(reply.len().next_multiple_of(8), 0);
        client.write_all(&[reply, value].concat())?;
    }
}

/// The arguments start with the application, an id to replace, the icon, the title and the body.
fn title_and_body(arguments: &[u8]) -> (String, String) {
    let read = |at: usize| {
        let end = at + 4 + number(arguments, at);
        (
            String::from_utf8(arguments[at + 4..end].to_vec()).unwrap(),
            (end + 1).next_multiple_of(4),
        )
    };
    let (_, at) = read(0);
    let (_, at) = read(at + 4);
    let (title, at) = read(at);
    (title, read(at).0)
}

fn number(bytes: &[u8], at: usize) -> usize {
    u32::from_le_bytes(bytes[at..at + 4].try_into().unwrap()) as usize
}

fn bytes(number: usize) -> Vec<u8> {
    (number as u32).to_le_bytes().to_vec()
}

fn string(text: &str) -> Vec<u8> {
    [&bytes(text.len()), text.as_bytes(), b"\0"].concat()
}
