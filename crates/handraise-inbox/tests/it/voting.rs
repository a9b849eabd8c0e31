//! Votes on an approval under a rule.

use std::time::Duration;

use handraise::{Answer, Attachment, Status, Via, Vote};
use handraise_inbox::{Change, Error, Inbox, Person, Query, Record, Summary};
use serde_json::{Value, json};

use crate::world::{Kind, World, ask, choice, new, person};

on_every_store!(
    two_of_three_grant_and_nobody_else_counts,
    a_person_votes_once,
    any_answer_that_does_not_grant_settles_it,
    all_who_allow_choose_the_same,
    only_the_last_vote_carries_files,
    votes_stay_however_it_ends,
    a_vote_is_news_but_ends_no_wait,
    escalation_needs_only_the_time,
    a_list_is_narrowed_to_what_awaits_a_person,
    a_large_request_shows_its_votes_in_a_list,
);

pub(crate) const DEPLOY: &str = r#"{"action": {"tool": "deploy", "input": {"to": "mars"}}}"#;

pub(crate) fn two_of_three() -> Value {
    json!([{"name": "production", "agent": "bot", "people": ["ada", "bob", "cy"], "quorum": 2,
        "escalate": {"after": "15m", "people": ["dana"]}}])
}

pub(crate) fn voter(name: &str) -> Person {
    person(name).vouched()
}

pub(crate) fn names(votes: &[Vote]) -> Vec<&str> {
    votes.iter().map(|vote| &*vote.name).collect()
}

pub(crate) fn noted(label: &str, note: &str) -> Answer {
    let mut answer = choice(label);
    answer.note = Some(note.to_owned());
    answer
}

impl World {
    /// Asks under [`two_of_three`], and gives the asker's inbox and the id.
    pub(crate) async fn ruled(&mut self, call: &str) -> (Inbox, String) {
        self.set_rules(two_of_three()).await;
        let bot = self.agent("bot").await;
        let id = ask(&bot, call).await;
        (bot, id)
    }

    pub(crate) async fn vote(&self, id: &str, name: &str, with: &Answer) -> Result<Record, Error> {
        (self.person(name).await.answer(id, with, &voter(name))).await
    }

    pub(crate) async fn allow(&self, id: &str, name: &str) -> Record {
        self.vote(id, name, &choice("Allow")).await.unwrap()
    }
}

#[track_caller]
pub(crate) fn is_forbidden(tried: Result<Record, Error>, cause: &str) {
    let is_right = matches!(&tried, Err(Error::Forbidden(text)) if text.contains(cause));
    assert!(is_right, "{tried:?}");
}

#[track_caller]
pub(crate) fn is_invalid<T: std::fmt::Debug>(tried: Result<T, Error>, cause: &str) {
    let is_right = matches!(&tried, Err(Error::Invalid(text)) if text.contains(cause));
    assert!(is_right, "{tried:?}");
}

fn awaiting(name: &str) -> Query {
    let mut query = Query::all();
    query.person = Some(name.to_owned());
    query
}

async fn two_of_three_grant_and_nobody_else_counts(mut world: World) {
    let call = json!({"action": {"tool": "deploy"}, "requestedBy": "cy"});
    let (bot, id) = world.ruled(&call.to_string()).await;
    // The owner's handle was opened with no rules, so it is the stamp that refuses these.
    let (allow, owner) = (choice("Allow"), &world.owner);
    is_forbidden(owner.answer(&id, &allow, &person("ada")).await, "proves");
    is_forbidden(owner.decline(&id, None, &person("ada")).await, "proves");
    is_forbidden(world.vote(&id, "cy", &allow).await, "asked for this");
    is_forbidden(world.vote(&id, "eve", &choice("Deny")).await, "not one of");
    is_forbidden(world.vote(&id, "eve", &choice("Typo")).await, "not one of");

    let (ada, answer) = (world.person("ada").await, noted("Allow", "after six"));
    ada.save_draft(&id, "ada", &answer).await.unwrap();
    owner.save_draft(&id, "bob", &allow).await.unwrap();
    let first = ada.answer(&id, &answer, &voter("ada")).await.unwrap();
    assert_eq!(first.status(), Status::Pending);
    assert_eq!((first.result.approved(), first.settled_at), (None, None));
    assert_eq!(bot.get(&id).await.unwrap().result, first.result);
    assert_eq!(ada.draft(&id, "ada").await.unwrap(), None);
    assert!(owner.draft(&id, "bob").await.unwrap().is_some());

    let in_slack = Person::new("bob", Via::Slack).vouched();
    owner.answer(&id, &allow, &in_slack).await.unwrap();
    let result = bot.session().wait(&id, None).await.unwrap().result;
    assert!(result.is_approved() && result.action().is_some());
    let votes = Vec::from_iter(result.votes.iter().map(Vote::to_string));
    assert_eq!(votes, ["ada allowed via terminal", "bob allowed via slack"]);
    assert_eq!(result.votes[0].note.as_deref(), Some("after six"));
    let mut search = Query::all();
    search.search = Some("ada six".to_owned());
    assert_eq!(owner.count(&search).await.unwrap(), 1);
}

