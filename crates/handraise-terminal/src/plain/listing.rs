//! The inbox in plain lines.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::io;

use futures_util::future::OptionFuture;
use handraise::Answer;
use handraise::text::{fold, printable_line};
use handraise_inbox::{Away, Inbox, Record};
use jiff::Timestamp;
use tokio::time::sleep;

use super::conversation::read_back;
use super::{Console, Event};
use crate::bell::Bell;
use crate::drive::store;
use crate::view::Update;
use crate::viewer::Viewer;
use crate::{Ending, Filter, describe};

/// The commands of the list.
///
/// `handraise inbox --plain` numbers the pending requests, and announces each new one. There,
/// `help` lists these commands.
const HELP: &str = "\
NUMBER           opens that request
list             reads out the pending requests, as an empty line does
history [WORDS]  reads out settled ones, the last first; more goes on
search WORDS     keeps to requests with those words
agent NAME       keeps to one agent; so do project NAME and machine NAME
mine             keeps to what a rule has waiting for you; for NAME, for another
open NUMBER      opens the files of that request, and says where they are
all              shows all again
gone             declines all whose askers are gone, after asking you
away             makes agents that stop wait for you here, until back
quit             leaves the inbox; drafts are kept";
const HISTORY_PAGE: usize = 10;

#[derive(Default)]
pub(super) struct Listing {
    filter: Filter,
    /// Its time is the last at which escalations were announced.
    viewer: Viewer,
    /// A request keeps its number, so that none shifts between hearing it and typing it.
    ids: Vec<String>,
    numbers: HashMap<String, usize>,
    pending: BTreeMap<usize, Record>,
    settled: HashSet<String>,
    warned: HashSet<String>,
    /// The query of the history's next page.
    more: Option<handraise_inbox::Query>,
    /// What a `yes` on the next line declines.
    offered: Vec<String>,
    /// What the person was last told of away.
    is_away: bool,
    bell: Bell,
}

impl Listing {
    pub(super) fn new(filter: Filter, viewer: Viewer) -> Self {
        Self {
            filter,
            viewer,
            ..Self::default()
        }
    }

    pub(super) async fn run(mut self, console: &mut Console<'_>) -> io::Result<Ending> {
        while let Some(update) = console.link.updates.recv().await {
            if let Event::Update(
                update @ Update::Pending {
                    is_complete: true, ..
                },
            ) = console.take_update(update)?
            {
                self.hear(update, console.terminal.inbox.now());
                break;
            }
        }
        self.is_away = console.terminal.inbox.is_away() == Some(true);
        if console.terminal.options.tour {
            console.say("This is a demo, and its requests are samples.")?;
        }
        // What was pending at the start is read out, and does not ring.
        self.bell = Bell::default();
        self.list(console)?;
        loop {
            self.announce_escalations(console)?;
            let escalations =
                (self.pending.values()).filter_map(|it| self.viewer.escalation_in(it));
            let due = escalations.chain(self.bell.due_in(self.viewer.now)).min();
            let event = tokio::select! {
                biased;
                event = console.next() => event?,
                Some(()) = OptionFuture::from(due.map(sleep)) => {
                    self.ring(console)?;
                    continue;
                }
            };
            match event {
                Event::Line(line) if matches!(line.trim(), "quit" | "q" | "exit") => {
                    return Ok(Ending::Left);
                }
                Event::Line(line) => self.obey(console, line.trim()).await?,
                Event::Paste(_) => {
                    console.say("Those pasted lines were left out: open a request first.")?
                }
                Event::Update(update) => self.announce(console, update)?,
                Event::Spoke => {}
                Event::End | Event::NotText => return Ok(Ending::Left),
            }
        }
    }

    async fn obey(&mut self, console: &mut Console<'_>, line: &str) -> io::Result<()> {
        let (word, rest) = line
            .split_once(' ')
            .map_or((line, ""), |(word, rest)| (word, rest.trim()));
        let value = (!rest.is_empty()).then(|| rest.to_owned());
        let offered = std::mem::take(&mut self.offered);
        let crate::Terminal { inbox, person, .. } = console.terminal;
        match fold(word).trim_start_matches('/') {
            "yes" if !offered.is_empty() => {
                return console.say(&store::decline_gone(inbox, person, &offered).await);
            }
            _ if !offered.is_empty() => return console.say("Nothing was declined."),
            "" | "list" => {}
            "agent" => self.filter.agent = value,
            "project" => self.filter.project = value,
            "machine" => self.filter.machine = value,
            "for" => self.filter.person = value,
            "mine" => match self.viewer.own_name() {
                Ok(name) => self.filter.person = Some(name),
                Err(advice) => return console.say(advice),
            },
            "search" => self.filter.words = rest.to_owned(),
            "all" => self.filter = Filter::default(),
            "gone" => return self.offer_sweep(console),
            word @ ("away" | "back") => {
                let outcome = store::set_away(inbox, word == "away").await;
                self.is_away = inbox.is_away() == Some(true);
                return console.say(&outcome);
            }
            "history" => {
                let mut query = self.filter.history();
                (query.search, query.limit) = (value.or(query.search), HISTORY_PAGE);
                self.more = Some(query);
                return self.history(console).await;
            }
            "open" => return self.open_files(console, rest).await,
            "more" => return self.history(console).await,
            "help" | "?" => return console.say(HELP),
            _ => return self.open(console, line).await,
        }
        self.list(console)
    }

