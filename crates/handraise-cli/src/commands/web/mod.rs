//! The server, its tokens, and the way to its page.

mod addresses;
mod browser;
mod on_demand;
mod open;
mod open_files;
mod serve;
mod settings;
mod token;

use anyhow::Result;

pub(crate) use self::settings::Settings;
pub(crate) use self::{browser::has_display, open::open_page};
use crate::context::Context;
use crate::exit::Exit;

#[derive(Debug, clap::Subcommand)]
pub(crate) enum Command {
    Serve(serve::ServeArgs),
    Open(open::OpenArgs),
    Token(token::TokenArgs),
}

pub(crate) async fn run(command: Command, context: &Context) -> Result<Exit> {
    match command {
        Command::Serve(args) => serve::run(args, context).await,
        Command::Open(args) => open::run(args, context).await,
        Command::Token(args) => token::run(args, context).await,
    }
}
