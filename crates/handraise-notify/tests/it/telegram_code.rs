//! Code and diffs show as code, and nothing else becomes markup.

use serde_json::{Value, json};

use crate::fakes::{Message, Telegram};
use crate::world::World;

fn messages(call: &Value) -> Vec<Message> {
    let (world, telegram) = (World::new(), Telegram::start());
    world.ask(call);
    world.send_due(&telegram.table());
    telegram.chat().messages.clone()
}

fn code(message: &Message) -> Vec<(&str, &str)> {
    let blocks = message.code.iter();
    blocks
        .map(|(code, language)| (&**code, &**language))
        .collect()
}

#[test]
fn a_context_loses_only_the_fences_that_say_no_more_than_a_language() {
    let context = "🙂 **Not** `bold`\n```Rust\nlet a = 1;\n```\nThen:\n@@ -1 +1 @@\n-a\n+b\n\n\
                   ~~~ rm -rf build\nls\n~~~\n```\n```\nAnd\n```\nnever closed";
    let action = json!({"tool": "Bash", "input": {"command": "make"}});
    let message = &messages(&json!({"context": context, "action": action}))[0];
    let shown = context.replace("```Rust\nlet a = 1;\n```", "let a = 1;");
    assert!(message.text.contains(&shown), "{}", message.text);
    assert_eq!(
        code(message),
        [
            ("let a = 1;", "rust"),
            ("@@ -1 +1 @@\n-a\n+b", "diff"),
            ("~~~ rm -rf build\nls\n~~~", ""),
            ("```\n```", ""),
            ("```\nnever closed", ""),
            ("Bash\n$ make", "bash"),
        ]
    );
}

#[test]
fn previews_with_code_follow_the_options() {
    let message = &messages(&json!({"question": "Which?", "options": [
        {"label": "Query", "preview": "2. Not an option\n```sql\nSELECT 1\n```"},
        {"label": "Words", "preview": "Just words"},
        {"label": "Box", "preview": "+--+\n|  |\n"},
    ]}))[0];
    let shown = "Which?\n  1. Query\n  2. Words\n     | Just words\n  3. Box\n\n\
                 Preview of 1. Query\n| 2. Not an option\nSELECT 1\n\n\
                 Preview of 3. Box\n+--+\n|  |\n\nChoose one";
    assert!(message.text.contains(shown), "{}", message.text);
    assert_eq!(code(message), [("SELECT 1", "sql"), ("+--+\n|  |", "")]);
}

#[test]
fn code_stays_code_however_long_and_however_many_blocks() {
    let long = "print('🙂')\n".repeat(300);
    let context = format!("```py\n{long}```\n{}", "```sh\nls\n```\n".repeat(110));
    let messages = messages(&json!({"context": context, "question": "Go?"}));
    let blocks: Vec<_> = messages.iter().flat_map(code).collect();
    let (python, shell) = blocks.split_at(2);
    assert_eq!([python[0].1, python[1].1], ["py"; 2]);
    assert_eq!([python[0].0, python[1].0].concat(), long.trim_end());
    assert_eq!(shell, [("ls", "sh"); 110]);
}
