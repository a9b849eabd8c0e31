//! What no test from outside can reach: the Responses API, which only OpenAI's own address selects,
//! and the limit on silence.

use scripted_model::{Api, Ending, ScriptedModel, Service, Turn};
use serde_json::json;

use super::*;

fn on_responses(name: &str, server: &ScriptedModel) -> Model {
    let id = format!("openai/{name}").parse().unwrap();
    let mut model = Model::new(id, None, Some("k".into())).unwrap();
    let url = server.base_url_of(Service::UnverifiedOpenAi) + "/";
    model.route.url = url.parse().unwrap();
    (model.http, model.client) = clients(true, SILENCE_LIMIT).unwrap();
    model
}

#[tokio::test]
async fn a_call_its_reasoning_and_its_result_make_the_round_trip_on_the_responses_api() {
    let call = Turn::call("read", json!({"path": "a"})).reasoning("Look.");
    let server = ScriptedModel::start([call, Turn::text("Done.").usage(7, 2)]);
    let model = on_responses("gpt-5", &server);
    let tools = crate::tools::offered(crate::state::Role::Main, true);

    let mut messages = vec![Message::user("Go")];
    let reply = model
        .reply("Be brief.", &messages, &tools, &drop)
        .await
        .unwrap();
    assert_eq!(reply.calls[0].arguments, json!({"path": "a"}));
    let results = vec![reply.calls[0].result("its text")];
    let pictures = Vec::from_iter(Attachment::new("a.gif", None, *b"GIF89a"));
    messages.extend([Message::Assistant(reply), Message::Tool { results }]);
    messages.push(Message::Pictures { pictures });
    let reply = model
        .reply("Be brief.", &messages, &tools, &drop)
        .await
        .unwrap();
    assert_eq!((reply.text.as_str(), reply.usage.input), ("Done.", 7));
    let request = &server.requests()[1];
    assert_eq!(request.api, Api::OpenAiResponses);
    assert_eq!(request.tool_results(), ["its text"]);
    assert_eq!(request.pictures[0].data, "R0lGODlh");
    assert_eq!(
        request.body["input"][1]["encrypted_content"],
        request.signature()
    );
}

#[tokio::test]
async fn one_word_is_asked_of_the_exact_model_with_its_cache_on() {
    let server = ScriptedModel::start([Turn::text("exact")]);
    let model = on_responses("gpt-5.6-codex-max", &server);
    let weighed = model
        .weigh("Sort.", &[Message::user("Go")], &drop)
        .await
        .unwrap();
    assert_eq!(weighed.reply.text, "exact");
    let request = &server.requests()[0];
    assert_eq!(request.model(), "gpt-5.6-codex-max");
    assert!(request.body["prompt_cache_key"].is_string());
}

#[tokio::test]
async fn a_failed_response_is_tried_again_after_the_pause_that_it_names() {
    let server = ScriptedModel::start([Turn::empty().ending(Ending::Failed), Turn::text("Done.")]);
    let pauses = std::sync::Mutex::new(Vec::new());
    let report = |event| {
        if let Event::Retry { seconds, .. } = event {
            pauses.lock().unwrap().push(seconds);
        }
    };
    let model = on_responses("gpt-5", &server);
    let reply = model
        .reply("", &[Message::user("Go")], &[], &report)
        .await
        .unwrap();
    assert_eq!(reply.text, "Done.");
    assert_eq!(*pauses.lock().unwrap(), [0.012]);
}

#[tokio::test]
async fn a_silent_server_is_named_as_such_and_not_tried_again() {
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/v1", silent.local_addr().unwrap());
    let mut model = Model::new("ollama/x".parse().unwrap(), Some(&url), None).unwrap();
    (model.http, model.client) = clients(true, Duration::from_millis(50)).unwrap();
    let messages = [Message::user("Go")];
    let error = model.reply("", &messages, &[], &drop).await.unwrap_err();
    assert!(
        error.to_string().ends_with("sent nothing for 15 minutes"),
        "{error}"
    );
}
