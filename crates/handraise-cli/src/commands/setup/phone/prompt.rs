//! Questions of one line each, at the terminal.

use std::fs::File;
use std::io::{self, IsTerminal as _, Write as _};

use anyhow::{Context as _, Result};
use handraise::NoEcho;

use crate::exit::bad_input;
use crate::output;

/// An agent's shell tool may share its host's terminal, but it captures standard error.
pub(super) fn is_possible() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal()
}

/// Fails where nobody can be asked, and names the `flags` that would say it instead.
pub(super) fn require(flags: &str) -> Result<()> {
    match is_possible() {
        true => Ok(()),
        false => Err(bad_input(format!(
            "there is no terminal to ask on: give {flags}"
        ))),
    }
}

pub(super) async fn line(label: &str) -> Result<String> {
    let _ = write!(io::stderr(), "{label}> ");
    let read = tokio::task::spawn_blocking(|| io::stdin().lines().next().transpose());
    let line = read.await?.context("could not read the terminal")?;
    Ok(line.context("the input has ended")?.trim().to_owned())
}

/// As [`line`], but nothing that is typed shows.
pub(super) async fn secret(label: &str, otherwise: &str) -> Result<String> {
    let hidden = File::open("/dev/tty").and_then(|terminal| NoEcho::start(&terminal));
    let _hidden = hidden.map_err(|_| {
        bad_input(format!(
            "this terminal cannot hide what you type: give {otherwise}"
        ))
    })?;
    line(label).await
}

/// Gives the position of the choice. Enter alone takes the first.
pub(super) async fn choose(question: &str, choices: &[impl AsRef<str>]) -> Result<usize> {
    output::tell(&format!("\n{question}"));
    for (number, choice) in (1..).zip(choices) {
        let choice = choice.as_ref().replace('\n', "\n     ");
        output::tell(&format!("  {number}  {choice}"));
    }
    loop {
        let reply = line("Number, or Enter for 1").await?;
        match reply.parse::<usize>() {
            _ if reply.is_empty() => return Ok(0),
            Ok(number) if (1..=choices.len()).contains(&number) => return Ok(number - 1),
            _ => output::tell(&format!("Type a number from 1 to {}.", choices.len())),
        }
    }
}
