//! Clients that take so little of the processor that the server's speed is what counts.
//!
//! `bench-clients ADDRESS AGENT_TOKEN PERSON_TOKEN CLIENTS SECONDS` has each client ask, answer and
//! fetch the result over and over, and prints the cycles a second of all.

use std::io::{BufRead as _, BufReader, Read as _, Write as _};
use std::net::TcpStream;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context as _, Result, bail, ensure};

const ANSWER: &str = r#"{"answers": [{"id": "q1", "selected": ["SQLite"]}]}"#;

/// One kept connection, with one token.
struct Client<'a> {
    stream: BufReader<TcpStream>,
    address: &'a str,
    token: &'a str,
}

fn main() -> Result<()> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [address, agent, person, clients, seconds] = &arguments[..] else {
        bail!("usage: bench-clients ADDRESS AGENT_TOKEN PERSON_TOKEN CLIENTS SECONDS");
    };
    let (clients, time) = (clients.parse()?, Duration::from_secs(seconds.parse()?));
    let start = Instant::now();
    let run = |number: u32| {
        let (mut agent, mut person) = (Client::of(address, agent)?, Client::of(address, person)?);
        let mut cycles = 0;
        while start.elapsed() < time {
            cycle(&mut agent, &mut person, &format!("{number}-{cycles}"))?;
            cycles += 1;
        }
        Ok(cycles)
    };
    let cycles = thread::scope(|scope| {
        let threads = Vec::from_iter((0..clients).map(|number| scope.spawn(move || run(number))));
        let ended = threads.into_iter().map(|it| it.join().expect("no panic"));
        ended.sum::<Result<u32>>()
    })?;
    println!("{}", f64::from(cycles) / start.elapsed().as_secs_f64());
    Ok(())
}

fn cycle(agent: &mut Client, person: &mut Client, service: &str) -> Result<()> {
    let call = format!(
        r#"{{"questions": [{{"question": "Which database for service {service}?", "options": [
            {{"label": "Postgres", "description": "A server"}}, {{"label": "SQLite", "description": "One file"}}]}}]}}"#
    );
    let pending = agent.send("POST /v1/requests", &call)?;
    let id = (pending.split_once(r#""id":""#))
        .and_then(|(_, rest)| rest.get(..8))
        .context("no id")?;
    person.send(&format!("POST /v1/requests/{id}/answer"), ANSWER)?;
    let result = agent.send(&format!("GET /v1/requests/{id}/result"), "")?;
    ensure!(result.contains(r#""status":"answered""#), "{result}");
    Ok(())
}

impl<'a> Client<'a> {
    fn of(address: &'a str, token: &'a str) -> Result<Self> {
        let stream = TcpStream::connect(address)?;
        stream.set_nodelay(true)?;
        Ok(Self {
            stream: BufReader::new(stream),
            address,
            token,
        })
    }

    fn send(&mut self, request: &str, body: &str) -> Result<String> {
        let (address, token, length) = (self.address, self.token, body.len());
        let message = format!(
            "{request} HTTP/1.1\r\nHost: {address}\r\nAuthorization: Bearer {token}\r\n\
             Content-Type: application/json\r\nContent-Length: {length}\r\n\r\n{body}"
        );
        self.stream.get_mut().write_all(message.as_bytes())?;
        let mut head = String::new();
        while !head.ends_with("\r\n\r\n") {
            ensure!(self.stream.read_line(&mut head)? > 0, "the server hung up");
        }
        let length = (head.lines()).find_map(|line| line.strip_prefix("content-length: "));
        let mut body = vec![0; length.context("no length")?.parse()?];
        self.stream.read_exact(&mut body)?;
        let body = String::from_utf8(body)?;
        ensure!(head.starts_with("HTTP/1.1 20"), "{head}{body}");
        Ok(body)
    }
}
