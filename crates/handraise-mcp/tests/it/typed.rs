//! Numbers, dates, text to edit and required questions, in a host's dialog.

use handraise::Status;
use serde_json::{Value, json};

use crate::dialog::{Open, accept, closed};
use crate::harness::{Desk, Host, LEGACY, MODERN, hasty, patient};

fn order() -> Value {
    json!({"questions": [
        {"question": "How many?", "required": true, "input": {"type": "integer", "min": 1, "max": 10, "initial": "3"}},
        {"question": "At what price?", "input": {"type": "number", "min": 0.5}},
        {"question": "By when?", "input": {"type": "date", "min": "2027-03-01", "initial": "3 March 2027"}},
        {"question": "Which title?", "input": {"type": "text", "max": 20, "initial": "Spring sale"}},
        {"question": "Which shop?", "required": true, "options": ["North", "South"]}]})
}

/// A form's field, without its wording.
fn shape(form: &Value, name: &str) -> Value {
    let mut field = form["requestedSchema"]["properties"][name].clone();
    let is_wording = |key: &str| key == "title" || key == "description";
    field
        .as_object_mut()
        .unwrap()
        .retain(|key, _| !is_wording(key));
    field
}

fn texts(result: &Value) -> Value {
    let answers = result["answers"].as_array().unwrap().iter();
    answers.map(|answer| answer["text"].clone()).collect()
}

#[tokio::test]
async fn an_input_becomes_a_typed_field_and_comes_back_in_its_one_form() {
    for revision in [LEGACY, MODERN] {
        let desk = Desk::new().await;
        let mut open = Open::new(&desk, patient(), revision, order()).await;
        let form = open.form();
        assert_eq!(
            json!(["q1_text", "q2_text", "q3_text", "q4_text"].map(|name| shape(form, name))),
            json!([
                {"type": "integer", "minimum": 1, "maximum": 10, "default": 3},
                {"type": "number", "minimum": 0.5},
                {"type": "string", "format": "date", "default": "2027-03-03"},
                {"type": "string", "maxLength": 20, "default": "Spring sale"}])
        );
        assert_eq!(form["requestedSchema"]["required"], json!(["q1_text"]));
        let title = &form["requestedSchema"]["properties"]["q3_text"]["title"];
        assert_eq!(title, "Question 3 (a date on or after 2027-03-01)");

        desk.pass(5);
        open.reply(accept(
            json!({"q1_text": 4.0, "q2_text": 1.125, "q3_text": "2027-03-03", "q5": "North"}),
        ))
        .await;
        assert_eq!(
            texts(&open.result().await),
            json!(["4", "1.125", "2027-03-03", null, null])
        );
    }
}

#[tokio::test]
async fn a_mistake_brings_the_form_back_with_its_cause_and_all_that_was_filled_in() {
    for revision in [LEGACY, MODERN] {
        let desk = Desk::new().await;
        let mut open = Open::new(&desk, patient(), revision, order()).await;
        let id = desk.pending().await;
        let mut content =
            json!({"q1_text": 4, "q3_text": "2027-02-01", "q4_text": "Sale", "your_note": "Soon"});
        for (cause, field, mended) in [
            ("too early", "q3_text", "2027-04-01"),
            ("required", "q5", "South"),
        ] {
            desk.pass(5);
            open.reply(accept(content.clone())).await;
            open.appears(revision).await;
            let message = open.form()["message"].as_str().unwrap();
            assert!(message.lines().next().unwrap().contains(cause), "{message}");
            for (name, value) in content.as_object().unwrap() {
                assert_eq!(shape(open.form(), name)["default"], *value);
            }
            let draft = desk.inbox.draft(&id, "owner").await.unwrap().unwrap();
            assert_eq!(draft.note.as_deref(), Some("Soon"));
            content[field] = mended.into();
        }
        desk.pass(5);
        open.reply(accept(content)).await;
        assert_eq!(
            texts(&open.result().await),
            json!(["4", null, "2027-04-01", "Sale", null])
        );
    }
}

#[tokio::test]
async fn the_same_mistake_twice_ends_the_dialog_and_leaves_the_request_pending() {
    let desk = Desk::new().await;
    let mut open = Open::new(&desk, patient(), LEGACY, order()).await;
    let reply = accept(json!({"q1_text": 40, "q5": "North"}));
    desk.pass(5);
    open.reply(reply.clone()).await;
    open.appears(LEGACY).await;
    assert_eq!(shape(open.form(), "q5")["default"], "North");
    desk.pass(5);
    open.reply(reply).await;
    closed(&desk).await;
    assert_eq!(desk.all().await[0].status(), Status::Pending);
}

#[tokio::test]
async fn initial_text_that_is_left_alone_beside_a_choice_is_not_sent() {
    let desk = Desk::new().await;
    let call = json!({"questions": [{"question": "Which port?", "options": ["Any", "None"],
        "input": {"type": "integer", "initial": "8080"}}]});
    let mut open = Open::new(&desk, patient(), LEGACY, call).await;
    desk.pass(5);
    open.reply(accept(json!({"q1": "Any", "q1_text": 8080})))
        .await;
    assert_eq!(texts(&open.result().await), json!([null]));
}

#[tokio::test]
async fn a_dialog_that_shows_no_defaults_names_the_initial_text() {
    let (desk, can) = (Desk::new().await, json!({"elicitation": {}}));
    let mut host = Host::start(hasty(), desk.workplace(), MODERN, "codex-mcp-client", can).await;
    let form = &host.raw_call("ask", order()).await["inputRequests"]["answer"]["params"];
    assert!(
        form["message"]
            .as_str()
            .unwrap()
            .contains("suggests: Spring sale")
    );
}
