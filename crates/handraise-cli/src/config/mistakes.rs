//! Words a mistake in `config.toml` for the person who must mend it.

/// Names the line but never shows it, since it may hold a token.
pub(super) fn explain(text: &str, error: &toml::de::Error) -> String {
    let start = error.span().map_or(0, |span| span.start.min(text.len()));
    let before = &text.as_bytes()[..start];
    let line = before.split(|&byte| byte == b'\n').count();
    let message = error.message().trim();
    // serde writes "unknown field `a`, expected one of `b`, `c`".
    let mut names = message.split('`').skip(1).step_by(2);
    let (what, unknown) = match names.next() {
        Some(name) if message.starts_with("unknown field") => ("key", name),
        Some(name) if message.starts_with("unknown variant") => ("value", name),
        _ => {
            let written = text.lines().nth(line - 1).unwrap_or_default();
            let message = text.get(start..).and_then(pasted).unwrap_or(message);
            let key = (table_name(written).or_else(|| Some(written.split_once('=')?.0)))
                .map(|key| format!(", at `{}`", key.trim()))
                .unwrap_or_default();
            return format!("line {line}{key}: {message}");
        }
    };
    let known: Vec<_> = names.collect();
    let unknown_words = unknown.to_lowercase();
    let likeness = |name: &&str| {
        let is_a_word = unknown_words.split(['_', '-']).any(|word| word == *name);
        ((strsim::jaro_winkler(&unknown_words, name) * 100.0) as u32).max(80 * u32::from(is_a_word))
    };
    let likeliest = known.iter().copied().max_by_key(likeness);
    let advice = match likeliest.filter(|name| likeness(name) >= 75) {
        Some(likely) => format!("did you mean `{likely}`?"),
        None => format!("choose from `{}`", known.join("`, `")),
    };
    format!("line {line}: there is no {what} `{unknown}` here: {advice}")
}

/// The name in a table's header. A line with quotes is left out, since it could be a list of values.
fn table_name(line: &str) -> Option<&str> {
    let name = line.trim().strip_prefix('[')?.strip_suffix(']')?;
    (!name.contains(['"', '\''])).then_some(name)
}

/// Web pages and word processors swap in characters that look right, and that TOML does not take.
fn pasted(rest: &str) -> Option<&'static str> {
    match rest.chars().next()? {
        '“' | '”' | '‘' | '’' | '„' => Some("there is a curly quote: use straight ones"),
        odd if !odd.is_ascii() && odd.is_whitespace() || matches!(odd, '\u{200b}' | '\u{feff}') => {
            Some("there is a no-break space or another invisible character: type the line again")
        }
        _ => None,
    }
}
