//! What each channel sends.

use base64::Engine as _;
use handraise::{Answer, Attachment, Via};
use handraise_inbox::{Person, Surface};
use hmac::{Hmac, KeyInit as _, Mac as _};
use serde_json::{Value, json};

use crate::fakes::Receiver;
use crate::world::{World, file, which_database};

fn ntfy(receiver: &Receiver) -> String {
    format!("[notify.ntfy]\nurl = '{}/push/my-topic'\n", receiver.url())
}

#[test]
fn a_webhook_gets_the_signed_record() {
    let (world, receiver) = (World::new(), Receiver::start());
    let id = world.ask(&which_database());
    world.send_due(&receiver.webhook());
    let post = &receiver.posts()[0];
    let (message, time) = (post.header("webhook-id"), post.header("webhook-timestamp"));
    let mut mac = Hmac::<sha2::Sha256>::new_from_slice(b"open sesame").unwrap();
    mac.update(format!("{message}.{time}.{}", post.body).as_bytes());
    let signature = post
        .header("webhook-signature")
        .strip_prefix("v1,")
        .unwrap();
    let signature = base64::engine::general_purpose::STANDARD
        .decode(signature)
        .unwrap();
    mac.verify_slice(&signature).unwrap();
    let mut record = json!(world.get(&id));
    record["title"] = json!("codex has a question · shop");
    record["summary"] = json!(format!(
        "Which database?\nPostgres · SQLite\nAnswer with: handraise answer {id}"
    ));
    record["url"] = Value::Null;
    let event =
        json!({"type": "request.pending", "timestamp": "2030-01-01T09:00:00Z", "data": record});
    assert_eq!(post.json(), event);
}

#[test]
fn a_redirect_is_not_followed() {
    let (world, receiver, elsewhere) = (World::new(), Receiver::start(), Receiver::start());
    receiver.fail(307, &[("location", elsewhere.url())]);
    let failure = world.test(&receiver.webhook()).unwrap_err();
    assert!(failure.contains("redirects are not followed"), "{failure}");
    assert!(elsewhere.posts().is_empty());
}

#[test]
fn a_failure_names_its_cause_and_not_the_url() {
    let (world, receiver) = (World::new(), Receiver::start());
    receiver.fail(503, &[]);
    let failure = world.test(&receiver.webhook()).unwrap_err();
    assert_eq!(
        failure,
        "the server said 503 Service Unavailable: out of order"
    );
    // The receiver speaks no TLS, so the connection itself fails.
    let failure = world
        .test(&receiver.webhook().replace("http:", "https:"))
        .unwrap_err();
    assert!(!failure.contains("s3cret"), "{failure}");
}

#[test]
fn a_notice_opens_with_the_gist_of_an_action_unless_text_is_off() {
    for (settings, opening) in [
        ("", "Bash: git push --force\n"),
        ("text = false", "Request "),
    ] {
        let (world, receiver) = (World::new(), Receiver::start());
        world.ask(&json!({"action": {"tool": "Bash", "input": {"command": "git push --force"}}}));
        world.send_due(&(ntfy(&receiver) + settings));
        let post = receiver.posts()[0].json();
        assert!(
            post["message"].as_str().unwrap().starts_with(opening),
            "{post}"
        );
    }
}

#[test]
fn ntfy_gets_json_with_a_link() {
    let (world, receiver) = (World::new(), Receiver::start());
    let id = world.ask(
        &json!({"question": "Größe?\r\nX-Email: a@example.com\u{1b}[2J", "options": ["S", "M"]}),
    );
    let page = "[notify]\npage_url = 'https://ask.example.com/'\n";
    world.send_due(&format!(
        "{page}{}token = 'tk_1'\npriority = 'high'",
        ntfy(&receiver)
    ));
    let post = &receiver.posts()[0];
    let link = format!("https://ask.example.com/#request={id}");
    assert_eq!(
        (&*post.path, post.header("authorization")),
        ("/push/", "Bearer tk_1")
    );
    assert_eq!(
        post.json(),
        json!({
            "topic": "my-topic",
            "title": "codex has a question · shop",
            "message": format!("Größe?\nX-Email: a@example.com\\u{{1b}}[2J\nS · M\nAnswer at {link}"),
            "tags": ["raised_hand"],
            "priority": 4,
            "click": link,
        })
    );
}

#[test]
fn ntfy_gets_no_more_than_it_takes() {
    let (world, receiver) = (World::new(), Receiver::start());
    for text in ["語", "\"", "\u{1b}"] {
        world.ask(&json!({"question": format!("Why {}?", text.repeat(9000))}));
    }
    world.send_due(&ntfy(&receiver));
    for post in receiver.await_posts(3) {
        let message = post.json()["message"].as_str().unwrap().to_owned();
        assert!(message.len() <= 4096 && post.body.len() <= 8192);
        assert!(message.contains("…\nRequest ") && message.ends_with("handraise setup phone"));
    }
}

#[test]
fn a_link_goes_to_a_server_that_a_phone_can_reach() {
    let (world, receiver) = (World::new(), Receiver::start());
    let mut servers = Vec::new();
    for url in ["http://127.0.0.1:7000", "https://ask.example.com"] {
        servers.push(
            world
                .on(world.inbox.show(Surface::Server(url.to_owned())))
                .unwrap(),
        );
        world.ask(&which_database());
        world.send_due(&receiver.webhook());
    }
    let links: Vec<_> = (receiver.posts().iter())
        .map(|post| post.json()["data"]["url"].clone())
        .collect();
    let link = format!("https://ask.example.com/#request={}", receiver.ids()[1]);
    assert_eq!(links, [Value::Null, json!(link)]);
}

