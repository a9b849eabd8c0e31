//! The scripted model for tests in other languages.

use std::io::{self, BufRead, Write};
use std::process::ExitCode;

use scripted_model::{Request, ScriptedModel, Turn};

const USAGE: &str = r#"Usage: scripted-model [< SCRIPT]

Serves a model on a loopback port until it is stopped, and prints `listening on URL`. Then it
prints each request as a line of JSON, and replies with the next line of standard input, such as

  {"text": "Done."}
  {"calls": [{"name": "ask", "arguments": {"question": "Why?"}}]}

So a file can be its script, and so can a program that looks at each request."#;

fn main() -> ExitCode {
    match std::env::args_os().nth(1) {
        None => serve(),
        Some(argument) if argument == "--help" || argument == "-h" => {
            println!("{USAGE}");
            ExitCode::SUCCESS
        }
        Some(argument) => {
            eprintln!("error: unexpected argument {argument:?}\n\n{USAGE}");
            ExitCode::from(2)
        }
    }
}

fn serve() -> ! {
    let model = ScriptedModel::with(|request| {
        relay(request).unwrap_or_else(|error| Turn::error(400, format!("bad script: {error}")))
    });
    println!("listening on {}", model.url());
    loop {
        std::thread::park();
    }
}

fn relay(request: &Request) -> io::Result<Turn> {
    // Holding the lock keeps each request next to its turn.
    let mut input = io::stdin().lock();
    writeln!(io::stdout(), "{}", serde_json::to_string(request)?)?;
    let mut line = String::new();
    if input.read_line(&mut line)? == 0 {
        return Ok(Turn::script_ended());
    }
    Ok(serde_json::from_str(&line)?)
}
