//! One handler for any model: `cargo run -p handraise --example handler`.

use handraise::{Answer, Ask, AskTool, Dialect, HandlerError};

async fn ask_a_person(ask: Ask) -> Result<Answer, HandlerError> {
    let mut answer = Answer::new();
    for question in &ask.request().questions {
        eprint!("{}> ", question.to_plain_text());
        let mut line = String::new();
        std::io::stdin().read_line(&mut line)?;
        answer.set_reply(&question.id, question.read_reply(&line)?);
    }
    Ok(answer)
}

fn main() {
    let tool = AskTool::new(ask_a_person).dialect(Dialect::Vercel);

    // A model that is shown `tool.definition()` sends arguments such as these.
    let arguments = r#"{"question": "Which store?", "options": ["SQLite", "Postgres"]}"#;
    println!("The model reads: {}", tool.call_blocking(arguments).text);
}
