//! The help of `handraise` itself, which groups the commands by job. clap can only list them flat.

use clap::Command;

/// Each job has its commands, with the most used first. A test keeps this complete.
const JOBS: &[(&str, &[&str])] = &[
    ("Get started", &["demo", "setup", "doctor", "completions"]),
    (
        "Answer",
        &[
            "inbox", "open", "list", "show", "answer", "decline", "away", "back",
        ],
    ),
    ("Ask", &["ask", "approve", "wait", "withdraw"]),
    ("Run an agent", &["run", "resume", "check", "eval"]),
    ("Serve a team", &["serve", "token"]),
    (
        "Look after the inbox",
        &[
            "log",
            "remembered",
            "forget",
            "notify",
            "export",
            "import",
            "prune",
            "delete",
        ],
    ),
    ("For programs", &["mcp", "hook", "schema", "prompt"]),
];

const WHERE_TO_START: &str = "\
Start with `handraise demo`, and then `handraise setup`. `handraise` alone opens
your inbox, and `handraise help COMMAND` explains a command.";

const VARIABLES: &str = "Environment:
  HANDRAISE_HOME   The folder of config.toml and of the local inbox
                   [default: ~/.handraise]
  HANDRAISE_INBOX  A server's URL or a postgres:// URL, to use as the inbox
  HANDRAISE_TOKEN  The token for that server, in place of any in config.toml
  HANDRAISE_LOG    How much to log: error, warn, info or debug [default: warn]
  SSL_CERT_FILE    The certificates to trust, such as a private authority's
  HTTPS_PROXY      A proxy to go through. HTTP_PROXY and NO_PROXY count too
  PGPASSWORD       The password for a postgres:// URL. PGSSLMODE and the other
                   variables for TLS count too
  OPENAI_API_KEY   The key for openai/ models. The others are ANTHROPIC_API_KEY,
                   GEMINI_API_KEY or GOOGLE_API_KEY, and OLLAMA_API_KEY
  BROWSER          The program that opens the page
  VISUAL, EDITOR   The editor for a long answer
  NO_COLOR         If it is set, screens use no colour
  TERM             If it is `dumb`, forms are numbered lines, as with --plain";

/// Replaces the flat list in the program's help. The commands' own help stays as it is.
pub(super) fn add_to(program: Command) -> Command {
    let styles = program.get_styles();
    let (header, literal) = (styles.get_header(), styles.get_literal());
    let width = grouped_names().map(str::len).max().unwrap_or_default();
    let mut template =
        format!("{{about-with-newline}}\n{{usage-heading}} {{usage}}\n\n{WHERE_TO_START}\n");
    for (job, names) in JOBS {
        template += &format!("\n{header}{job}:{header:#}\n");
        for name in *names {
            let summary = program.find_subcommand(name).and_then(Command::get_about);
            let summary = summary.expect("each name is a command with a summary");
            template += &format!("  {literal}{name:width$}{literal:#}  {summary}\n");
        }
    }
    template += &format!("\n{header}Options:{header:#}\n{{options}}{{after-help}}");
    program.help_template(template).after_long_help(VARIABLES)
}

fn grouped_names() -> impl Iterator<Item = &'static str> {
    JOBS.iter().flat_map(|(_, names)| names.iter().copied())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::commands::Cli;

    #[test]
    fn each_command_is_under_exactly_one_job() {
        let program = Cli::with_overview();
        let shown = program.get_subcommands().filter(|it| !it.is_hide_set());
        let mut shown: Vec<_> = shown.map(Command::get_name).collect();
        let mut grouped: Vec<_> = grouped_names().collect();
        shown.sort_unstable();
        grouped.sort_unstable();
        assert_eq!(grouped, shown);
    }
}
