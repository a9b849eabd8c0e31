//! Checks the commands that the built-in agent runs without approval. Such a line may hold no shell
//! syntax but quotes, globs and pipes, and `shlex` must find the same words in it. No command is
//! run.

#![no_main]

// The check is private to its crate.
#[path = "../../crates/handraise-agent/src/shell/parse.rs"]
mod parse;
#[allow(dead_code)]
#[path = "../../crates/handraise-agent/src/shell/read_only.rs"]
mod read_only;

use read_only::is_read_only;

libfuzzer_sys::fuzz_target!(|line: &str| {
    if !is_read_only(line) {
        return;
    }
    let line = line.trim_matches([' ', '\t', '\n']);
    let texts = |command: Vec<parse::Word>| command.into_iter().map(|word| word.text).collect();
    let ours: Vec<Vec<_>> = parse::pipeline(line)
        .unwrap()
        .into_iter()
        .map(texts)
        .collect();
    let theirs: Option<Vec<_>> = commands(line).into_iter().map(shlex::split).collect();
    assert_eq!(Some(ours), theirs);
    for more in ["; touch x", "\ntouch x", " > x", " | sh", " $(touch x)"] {
        assert!(!is_read_only(&format!("{line}{more}")), "{more:?}");
    }
});

/// Splits at pipes, and fails on all other syntax.
fn commands(line: &str) -> Vec<&str> {
    let (mut commands, mut start, mut quote) = (Vec::new(), 0, None);
    let mut chars = line.char_indices();
    while let Some((at, c)) = chars.next() {
        match (quote, c) {
            (Some(open), _) if open == c => quote = None,
            (Some('\''), _) => {}
            (_, '\\') => drop(chars.next()),
            (_, '`') => panic!("a substitution"),
            (_, '$') => {
                let expands = |c: char| c.is_alphanumeric() || "_({[@*#?$!-".contains(c);
                assert!(quote.is_some() && !line[at + 1..].starts_with(expands));
            }
            (Some(_), _) => {}
            (None, '\'' | '"') => quote = Some(c),
            (None, '|') => {
                commands.push(&line[start..at]);
                start = at + 1;
            }
            (None, _) => assert!(!";&<>(){}\n".contains(c), "{c:?}"),
        }
    }
    assert_eq!(quote, None);
    commands.push(&line[start..]);
    commands
}
