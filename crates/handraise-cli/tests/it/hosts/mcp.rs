//! `mcp` as a process. The crate `handraise-mcp` tests the protocol.

use serde_json::json;

use crate::clients::Mcp;
use crate::harness::User;

#[test]
fn a_killed_server_loses_neither_question_nor_answer() {
    let mut user = User::new();
    user.variables
        .push(("CLAUDE_CODE_SESSION_ID".into(), "s1".into()));
    let server = Mcp::with_dialog(&user, &[]);
    server.ask(1);
    let id = user.pending(1).remove(0);
    drop(server);
    let asker = user.record(&id)["asker"].take();
    assert_eq!(
        (&asker["conversation"], &asker["folder"]),
        (&json!("s1"), &json!(user.project()))
    );
    user.run(&["answer", &id, "Because"]).succeeds();

    let mut server = Mcp::with_dialog(&user, &[]);
    server.ask(1);
    assert_eq!(server.result(1)["structuredContent"]["answer"], "Because");
    drop(server.running.child.stdin.take());
    server.running.finish().succeeds();
    assert_eq!(user.record(&id)["collected"], true);
}

#[test]
fn listing_tools_needs_no_inbox() {
    let user = User::new();
    let server = Mcp::with_dialog(&user, &["--dialect", "vercel"]);
    server.send(1, "tools/list", json!({}));
    assert_eq!(server.result(1)["tools"][0]["name"], "askUser");
    assert!(!user.state().exists());
    user.run(&["mcp"]).succeeds();
}

#[test]
fn a_mistake_in_the_config_reaches_the_model_and_can_be_mended() {
    let user = User::new();
    user.configure("[mcp]\ndialog = \"of\"\n");
    let server = Mcp::with_dialog(&user, &["--timeout", "0"]);
    server.ask(1);
    assert!(
        server.result(1)["content"][0]["text"]
            .as_str()
            .unwrap()
            .contains("did you mean `off`")
    );
    user.configure("");
    server.ask(2);
    assert_eq!(server.result(2)["structuredContent"]["status"], "pending");
}

#[test]
fn the_config_sets_the_timeout_and_the_dialog() {
    for (dialog, shown) in [("auto", true), ("off", false)] {
        let user = User::new();
        user.configure(format!("[mcp]\ntimeout = \"1s\"\ndialog = \"{dialog}\"\n"));
        let server = Mcp::with_dialog(&user, &[]);
        server.ask(1);
        assert_eq!(server.result(1)["structuredContent"]["status"], "pending");
        assert_eq!(
            server.running.stdout().contains("elicitation/create"),
            shown
        );
    }
}
