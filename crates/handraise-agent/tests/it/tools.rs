//! What each tool gives back, and where it may reach.

use std::time::Duration;

use handraise_agent::Approval;
use scripted_model::Turn;
use serde_json::{Value, json};

use crate::world::*;

/// Makes the calls in a project that `prepare` sets up, and looks for the text in each result.
async fn check(prepare: impl FnOnce(&mut World), cases: &[(&str, Value, &str)]) -> World {
    let calls = cases
        .iter()
        .map(|(tool, arguments, _)| Turn::call(*tool, arguments.clone()));
    let mut world = World::new(calls.chain([done()]));
    world.settings.approval = Approval::Background;
    prepare(&mut world);
    world.run(EXACT_TASK).await.unwrap();
    let results = world.results();
    assert_eq!(results.len(), cases.len());
    for (result, (_, _, expected)) in results.iter().zip(cases) {
        assert_has(result, expected);
    }
    world
}

#[tokio::test]
async fn read_and_grep_are_bounded_and_say_so() {
    let prepare = |world: &mut World| {
        world.put("long.txt", "row\n".repeat(600));
        world.put("wide.txt", "é".repeat(50_000));
        world.put("image.png", b"\x89PNG\0row");
        world.put(".gitignore", "dist/\n");
        world.put("dist/out.ts", "PORT");
    };
    let world = check(
        prepare,
        &[
            (
                "grep",
                json!({"pattern": "port =", "glob": "*.ts"}),
                "src/config.ts:1: export const PORT",
            ),
            (
                "read",
                json!({"path": "long.txt"}),
                "500: row\n[Cut: lines 1 to 500 of 600. Use offset 501",
            ),
            (
                "read",
                json!({"file_path": "long.txt", "offset": "599", "limit": 5.0}),
                "599: row\n600: row\n",
            ),
            (
                "read",
                json!({"path": "long.txt", "offset": 700}),
                "only 600 lines",
            ),
            ("read", json!({"path": "wide.txt"}), "é… [line cut]"),
            ("read", json!({"path": "image.png"}), "binary"),
            ("read", json!({"path": "src"}), "cache.ts"),
            (
                "read",
                json!({"path": "/home/user/src/config.ts"}),
                "Did you mean src/config.ts?",
            ),
            (
                "grep",
                json!({"pattern": "^row$"}),
                "[Cut: 50 of 600 matches",
            ),
            (
                "grep",
                json!({"pattern": "PORT", "path": ".", "glob": "dist/*"}),
                "No matches.",
            ),
            ("grep", json!({"pattern": "("}), "Bad pattern"),
        ],
    )
    .await;
    assert!(world.results().iter().all(|result| result.len() < 10_000));
}

#[tokio::test]
async fn edit_changes_one_sure_place_and_keeps_line_ends() {
    let edit = |old: &str, new: &str| json!({"path": "a.txt", "old": old, "new": new});
    let world = check(
        |world| world.put("a.txt", "one\r\ntwo\r\ntwo\r\n"),
        &[
            ("edit", edit("three", "3"), "is not in a.txt"),
            ("edit", edit("two", "2"), "2 times"),
            ("edit", edit("", "2"), "must be text from the file"),
            ("edit", edit("one\ntwo", "1\n2"), "Edited a.txt"),
            (
                "write",
                json!({"path": "new/deep/b.txt", "content": "b"}),
                "Created new/deep/b.txt",
            ),
            (
                "write",
                json!({"path": "src", "content": "b"}),
                "not a regular file",
            ),
        ],
    )
    .await;
    assert_eq!(world.file("a.txt").unwrap(), "1\r\n2\r\ntwo\r\n");
}

