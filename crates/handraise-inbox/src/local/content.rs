//! What is worked out from a request's text, so that the store can find it.

use handraise::text::shorten;
use handraise::{Action, AskResult, Request};

use crate::store::json;
use crate::{Record, sha256_hex};

/// A search reads every row, so it looks only in the start of an action's input.
const SEARCHED_INPUT_CHARS: usize = 2000;

/// What makes two calls the same question. Whether the asker waits is no part of that.
pub(super) fn hash(request: &Request) -> String {
    let request = request.canonical();
    let asked = (
        request.mode,
        request.kind,
        &request.context,
        &request.questions,
    );
    // Stored hashes must stay right, and those of release 0.1.0 have no place for an action.
    sha256_hex(match &request.action {
        Some(action) => json(&(asked, action)),
        None => json(&asked),
    })
}

/// What a search looks in.
pub(super) fn words(record: &Record, result: &AskResult) -> String {
    let asker = &record.asker;
    let mut texts = vec![&result.id, &asker.agent, &asker.project];
    texts.extend(
        [&asker.machine, &asker.folder, &asker.branch, &result.note]
            .into_iter()
            .flatten(),
    );
    texts.extend(result.by.iter().map(|by| &by.name));
    for question in &record.request.questions {
        texts.extend(question.header.iter().chain([&question.question]));
    }
    for entry in &result.answers {
        texts.extend(entry.selected.iter().chain(&entry.text).chain(&entry.note));
    }
    let approved = result.edited_action();
    let actions = record.request.action.iter().chain(&approved);
    let gists: Vec<_> = actions
        .map(|action| shorten(&json(&action.input), SEARCHED_INPUT_CHARS))
        .chain(record.request.gist())
        .chain(approved.iter().map(Action::gist))
        .collect();
    let verdict = Some(result.standing()).filter(|word| *word != result.status.as_str());
    let texts: Vec<_> = texts
        .into_iter()
        .chain(&gists)
        .map(String::as_str)
        .chain([result.status.as_str()])
        .chain(verdict)
        .collect();
    searchable(&texts.join(" "))
}

/// SQLite's `LIKE` stops at a NUL, and folds the case of ASCII alone.
pub(super) fn searchable(text: &str) -> String {
    text.to_lowercase().replace(char::is_control, " ")
}
