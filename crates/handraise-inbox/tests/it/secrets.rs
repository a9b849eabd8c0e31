//! A secret goes to its asker once, and nowhere else.

use std::path::{Path, PathBuf};
use std::time::Duration;

use handraise::{Answer, Attachment, Status};
use handraise_inbox::{Deadlines, Error, Inbox, Location, OnDeadline, Query, Removal};

use crate::transfer::{export, import};
use crate::world::{Kind, STORE, World, ask, choice, new, person, psql};

on_every_store!(
    it_reaches_its_asker_until_it_is_collected,
    nothing_that_is_stored_or_shown_holds_it,
    only_the_same_secret_is_a_resend,
    a_key_file_is_not_stored_as_an_attachment,
    removing_or_superseding_its_request_wipes_it,
    it_is_never_remembered_or_defaulted,
    of_two_at_once_the_acknowledged_one_is_kept,
);

const KEY: &str = r#"{"question": "API key?", "secret": true}"#;
const SECRET: &str = "sk-swordfish";

fn secret(text: &str) -> Answer {
    Answer::new().text("q1", text)
}

async fn unpacked(inbox: &Inbox, id: &str) -> Option<String> {
    let mut record = inbox.get(id).await.unwrap();
    inbox.unpack(&mut record).await.unwrap();
    let text = record.result.answers[0].text.clone();
    assert_eq!(
        record.result.next.contains("cannot be fetched again"),
        text.is_none()
    );
    text
}

fn files_in(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().into_iter().flatten();
    let paths = entries.map(|entry| entry.unwrap().path());
    paths
        .flat_map(|path| {
            if path.is_dir() {
                files_in(&path)
            } else {
                vec![path]
            }
        })
        .collect()
}

/// How many keys and sealed secrets the store has.
fn kept(world: &World) -> usize {
    let count = "SELECT (SELECT count(*) FROM handraise.secrets) + (SELECT count(*) FROM handraise.secret_keys)";
    match &world.store {
        Location::Postgres(url) => psql(url, count).parse().unwrap(),
        Location::Folder(folder) => {
            let database = world.database();
            let sealed = database.query_row("SELECT count(*) FROM secrets", [], |row| {
                row.get::<_, u32>(0)
            });
            sealed.unwrap() as usize + files_in(&folder.join("keys")).len()
        }
        _ => panic!("a world has a store of its own"),
    }
}

async fn it_reaches_its_asker_until_it_is_collected(world: World) {
    let bot = world.agent("bot").await;
    let id = &ask(&bot, KEY).await;
    bot.collect(id).await.unwrap();
    let mut record = world.answer(id, &secret(SECRET)).await;
    let refusal = world.agent("other").await.unpack(&mut record).await;
    assert!(
        matches!(refusal, Err(Error::NotFound { .. })),
        "{refusal:?}"
    );
    if world.kind == Kind::Remote {
        let ada = world.person("ada").await;
        assert_eq!(unpacked(&ada, id).await, None);
        ada.collect(id).await.unwrap();
    }
    for inbox in [&bot, &bot, &world.owner] {
        assert_eq!(unpacked(inbox, id).await.as_deref(), Some(SECRET));
    }
    assert_eq!(kept(&world), 2);
    bot.collect(id).await.unwrap();
    assert_eq!((unpacked(&bot, id).await, kept(&world)), (None, 0));
}

