//! Export and import.

use std::io::{Cursor, Read as _, Seek as _};
use std::time::Duration;

use handraise::{Answer, Status};
use handraise_inbox::{Deadlines, Error, Imported, Inbox, OnDeadline, Query, Role};
use serde_json::json;

use crate::text::ODD;
use crate::world::{Kind, STORE, World, ask, choice, new, person, soon};

pub(crate) async fn export(inbox: &Inbox) -> String {
    let (mut file, mut text) = (tempfile::tempfile().unwrap(), String::new());
    inbox.export(file.try_clone().unwrap()).await.unwrap();
    file.rewind().unwrap();
    file.read_to_string(&mut text).unwrap();
    text
}

pub(crate) async fn import(inbox: &Inbox, text: &str) -> Result<Imported, Error> {
    inbox.import(Cursor::new(text.to_owned())).await
}

const TABS: &str = r#"{"question": "Tabs?", "options": ["Yes", "No"]}"#;

/// One of everything. Gives a token, and the pending request, which has a key, a draft and a deadline.
async fn fill(world: &mut World) -> (String, String) {
    world
        .set_deadlines(Deadlines::new(
            Duration::from_secs(600),
            OnDeadline::Recommended,
        ))
        .await;
    let (bot, owner) = (world.agent("bot").await, world.owner.clone());
    for odd in ODD {
        let id = ask(&bot, &json!({"question": odd}).to_string()).await;
        world.answer(&id, &Answer::new().text("q1", odd)).await;
    }
    let id = &ask(&bot, TABS).await;
    world.answer(id, &choice("No").remembered()).await;
    owner
        .supersede(id, &choice("Yes"), &person("ben"))
        .await
        .unwrap();
    ask(&bot, TABS).await;
    owner
        .decline(&ask(&bot, STORE).await, Some("no"), &person("ada"))
        .await
        .unwrap();
    bot.withdraw(&ask(&bot, STORE).await).await.unwrap();
    ask(&bot, STORE).await;
    ask(&bot, r#"{"question": "Name?"}"#).await;
    world.skip(601);

    let mut keyed = new(STORE);
    keyed.key = Some("k".to_owned());
    let pending = bot.ask(keyed).await.unwrap().record.result.id;
    owner
        .save_draft(&pending, "ada", &choice("Postgres"))
        .await
        .unwrap();
    owner
        .owner()
        .unwrap()
        .set_memo(&pending, "announced", Some("yes"))
        .await
        .unwrap();
    (
        owner.create_token("ci", Role::Agent).await.unwrap(),
        pending,
    )
}

async fn moves_whole(from: Kind, to: Kind) {
    let (mut from, to) = (World::new(from).await, World::new(to).await);
    let (token, pending) = fill(&mut from).await;
    let (text, inbox) = (export(&from.owner).await, &to.owner);
    for expected in [(13, 0), (0, 13)] {
        let imported = import(inbox, &text).await.unwrap();
        assert_eq!((imported.added, imported.kept), expected);
        assert_eq!(export(inbox).await, text);
    }

    assert_eq!(
        inbox.authenticate(&token).await.unwrap().unwrap().name,
        "ci"
    );
    assert_eq!(
        inbox.draft(&pending, "ada").await.unwrap(),
        Some(choice("Postgres"))
    );
    assert_eq!(
        inbox.ask(new(TABS)).await.unwrap().record.status(),
        Status::Remembered
    );
    let mut keyed = new(STORE);
    keyed.key = Some("k".to_owned());
    assert_eq!(inbox.ask(keyed).await.unwrap().record.id(), pending);
    to.skip(1300);
    assert_eq!(
        inbox.get(&pending).await.unwrap().status(),
        Status::Defaulted
    );

    // An older backup takes nothing back.
    inbox.revoke("ci").await.unwrap();
    import(inbox, &text).await.unwrap();
    assert_eq!(inbox.authenticate(&token).await.unwrap(), None);

    // A later one settles what is still pending, and only that.
    let trial = World::new(to.kind).await;
    import(&trial.owner, &text).await.unwrap();
    let answered = from.choose(&pending, "Postgres").await;
    let later = export(&from.owner).await;
    assert_eq!(import(&trial.owner, &later).await.unwrap().settled, 1);
    assert_eq!(
        trial.owner.get(&pending).await.unwrap().result,
        answered.result
    );
    assert_eq!(import(inbox, &later).await.unwrap().differing, 1);
    assert_eq!(
        inbox.get(&pending).await.unwrap().status(),
        Status::Defaulted
    );
}

#[tokio::test]
async fn from_sqlite_to_sqlite() {
    moves_whole(Kind::Sqlite, Kind::Sqlite).await;
}

#[tokio::test]
#[ignore = "run by scripts/test-full postgres"]
async fn to_postgres_and_from_it() {
    moves_whole(Kind::Sqlite, Kind::Postgres).await;
    moves_whole(Kind::Postgres, Kind::Sqlite).await;
    refuses_damage(Kind::Postgres).await;
}

#[tokio::test]
async fn a_damaged_file_changes_nothing_and_names_its_line() {
    refuses_damage(Kind::Sqlite).await;
}

async fn refuses_damage(kind: Kind) {
    let (mut from, to) = (World::new(Kind::Sqlite).await, World::new(kind).await);
    fill(&mut from).await;
    let text = export(&from.owner).await;
    let lines: Vec<_> = text.lines().collect();
    let with_line = |number: usize, line: &str| {
        let mut lines = lines.clone();
        lines[number - 1] = line;
        lines.join("\n")
    };
    let last = lines.len();
    for (damaged, line, cause) in [
        (String::new(), 1, "not the start"),
        (
            text.replacen("\"version\":2", "\"version\":3", 1),
            1,
            "upgrade",
        ),
        (with_line(5, &lines[4][..40]), 5, "damaged at column 40"),
        (
            with_line(8, &lines[7].replacen("\"answered\"", "\"pending\"", 1)),
            8,
            "do not fit its status",
        ),
        (
            with_line(8, &lines[7].replacen("[\"No\"]", "[\"Maybe\"]", 1)),
            8,
            "Maybe",
        ),
        (
            with_line(
                14,
                &lines[13].replace("\"recommended\":0", "\"recommended\":9"),
            ),
            14,
            "questions of request",
        ),
        (with_line(3, ""), last, "should have"),
        (lines[..last - 1].join("\n"), last, "cut off"),
        (text.repeat(2), last + 1, "more after the end"),
    ] {
        let message = import(&to.owner, &damaged).await.unwrap_err().to_string();
        assert!(
            message.starts_with(&format!("line {line}: ")) && message.contains(cause),
            "{message}"
        );
        assert_eq!(to.owner.count(&Query::all()).await.unwrap(), 0);
        assert_eq!(to.owner.credentials().await.unwrap(), []);
    }
    let from_windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    assert_eq!(import(&to.owner, &from_windows).await.unwrap().added, 13);
    let first_version = text.replacen("\"version\":2", "\"version\":1", 1);
    assert_eq!(import(&to.owner, &first_version).await.unwrap().kept, 13);
}

/// An export whose output is not taken stands for any long read, such as a search.
async fn a_long_read_holds_up_nobody(kind: Kind) {
    let world = World::new(kind).await;
    let call = json!({"question": "Which?", "context": "more than a pipe holds ".repeat(20_000)});
    let id = ask(&world.owner, &call.to_string()).await;
    let (mut output, input) = std::io::pipe().unwrap();
    let owner = world.owner.clone();
    let exporting = tokio::spawn(async move { owner.export(input).await });
    let begun = tokio::task::spawn_blocking(|| output.read_exact(&mut [0]).map(|()| output));
    let mut output = begun.await.unwrap().unwrap();

    let answer = Answer::new().text("q1", "This");
    let answered = world.owner.answer(&id, &answer, &person("ada")).await;
    assert_eq!(soon(world.owner.get(&id)).await.unwrap(), answered.unwrap());
    assert!(!exporting.is_finished());

    tokio::task::spawn_blocking(move || std::io::copy(&mut output, &mut std::io::sink()));
    assert_eq!(exporting.await.unwrap().unwrap(), 1);
}

#[tokio::test]
async fn a_long_read_on_sqlite_holds_up_nobody() {
    a_long_read_holds_up_nobody(Kind::Sqlite).await;
}

#[tokio::test]
#[ignore = "run by scripts/test-full postgres"]
async fn a_long_read_on_postgres_holds_up_nobody() {
    a_long_read_holds_up_nobody(Kind::Postgres).await;
}
