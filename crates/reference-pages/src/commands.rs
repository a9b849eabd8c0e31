use anyhow::Result;

use crate::Page;
use crate::product::Product;

pub(crate) const PAGE: Page = Page {
    file: "commands.md",
    title: "Commands",
    source: "TODO",
    body,
};

fn body(_: &Product) -> Result<String> {
    anyhow::bail!("not written yet")
}
