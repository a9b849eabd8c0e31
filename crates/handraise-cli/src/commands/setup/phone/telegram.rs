//! Telegram: a bot's token, the person whose bot it is, and the table for both.

use std::fs::{self, File};
use std::io::{self, IsTerminal as _, Read as _};
use std::path::PathBuf;
use std::time::SystemTime;

use anyhow::{Context as _, Result};
use handraise::Via;
use handraise::text::to_utf8;
use handraise_hosts::Edit;
use handraise_notify::TelegramBot;
use serde_json::{Value, json};

use super::{Walk, prompt};
use crate::config::Config;
use crate::environment::variable;
use crate::exit::bad_input;
use crate::input::{is_standard_stream, open_input};
use crate::server::sign_in::show_qr_code;
use crate::{announce, output};

pub(super) const TELEGRAM: &str = "Telegram's settings";
pub(super) const TABLE: &str = "notify.telegram";
/// It is in the home folder, from which a relative path in the config starts.
pub(super) const TOKEN_FILE: &str = "telegram.token";
const TOKEN_FLAGS: &str = "--token-file or --token-env";
const MAKE_A_BOT: &str = "
First make a bot of your own, which takes a minute:
  1. In Telegram, open https://t.me/BotFather and send /newbot.
  2. Give it any name, and then a free username that ends in \"bot\".
  3. Paste the token that you get here. It will not show.";

#[derive(Debug, Default, clap::Args)]
#[command(next_help_heading = "Telegram")]
pub(super) struct TelegramArgs {
    /// Answer on Telegram, with the bot in the config or in these flags
    #[arg(long)]
    telegram: bool,
    /// Copy the bot's token from this file, or with - from standard input
    #[arg(long, value_name = "PATH")]
    token_file: Option<PathBuf>,
    /// Copy the bot's token from the variable of this name
    #[arg(long, value_name = "NAME", conflicts_with = "token_file")]
    token_env: Option<String>,
    /// The Telegram id of the person who answers, who must have pressed Start in the bot's chat
    /// [default: whoever opens the link that is shown]
    #[arg(long, value_name = "ID", value_parser = clap::value_parser!(i64).range(1..))]
    user: Option<i64>,
    /// A Bot API server of your own
    #[arg(long, value_name = "URL")]
    api_url: Option<String>,
}

