//! What a model writes around its JSON: code fences, tags and a sentence or two.

/// Where the JSON starts.
pub(super) fn start_of_value(text: &str) -> usize {
    let mut rest = text.trim_start();
    // Mistral opens with its marker, and some streams open with empty arguments.
    for lead in ["[TOOL_CALLS]", "{}"] {
        if let Some(after) = rest.strip_prefix(lead).filter(|after| after.contains('{')) {
            rest = after.trim_start();
        }
    }
    let skipped = text.len() - rest.len();
    if rest.starts_with(['"', '{', '[']) {
        return skipped;
    }
    // A bracket in a sentence, as in `Which of ["a", "b"]?`, is no list of questions.
    let opens_list = |at: usize| {
        let before = rest[..at].trim_end_matches([' ', '\t']);
        ["\n", "```", "```json"]
            .iter()
            .any(|end| before.ends_with(end))
            || rest[at + 1..].trim_start().starts_with('{')
    };
    let mut brackets = rest.match_indices(['{', '[']);
    let found = brackets.find(|&(at, bracket)| bracket == "{" || opens_list(at));
    skipped + found.map_or(0, |(at, _)| at)
}

/// Whether text beside the JSON is itself part of the call, as in `ask(question="…", options=`.
/// Leaving that out would put the options to a person as if they were the questions.
pub(super) fn holds_fields(text: &str) -> bool {
    ["question", "options", "kind"].iter().any(|name| {
        text.match_indices(name).any(|(at, _)| {
            if text[..at].ends_with(|c: char| c.is_alphanumeric() || c == '_') {
                return false;
            }
            let before = text[..at].trim_end_matches([' ', '\t', '-']);
            let after = &text[at + name.len()..];
            let starts_line = before.is_empty() || before.ends_with('\n');
            after.trim_start().starts_with('=')
                || after.starts_with(['"', '\'', '>'])
                || (starts_line && after.starts_with(':'))
        })
    })
}