    fn number(&mut self, id: &str) -> usize {
        *self.numbers.entry(id.to_owned()).or_insert_with(|| {
            self.ids.push(id.to_owned());
            self.ids.len()
        })
    }

    fn announce(&mut self, console: &mut Console<'_>, update: Update) -> io::Result<()> {
        let was_away = self.is_away;
        let news = self.hear(update, console.terminal.inbox.now());
        if self.is_away != was_away {
            console.say(Away::describe(self.is_away))?;
        }
        if news.is_empty() {
            return Ok(());
        }
        self.ring(console)?;
        console.say(&news)
    }

    /// An escalation comes with no news from the inbox, and counts as an arrival.
    fn announce_escalations(&mut self, console: &mut Console<'_>) -> io::Result<()> {
        let now = console.terminal.inbox.now();
        let before = std::mem::replace(&mut self.viewer.now, now);
        for (number, record) in &self.pending {
            if self.viewer.sees_escalated(record, before) && self.filter.admits(record, now) {
                self.bell.note_arrival(record);
                console.say(&format!("Escalated: {}", line(*number, record, now)))?;
            }
        }
        Ok(())
    }

    fn ring(&mut self, console: &mut Console<'_>) -> io::Result<()> {
        let is_due = (self.bell).rings(console.terminal.inbox.now(), self.pending.values());
        if is_due && console.terminal.options.bell && console.lines.is_terminal() {
            console.output.write_all(b"\x07")?;
        }
        Ok(())
    }

    /// Files an update, and returns what is worth saying of it.
    fn hear(&mut self, update: Update, now: Timestamp) -> String {
        let records = match update {
            Update::Changed(record) => vec![*record],
            Update::Pending { records, .. } => {
                let still: HashSet<_> = records.iter().map(Record::id).collect();
                self.pending.retain(|_, known| still.contains(known.id()));
                records
            }
            Update::Away(is_away) => {
                self.is_away = is_away == Some(true);
                Vec::new()
            }
            _ => Vec::new(),
        };
        records
            .into_iter()
            .filter_map(|record| self.file(record, now))
            .collect()
    }

    fn file(&mut self, record: Record, now: Timestamp) -> Option<String> {
        let (id, is_shown) = (record.id().to_owned(), self.filter.admits(&record, now));
        if !record.status().is_settled() {
            let number = self.number(&id);
            let known = self.pending.get(&number).map(|it| it.result.votes.len());
            let votes = Some(record.result.votes.len());
            // A read that a vote has overtaken is as stale as one of a request that is settled.
            if self.settled.contains(&id) || votes < known {
                return None;
            }
            let news = match known {
                _ if !is_shown || votes == known => None,
                Some(_) => Some("A vote is in"),
                None => {
                    self.bell.note_arrival(&record);
                    Some("New")
                }
            };
            let news = news.map(|news| format!("{news}: {}", line(number, &record, now)));
            self.pending.insert(number, record);
            return news;
        }
        self.settled.insert(id.clone());
        let number = self.numbers.get(&id).copied();
        let was_shown = |known: Record| is_shown && self.filter.admits(&known, now);
        let was_pending =
            number.filter(|number| self.pending.remove(number).is_some_and(was_shown));
        let said = match describe::lost_race(&record).filter(|_| self.warned.insert(id)) {
            Some(warning) => format!("{} {warning}", describe::subject(&record)),
            None => format!("{} is settled: {}.", was_pending?, record.result.headline()),
        };
        Some(printable_line(&said) + "\n")
    }

    fn shown(&self, now: Timestamp) -> impl Iterator<Item = (&usize, &Record)> {
        (self.pending.iter()).filter(move |(_, record)| self.filter.admits(record, now))
    }

    fn list(&self, console: &mut Console<'_>) -> io::Result<()> {
        if self.is_away {
            console.say("You are away, until you type back.")?;
        }
        let now = console.terminal.inbox.now();
        let lines: Vec<_> = self
            .shown(now)
            .map(|(number, record)| line(*number, record, now))
            .collect();
        let only = match self.filter.is_empty() {
            true => String::new(),
            false => format!(" (only {})", self.filter.describe()),
        };
        if !lines.is_empty() {
            console.say(&format!(
                "{} pending{only}:\n{}",
                describe::count(lines.len(), "request"),
                lines.concat()
            ))?;
            return console.say("Type a number to open one, or help.");
        }
        console.say(&format!(
            "No request is pending{only}. New ones are announced here. Type help, or quit."
        ))?;
        if self.ids.is_empty() && self.filter.is_empty() {
            for (purpose, command) in crate::FIRST_STEPS {
                console.say(&format!("{purpose} {command}"))?;
            }
        }
        Ok(())
    }