async fn nothing_that_is_stored_or_shown_holds_it(world: World) {
    let (bot, ada, ben) = (
        world.agent("bot").await,
        world.person("ada").await,
        world.person("ben").await,
    );
    // A call this large also has a brief.
    let call =
        serde_json::json!({"question": "API key?", "secret": true, "context": "x".repeat(9000)});
    let id = &ask(&bot, &call.to_string()).await;
    let draft = secret(SECRET).note_on("q1", "from staging");
    let note = Some(Answer::new().note_on("q1", "from staging"));
    ben.save_draft(id, "ben", &draft).await.unwrap();
    assert_eq!(ben.draft(id, "ben").await.unwrap(), note);
    assert_eq!(
        ben.merge_draft(id, "ben", &Answer::new(), &draft)
            .await
            .unwrap(),
        note
    );

    let answered = world.answer(id, &draft).await;
    let late = ben.answer(id, &draft, &person("ben")).await.unwrap_err();
    let summaries = ada.summaries(&Query::all()).await.unwrap();
    assert_eq!(summaries.requests[0].outcome, handraise::MASK);
    let uncollected = export(&world.owner).await;
    let superseded = ada.supersede(id, &draft, &person("ada")).await.unwrap();
    let mut seen =
        format!("{answered:?} {late} {late:?} {summaries:?} {superseded:?} {uncollected}");
    match &world.store {
        Location::Folder(folder) => {
            // Closing a file in this process would drop SQLite's locks on it, so this comes last.
            for file in files_in(folder) {
                seen += &String::from_utf8_lossy(&std::fs::read(file).unwrap_or_default());
            }
        }
        Location::Postgres(url) => {
            for table in ["requests", "briefs", "drafts", "memos"] {
                seen += &psql(url, &format!("SELECT * FROM handraise.{table}"));
            }
        }
        _ => panic!("a world has a store of its own"),
    }
    assert!(seen.contains("from staging") && !seen.contains(SECRET));

    let to = World::new(Kind::Sqlite).await;
    let forged = uncollected.replacen("\"text\":null", "\"text\":\"a\"", 1);
    let refusal = import(&to.owner, &forged).await.unwrap_err().to_string();
    assert!(refusal.contains("holds a secret"), "{refusal}");
    import(&to.owner, &uncollected).await.unwrap();
    assert_eq!(unpacked(&to.owner, id).await, None);
}

async fn a_key_file_is_not_stored_as_an_attachment(world: World) {
    let id = ask(&world.agent("bot").await, KEY).await;
    let ada = world.person("ada").await;
    let file = Attachment::new("key.pem", None, SECRET.as_bytes()).unwrap();
    let refusal = ada.attach(&id, file.clone()).await.unwrap_err();
    assert!(refusal.to_string().contains("not kept secret"), "{refusal}");
    let fetched = ada.attachment(&id, &file.id).await;
    assert!(matches!(fetched, Err(Error::NoFile { .. })), "{fetched:?}");
}

async fn only_the_same_secret_is_a_resend(world: World) {
    let (bot, ada) = (world.agent("bot").await, world.person("ada").await);
    let id = &ask(&bot, KEY).await;
    let check = async |inbox: &Inbox| {
        inbox
            .answer(id, &secret(SECRET), &person("ada"))
            .await
            .unwrap();
        let refusal = inbox.answer(id, &secret("another"), &person("ada")).await;
        assert!(matches!(refusal, Err(Error::Settled(_))), "{refusal:?}");
    };
    check(&ada).await;
    check(&world.owner).await;
    assert_eq!(unpacked(&bot, id).await.as_deref(), Some(SECRET));
    bot.collect(id).await.unwrap();
    check(&ada).await;
    assert_eq!(kept(&world), 0);
}

async fn removing_or_superseding_its_request_wipes_it(world: World) {
    let (bot, owner) = (world.agent("bot").await, &world.owner);
    let mut ids = Vec::new();
    for _ in 0..3 {
        ids.push(
            world
                .answer(&ask(&bot, KEY).await, &secret(SECRET))
                .await
                .result
                .id,
        );
    }
    owner.delete(&ids[0]).await.unwrap();
    assert_eq!(kept(&world), 4);
    owner
        .supersede(&ids[1], &secret("another"), &person("ada"))
        .await
        .unwrap();
    assert_eq!((unpacked(&bot, &ids[1]).await, kept(&world)), (None, 2));
    assert_eq!(unpacked(&bot, &ids[2]).await.as_deref(), Some(SECRET));
    let mut removal = Removal::older_than(Duration::ZERO);
    removal.everything = true;
    owner.remove(removal).await.unwrap();
    assert_eq!(kept(&world), 0);
}

