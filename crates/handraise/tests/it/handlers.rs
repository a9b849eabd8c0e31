//! The tool, on closures and on the channel handler.

use std::pin::pin;
use std::task::{Context, Waker};
use std::thread;

use handraise::{
    Answer, AnswerError, Ask, AskTool, ChannelHandler, Dialect, RespondError, Response, Status,
    ToolError, Via,
};
use pollster::block_on;
use serde_json::json;

const CALL: &str = r#"{"question": "Which store?", "options": ["SQLite", "Postgres"]}"#;

fn choose(label: &str) -> Answer {
    Answer::new().select("q1", [label])
}

#[test]
fn one_handler_serves_every_dialect() {
    let tool = AskTool::new(|ask: Ask| {
        let question = &ask.request().questions[0];
        Answer::new().text(&question.id, "as you like")
    });
    for &dialect in Dialect::ALL {
        let tool = tool.clone().dialect(dialect).strict();
        assert_eq!(tool.definition(), dialect.tool());
        assert_eq!(tool.prompt(), dialect.ambiguity_prompt());
        let output = tool.call_blocking(dialect.example());
        assert!(
            output.text.contains("as you like") && !output.is_error(),
            "{output:?}"
        );
    }
}

#[test]
fn an_async_closure_gets_the_applications_context_and_can_run_on_any_thread() {
    let tool = AskTool::new(async |ask: Ask<String>| {
        Response::from(choose("SQLite")).by(ask.context, Via::Web)
    });
    let call = async move { tool.call_with(CALL, "user-7".to_owned()).await };
    let output = thread::spawn(|| block_on(call)).join().unwrap();
    let result = output.result.unwrap();
    assert_eq!(
        json!(result.by),
        json!({"kind": "person", "name": "user-7", "via": "web"})
    );
    assert_eq!(output.text, json!(result).to_string());
}

#[test]
fn a_refused_call_never_reaches_the_handler() {
    let tool =
        AskTool::new(|_: Ask| -> Answer { panic!("the handler ran") }).dialect(Dialect::Vercel);
    let output = tool.call_blocking(r#"{"question": " "}"#);
    assert!(matches!(output.result, Err(ToolError::Refused(_))));
    assert!(output.text.contains("`question`") && output.text.ends_with(Dialect::Vercel.example()));
    assert!(
        tool.strict()
            .call_blocking(r#"{"question": "Name?"}"#)
            .text
            .contains("`options` is missing")
    );
}

#[test]
fn a_handlers_answer_is_checked() {
    let other_call = crate::read(json!({"question": "Which store?", "options": ["Redis"]}));
    let stored = crate::answered(&other_call, &choose("Redis"));
    for response in [
        Response::from(choose("Redis")),
        Answer::new().into(),
        stored.into(),
    ] {
        let output = AskTool::new(move |_: Ask| response.clone()).call_blocking(CALL);
        assert!(
            matches!(output.result, Err(ToolError::Answer(_))),
            "{output:?}"
        );
        assert!(output.is_error() && output.text.starts_with("Error:"));
    }
}

#[test]
fn a_failure_and_a_decline_are_told_apart() {
    let output = AskTool::new(async |_: Ask| Err::<Answer, _>("no network")).call_blocking(CALL);
    assert!(
        matches!(output.result, Err(ToolError::Handler(_))) && output.text.contains("no network")
    );

    let result = AskTool::new(|_: Ask| Response::declined("later"))
        .call_blocking(CALL)
        .result
        .unwrap();
    assert_eq!(
        (result.status, result.note.as_deref()),
        (Status::Declined, Some("later"))
    );
}

#[test]
fn the_channel_waits_until_a_fitting_answer_and_takes_only_one() {
    let (handler, mut requests) = ChannelHandler::new();
    let tool = AskTool::new(handler);
    let mut call = pin!(tool.call(CALL));
    let mut waits = || {
        call.as_mut()
            .poll(&mut Context::from_waker(Waker::noop()))
            .is_pending()
    };
    assert!(waits());
    let (ask, mut responder) = requests.recv_blocking().unwrap();
    assert_eq!(json!(ask), json!({"id": ask.id, "request": ask.request()}));

    let refused = responder.respond(choose("Redis"));
    assert!(matches!(
        refused,
        Err(RespondError::Answer(AnswerError::UnknownLabel { .. }))
    ));
    assert!(waits() && responder.is_awaited());
    responder.respond(choose("Postgres")).unwrap();
    assert_eq!(
        responder.respond(choose("SQLite")),
        Err(RespondError::Settled)
    );

    let result = block_on(call).result.unwrap();
    assert!(result.id == ask.id && result.person_chose("q1", "Postgres"));
}

#[test]
fn twenty_askers_answered_in_reverse_each_get_their_own() {
    let (handler, mut requests) = ChannelHandler::<usize>::new();
    let tool = AskTool::new(handler).dialect(Dialect::Vercel);
    thread::scope(|scope| {
        for user in 0..20 {
            let tool = &tool;
            scope.spawn(move || {
                assert_eq!(block_on(tool.call_with(CALL, user)).text, user.to_string())
            });
        }
        let asks: Vec<_> = (0..20).map(|_| requests.recv_blocking().unwrap()).collect();
        for (ask, mut responder) in asks.into_iter().rev() {
            responder
                .respond(Answer::new().text("q1", ask.context.to_string()))
                .unwrap();
        }
    });
}

#[test]
fn a_lost_end_of_the_channel_is_never_an_answer() {
    let (handler, mut requests) = ChannelHandler::new();
    let tool = AskTool::new(handler);
    let start = || {
        let mut call = Box::pin(tool.call(CALL));
        assert!(
            call.as_mut()
                .poll(&mut Context::from_waker(Waker::noop()))
                .is_pending()
        );
        call
    };

    drop(start());
    let (_, mut responder) = requests.recv_blocking().unwrap();
    assert!(!responder.is_awaited());
    assert_eq!(responder.respond(choose("SQLite")), Err(RespondError::Gone));

    let call = start();
    drop(requests.recv_blocking());
    let result = block_on(call).result.unwrap();
    assert_eq!((result.status, result.by), (Status::Pending, None));

    drop(requests);
    assert!(matches!(
        tool.call_blocking(CALL).result,
        Err(ToolError::Handler(_))
    ));
}
