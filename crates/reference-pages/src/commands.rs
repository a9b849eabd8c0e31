//! The `--help` of the program and of each command, in the order in which the program lists them.

use anyhow::Result;

use crate::Page;
use crate::markdown::{code, heading};
use crate::product::Product;

pub(crate) const PAGE: Page = Page {
    file: "commands.md",
    title: "Commands",
    source: "`--help`",
    body,
};

fn body(product: &Product) -> Result<String> {
    describe(product, &[])
}

/// Gives a command's help, and then that of each command under it.
fn describe(product: &Product, command: &[&str]) -> Result<String> {
    let help = |flag| product.run(&[command, &[flag]].concat());
    let mut text = heading(2, &[&["handraise"], command].concat().join(" "));
    text += &code("text", &help("--help")?);
    for name in listed_commands(&help("-h")?) {
        text += &describe(product, &[command, &[name]].concat())?;
    }
    Ok(text)
}

/// Finds the commands in a short help, where no other row starts with a lowercase letter.
fn listed_commands(help: &str) -> impl Iterator<Item = &str> {
    help.lines()
        .filter_map(|line| line.strip_prefix("  ")?.split(' ').next())
        .filter(|word| word.starts_with(char::is_lowercase) && *word != "help")
}
