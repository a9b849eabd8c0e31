//! Generates the pages of `docs/reference` that would otherwise drift from the product.
//!
//! A page says what the binary prints or does, or what the source's doc comments say. The command's
//! `manual` tests compare each with the committed page, and write it when `UPDATE_DOCS` is set.

mod commands;
mod config;
mod dialects;
mod host_settings;
mod http_api;
mod json;
mod keys;
mod markdown;
mod openapi;
mod product;
mod source;

use std::path::Path;

use anyhow::Result;

use crate::product::Product;

/// A generated page of the reference.
pub struct Page {
    /// Its file in `docs/reference`.
    pub file: &'static str,
    title: &'static str,
    /// What it is generated from, which is where a mistake in it is mended.
    source: &'static str,
    body: fn(&Product) -> Result<String>,
}

/// Every generated page.
pub const PAGES: &[Page] = &[
    commands::PAGE,
    config::PAGE,
    dialects::PAGE,
    host_settings::PAGE,
    http_api::PAGE,
    json::PAGE,
    keys::PAGE,
];

impl Page {
    /// Gives the page's Markdown, as this `handraise` binary and the source make it.
    pub fn generate(&self, binary: &Path) -> Result<String> {
        let Self { title, source, .. } = self;
        let body = (self.body)(&Product::new(binary)?)?;
        let body = body.trim();
        Ok(format!(
            "# {title}\n\n<!-- This page is generated from {source}. -->\n\n{body}\n"
        ))
    }
}
