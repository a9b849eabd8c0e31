//! Tells a tool call that a model wrote as text from a last reply that only holds some JSON.
//!
//! Nothing is parsed: a call often arrives as text just because its JSON is broken.

use handraise::ToolDefinition;

/// What models' chat templates put before a call.
const MARKERS: &[&str] = &[
    "<tool_call>",
    "<tool_calls>",
    "<function=",
    "<function_calls>",
    "<invoke ",
    "<|python_tag|>",
    "[TOOL_CALLS]",
];
const NAME_KEYS: &[&str] = &["name", "tool", "tool_name", "function", "action"];
const ARGUMENT_KEYS: &[&str] = &[
    "arguments",
    "parameters",
    "args",
    "input",
    "tool_input",
    "action_input",
];
const ENVELOPE_KEYS: &[&str] = &["type", "id", "tool_call", "tool_calls", "function_call"];
/// What stands around a call, and is no word to a person.
const WRAPPING: &[&str] = &[
    "```json",
    "```python",
    "```tool_code",
    "```",
    "<tool_call>",
    "</tool_call>",
    "[",
    "]",
    "}",
    ",",
];

/// The tool that `text` tries to call. A call that has words on both sides is taken as quoted.
pub(crate) fn written_call<'a>(text: &str, tools: &'a [ToolDefinition]) -> Option<&'a str> {
    let marked = after_marker(text).unwrap_or_default();
    let text: String = text.split_whitespace().collect();
    let objects = outer_objects(&text);
    let is_called = |tool: &&ToolDefinition| {
        let mut words = marked.split(|c: char| !c.is_alphanumeric() && c != '_');
        words.any(|word| word == tool.name)
            || is_function_call(unwrapped(&text), tool)
            || objects.iter().any(|object| is_call(object, &tool.name))
    };
    tools.iter().find(is_called).map(|tool| tool.name.as_str())
}

/// The text from the first marker that opens a line outside a code block.
fn after_marker(text: &str) -> Option<&str> {
    let (mut start, mut is_code) = (0, false);
    for line in text.split_inclusive('\n') {
        let opens_with = |opening: &&str| line.trim_start().starts_with(opening);
        is_code ^= opens_with(&"```");
        if !is_code && MARKERS.iter().any(opens_with) {
            return Some(&text[start..]);
        }
        start += line.len();
    }
    None
}

fn unwrapped(mut text: &str) -> &str {
    while let Some(rest) = WRAPPING.iter().find_map(|part| text.strip_prefix(part)) {
        text = rest;
    }
    text
}

/// The objects that open or end the text, with `"` for either quote. One that is never closed
/// ends it.
fn outer_objects(text: &str) -> Vec<String> {
    let (mut objects, mut done) = (Vec::new(), 0);
    while let Some(start) = text[done..].find('{').map(|at| done + at) {
        let end = start + object_length(&text[start..]);
        objects.push(start..end);
        done = end;
    }
    let first = objects.first();
    let first = first.filter(|object| unwrapped(&text[..object.start]).is_empty());
    let last = objects.last();
    let last = last.filter(|object| unwrapped(&text[object.end..]).is_empty());
    let outer = first.into_iter().chain(last);
    outer
        .map(|object| text[object.clone()].replace('\'', "\""))
        .collect()
}

fn object_length(text: &str) -> usize {
    let (mut depth, mut is_string) = (0, false);
    let mut bytes = text.bytes().enumerate();
    while let Some((at, byte)) = bytes.next() {
        match byte {
            b'\\' => _ = bytes.next(),
            b'"' => is_string = !is_string,
            b'{' if !is_string => depth += 1,
            b'}' if !is_string && depth == 1 => return at + 1,
            b'}' if !is_string => depth -= 1,
            _ => {}
        }
    }
    text.len()
}

/// As in `{"name":"read","arguments":{…}}`, with the two in either order.
fn is_call(object: &str, tool: &str) -> bool {
    let opens_with = |key: &&str| object.starts_with(&format!(r#"{{"{key}":"#));
    let pairs = |name: &&str| {
        let named = format!(r#""{name}":"{tool}""#);
        ARGUMENT_KEYS.iter().any(|key| {
            let mut after = object.split(&named).skip(1);
            let follows = after.any(|rest| {
                let value = rest.strip_prefix(&format!(r#","{key}":"#));
                value.is_some_and(|value| value.trim_start_matches('"').starts_with('{'))
            });
            follows || opens_with(key) && object.ends_with(&format!("{named}}}"))
        })
    };
    let is_definition = object.contains(r#""properties":{"#);
    let mut keys = NAME_KEYS.iter().chain(ARGUMENT_KEYS).chain(ENVELOPE_KEYS);
    keys.any(opens_with) && NAME_KEYS.iter().any(pairs) && !is_definition
}

/// As in `read(path="a")` or `read({"path":"a"})`, with nothing before it.
fn is_function_call(text: &str, tool: &ToolDefinition) -> bool {
    let rest = text.strip_prefix(&tool.name);
    let Some(rest) = rest.and_then(|rest| rest.strip_prefix(['(', '{'])) else {
        return false;
    };
    let rest = rest.trim_start_matches(['{', '"', '\'']);
    let fields = tool.input_schema["properties"].as_object().into_iter();
    let mut values = fields
        .flatten()
        .filter_map(|(key, _)| rest.strip_prefix(key));
    values.any(|value| {
        value
            .trim_start_matches(['"', '\''])
            .starts_with(['=', ':'])
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::state::Role;

    /// One reply a line, under `# calls read` or `# calls nothing`.
    const CASES: &str = include_str!("replies.txt");

    #[test]
    fn written_calls_are_told_from_last_words() {
        let tools = crate::tools::offered(Role::Main, true);
        let (mut expected, mut wrong) = (None, Vec::new());
        for line in CASES.lines() {
            match line {
                "# calls read" => expected = Some("read"),
                "# calls nothing" => expected = None,
                _ if written_call(&line.replace('⏎', "\n"), &tools) != expected => {
                    wrong.push(line)
                }
                _ => {}
            }
        }
        assert_eq!(wrong, [""; 0]);
    }
}
