use anyhow::Result;

use crate::Page;
use crate::product::Product;

pub(crate) const PAGE: Page = Page {
    file: "http-api.md",
    title: "The HTTP API",
    source: "TODO",
    body,
};

fn body(_: &Product) -> Result<String> {
    anyhow::bail!("not written yet")
}
