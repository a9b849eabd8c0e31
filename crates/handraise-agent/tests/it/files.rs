//! Pictures, other files and secrets, in calls and in answers.

use std::fs;

use handraise::{Answer, Attachment, Response, Tray};
use handraise_agent::{Agent, Approval, Error, Run, Runs};
use scripted_model::{Api, Request, Turn};
use serde_json::{Value, json};

use crate::world::*;

const SECRET: &str = "sk-live-4242-never-shown";

/// The start of a PNG of this height, padded to `size` bytes.
fn png(name: &str, height: u32, size: usize) -> Attachment {
    let mut bytes = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x01".to_vec();
    bytes.extend(height.to_be_bytes());
    bytes.resize(size, 0);
    Attachment::new(name, None, bytes).unwrap()
}

fn shot() -> Attachment {
    png("shot.png", 1, 64)
}

fn sending(files: impl IntoIterator<Item = Attachment>) -> Response {
    let answer = Answer::new().text("q1", "See this");
    files
        .into_iter()
        .fold(answer, Answer::with_attachment)
        .into()
}

/// An agent as the command puts it together, with its tray in a home that commands are kept from.
fn agent(world: &World) -> Agent {
    let (home, temp) = (world.outside("home"), world.outside("tmp"));
    fs::create_dir_all(&home).unwrap();
    fs::create_dir_all(&temp).unwrap();
    let path = std::env::var_os("PATH").unwrap();
    let agent = world.agent().tray(Tray::new(&home));
    let agent = agent.environment([("PATH".into(), path), ("TMPDIR".into(), temp.into())]);
    agent.protect(home).unwrap()
}

async fn run(world: &World) {
    agent(world).run(&mut Run::new(EXACT_TASK)).await.unwrap();
}

fn ask_user(call: Value) -> Turn {
    Turn::call("askUser", call)
}

fn shown(request: &Request) -> Vec<Option<String>> {
    let pictures = request.pictures.iter();
    pictures.map(|picture| Some(picture.data.clone())).collect()
}

fn warnings(world: &World) -> Vec<String> {
    let mut warnings = world.warnings();
    warnings.retain(|text| text.contains("not shown"));
    warnings
}

/// The word that follows `lead` in the first tool result.
fn path_after(request: &Request, lead: &str) -> String {
    let rest = request.tool_results()[0].split_once(lead).unwrap().1;
    let word = rest.split_whitespace().next().unwrap();
    word.trim_end_matches([':', '.']).to_owned()
}

#[tokio::test]
async fn a_picture_in_an_answer_is_in_the_next_request_on_every_api() {
    for api in APIS {
        let world = World::on(api, [ask("What is wrong?", &[]), done()]);
        let log = Attachment::new("log.txt", None, *b"It broke.").unwrap();
        world.person([sending([shot(), log])]);
        run(&world).await;
        assert_eq!(shown(&world.last_request()), [shot().base64()], "{api:?}");
        assert_has(&world.results()[0], "log.txt (text/plain, 9 bytes) at ");
        assert_eq!(warnings(&world), [""; 0]);
    }
}

#[tokio::test]
async fn a_picture_reaches_the_model_from_an_approval_and_from_a_subagent() {
    let world = World::new([bash("touch made"), done()]);
    world.person([Answer::new()
        .select("q1", ["Deny"])
        .with_attachment(shot())
        .into()]);
    run(&world).await;
    assert_eq!(shown(&world.last_request()), [shot().base64()]);
    assert_has(&world.results()[0], "shot.png");

    let task = Turn::call("task", json!({"prompt": "Fix it"}));
    let world = World::new([task, ask("What is wrong?", &[]), done(), done()]);
    world.person([sending([shot()])]);
    run(&world).await;
    for request in &world.requests()[2..4] {
        assert_eq!(shown(request), [shot().base64()]);
    }
}

