//! That the manual is whole and says what the product does. `tests/manual` follows its guides.

#[cfg(target_os = "linux")]
mod generated;
mod links;

use std::fs;
use std::path::{Path, PathBuf};

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TextMergeStream};

use crate::harness::{User, files_under};

fn repository() -> PathBuf {
    dunce::canonicalize(Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")).unwrap()
}

/// Every page that a user or a contributor reads.
fn pages() -> Vec<PathBuf> {
    let root = repository();
    let mut pages = files_under(&root.join("docs"));
    pages.retain(|file| file.extension().is_some_and(|it| it == "md"));
    pages.extend(
        [
            "README.md",
            "CONTRIBUTING.md",
            "evals/README.md",
            "packages/npm/README.md",
            "packages/python/README.md",
            "crates/handraise/tests/cases/README.md",
            "crates/handraise-cli/tests/fixtures/README.md",
        ]
        .map(|page| root.join(page)),
    );
    pages
}

fn events(page: &Path) -> Vec<Event<'static>> {
    let text = fs::read_to_string(page).unwrap();
    let parser = Parser::new_ext(&text, Options::ENABLE_TABLES);
    TextMergeStream::new(parser)
        .map(Event::into_static)
        .collect()
}

/// Gives each block in this language, with its page.
fn examples(language: &str) -> Vec<(PathBuf, String)> {
    let opening = Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(language.into())));
    let mut found = Vec::new();
    for page in pages() {
        for pair in events(&page).windows(2) {
            if let [first, Event::Text(code)] = pair
                && *first == opening
            {
                found.push((page.clone(), code.to_string()));
            }
        }
    }
    assert!(!found.is_empty());
    found
}

#[test]
fn every_example_of_a_config_is_valid() {
    let user = User::new();
    for (page, example) in examples("toml") {
        user.configure(example.replace('…', "AAAA"));
        // This reads the whole config, and reaches neither an example's inbox nor its channels.
        let output = user.run(&["back"]);
        assert_eq!(
            (output.code, &*output.stderr),
            (Some(0), ""),
            "{}:\n{example}",
            page.display()
        );
    }
}

#[test]
fn every_example_of_json_is_valid() {
    for (page, example) in examples("json") {
        if let Err(mistake) = serde_json::from_str::<serde_json::Value>(&example) {
            panic!("{}: {mistake}:\n{example}", page.display());
        }
    }
}
