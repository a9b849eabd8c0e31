use anyhow::Result;

use crate::Page;
use crate::product::Product;

pub(crate) const PAGE: Page = Page {
    file: "host-settings.md",
    title: "What setup writes",
    source: "TODO",
    body,
};

fn body(_: &Product) -> Result<String> {
    anyhow::bail!("not written yet")
}