impl Walk<'_> {
    pub(super) async fn telegram(&mut self, args: &TelegramArgs) -> Result<()> {
        let table = self.telegram_table()?;
        let has_group = !table["chat"].is_null();
        if has_group && args.user.is_some() {
            return Err(bad_input(
                "[notify.telegram] has a `chat` that others may answer in: add the id to its `users` yourself",
            ));
        }
        let service = match self.args.service {
            true => Some(self.fit_service().await?),
            false => None,
        };
        let machine = announce::machine(self.context)?;
        let api_url = args.api_url.as_deref().or(table["api_url"].as_str());
        let read = |token: &Value| {
            TelegramBot::new(token, api_url, &machine).map_err(|why| bad_input(why.to_string()))
        };
        let stored = table.get("token").map(read);
        let (bot, name) = find_bot(args, table.get("token"), read).await?;
        output::print(&format!("telegram: the bot is @{name}"))?;

        let mut edits = Vec::new();
        let key = |name| format!("{TABLE}.{name}");
        let stored = stored.and_then(Result::ok);
        // A token that the person keeps in a file or a variable of their own stays there.
        let is_kept = table["token"].is_object()
            && stored.as_ref().is_some_and(|it| it.token() == bot.token());
        if !is_kept {
            edits.push(Edit::Set(key("token"), json!({"file": TOKEN_FILE})));
        }
        edits.extend((args.api_url.iter()).map(|url| Edit::Set(key("api_url"), json!(url))));
        // Another bot cannot write to a person until they have pressed its Start.
        let is_paired = stored.is_some_and(|stored| stored.id() == bot.id())
            && table["users"]
                .as_array()
                .is_some_and(|users| !users.is_empty());
        let user = match args.user {
            Some(user) => Some(user).filter(|user| !is_paired || table["users"] != json!([user])),
            None if is_paired || has_group => {
                output::print("telegram: paired already. `--remove --telegram` starts over")?;
                None
            }
            None if self.args.dry_run => {
                output::print("telegram: a link would pair your phone, and fill in `users`")?;
                None
            }
            None => Some(self.pair(&bot).await?),
        };
        if let Some(user) = user {
            if !self.args.dry_run {
                let greeted = bot.greet(user).await;
                greeted.with_context(|| format!("@{name} cannot write to the user {user}"))?;
            }
            edits.push(Edit::Set(key("users"), json!([user])));
        }

        if !is_kept {
            self.store_token(&bot)?;
        }
        self.store(TELEGRAM, &edits)?;
        if let Some(service) = service {
            self.run_service(&service).await?;
        }
        match self.args.dry_run {
            true => Ok(()),
            false => self.try_telegram(&table, &name).await,
        }
    }

    /// Null if there is none.
    pub(super) fn telegram_table(&self) -> Result<Value> {
        match self.settings()?.get(TABLE).unwrap_or_default() {
            Value::Array(_) => Err(bad_input(
                "config.toml has a list of [[notify.telegram]] tables, and this command cannot tell which one is meant: edit them yourself",
            )),
            table => Ok(table),
        }
    }

    async fn pair(&self, bot: &TelegramBot) -> Result<i64> {
        let show = |link: &str| {
            output::tell(&format!(
                "\nOnly whoever has this link can pair with the bot:\n{link}"
            ));
            show_qr_code(link);
            output::tell("Scan it with your phone, and press Start. Waiting…");
        };
        let inbox = self.context.inbox().await?;
        let paired = self.await_phone("nobody pressed Start", bot.pair(&inbox, show));
        let user = paired.await?.map_err(|failure| anyhow::anyhow!(
            "could not pair: {failure}\nIf you know your id, --user ID needs no pairing. If the bot is in the config, `--remove --telegram` frees it"
        ))?;
        output::print(&format!("\ntelegram: paired with {}", user.name))?;
        Ok(user.id)
    }

    fn store_token(&mut self, bot: &TelegramBot) -> Result<()> {
        let path = self.context.home()?.join(TOKEN_FILE);
        let text = format!("{}\n", bot.token());
        if fs::read_to_string(&path).is_ok_and(|stored| stored == text) {
            return Ok(());
        }
        if !self.args.dry_run {
            handraise::write_private_file(&path, text)
                .with_context(|| format!("could not write {}", path.display()))?;
            // A running notifier reads its tokens again when the config is touched.
            let config = File::options()
                .write(true)
                .open(self.context.config_path()?);
            let _ = config.and_then(|config| config.set_modified(SystemTime::now()));
        }
        self.note(TELEGRAM);
        output::print(&format!("token: {} (only you can read it)", path.display()))
    }

    /// Checks the channel as a notifier will read it, and then puts the test question through it.
    async fn try_telegram(&mut self, earlier: &Value, bot: &str) -> Result<()> {
        let config = Config::load(&self.context.config_path()?)?;
        for channel in config.notify.channels(&announce::machine(self.context)?) {
            if channel.kind() == "telegram" {
                channel
                    .check()
                    .await
                    .context("Telegram will not work yet")?;
            }
        }
        if !self.args.no_test {
            let limits = ["after", "text", "agent", "project", "kind", "people"];
            for key in limits.iter().filter(|key| earlier.get(key).is_some()) {
                output::print(&format!(
                    "`{key}` in [{TABLE}] holds for the test question too."
                ))?;
            }
            let lead_there = async |_: &str| {
                output::print(&format!(
                    "\n@{bot} is sending you a test question. Tap an option, then Send. Waiting…"
                ))
            };
            self.test(Via::Telegram, lead_there).await?;
        }
        output::print("From now on, your agents' questions reach you on Telegram.")
    }
}

/// A bot that Telegram knows, and its name. Its token is the flags', else the `stored` one, else typed.
async fn find_bot(
    args: &TelegramArgs,
    stored: Option<&Value>,
    read: impl Fn(&Value) -> Result<TelegramBot>,
) -> Result<(TelegramBot, String)> {
    let try_token = async |token: &Value| {
        let bot = read(token)?;
        let name = bot.username().await.context("could not find the bot")?;
        anyhow::Ok((bot, name))
    };
    if let Some(token) = given_token(args).await? {
        return try_token(&token.into()).await;
    }
    match stored {
        Some(token) => match try_token(token).await {
            Err(error) if prompt::is_possible() => output::tell(&format!(
                "The stored token does not work: {error:#}\n@BotFather gives another with /token. Paste that here. It will not show."
            )),
            tried => return tried,
        },
        None => {
            prompt::require(TOKEN_FLAGS)?;
            output::tell(MAKE_A_BOT);
        }
    }
    loop {
        match try_token(&prompt::secret("Token", TOKEN_FLAGS).await?.into()).await {
            Err(error) => {
                output::tell(&format!("{error:#}\nPaste it again, or leave with Ctrl-C."))
            }
            found => return found,
        }
    }
}

async fn given_token(args: &TelegramArgs) -> Result<Option<String>> {
    if let Some(name) = &args.token_env {
        // The name is not repeated, since it may be the token itself by mistake.
        let unset =
            || bad_input("--token-env takes the name of a variable, and that one is not set");
        return variable(name).ok_or_else(unset).map(Some);
    }
    let Some(path) = args.token_file.clone() else {
        return Ok(None);
    };
    if is_standard_stream(&path) && io::stdin().is_terminal() {
        return prompt::secret("Token", "a file").await.map(Some);
    }
    // A pipe may stay silent, and Ctrl-C must be heard meanwhile.
    let read = tokio::task::spawn_blocking(move || {
        let text = io::read_to_string(to_utf8(open_input(&path)?.take(1 << 16)));
        text.with_context(|| format!("could not read {}", path.display()))
    });
    read.await?.map(Some)
}
