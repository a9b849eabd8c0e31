//! Links within the repository. Those to other sites are not followed, since tests use no network.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use pulldown_cmark::{Event, Tag, TagEnd};

use super::{events, pages, repository};

/// Gives the target of each link and picture as it is written, but for those on other sites.
fn links(page: &Path) -> Vec<String> {
    let targets = events(page).into_iter().filter_map(|event| match event {
        Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
            Some(dest_url.to_string())
        }
        Event::Html(html) | Event::InlineHtml(html) => {
            Some(html.split("src=\"").nth(1)?.split('"').next()?.to_owned())
        }
        _ => None,
    });
    targets.filter(|target| !target.contains("://")).collect()
}

/// Gives the anchors that GitHub makes for a page's headings.
fn anchors(page: &Path) -> HashSet<String> {
    let (mut anchors, mut words) = (HashSet::new(), String::new());
    for event in events(page) {
        match event {
            Event::Start(Tag::Heading { .. }) => words.clear(),
            Event::Text(text) | Event::Code(text) => words += &text,
            Event::End(TagEnd::Heading(_)) => {
                let mut anchor = words.to_lowercase().replace(' ', "-");
                anchor.retain(|it| it.is_alphanumeric() || "-_".contains(it));
                anchors.insert(anchor);
            }
            _ => {}
        }
    }
    anchors
}

/// Gives the file that a link leads to, if that and its heading are there.
fn follow(page: &Path, link: &str) -> Option<PathBuf> {
    let (path, anchor) = link.split_once('#').unwrap_or((link, ""));
    let file = match path {
        "" => page.to_owned(),
        _ => dunce::canonicalize(page.parent()?.join(path)).ok()?,
    };
    (anchor.is_empty() || anchors(&file).contains(anchor)).then_some(file)
}

#[test]
fn every_link_leads_to_a_file_and_its_heading() {
    let mut broken = Vec::new();
    for page in pages() {
        for link in links(&page) {
            if follow(&page, &link).is_none() {
                broken.push(format!("{}: {link}", page.display()));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}

#[test]
fn every_path_that_a_page_names_is_there() {
    let folders = [
        "bench/",
        "crates/",
        "docs/",
        "evals/",
        "examples/",
        "scripts/",
        "tests/",
    ];
    let mut missing = Vec::new();
    for page in pages()
        .iter()
        .filter(|page| !page.starts_with(repository().join("crates")))
    {
        for event in events(page) {
            if let Event::Code(code) = event
                && let Some(path) = code.split(' ').next()
                && folders.iter().any(|folder| path.starts_with(folder))
                && !repository().join(path).exists()
            {
                missing.push(format!("{}: {path}", page.display()));
            }
        }
    }
    assert!(missing.is_empty(), "{missing:#?}");
}

#[test]
fn the_index_lists_every_guide_and_reference_page() {
    let docs = repository().join("docs");
    let index = docs.join("README.md");
    let listed: HashSet<_> = (links(&index).iter())
        .filter_map(|link| follow(&index, link))
        .collect();
    let mut unlisted = pages();
    unlisted
        .retain(|page| page.parent().unwrap().parent() == Some(&docs) && !listed.contains(page));
    assert!(unlisted.is_empty(), "{unlisted:#?}");
}