async fn it_is_never_remembered_or_defaulted(mut world: World) {
    let deadlines = Deadlines::new(Duration::from_secs(60), OnDeadline::Recommended);
    world.set_deadlines(deadlines).await;
    let bot = world.agent("bot").await;
    let call = |more| {
        format!(r#"{{"question": "Key?", "options": ["None", "Old"], "recommended": 0{more}}}"#)
    };
    world
        .answer(&ask(&bot, &call("")).await, &choice("Old").remembered())
        .await;
    let with_secret = call(r#", "secret": true"#);
    let id = &ask(&bot, &with_secret).await;
    assert!(!world.answer(id, &choice("Old").remembered()).await.remember);
    bot.collect(id).await.unwrap();

    let record = bot.ask(new(&with_secret)).await.unwrap().record;
    assert_eq!(record.on_deadline, Some(OnDeadline::Expire));
    let typed = ask(
        &bot,
        &call(r#", "required": true, "input": {"type": "integer"}"#),
    )
    .await;
    world.skip(61);
    assert_eq!(
        bot.get(record.id()).await.unwrap().status(),
        Status::Expired
    );
    // The remembered answer was to a question without these rules.
    assert_eq!(bot.get(&typed).await.unwrap().status(), Status::Defaulted);
}

async fn of_two_at_once_the_acknowledged_one_is_kept(world: World) {
    let (bot, phone, laptop) = (
        world.agent("bot").await,
        world.person("ada").await,
        world.person("ada").await,
    );
    let (one, two, ada) = (secret("one"), secret("two"), person("ada"));
    for _ in 0..10 {
        let id = &ask(&bot, KEY).await;
        let winner = match tokio::join!(phone.answer(id, &one, &ada), laptop.answer(id, &two, &ada))
        {
            (Ok(_), Err(Error::Settled(_))) => "one",
            (Err(Error::Settled(_)), Ok(_)) => "two",
            both => panic!("{both:?}"),
        };
        assert_eq!(unpacked(&bot, id).await.as_deref(), Some(winner));
        bot.collect(id).await.unwrap();
    }
    assert_eq!(kept(&world), 0);
}

#[cfg(unix)]
#[tokio::test]
async fn its_key_is_private_and_an_answer_fails_without_one() {
    use std::os::unix::fs::PermissionsExt as _;

    let folder = tempfile::tempdir().unwrap();
    let (inbox, keys) = (
        Inbox::open(folder.path()).await.unwrap(),
        folder.path().join("keys"),
    );
    let id = &ask(&inbox, KEY).await;
    std::fs::write(&keys, "").unwrap();
    let failure = inbox.answer(id, &secret(SECRET), &person("ada")).await;
    assert!(
        failure
            .unwrap_err()
            .to_string()
            .contains("cannot be written")
    );
    assert_eq!(inbox.get(id).await.unwrap().status(), Status::Pending);

    std::fs::remove_file(&keys).unwrap();
    inbox
        .answer(id, &secret(SECRET), &person("ada"))
        .await
        .unwrap();
    let mode = |path: &Path| path.metadata().unwrap().permissions().mode() & 0o777;
    assert_eq!([mode(&keys), mode(&files_in(&keys)[0])], [0o700, 0o600]);
    std::fs::remove_dir_all(&keys).unwrap();
    assert_eq!(unpacked(&inbox, id).await, None);
}

#[tokio::test]
async fn a_wipe_that_was_broken_off_is_finished_by_the_next_collection() {
    let world = World::new(Kind::Sqlite).await;
    let (inbox, id) = (&world.owner, &ask(&world.owner, KEY).await);
    world.answer(id, &secret(SECRET)).await;
    // This is as far as a process has come that dies just after it has marked the result.
    let mark = world
        .database()
        .execute("UPDATE requests SET collected = 1", []);
    assert_eq!(
        (mark.unwrap(), unpacked(inbox, id).await, kept(&world)),
        (1, None, 2)
    );
    inbox.collect(&ask(inbox, STORE).await).await.unwrap();
    assert_eq!(kept(&world), 0);
}