#[cfg(unix)]
#[tokio::test]
async fn file_tools_stay_inside_the_folder_links_included() {
    use std::os::unix::fs::symlink;
    let prepare = |world: &mut World| {
        std::fs::write(world.outside("other.txt"), "not yours").unwrap();
        symlink(world.outside(""), world.path("up")).unwrap();
        symlink(world.outside("other.txt"), world.path("file")).unwrap();
        symlink(world.outside("other.txt"), world.path("AGENTS.md")).unwrap();
        symlink(world.outside("new.txt"), world.path("dangling")).unwrap();
        symlink("src/config.ts", world.path("inside")).unwrap();
    };
    let write = |path: &str| json!({"path": path, "content": "x"});
    let world = check(
        prepare,
        &[
            ("read", json!({"path": "../other.txt"}), "outside"),
            ("read", json!({"path": "file"}), "outside"),
            ("read", json!({"path": "inside"}), "PORT"),
            ("grep", json!({"pattern": "yours"}), "No matches."),
            ("grep", json!({"pattern": "yours", "path": "up"}), "outside"),
            (
                "edit",
                json!({"path": "file", "old": "not", "new": "now"}),
                "outside",
            ),
            ("write", write("up/new.txt"), "outside"),
            ("write", write("missing/../../new.txt"), "outside"),
            ("write", write("dangling"), "Cannot use"),
        ],
    )
    .await;
    assert!(!world.outside("new.txt").exists() && !world.last_request().contains("not yours"));
}

#[tokio::test]
async fn bash_keeps_the_exit_code_and_the_end_of_the_output() {
    let bash = |command: &str| json!({"command": command});
    let world = check(
        |_| {},
        &[
            ("bash", bash("seq 100000"), "100000\n[exit code 0]"),
            (
                "bash",
                bash("echo out; echo err >&2; exit 7"),
                "out\nerr\n[exit code 7]",
            ),
            ("bash", bash("cat"), "[exit code 0]"),
            ("bash", bash(r#"echo 'a\\b \"c" *'"#), r#"a\\b \"c" *"#),
            ("bash", bash("if"), "syntax error"),
        ],
    )
    .await;
    assert!(world.results()[0].starts_with("[Cut: the last 5000 characters"));
}

#[tokio::test]
async fn a_command_ends_at_its_time_limit() {
    let slow = [("bash", json!({"command": "sleep 600"}), "timed out")];
    check(
        |world| world.settings.command_timeout = Duration::from_millis(50),
        &slow,
    )
    .await;
}

#[cfg(unix)]
#[tokio::test]
async fn a_command_ends_with_its_children() {
    // The child holds a pipe open for writing, so reading it ends only when the child does.
    let start = "mkfifo pipe; exec 3<>pipe; sleep 600 & echo started";
    let cases = [
        ("bash", json!({"command": start}), "started\n[exit code 0]"),
        (
            "bash",
            json!({"command": "exec 3<>pipe 4<pipe 3>&-; cat <&4; echo closed"}),
            "closed\n[exit code 0]",
        ),
    ];
    check(|_| {}, &cases).await;
}

#[tokio::test]
async fn the_system_prompt_is_the_same_for_any_task_and_holds_agents_md() {
    let world = World::new([done(), done()]);
    world.put("AGENTS.md", "\u{feff}Indent with tabs.");
    world.run(EXACT_TASK).await.unwrap();
    world.run("What is this?").await.unwrap();
    let requests = world.requests();
    assert_eq!(requests[0].system(), requests[1].system());
    assert_has(requests[0].system(), "(AGENTS.md)\n\nIndent with tabs.");
}

#[tokio::test]
async fn an_ignore_file_above_the_repository_hides_nothing() {
    let prepare = |world: &mut World| {
        std::fs::write(world.outside(".gitignore"), "*\n").unwrap();
        world.put(".git/HEAD", "");
        world.put(".gitignore", "cache.ts\n");
    };
    let cases = [
        ("grep", json!({"pattern": "PORT"}), "src/config.ts:1"),
        (
            "grep",
            json!({"pattern": "Redis", "path": "src"}),
            "No matches.",
        ),
    ];
    check(prepare, &cases).await;
}

#[tokio::test]
async fn a_withheld_secret_is_not_written_over_with_its_mark() {
    let write = |path: &str| json!({"path": path, "content": "A=[withheld]\nB=2\n"});
    let world = check(
        |world| world.put(".env", format!("A={KEY}\nB=1\n")),
        &[
            ("read", json!({"path": ".env"}), "A=[withheld]"),
            ("write", write(".env"), "Use edit"),
            (
                "edit",
                json!({"path": ".env", "old": "B=1", "new": "B=2"}),
                "Edited",
            ),
            ("write", write("README.md"), "Replaced"),
        ],
    )
    .await;
    assert_eq!(world.file(".env").unwrap(), format!("A={KEY}\nB=2\n"));
}