async fn a_person_votes_once(mut world: World) {
    let (_, id) = world.ruled(DEPLOY).await;
    let answer = noted("Allow", "fine");
    let first = world.vote(&id, "ada", &answer).await.unwrap().result;
    let in_slack = Person::new("ada", Via::Slack).vouched();
    for again in [&answer, &choice("Allow")] {
        let repeated = world.owner.answer(&id, again, &in_slack).await;
        assert_eq!(repeated.unwrap().result, first);
    }
    for other in [choice("Deny"), noted("Allow", "but not today")] {
        is_forbidden(world.vote(&id, "ada", &other).await, "voted already");
    }
    let (owner, unproved) = (&world.owner, person("ada"));
    is_forbidden(owner.decline(&id, None, &in_slack).await, "voted already");
    is_forbidden(owner.answer(&id, &answer, &unproved).await, "proves");

    // Once it is settled, both of its voters may still resend, and nobody may add anything.
    let last = world.allow(&id, "bob").await.result;
    for name in ["ada", "bob"] {
        assert_eq!(world.allow(&id, name).await.result, last);
    }
    for (name, label) in [("ada", "Deny"), ("bob", "Deny"), ("cy", "Allow")] {
        let late = world.vote(&id, name, &choice(label)).await;
        assert!(matches!(late, Err(Error::Settled(_))), "{late:?}");
    }
}

async fn any_answer_that_does_not_grant_settles_it(mut world: World) {
    let (bot, id) = world.ruled(DEPLOY).await;
    let cy = world.person("cy").await;
    let declined = cy.decline(&id, Some("not mine"), &voter("cy")).await;
    let result = declined.unwrap().result;
    assert_eq!(result.status, Status::Declined);
    assert_eq!(result.votes[0].note.as_deref(), Some("not mine"));

    for no in [choice("Deny"), choice("Allow").text("q1", "no, wait")] {
        let id = ask(&bot, DEPLOY).await;
        world.allow(&id, "ada").await;
        let result = world.vote(&id, "bob", &no).await.unwrap().result;
        assert!(result.is_denied() && result.action().is_none());
        let verdicts = Vec::from_iter(result.votes.iter().map(|vote| vote.approved));
        assert_eq!(verdicts, [true, false]);
    }
}

async fn all_who_allow_choose_the_same(mut world: World) {
    let options =
        json!([{"label": "Once", "grants": true}, {"label": "Always", "grants": true}, "Deny"]);
    let call = json!({"kind": "approval", "question": "Deploy?", "options": options});
    let (_, id) = world.ruled(&call.to_string()).await;
    world.vote(&id, "ada", &choice("Once")).await.unwrap();
    is_invalid(world.vote(&id, "bob", &choice("Always")).await, "\"Once\"");
    is_forbidden(world.vote(&id, "ada", &choice("Always")).await, "already");
    let result = world
        .vote(&id, "bob", &choice("Once"))
        .await
        .unwrap()
        .result;
    assert!(result.is_approved());

    // The same label under another question is another choice.
    let ask_about = |text| json!({"question": text, "options": ["Yes", "No"]});
    let gate = json!({"question": "Deploy?", "options": ["Allow", "Deny"]});
    let questions = [gate, ask_about("Migrate?"), ask_about("Announce?")];
    let call = json!({"kind": "approval", "questions": questions});
    let (_, id) = world.ruled(&call.to_string()).await;
    let yes_to = |question| choice("Allow").select(question, ["Yes"]);
    world.vote(&id, "ada", &yes_to("q2")).await.unwrap();
    is_invalid(world.vote(&id, "bob", &yes_to("q3")).await, "q2: Yes");
}

async fn only_the_last_vote_carries_files(mut world: World) {
    let (bot, id) = world.ruled(DEPLOY).await;
    let mut answer = choice("Allow");
    let file = Attachment::from_base64("log.txt", None, "aGk=").unwrap();
    answer.attachments.push(file.clone());
    is_invalid(world.vote(&id, "ada", &answer).await, "files");
    assert_eq!(bot.get(&id).await.unwrap().result.votes, []);
    world.allow(&id, "ada").await;
    is_forbidden(world.vote(&id, "ada", &answer).await, "already");
    let last = world.vote(&id, "bob", &answer).await.unwrap();
    assert!(last.result.is_approved());
    assert_eq!(bot.attachment(&id, &file.id).await.unwrap(), file);
}

