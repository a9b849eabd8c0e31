//! Pictures and secrets in `run` and `resume`, on a local inbox and through a server.

use std::fs;

use handraise::{Answer, Attachment};
use scripted_model::{ScriptedModel, Turn};
use serde_json::json;

use crate::clients::Served;
use crate::harness::User;

const TASK: &str = "Set PORT to 8080 on line 1 of config.ts";
#[cfg(unix)]
const SECRET: &str = "sk-live-4242-never-shown";

/// Runs `check` with the agent's user and the inbox's owner, who are first one and then two.
fn on_each_inbox(check: impl Fn(&User, &User)) {
    let owner = User::new();
    check(&owner, &owner);
    let owner = User::new();
    let server = Served::by(&owner);
    check(&server.client(&owner.token("agent", "ci")), &owner);
}

fn configure(user: &User, model: ScriptedModel) -> ScriptedModel {
    let url = model.url();
    user.configure(format!(
        "[agent]\nmodel = 'openai/gpt-4.1'\nbase_url = '{url}/v1'\napproval = 'background'\n"
    ));
    model.judging(|_| Turn::text("exact"))
}

fn answer(owner: &User, id: &str, answer: &Answer) {
    let args = ["answer", id, "--file", "-"];
    (owner.run_with_input(&args, json!(answer).to_string())).succeeds();
}

fn picture(name: &str) -> Attachment {
    Attachment::new(name, None, [b"GIF89a", name.as_bytes()].concat()).unwrap()
}

#[test]
fn a_resumed_run_shows_its_pictures_and_gets_the_persons() {
    on_each_inbox(|user, owner| {
        let option = |name| json!({"label": name, "attachments": [name]});
        let call = json!({"question": "Which?", "options": [option("a.gif"), option("b.gif")]});
        let model = ScriptedModel::start([Turn::call("askUser", call), Turn::text("Done.")]);
        let model = configure(user, model);
        for name in ["a.gif", "b.gif"] {
            fs::write(user.project().join(name), picture(name).bytes().unwrap()).unwrap();
        }
        let running = user.start(&["run", ".", TASK]);
        let id = owner.pending(1).remove(0);
        let options = &owner.record(&id)["request"]["questions"][0]["options"];
        assert_eq!(options[1]["attachments"], json!([picture("b.gif")]));
        drop(running);

        let choice = Answer::new().select("q1", ["b.gif"]);
        answer(owner, &id, &choice.with_attachment(picture("shot.gif")));
        user.run(&["resume"]).succeeds().says("b.gif; shot.gif");
        let next = &model.requests()[1];
        assert_eq!(
            Some(&next.pictures[0].data),
            picture("shot.gif").base64().as_ref()
        );
        assert!(next.contains("Answer: b.gif"));
    });
}

#[cfg(unix)]
#[test]
fn a_command_gets_the_secret_and_no_file_output_or_model_request_keeps_it() {
    on_each_inbox(|user, owner| {
        let model = ScriptedModel::with(|request| match request.tool_results()[..] {
            [] => Turn::call("askUser", json!({"question": "Your key?", "secret": true})),
            [told] => {
                let file = told
                    .split("$(cat ")
                    .nth(1)
                    .unwrap()
                    .split(')')
                    .next()
                    .unwrap();
                Turn::call("bash", json!({"command": format!("tee .env < {file}")}))
            }
            _ => Turn::text("Done."),
        });
        let model = configure(user, model);
        let running = user.start(&["run", ".", TASK, "--json"]);
        let id = owner.pending(1).remove(0);
        answer(owner, &id, &Answer::new().text("q1", SECRET));
        let output = running.finish().succeeds();

        let written = user.project().join(".env");
        assert_eq!(fs::read_to_string(&written).unwrap(), SECRET);
        fs::remove_file(written).unwrap();
        assert!(model.requests()[2].contains("[withheld]"));
        let seen = json!([
            model.requests(),
            model.judgements(),
            output.stdout,
            output.stderr
        ]);
        assert!(!seen.to_string().contains(SECRET));
        [user.state(), owner.state()]
            .iter()
            .for_each(|home| assert_no_secret(home));
    });
}

#[cfg(unix)]
fn assert_no_secret(folder: &std::path::Path) {
    for path in fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path())
    {
        if path.is_dir() {
            assert_no_secret(&path);
        } else if let Ok(bytes) = fs::read(&path) {
            assert!(
                !String::from_utf8_lossy(&bytes).contains(SECRET),
                "{path:?}"
            );
        }
    }
}
