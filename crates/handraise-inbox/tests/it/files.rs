//! Files: stored with their request, fetched one by one, and gone with it.

use std::time::Duration;

use handraise::{Answer, Attachment, Call, Choice, Question, Request, Status, limits};
use handraise_inbox::{Error, Inbox, NewRequest, Query};
use serde_json::json;

use crate::transfer::{export, import};
use crate::world::{Kind, STORE, World, ask, choice, new, person};

on_every_store!(
    files_go_both_ways_and_records_only_name_them,
    the_largest_call_and_answer_fit,
    an_upload_lasts_only_if_the_answer_uses_it,
    a_reference_is_believed_only_for_its_id,
    uploads_are_capped,
    a_key_a_join_and_a_memory_tell_files_apart,
    a_path_is_never_read,
    a_superseding_answer_keeps_its_files,
    files_move_with_an_export_and_go_with_their_request,
);

fn picture(name: &str) -> Attachment {
    let bytes = [b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\xff\x01", name.as_bytes()].concat();
    Attachment::new(name, None, bytes).unwrap()
}

fn showing(request: Request) -> NewRequest {
    let mut new = new(STORE);
    new.call = Call::from_request(&request).unwrap();
    new
}

/// A call with a file of its own, and one on its first option.
fn mock_ups(own: &str, first: &str) -> NewRequest {
    let mut question = Question::new("Which one?");
    question.options = vec![
        Choice::new("A").with_attachment(picture(first)),
        Choice::new("B"),
    ];
    showing(Request::new([question]).with_attachment(picture(own)))
}

async fn ask_mock_ups(inbox: &Inbox) -> String {
    let asked = inbox.ask(mock_ups("now.png", "a.png")).await;
    asked.unwrap().record.result.id
}

fn with_files(mut answer: Answer, files: impl IntoIterator<Item = Attachment>) -> Answer {
    answer.attachments.extend(files);
    answer
}

async fn holds(inbox: &Inbox, id: &str, file: &Attachment) -> bool {
    match inbox.attachment(id, &file.id).await {
        Err(Error::NoFile { .. }) => false,
        held => {
            let held = held.unwrap();
            assert!(held == *file && held.bytes() == file.bytes(), "{held:?}");
            true
        }
    }
}

async fn files_go_both_ways_and_records_only_name_them(world: World) {
    let (bot, ada) = (world.agent("bot").await, world.person("ada").await);
    let asked = bot.ask(mock_ups("now.png", "a.png")).await.unwrap().record;
    let id = asked.id();
    assert!(asked.request.files().all(|file| file.bytes().is_none()));
    for file in [picture("now.png"), picture("a.png")] {
        assert!(holds(&ada, id, &file).await && holds(&bot, id, &file).await);
        let refusal = world.agent("other").await.attachment(id, &file.id).await;
        assert!(
            matches!(refusal, Err(Error::NotFound { .. })),
            "{refusal:?}"
        );
    }
    let elsewhere = bot.attachment(id, "../draft").await;
    assert!(
        matches!(elsewhere, Err(Error::NoFile { .. })),
        "{elsewhere:?}"
    );

    let files = [
        picture("Screenshot.png"),
        Attachment::new("../\"ü'\0\n?1.png", Some("image/png"), *b"<svg/>").unwrap(),
        Attachment::new(&"é ".repeat(300), None, []).unwrap(),
    ];
    let answer = with_files(Answer::new(), files.clone());
    let mut record = world.answer(id, &answer).await;
    assert_eq!(world.answer(id, &answer).await.result, record.result);
    assert_eq!(record.result.attachments, files);
    assert!(
        record
            .result
            .attachments
            .iter()
            .all(|it| it.bytes().is_none())
    );
    bot.unpack(&mut record).await.unwrap();
    let bytes = record.result.attachments.iter().map(Attachment::bytes);
    assert!(bytes.eq(files.iter().map(Attachment::bytes)));

    let mut query = Query::all();
    query.search = Some("now.png screenshot".to_owned());
    let found = ada.summaries(&query).await.unwrap().requests;
    assert!(found[0].outcome.starts_with("Screenshot.png"), "{found:?}");
}

async fn the_largest_call_and_answer_fit(world: World) {
    let largest = |name: &str| {
        let rest = limits::FILES_BYTES - 2 * limits::FILE_BYTES;
        [(1, limits::FILE_BYTES), (2, limits::FILE_BYTES), (3, rest)]
            .map(|(byte, size)| Attachment::new(name, None, vec![byte; size]).unwrap())
    };
    let (bot, shown, given) = (world.agent("bot").await, largest("call"), largest("answer"));
    let mut request = new(STORE).call.request;
    request.attachments = shown.to_vec();
    let id = &bot.ask(showing(request)).await.unwrap().record.result.id;
    world
        .answer(id, &with_files(choice("SQLite"), given.clone()))
        .await;
    assert!(holds(&bot, id, &shown[0]).await && holds(&bot, id, &given[2]).await);
}

async fn an_upload_lasts_only_if_the_answer_uses_it(world: World) {
    let (bot, ada) = (world.agent("bot").await, world.person("ada").await);
    let id = &ask_mock_ups(&bot).await;
    let [used, unused, late] = ["used.png", "unused.png", "late.png"].map(picture);
    let refusal = bot.attach(id, used.clone()).await;
    assert!(matches!(refusal, Err(Error::Forbidden(_))), "{refusal:?}");
    let reference = ada.attach(id, used.clone()).await.unwrap();
    assert_eq!((&reference, reference.bytes()), (&used, None));

    let draft = with_files(
        Answer::new().with_note("hm"),
        [reference.clone(), unused.clone()],
    );
    let ben = world.person("ben").await;
    ben.save_draft(id, "ben", &draft).await.unwrap();
    let stored = ben.draft(id, "ben").await.unwrap().unwrap();
    assert!(stored == draft && stored.attachments[1].bytes().is_none());
    assert!(holds(&ada, id, &unused).await);

    world
        .answer(id, &with_files(choice("A"), [reference]))
        .await;
    assert!(holds(&bot, id, &used).await && holds(&bot, id, &picture("a.png")).await);
    assert!(!holds(&bot, id, &unused).await);
    for refusal in [
        ada.attach(id, late).await.map(drop),
        ben.answer(id, &stored, &person("ben")).await.map(drop),
    ] {
        assert!(matches!(refusal, Err(Error::Settled(_))), "{refusal:?}");
    }
    let more = stored.clone().with_note("hm, no");
    let kept = ben.merge_draft(id, "ben", &stored, &more).await.unwrap();
    assert_eq!(
        kept,
        Some(with_files(Answer::new().with_note("hm, no"), [used]))
    );
}

async fn a_reference_is_believed_only_for_its_id(world: World) {
    let (bot, ada) = (world.agent("bot").await, world.person("ada").await);
    let (id, other) = (&ask(&bot, STORE).await, &ask(&bot, STORE).await);
    let script = Attachment::new("run.sh", None, *b"true").unwrap();
    let mut claim = ada.attach(id, script.clone()).await.unwrap();
    (claim.name, claim.media_type, claim.size) = ("a.png".into(), "image/png".into(), 1);
    let answer = with_files(choice("SQLite"), [claim.clone(), claim]);
    for refusal in [
        ada.save_draft(other, "ada", &answer).await,
        ada.answer(other, &answer, &person("ada")).await.map(drop),
    ] {
        let message = refusal.unwrap_err().to_string();
        assert!(
            message.contains("does not hold the file \"a.png\""),
            "{message}"
        );
    }
    let draft = ada.merge_draft(id, "ada", &Answer::new(), &answer).await;
    let expected = [script];
    assert_eq!(draft.unwrap().unwrap().attachments, expected);
    assert_eq!(world.answer(id, &answer).await.result.attachments, expected);
}

async fn uploads_are_capped(world: World) {
    let (bot, ada) = (world.agent("bot").await, world.person("ada").await);
    for (fitting, size) in [(60, 1), (7, limits::FILE_BYTES)] {
        let id = &ask(&bot, STORE).await;
        let file = |byte| Attachment::new("file", None, vec![byte; size]).unwrap();
        for byte in 0..fitting {
            ada.attach(id, file(byte)).await.unwrap();
        }
        let message = ada.attach(id, file(fitting)).await.unwrap_err().to_string();
        assert!(message.contains("at most 60 files and 75 MiB"), "{message}");
        ada.attach(id, file(0)).await.unwrap();
    }
}

async fn a_key_a_join_and_a_memory_tell_files_apart(world: World) {
    let bot = world.agent("bot").await;
    let asked = async |own, first, key: Option<&str>| {
        let mut new = mock_ups(own, first);
        new.key = key.map(str::to_owned);
        bot.ask(new).await
    };
    let others = [("other", "a"), ("now", "other")];
    let first = asked("now", "a", None).await.unwrap().record;
    assert_eq!(
        asked("now", "a", None).await.unwrap().record.id(),
        first.id()
    );
    asked("now", "a", Some("key")).await.unwrap();
    assert!(asked("now", "a", Some("key")).await.unwrap().joined);
    for (own, first) in others {
        assert!(!asked(own, first, None).await.unwrap().joined);
        let refusal = asked(own, first, Some("key")).await;
        assert!(
            matches!(refusal, Err(Error::KeyReused { .. })),
            "{refusal:?}"
        );
    }

    world.answer(first.id(), &choice("A").remembered()).await;
    let reuse = asked("now", "a", Some("again")).await.unwrap().record;
    assert_eq!(reuse.status(), Status::Remembered);
    assert!(holds(&bot, reuse.id(), &picture("a")).await);
    for (own, first) in others {
        let record = asked(own, first, Some(own)).await.unwrap().record;
        assert_eq!(record.status(), Status::Pending);
        let answer = with_files(choice("A").remembered(), [picture("why")]);
        assert!(!world.answer(record.id(), &answer).await.remember);
    }
}

async fn a_path_is_never_read(world: World) {
    let file = tempfile::NamedTempFile::new().unwrap();
    let call = json!({"question": "Why?", "attachments": [{"path": file.path()}]});
    let refusal = world.agent("bot").await.ask(new(&call.to_string())).await;
    assert!(
        matches!(&refusal, Err(Error::Invalid(why)) if why.contains("`data`")),
        "{refusal:?}"
    );
    assert_eq!(world.owner.count(&Query::all()).await.unwrap(), 0);
}

async fn a_superseding_answer_keeps_its_files(world: World) {
    let (bot, ada) = (world.agent("bot").await, world.person("ada").await);
    let id = &ask(&bot, STORE).await;
    let [first, second, third] = ["1.png", "2.png", "3.png"].map(picture);
    world
        .answer(id, &with_files(choice("SQLite"), [first.clone()]))
        .await;
    for file in [&second, &third] {
        let answer = with_files(choice("Postgres"), [file.clone()]);
        let record = ada.supersede(id, &answer, &person("ada")).await.unwrap();
        assert_eq!(record.superseded_by.unwrap().attachments[0], second);
    }
    assert!(holds(&bot, id, &first).await && holds(&bot, id, &second).await);
    assert!(!holds(&bot, id, &third).await);
}

async fn files_move_with_an_export_and_go_with_their_request(world: World) {
    let (from, to) = (World::new(Kind::Sqlite).await, &world.owner);
    let id = &ask_mock_ups(&from.owner).await;
    let [upload, given] = ["upload.png", "given.png"].map(picture);
    let draft = with_files(Answer::new(), [upload.clone()]);
    from.owner.save_draft(id, "ben", &draft).await.unwrap();
    let text = export(&from.owner).await;
    import(to, &text).await.unwrap();
    assert_eq!(export(to).await, text);
    assert!(holds(to, id, &upload).await && holds(to, id, &picture("a.png")).await);

    from.answer(id, &with_files(choice("A"), [given.clone()]))
        .await;
    assert_eq!(
        import(to, &export(&from.owner).await)
            .await
            .unwrap()
            .settled,
        1
    );
    assert!(holds(to, id, &given).await && !holds(to, id, &upload).await);

    to.collect(id).await.unwrap();
    assert_eq!(to.prune(Duration::ZERO).await.unwrap(), 1);
    // Were a file left behind, the request would have it again.
    import(to, &text).await.unwrap();
    assert!(!holds(to, id, &given).await);
}

#[tokio::test]
async fn an_import_checks_files_again() {
    let (from, to) = (
        World::new(Kind::Sqlite).await,
        World::new(Kind::Sqlite).await,
    );
    from.owner.ask(mock_ups("now.png", "a.png")).await.unwrap();
    let text = export(&from.owner).await;
    let [header, file, other, request, end] = Vec::from_iter(text.lines())[..] else {
        panic!("{text}");
    };
    let renamed = file.replace(".png", ".html");
    let resized = request.replace("\"size\":", "\"size\":1");
    let flood = [file; 61].join("\n");
    for (lines, cause) in [
        (
            vec![&*renamed, other, request],
            "line 2: the file is damaged",
        ),
        (vec![file, request], "lacks its file"),
        (vec![file, other, &resized], "lacks its file"),
        (vec![file, other], "does not follow its files"),
        (
            vec![&flood, other, request],
            "line 62: a request holds at most 60 files",
        ),
    ] {
        let damaged = [header, &lines.join("\n"), end].join("\n");
        let message = import(&to.owner, &damaged).await.unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
    assert_eq!(to.owner.count(&Query::all()).await.unwrap(), 0);
}

#[tokio::test]
async fn a_damaged_file_is_named_and_never_served() {
    let world = World::new(Kind::Sqlite).await;
    let id = &ask_mock_ups(&world.owner).await;
    ask(&world.owner, STORE).await;
    let database = world.database();
    database
        .execute("UPDATE files SET data = 'AAAA'", [])
        .unwrap();
    let refusal = world.owner.attachment(id, &picture("a.png").id).await;
    assert!(refusal.unwrap_err().to_string().contains("is damaged"));
    let rescued = world.owner.rescue(std::io::sink()).await.unwrap();
    assert_eq!(
        (rescued.requests, rescued.damaged),
        (1, vec![format!("request {id}")])
    );
}
