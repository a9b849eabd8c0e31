//! Shows a link in the person's browser.

use std::path::Path;
use std::process::Stdio;

use anyhow::{Context as _, Result, bail};
use tokio::process::Command;

use crate::environment::{has_display, variable};

/// Opens `link` in `$BROWSER`, else in the desktop's default. It does not wait for the browser.
pub(crate) fn show(link: &str) -> Result<()> {
    let Some(choices) = variable("BROWSER") else {
        if !has_display() {
            bail!("there is no display");
        }
        return open::that_detached(link).context("no browser could be started");
    };
    if std::env::split_paths(&choices).any(|choice| start(&choice, link).is_some()) {
        return Ok(());
    }
    bail!("the program in $BROWSER could not be started")
}

/// A choice is a program, or a program with arguments in which `%s` may stand for the link. On
/// Windows a name with no extension means an `.exe`, so a `.cmd` file must be named in full.
fn start(choice: &Path, link: &str) -> Option<()> {
    let line = choice.to_str()?;
    let words: Vec<_> = match choice.is_file() {
        true => vec![line],
        false => line.split_whitespace().collect(),
    };
    let (program, arguments) = words.split_first()?;
    let mut command = Command::new(program);
    for argument in arguments {
        command.arg(argument.replace("%s", link));
    }
    if !arguments.iter().any(|argument| argument.contains("%s")) {
        command.arg(link);
    }
    command
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    command.spawn().ok().map(drop)
}
