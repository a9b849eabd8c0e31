//! What a search looks in, and what it looks for.

use handraise::text::shorten;
use handraise::{Action, AskResult};

use crate::Record;
use crate::likeness::fold;
use crate::store::json;

/// A search reads every row, so it looks only in the start of an action's input.
const SEARCHED_INPUT_CHARS: usize = 2000;
/// It also looks only this far into the context, into all labels, and into all descriptions.
const SEARCHED_CHARS: usize = 20_000;

const DOUBLE_QUOTES: &[char] = &['"', '“', '”', '„', '«', '»'];
const SINGLE_QUOTES: &[char] = &['\'', '‘', '’'];

impl Record {
    /// Whether a query with this [`search`](crate::Query::search) finds it.
    ///
    /// A search finds the requests that hold all of its words, in any case. Words in straight or
    /// curly quotes must stand together and in order, as in `redis "eviction policy"`.
    ///
    /// It looks in questions, answers, notes, names and the names of files. It also looks in the
    /// first 20,000 characters of the context, of all labels together, and of all descriptions
    /// together, and in the first 2,000 of an action's input. It does not look in previews, inside
    /// files or in secrets.
    ///
    /// The store keeps these words from the time that it wrote the result, and release 0.1.0 kept
    /// none of the context or the options. An export and an import into a new inbox add them.
    pub fn is_found_by(&self, search: &str) -> bool {
        let words = words(self, &self.result);
        terms(search).iter().all(|term| words.contains(term))
    }
}

/// Gives the text that a search looks in. Each part has a line of its own, so no phrase spans two
/// of them.
pub(crate) fn words(record: &Record, result: &AskResult) -> String {
    let (asker, request) = (&record.asker, &record.request);
    let mut texts = vec![&result.id, &asker.agent, &asker.project];
    texts.extend(
        [&asker.machine, &asker.folder, &asker.branch, &result.note]
            .into_iter()
            .flatten(),
    );
    texts.extend(result.by.iter().map(|by| &by.name));
    for vote in &result.votes {
        texts.extend(vote.note.iter().chain([&vote.name]));
    }
    for question in &request.questions {
        texts.extend(question.header.iter().chain([&question.question]));
    }
    for entry in &result.answers {
        texts.extend(entry.selected.iter().chain(&entry.text).chain(&entry.note));
    }
    let files = request.files().chain(&result.attachments);
    texts.extend(files.map(|file| &file.name));
    let approved = result.edited_action();
    let actions = request.action.iter().chain(&approved);
    let gists: Vec<_> = actions
        .map(|action| shorten(&json(&action.input), SEARCHED_INPUT_CHARS))
        .chain(request.gist())
        .chain(approved.iter().map(Action::gist))
        .collect();
    let status = result.status.as_str();
    let verdict = Some(result.standing()).filter(|word| *word != status);
    let options = || request.questions.iter().flat_map(|it| &it.options);
    let texts = (texts.into_iter().chain(&gists).map(String::as_str))
        .chain(result.status.is_settled().then_some(status))
        .chain(verdict)
        .chain(start_of(&request.context))
        .chain(start_of(options().map(|it| &it.label)))
        .chain(start_of(options().flat_map(|it| &it.description)));
    Vec::from_iter(texts.map(searchable)).join("\n")
}

/// The first [`SEARCHED_CHARS`] of these texts, taken together.
fn start_of<'a>(texts: impl IntoIterator<Item = &'a String>) -> impl Iterator<Item = &'a str> {
    let mut left = SEARCHED_CHARS;
    texts.into_iter().map_while(move |text| {
        let (count, (start, last)) = text.char_indices().take(left).enumerate().last()?;
        left -= count + 1;
        Some(&text[..start + last.len_utf8()])
    })
}

/// The words and the quoted phrases of a search, all of which must be found.
pub(crate) fn terms(search: &str) -> Vec<String> {
    let (search, mut terms) = (searchable(search), Vec::new());
    let mut rest = search.as_str();
    while !rest.is_empty() {
        let (term, after) = phrase(rest).unwrap_or_else(|| word(rest));
        terms.push(term.trim().to_owned());
        rest = after.trim_start();
    }
    terms.retain(|term| !term.is_empty());
    terms
}

/// The quoted phrase with which `text` starts, and the rest.
fn phrase(text: &str) -> Option<(&str, &str)> {
    if let Some(quoted) = text.strip_prefix(DOUBLE_QUOTES) {
        return quoted.split_once(DOUBLE_QUOTES);
    }
    let quoted = text.strip_prefix(SINGLE_QUOTES)?;
    // A single quote inside a word is an apostrophe.
    (quoted.match_indices(SINGLE_QUOTES))
        .map(|(end, quote)| (&quoted[..end], &quoted[end + quote.len()..]))
        .find(|(_, rest)| !rest.starts_with(char::is_alphanumeric))
}

/// The word with which `text` starts, without any stray quotes around it, and the rest.
fn word(text: &str) -> (&str, &str) {
    let (word, rest) = text.split_once(' ').unwrap_or((text, ""));
    let is_quote = |c| DOUBLE_QUOTES.contains(&c) || SINGLE_QUOTES.contains(&c);
    (word.trim_matches(is_quote), rest)
}

/// SQLite's `LIKE` stops at a NUL, and folds the case of ASCII alone.
fn searchable(text: &str) -> String {
    fold(&text.replace(char::is_control, " "))
}
