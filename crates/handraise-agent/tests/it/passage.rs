//! An edit at one line, by a local model that shows code instead of calling a tool.

use handraise_agent::Event;
use scripted_model::{Api, Role, Turn};

use crate::world::*;

const TASK: &str = "Add a null check at line 4 of users.js";
const BEFORE: &str = "import db from 'db';\n\nfunction find(id) {\n  return db.get('id = ?', id);\n}\n\nexport { find };\n";
const CHANGED: &str = "function find(id) {\n  if (!id) return;\n  return db.get('id = ?', id);\n}";

fn showing(code: &str) -> Turn {
    Turn::text(format!("Here is how:\n\n```js\n{code}\n```\nThat is all."))
}

fn world_on(api: Api, turns: impl IntoIterator<Item = Turn>) -> World {
    let world = World::on(api, turns);
    world.put("lib/users.js", BEFORE);
    world
}

#[tokio::test]
async fn code_that_is_only_shown_becomes_an_edit_of_just_that_passage() {
    let with_stray_spaces = CHANGED.replace(" = ", "  = ");
    for ending in ["\n", "\r\n"] {
        let turns = [
            showing("return id && db.get('id = ?', id);"),
            showing(&with_stray_spaces),
            done(),
        ];
        let world = world_on(Api::OpenAiChat, turns);
        world.put("lib/users.js", BEFORE.replace('\n', ending));
        world.run(TASK).await.unwrap();
        let after = format!("import db from 'db';\n\n{CHANGED}\n\nexport {{ find }};\n");
        assert_eq!(
            world.file("lib/users.js"),
            Some(after.replace('\n', ending))
        );
        let opening = world.requests()[0].text_of(Role::User);
        assert_has(&opening, "lib/users.js, lines 3 to 5:");
        assert_has(&opening, "Line 4 is: return db.get");
        assert_has(&world.results()[0], "Edited lib/users.js");
        assert!(world.asks().is_empty());
    }
}

#[tokio::test]
async fn a_passage_that_holds_a_code_block_keeps_all_of_it() {
    let after = "Install the tool now:\n```sh\nnpm install\n```";
    let shown = || Turn::text(format!("````\n{after}\n````"));
    let world = world_on(Api::OpenAiChat, [shown(), shown(), done()]);
    world.put("GUIDE.md", after.replace(" now", ""));
    world.run("Add now at line 1 of GUIDE.md").await.unwrap();
    assert_eq!(world.file("GUIDE.md").unwrap(), after);
}

#[tokio::test]
async fn a_name_that_fits_two_files_changes_neither() {
    let world = world_on(Api::OpenAiChat, [showing(CHANGED)]);
    world.put("app/users.js", BEFORE);
    world.run(TASK).await.unwrap();
    for path in ["app/users.js", "lib/users.js"] {
        assert_eq!(world.file(path).unwrap(), BEFORE);
    }
}

#[tokio::test]
async fn any_other_reply_ends_the_run_as_it_is() {
    let [question, explain] = ["question", "explain"].map(Turn::text);
    for (world, task) in [
        (world_on(Api::OpenAiChat, [done()]), TASK),
        (world_on(Api::OpenAiChat, [showing("npm test\n}")]), TASK),
        (
            world_on(Api::OpenAiChat, [showing("return db.get('id = ?', id);")]),
            TASK,
        ),
        (
            world_on(Api::OpenAiChat, [read("lib/users.js"), showing(CHANGED)]),
            TASK,
        ),
        (
            world_on(Api::OpenAiChat, [showing(CHANGED)]).judging(question),
            TASK,
        ),
        (
            world_on(Api::OpenAiChat, [showing(CHANGED)]).judging(explain),
            TASK,
        ),
        (world_on(Api::Anthropic, [showing(CHANGED)]), TASK),
        (
            world_on(Api::OpenAiChat, [showing(CHANGED)]),
            "Guard find in users.js",
        ),
        (
            world_on(Api::OpenAiChat, [showing(CHANGED)]),
            "Guard line 2 of users.js",
        ),
        (
            world_on(Api::OpenAiChat, [showing(CHANGED)]),
            "Guard line 99 of users.js",
        ),
        (
            world_on(Api::OpenAiChat, [showing(CHANGED)]),
            "Move line 4 of users.js to cache.ts",
        ),
    ] {
        // A request for a rewrite would find the script at its end, and fail the run.
        world.run(task).await.unwrap();
        assert_eq!(world.file("lib/users.js").unwrap(), BEFORE, "{task}");
    }
}

#[tokio::test]
async fn a_rewrite_that_changes_nothing_or_loses_the_rest_is_reported() {
    let same = showing("function find(id)  {\n  return db.get('id = ?', id);\n}");
    let unclosed = Turn::text("```js\nfunction find(id) {");
    let partial = showing("  if (!id) return;\n  return db.get('id = ?', id);");
    for rewrite in [same, unclosed, partial, showing(" "), done(), Turn::empty()] {
        let world = world_on(Api::OpenAiChat, [showing(CHANGED), rewrite]);
        world.run(TASK).await.unwrap();
        assert_eq!(world.file("lib/users.js").unwrap(), BEFORE);
        let is_reported = |event: &Event| matches!(event, Event::Warning { text, .. } if text.contains("did not change lib/users.js"));
        assert!(world.events().iter().any(is_reported));
    }
}