async fn votes_stay_however_it_ends(mut world: World) {
    let (bot, withdrawn) = world.ruled(DEPLOY).await;
    let mut keyed = new(DEPLOY);
    (keyed.key, keyed.expire_after) = (Some("k".to_owned()), Some(Duration::from_secs(600)));
    let expired = bot.ask(keyed.clone()).await.unwrap().record.result.id;
    for id in [&withdrawn, &expired] {
        world.allow(id, "ada").await;
    }
    keyed.call.request.wait = false;
    let again = bot.ask(keyed).await.unwrap().record;
    assert_eq!(names(&again.result.votes), ["ada"]);

    bot.withdraw(&withdrawn).await.unwrap();
    world.skip(601);
    for (id, status) in [(withdrawn, Status::Withdrawn), (expired, Status::Expired)] {
        let result = bot.get(&id).await.unwrap().result;
        assert_eq!((result.status, result.approved()), (status, Some(false)));
        assert_eq!(names(&result.votes), ["ada"]);
    }
    assert_eq!(world.owner.count(&awaiting("bob")).await.unwrap(), 0);
}

async fn a_vote_is_news_but_ends_no_wait(mut world: World) {
    let (bot, id) = world.ruled(DEPLOY).await;
    let (session, onlooker) = (bot.session(), world.person("cy").await);
    let vote = async {
        world.until(&id, |record| record.waiting).await;
        let mut changes = onlooker.changes().await.unwrap();
        world.allow(&id, "ada").await;
        while changes.next().await != Change::Request(id.clone()) {}
        world.allow(&id, "bob").await;
    };
    let (waited, ()) = tokio::join!(session.wait(&id, None), vote);
    assert_eq!(names(&waited.unwrap().result.votes), ["ada", "bob"]);
}

async fn escalation_needs_only_the_time(mut world: World) {
    let (bot, id) = world.ruled(DEPLOY).await;
    let record = world.allow(&id, "ada").await;
    let escalation = record.rule.unwrap().escalation.unwrap();
    assert_eq!(escalation.at, record.asked_at + Duration::from_secs(900));
    drop(bot);
    is_forbidden(world.vote(&id, "dana", &choice("Allow")).await, "escalated");
    assert_eq!(world.owner.count(&awaiting("dana")).await.unwrap(), 0);

    // The process that takes her vote starts only now, and has no such rule.
    world.skip(900);
    world.set_rules(json!([])).await;
    let dana = world.person("dana").await;
    assert_eq!(dana.count(&awaiting("dana")).await.unwrap(), 1);
    assert!(world.allow(&id, "dana").await.result.is_approved());
}

async fn a_list_is_narrowed_to_what_awaits_a_person(mut world: World) {
    let (bot, first) = world.ruled(DEPLOY).await;
    let mut ids = vec![first];
    ask(&world.agent("unruled").await, DEPLOY).await;
    world.skip(900);
    for _ in 0..4 {
        ids.push(ask(&bot, DEPLOY).await);
    }
    world.allow(&ids[1], "ada").await;
    world.vote(&ids[2], "bob", &choice("Deny")).await.unwrap();

    let inbox = world.person("ada").await;
    for (name, expected) in [
        ("ada", &[0, 3, 4][..]),
        ("bob", &[0, 1, 3, 4]),
        ("dana", &[0]),
        ("eve", &[]),
    ] {
        let (mut query, mut listed) = (awaiting(name), Vec::new());
        let count = expected.len() as u64;
        assert_eq!(inbox.count(&query).await.unwrap(), count, "{name}");
        query.status = Query::pending().status;
        assert_eq!(inbox.count(&query).await.unwrap(), count, "{name}");
        let facets = inbox.facets(&awaiting(name)).await.unwrap();
        for facet in [facets.agent, facets.status, facets.presence] {
            assert_eq!(facet.iter().map(|it| it.count).sum::<u64>(), count);
        }
        query.limit = 2;
        loop {
            let page = inbox.summaries(&query).await.unwrap();
            listed.extend(page.requests.into_iter().map(|it| it.id));
            query.cursor = page.next_cursor;
            if query.cursor.is_none() {
                break;
            }
        }
        let expected = Vec::from_iter(expected.iter().map(|&at| &*ids[at]));
        assert_eq!(listed, expected, "{name}");
    }
}

async fn a_large_request_shows_its_votes_in_a_list(mut world: World) {
    let call = json!({"action": {"tool": "deploy", "input": {"plan": "x".repeat(20_000)}}});
    let (bot, large) = world.ruled(&call.to_string()).await;
    let growing = ask(&bot, DEPLOY).await;
    for (name, status) in [("ada", Status::Pending), ("bob", Status::Answered)] {
        let answer = noted("Allow", &"y".repeat(9000));
        let records = [
            world.vote(&large, name, &answer).await.unwrap(),
            world.vote(&growing, name, &answer).await.unwrap(),
        ];
        let listed = bot.summaries(&Query::all()).await.unwrap().requests;
        assert_eq!(listed, records.each_ref().map(Summary::of));
        assert!((listed.iter()).all(|it| it.status == status && it.rule.is_some()));
    }
    if world.kind == Kind::Sqlite {
        let count = |row: &rusqlite::Row| row.get::<_, i64>(0);
        let briefs = (world.database()).query_row("SELECT count(*) FROM briefs", [], count);
        assert_eq!(briefs.unwrap(), 2);
    }
}
