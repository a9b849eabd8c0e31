//! `handraise token`

use std::io::{self, IsTerminal as _};

use anyhow::Result;
use handraise::text::printable_line;
use handraise_inbox::{Credential, CredentialKind, Glob, Role};

use crate::context::Context;
use crate::exit::Exit;
use crate::output;

/// Make, list and revoke a server's tokens
///
/// Run these commands where the server runs, as its user.
#[derive(Debug, clap::Subcommand)]
pub(crate) enum TokenCommand {
    /// Make a token, and print it for the only time
    ///
    /// Give an agent token to each laptop, container and CI job, since that can never answer. A
    /// person token is for signing in to the page, and must be kept from agents.
    ///
    /// Standard output carries only the token. The inbox stores only its hash.
    #[command(after_long_help = "Examples:
  handraise token create --role agent --name ada-laptop
  handraise token create --role person --name ada --project 'github.com/acme/*'")]
    Create {
        /// What it may do
        #[arg(long)]
        role: RoleName,
        /// The name that an agent's requests or a person's answers carry, and that rules match
        #[arg(long)]
        name: String,
        /// Limit it to these projects, as in 'github.com/acme/*'. * is any text, and ? one character
        #[arg(long, value_name = "GLOB")]
        project: Option<Glob>,
    },
    /// List tokens and signed-in browsers
    List {
        /// Print a JSON array
        #[arg(long)]
        json: bool,
    },
    /// End a name's token, sign-in links and signed-in browsers
    ///
    /// It takes effect at once, even on a command that is waiting.
    #[command(after_long_help = "Example:
  handraise token revoke ada-laptop")]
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
            if io::stderr().is_terminal() {
                output::tell(&next_step(role, context)?);
            }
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

fn next_step(role: Role, context: &Context) -> Result<String> {
    let url = context.config()?.server.public_url.as_ref();
    let url = url.map_or_else(|| "the server's URL".to_owned(), ToString::to_string);
    Ok(match role {
        Role::Agent => format!(
            "On the agent's machine, set HANDRAISE_TOKEN to this and HANDRAISE_INBOX to {url}. For coding agents, then run `handraise setup --inbox \"$HANDRAISE_INBOX\"`."
        ),
        _ => format!(
            "Its owner opens {url} and pastes it there to sign in. Keep it from agents and from `handraise setup`, since it can approve their requests."
        ),
    })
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
