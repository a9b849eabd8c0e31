//! A travel assistant that asks in rounds before it advises, on any provider.
//!
//!     cargo run -p handraise-agent --example travel -- anthropic/claude-sonnet-4-6
//!     cargo run -p handraise-agent --example travel -- ollama/qwen3 "Plan a week in Japan" [BASE_URL]

use std::io::Write;

use handraise::text::printable;
use handraise::{AskTool, ConsoleHandler, Status};
use handraise_agent::{Event, Message, Model, ModelId};

const SYSTEM: &str = "You are a travel assistant. Before you advise, use the ask tool in rounds: \
first the traveller's interests (multiple choice, with multiSelect), then the season, then the \
budget. Let each answer shape the next options, and skip what you were already told. Then reply \
with a plan that is tailored to the answers.";
const MAX_STEPS: usize = 12;

#[tokio::main(flavor = "current_thread")]
async fn main() {
    if let Err(error) = chat().await {
        eprintln!("error: {error}");
        std::process::exit(1);
    }
}

async fn chat() -> Result<(), Box<dyn std::error::Error>> {
    let mut arguments = std::env::args().skip(1);
    let id: ModelId = (arguments
        .next()
        .ok_or("usage: travel PROVIDER/NAME [WISH [BASE_URL]]")?)
    .parse()?;
    let wish = arguments
        .next()
        .unwrap_or("Where should I go on holiday?".to_owned());
    let key = id
        .key_variables()
        .iter()
        .find_map(|name| std::env::var(name).ok());
    let model = Model::new(id, arguments.next().as_deref(), key)?;

    let ask = AskTool::new(ConsoleHandler::new());
    let mut messages = vec![Message::user(wish)];
    for _ in 0..MAX_STEPS {
        let reply = model
            .reply(SYSTEM, &messages, &[ask.definition()], &show)
            .await?;
        println!();
        if reply.calls.is_empty() {
            return Ok(());
        }
        let mut results = Vec::new();
        for call in &reply.calls {
            let output = ask.call(&call.raw_arguments()).await;
            results.push(match output.result {
                Ok(result) if result.status == Status::Pending => {
                    return Err("the input ended".into());
                }
                Ok(_) => call.result(output.text),
                Err(_) => call.error(output.text),
            });
        }
        messages.extend([Message::Assistant(reply), Message::Tool { results }]);
    }
    Err("the model kept asking and never advised".into())
}

fn show(event: Event) {
    if let Event::Text { text, .. } = event {
        print!("{}", printable(&text));
        let _ = std::io::stdout().flush();
    }
}