#[cfg(unix)]
#[test]
fn text_false_leaves_out_all_that_the_asker_wrote() {
    let (world, receiver, telegram) = (
        World::new(),
        Receiver::start(),
        crate::fakes::Telegram::start(),
    );
    let id = world.ask(&json!({"context": "hush", "wait": false, "questions": [{
        "id": "hush", "header": "hush", "question": "hush?", "assume": "hush 1",
        "options": [{"label": "hush 1", "description": "hush", "preview": "hush"}, {"label": "hush 2"}],
    }]}));
    let command = "[notify.command]\nrun = ['sh', '-c', 'cat > seen']\n".to_owned();
    let tables = [
        receiver.webhook(),
        ntfy(&receiver),
        telegram.table(),
        command,
    ];
    let config = tables.map(|table| table + "text = false\n").concat();
    world.send_due(&config);
    let mut sent: Vec<_> = receiver.posts().into_iter().map(|post| post.body).collect();
    sent.push(std::fs::read_to_string(world.machine.folder.join("seen")).unwrap());
    sent.push(format!("{:?}", telegram.showing(&id)));
    assert_eq!(sent.len(), 4);
    for text in sent {
        assert!(text.contains(&id) && !text.contains("hush"), "{text}");
    }
    let (answer, person) = (
        handraise::Answer::new().select("hush", ["hush 2"]),
        handraise_inbox::Person::new("owner", handraise::Via::Web),
    );
    world.on(world.inbox.answer(&id, &answer, &person)).unwrap();
    world.send_due(&config);
    assert_eq!(
        telegram.showing("Answered").text,
        "✋ codex has a question · shop\n\n✅ Answered by owner via web"
    );
}

#[cfg(unix)]
mod command {
    use super::*;

    fn script(body: &str) -> String {
        format!("[notify.command]\nrun = ['sh', '-c', '{body}']\n")
    }

    #[test]
    fn gets_the_record_on_standard_input_and_nowhere_else() {
        let world = World::new();
        let question = "Run $(touch ran); `touch ran` \"; touch ran\"?";
        let id = world.ask(&json!({"question": question}));
        world.send_due(&script("cat > seen; env > environment"));
        let read = |name| std::fs::read_to_string(world.machine.folder.join(name));
        let record: Value = serde_json::from_str(&read("seen").unwrap()).unwrap();
        assert_eq!(record["id"], id);
        assert_eq!(record["request"]["questions"][0]["question"], question);
        assert!(!read("environment").unwrap().contains("touch ran"));
        assert!(read("ran").is_err());
    }

    #[test]
    fn need_not_read_a_large_record() {
        let world = World::new();
        world.ask(&json!({"question": "Well?", "context": "long ".repeat(100_000)}));
        world.send_due(&script("true"));
        assert!(!world.is_needed(&script("true")));
    }

    #[test]
    fn a_leading_tilde_is_the_home_folder() {
        let mut world = World::new();
        let home = tempfile::tempdir().unwrap();
        world.machine.user_home = Some(home.path().to_owned());
        world
            .test("[notify.command]\nrun = ['touch', '~/rang']")
            .unwrap();
        assert!(home.path().join("rang").exists());
    }

    #[test]
    fn one_that_is_ended_takes_its_children_along() {
        use crate::fakes::eventually;
        let world = World::new();
        let [pipe, started] = ["pipe", "started"].map(|name| world.machine.folder.join(name));
        world.test(&script("mkfifo pipe")).unwrap();
        // The read ends when the last process that holds the pipe does.
        let reader = std::thread::spawn(|| std::fs::read(pipe).unwrap());
        world.ask(&which_database());
        let notifier = world.run(&script("(touch started; exec sleep 200) > pipe; true"));
        eventually("the child", || started.exists().then_some(()));
        drop(notifier);
        eventually("its end", || reader.is_finished().then_some(()));
        reader.join().unwrap();
    }

    #[test]
    fn failures_say_what_to_do() {
        let world = World::new();
        for (config, expected) in [
            (
                script("echo no bell >&2; exit 3"),
                "it failed (exit status: 3): no bell",
            ),
            (
                script("exec sleep 600") + "timeout = '1s'",
                "it was ended after 1s: raise `timeout`",
            ),
            (
                "[notify.command]\nrun = ['say hello']".to_owned(),
                "give each argument its own quotes",
            ),
        ] {
            let failure = world.test(&config).unwrap_err();
            assert!(failure.contains(expected), "{failure}");
        }
    }
}

#[test]
fn notices_count_files_and_hold_neither_their_bytes_nor_a_secret() {
    let (world, receiver) = (World::new(), Receiver::start());
    let events = "events = ['request.pending', 'request.settled']\n";
    let config = receiver.webhook() + events + &ntfy(&receiver);
    let asked = file("plan.txt", "asked bytes!");
    let question = json!({"question": "Key?", "secret": true});
    let id = world.ask(&json!({"questions": [question], "attachments": [asked]}));
    world.send_due(&config);
    let given = Attachment::new("shot.gif", None, &b"GIF89a given bytes!"[..]).unwrap();
    let answer = Answer::new().text("q1", "sk-hidden");
    let answer = answer.with_attachment(given.clone());
    let person = Person::new("ana", Via::Web);
    world.on(world.inbox.answer(&id, &answer, &person)).unwrap();
    world.send_due(&config);
    let bodies: Vec<_> = receiver.posts().into_iter().map(|post| post.body).collect();
    let holding = |text: &str| bodies.iter().filter(|body| body.contains(text)).count();
    assert_eq!((holding("With 1 file."), holding("shot.gif")), (2, 1));
    let encoded = [asked["data"].as_str().unwrap(), &given.base64().unwrap()];
    for hidden in encoded.into_iter().chain(["sk-hidden", "bytes!"]) {
        assert_eq!(holding(hidden), 0, "{hidden}");
    }
}