    async fn history(&mut self, console: &mut Console<'_>) -> io::Result<()> {
        let inbox = &console.terminal.inbox;
        let Some(mut query) = self.more.clone() else {
            return console.say("There is no more. history starts again.");
        };
        let page = match inbox.list(&query).await {
            Ok(page) => page,
            Err(error) => return console.say(&format!("The history cannot be read: {error}.")),
        };
        for record in &page.requests {
            console.say(&line(self.number(record.id()), record, inbox.now()))?;
        }
        query.cursor = page.next_cursor;
        self.more = query.cursor.is_some().then_some(query);
        console.say(match self.more {
            Some(_) => "Type a number to read one, or more.",
            None if page.requests.is_empty() => "Nothing was found.",
            None => "Type a number to read one.",
        })
    }

    fn offer_sweep(&mut self, console: &mut Console<'_>) -> io::Result<()> {
        let now = console.terminal.inbox.now();
        let gone = self
            .shown(now)
            .filter(|(_, record)| self.viewer.may_sweep(record));
        let (ids, lines): (Vec<_>, String) = gone
            .map(|(number, record)| (record.id().to_owned(), line(*number, record, now)))
            .unzip();
        if ids.is_empty() {
            return console.say(describe::NONE_GONE);
        }
        console.lines.discard_typed_ahead();
        console.say(&format!(
            "{lines}Type yes to decline {}.",
            describe::count(ids.len(), "request")
        ))?;
        self.offered = ids;
        Ok(())
    }

    /// The request with the number that was typed, or why there is none.
    async fn fetch(&self, inbox: &Inbox, typed: &str) -> Result<Record, String> {
        let number = fold(typed).parse::<usize>().ok();
        let id = number.and_then(|number| self.ids.get(number.checked_sub(1)?));
        let id = id.ok_or("That is no request's number and no command: help lists them.")?;
        (inbox.get(id).await).map_err(|error| format!("It cannot be read: {error}."))
    }

    async fn open_files(&self, console: &mut Console<'_>, typed: &str) -> io::Result<()> {
        let record = match self.fetch(&console.terminal.inbox, typed).await {
            Ok(record) => record,
            Err(why) => return console.say(&why),
        };
        match &Vec::from_iter(record.files().cloned())[..] {
            [] => console.say("That request has no files."),
            files => console.open_files(record.id(), files).await,
        }
    }

    async fn open(&mut self, console: &mut Console<'_>, typed: &str) -> io::Result<()> {
        let crate::Terminal {
            inbox,
            person,
            options,
        } = console.terminal;
        let record = match self.fetch(inbox, typed).await {
            Ok(record) => record,
            Err(why) => return console.say(&why),
        };
        if record.status().is_settled() {
            let draft = inbox.draft(record.id(), &person.name).await.ok().flatten();
            return console.say(&details(&record, &draft.unwrap_or_default()));
        }
        // News waits until the person is done, so that nothing talks over a question.
        let mut news = Vec::new();
        let ending = console.converse(record, |update| news.push(update)).await?;
        if let Ending::Voted(record) = ending {
            console.say(&describe::voted(&record, inbox.now()))?;
            self.file(*record, inbox.now());
        } else if let Ending::Sent(record) | Ending::SettledElsewhere(record) = ending {
            if options.tour {
                let json = serde_json::to_string_pretty(&record.result)?;
                console.say(&format!("What {} gets:\n{json}", record.asker.agent))?;
            }
            self.file(*record, inbox.now());
        }
        for update in news {
            self.announce(console, update)?;
        }
        console.lines.discard_typed_ahead();
        self.list(console)
    }
}

fn line(number: usize, record: &Record, now: Timestamp) -> String {
    let state = match record.status().is_settled() {
        true => describe::headline(record).replace(" ·", ","),
        false => describe::presence(record).to_owned(),
    };
    let left = describe::and_time_left(record, now);
    let tally = describe::short_tally(record, now).map(|tally| format!(", {tally}"));
    let tally = tally.unwrap_or_default();
    let (asker, subject, age) = (
        describe::asker(record),
        describe::subject(record),
        describe::age(record, now),
    );
    printable_line(&format!(
        "{number}. {asker}: {subject} ({state}, {age}{left}{tally})"
    )) + "\n"
}

fn details(record: &Record, draft: &Answer) -> String {
    let context = (record.request.context.clone()).map_or_else(String::new, |text| text + "\n");
    let files = String::from_iter(record.request.files().map(|file| format!("File: {file}\n")));
    let answer = read_back(&record.request, &describe::given(record));
    format!(
        "{context}{files}{answer}{}",
        describe::closing(record, draft)
    )
}
