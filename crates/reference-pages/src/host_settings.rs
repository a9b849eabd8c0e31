//! What `handraise setup` writes for each host, as its dry run shows.

use anyhow::{Context as _, Result};

use crate::Page;
use crate::markdown::{code, heading, paragraph};
use crate::product::Product;

pub(crate) const PAGE: Page = Page {
    file: "host-settings.md",
    title: "What setup writes",
    source: "what `handraise setup HOST --dry-run` prints in an empty home folder on Linux",
    body,
};

const LEGEND: &str = "\
Each file is followed by the settings that it gets, and `+ file` means that the whole file is
handraise's own. Run the command to see your own paths. [Hosts](hosts.md) has each host's limits.";

fn body(product: &Product) -> Result<String> {
    let mut page = paragraph(LEGEND);
    for host in hosts(product)? {
        let printed = product.run(&["setup", &host, "--dry-run"])?;
        // The last line only says that this was a dry run.
        let (changes, _) = (printed.trim_end().rsplit_once('\n'))
            .with_context(|| format!("`setup` changes nothing for {host}"))?;
        let changes = product.with_neutral_paths(changes)?;
        page += &heading(2, &host);
        page += &code("text", &without_digests(&changes));
    }
    Ok(page)
}

/// Gives the names that `setup` lists when it refuses an unknown one.
fn hosts(product: &Product) -> Result<Vec<String>> {
    let refusal = product.command(&["setup", "unknown"]).output()?.stderr;
    let refusal = String::from_utf8(refusal)?;
    let (names, _) = (refusal.split_once("[possible values: "))
        .and_then(|(_, rest)| rest.split_once(']'))
        .with_context(|| format!("`setup` lists no hosts: {refusal}"))?;
    Ok(names.split(',').map(|it| it.trim().to_owned()).collect())
}

/// Codex trusts a hook by a digest of its command, which changes with the binary's path.
fn without_digests(changes: &str) -> String {
    let lines = changes
        .lines()
        .map(|line| match line.split_once("sha256:") {
            Some((start, _)) => format!("{start}sha256:…\"\n"),
            None => format!("{line}\n"),
        });
    lines.collect()
}