#[tokio::test]
async fn a_picture_that_an_api_does_not_take_is_left_out_alone() {
    let gif = Attachment::new("odd.gif", None, *b"GIF89a").unwrap();
    for (api, odd, why) in [
        (Api::Gemini, gif, "takes no GIF"),
        (Api::Anthropic, png("odd.png", 1, 4 << 20), "too large"),
    ] {
        let world = World::on(api, [ask("What is wrong?", &[]), read("README.md"), done()]);
        world.person([sending([odd, shot()])]);
        run(&world).await;
        assert_eq!(shown(&world.last_request()), [shot().base64()]);
        assert_eq!((world.requests().len(), warnings(&world).len()), (3, 1));
        assert_has(&warnings(&world)[0], why);
        assert_has(&world.results()[0], "odd.");
    }
}

#[tokio::test]
async fn a_picture_that_is_rejected_is_not_sent_again_and_earlier_ones_stay() {
    let turns = [
        ask("First?", &[]),
        ask("Second?", &[]),
        read("README.md"),
        done(),
    ];
    let world = World::on(Api::Anthropic, turns);
    world.person([sending([shot()]), sending([png("tall.png", 9000, 64)])]);
    run(&world).await;
    let counts = world.requests().into_iter().map(|it| it.pictures.len());
    assert_eq!(Vec::from_iter(counts), [0, 1, 2, 1, 1]);
    assert_has(warnings(&world).concat(), "8000 pixels");
}

#[tokio::test]
async fn a_model_without_sight_gets_the_path() {
    for status in [400, 500] {
        let world = World::with(move |request| match request.index {
            0 => ask("What is wrong?", &[]),
            _ if request.pictures.is_empty() => done(),
            _ => Turn::error(status, "this model does not support image input"),
        });
        world.person([sending([shot()])]);
        run(&world).await;
        let path = path_after(&world.last_request(), ") at ");
        assert_eq!(fs::read(path).unwrap(), shot().bytes().unwrap());
        assert_has(warnings(&world).concat(), "does not support image input");
    }
}

#[tokio::test]
async fn a_resumed_run_has_its_pictures_and_files_though_the_tray_was_swept() {
    let refused = || Turn::error(400, "no credit");
    let world = World::new([ask("What is wrong?", &[]), refused(), refused(), done()]);
    world.person([sending([shot()])]);
    let runs = Runs::new(world.outside("runs"));
    let stopped = agent(&world)
        .run(&mut runs.create(EXACT_TASK).unwrap())
        .await;
    assert_has(stopped.unwrap_err(), "no credit");
    assert_eq!(warnings(&world), [""; 0]);
    fs::remove_dir_all(world.outside("home/files")).unwrap();

    let mut run = runs.last_in(&world.path("")).unwrap();
    agent(&world).run(&mut run).await.unwrap();
    assert_eq!(shown(&world.last_request()), [shot().base64()]);
    assert!(fs::exists(path_after(&world.last_request(), ") at ")).unwrap());
    assert!(!world.outside(&format!("runs/{}.files", run.id())).exists());
}

#[tokio::test]
async fn a_request_that_was_gone_ahead_on_keeps_its_files_for_a_resumed_run() {
    let call =
        json!({"question": "Like this?", "wait": false, "assume": "Yes", "attachments": ["a.png"]});
    let world = World::new([ask_user(call), done()]);
    world.put("a.png", shot().bytes().unwrap());
    let runs = Runs::new(world.outside("runs"));
    agent(&world)
        .run(&mut runs.create(EXACT_TASK).unwrap())
        .await
        .unwrap();
    fs::remove_file(world.path("a.png")).unwrap();

    let stopped = agent(&world)
        .run(&mut runs.last_in(&world.path("")).unwrap())
        .await;
    assert!(matches!(stopped, Err(Error::Unanswered(_))), "{stopped:?}");
    let again = world.asks().pop().unwrap();
    assert_eq!(again.request().attachments[0].bytes(), shot().bytes());
}

