//! The generated pages. They show Linux's paths and help, so they are made only there.

use std::fs;

use super::repository;
use crate::harness::BINARY;

#[test]
fn the_generated_pages_are_current() {
    let mut stale = Vec::new();
    for page in reference_pages::PAGES {
        let file = repository().join("docs/reference").join(page.file);
        let text = page.generate(BINARY.as_ref()).unwrap();
        if std::env::var_os("UPDATE_DOCS").is_some() {
            fs::write(&file, &text).unwrap();
        }
        if fs::read_to_string(&file).unwrap() != text {
            stale.push(page.file);
        }
    }
    assert!(
        stale.is_empty(),
        "run this test with UPDATE_DOCS=1 to write {stale:?}"
    );
}
