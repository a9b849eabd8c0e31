//! `handraise token`

use anyhow::Result;
use handraise::text::printable_line;
use handraise_inbox::{Credential, CredentialKind, Glob, Role};

use crate::context::Context;
use crate::exit::Exit;
use crate::output;

/// Make, list and revoke the server's tokens
#[derive(Debug, clap::Subcommand)]
pub(crate) enum TokenCommand {
    /// Make a token and print it, for the only time
    Create {
        /// What it may do
        #[arg(long)]
        role: RoleName,
        /// The agent's name in requests, or the person's in answers
        #[arg(long)]
        name: String,
        /// Limit it to these projects, as in 'github.com/acme/*'. * is any text, and ? one character
        #[arg(long, value_name = "GLOB")]
        project: Option<Glob>,
    },
    /// List tokens and signed-in browsers
    List {
        /// Print an array of objects
        #[arg(long)]
        json: bool,
    },
    /// End a name's token, sign-in links and browsers at once, open streams included
    Revoke {
        /// The name that `token list` shows
        name: String,
    },
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
pub(crate) enum RoleName {
    /// Ask, and read and withdraw its own requests
    Agent,
    /// Read, answer and decline all requests, and ask
    Person,
}

pub(super) async fn run(command: TokenCommand, context: &Context) -> Result<Exit> {
    let inbox = context.inbox().await?;
    match command {
        TokenCommand::Create {
            role,
            name,
            project,
        } => {
            let role = match role {
                RoleName::Agent => Role::Agent,
                RoleName::Person => Role::Person,
            };
            output::print(&inbox.create_token_for(&name, role, project).await?)?;
        }
        TokenCommand::List { json: true } => output::print_json(&inbox.credentials().await?)?,
        TokenCommand::List { json: false } => match &inbox.credentials().await?[..] {
            [] => output::tell("No tokens. `handraise token create` makes one."),
            credentials => output::print(&table(credentials))?,
        },
        TokenCommand::Revoke { name } => {
            inbox.revoke(&name).await?;
            output::tell(&format!("Revoked {name}."));
        }
    }
    Ok(Exit::Success)
}

fn table(credentials: &[Credential]) -> String {
    let name = |credential: &Credential| printable_line(&credential.name);
    let widths = credentials.iter().map(|each| name(each).chars().count());
    let width = widths.fold("NAME".len(), usize::max);
    let mut table = format!(
        "{:width$}  ROLE    KIND     CREATED               PROJECT",
        "NAME"
    );
    for credential in credentials {
        let kind = match credential.kind {
            CredentialKind::Token => "token",
            _ => "browser",
        };
        let (name, role, created) = (name(credential), credential.role, credential.created_at);
        let project = printable_line(credential.project.as_ref().map_or("*", Glob::as_str));
        table += &format!("\n{name:width$}  {role:6}  {kind:7}  {created:.0}  {project}");
    }
    table
}