#[tokio::test]
async fn a_models_path_is_kept_to_the_project_and_the_temporary_folder() {
    let showing = |path: &str| ask_user(json!({"question": "This?", "attachments": [path]}));
    let paths = ["../private.txt", "key.txt", "README.md", "../tmp/out.txt"];
    let world = World::new(paths.map(showing).into_iter().chain([done()]));
    world.put("../private.txt", "private");
    world.put("key.txt", KEY);
    world.put("../tmp/out.txt", "output");
    world.person([sending([]), sending([])]);
    run(&world).await;
    assert_has(&world.results()[0], "no such file within reach");
    assert_has(&world.results()[1], "holds a secret");
    let asks = world.asks();
    let sent = asks.iter().map(|ask| ask.request().attachments[0].bytes());
    assert_eq!(
        Vec::from_iter(sent),
        [&b"A shop.\n"[..], b"output"].map(Some)
    );
}

#[tokio::test]
async fn the_tools_read_an_attached_file_and_cannot_change_it() {
    let world = World::with(|request| {
        let path = || path_after(request, ") at ");
        match request.index {
            0 => ask("What is wrong?", &[]),
            1 => read(&path())
                .and_call("grep", json!({"pattern": "broke", "path": path()}))
                .and_call("bash", json!({"command": format!("cat '{}'", path())}))
                .and_call("edit", json!({"path": path(), "old": "It", "new": "I"}))
                .and_call("bash", json!({"command": "cat ../home/files/other/a.txt"})),
            _ => done(),
        }
    });
    world.put("../home/files/other/a.txt", "Another run's.");
    world.person([sending(Attachment::new("log.txt", None, *b"It broke."))]);
    run(&world).await;
    let results = world.results();
    results[1..4]
        .iter()
        .for_each(|text| assert_has(text, "It broke."));
    assert_has(&results[4], "outside the project");
    let is_enforced = world.warnings().is_empty();
    assert_eq!(results[5].contains("Permission denied"), is_enforced);
}

#[cfg(unix)]
#[tokio::test]
async fn a_command_uses_a_secret_that_nothing_else_holds_also_after_a_resume() {
    let secret_question = || ask_user(json!({"question": "Your key?", "secret": true}));
    let mut world = World::with(move |request| {
        let file = || path_after(request, "is in the file ");
        match request.index {
            0 | 1 | 6 => secret_question(),
            2 => bash(&format!("echo \"KEY=$(cat {})\" | tee .env", file())),
            3 => Turn::error(400, "no credit"),
            // The output is cut in the middle of the secret.
            4 => bash("cat .env; printf %4985s").and_call("read", json!({"path": ".env"})),
            5 => bash(&format!("rm {}", file())),
            _ => done(),
        }
    });
    world.settings.approval = Approval::Background;
    let secret = || Response::from(Answer::new().text("q1", SECRET));
    world.person([secret(), secret()]);
    let runs = Runs::new(world.outside("runs"));
    let stopped = agent(&world)
        .run(&mut runs.create(EXACT_TASK).unwrap())
        .await;
    assert_has(stopped.unwrap_err(), "no credit");
    let mut run = runs.last_in(&world.path("")).unwrap();
    agent(&world).run(&mut run).await.unwrap();

    assert_eq!(world.file(".env").unwrap(), format!("KEY={SECRET}\n"));
    let results = world.results();
    assert_has(&results[1], "not asked again");
    assert_has(&results[2], "KEY=[withheld]");
    assert_has(&results[4], "KEY=[withheld]");
    assert_has(&results[5], "[exit code 0]");
    assert_eq!(
        world.asks().len(),
        2,
        "a deleted secret can be asked for again"
    );
    for folder in fs::read_dir(world.outside("home/secrets")).unwrap() {
        assert_eq!(fs::read_dir(folder.unwrap().path()).unwrap().count(), 0);
    }
    let stored = world.file(&format!("../runs/{}.json", run.id())).unwrap();
    let everything = json!([world.events(), world.all_requests(), stored]).to_string();
    assert!(!everything.contains("r-shown"));
}

#[tokio::test]
async fn without_a_tray_no_secret_is_offered_or_asked_for() {
    let world = World::new([
        ask_user(json!({"question": "Key?", "secret": true})),
        done(),
    ]);
    world.run(EXACT_TASK).await.unwrap();
    assert_has(&world.results()[0], "without showing it to you");
    assert!(world.asks().is_empty());
    assert!(
        !json!(world.last_request().tools)
            .to_string()
            .contains("secret")
    );
}
