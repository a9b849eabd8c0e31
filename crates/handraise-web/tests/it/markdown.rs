//! What a request's Markdown may expand to on the page.

use serde_json::{Value, json};

use crate::harness::Site;

async fn html_of(call: Value) -> Value {
    let site = Site::new().await;
    let ada = site.person("ada").await;
    let id = ada.post("/v1/requests", call).await.is(201).id();
    let view = ada.get(&format!("/v1/requests/{id}/view")).await.is(200);
    view.json["html"].clone()
}

fn verbatim(text: &str) -> String {
    format!("<pre><code>{text}</code></pre>\n")
}

#[tokio::test]
async fn padded_tables_are_shown_as_written_and_spoil_no_preview() {
    let table = "|a".repeat(500) + "|\n" + &"|-".repeat(500) + "|\n" + &"|x\n".repeat(500);
    let context = (table + "\n").repeat(20) + "end";
    let options = json!([{"label": "Yes", "preview": "*a*"}, "No"]);
    let html = html_of(json!({"context": context, "question": "Go?", "options": options})).await;
    assert!(html["context"] == verbatim(&context));
    assert_eq!(html["previews"][0][0], "<p><em>*a*</em></p>\n");
}

#[tokio::test]
async fn the_previews_of_a_call_share_one_budget() {
    let preview = format!("{}\n\n[a]: http://{}", "[a] ".repeat(99), "x".repeat(1000));
    let option = |number: usize| json!({"label": format!("Plan {number}"), "preview": preview});
    let options: Vec<_> = (0..30).map(option).collect();
    let html = html_of(json!({"question": "Which?", "options": options})).await;
    let previews = &html["previews"][0];
    assert!(previews[0].as_str().unwrap().starts_with("<p><a href"));
    assert!(previews[29] == verbatim(&preview));
}

#[tokio::test]
async fn a_long_table_is_still_a_table() {
    let row = "| src/orders.rs | 120 | 14 | changed | Ada |\n";
    let context = row.to_owned() + "|-|-|-|-|-|\n" + &row.repeat(10_000);
    let html = html_of(json!({"context": context, "question": "Go?"})).await;
    let cells = html["context"].as_str().unwrap().matches("<td>");
    assert_eq!(cells.count(), 50_000);
}
