//! Each dialect, with a call that the binary takes and the result that it gives.

use std::fs;
use std::process::Output;

use anyhow::{Context as _, Result, ensure};
use serde_json::Value;
use tempfile::NamedTempFile;

use crate::Page;
use crate::markdown::{code, heading, paragraph};
use crate::product::Product;
use crate::source::Source;

pub(crate) const PAGE: Page = Page {
    file: "dialects.md",
    title: "Dialects",
    source: "the doc comments of `Dialect`, and from what the binary does with a call in each",
    body,
};

/// This stands for a request's id, which is random.
const ID: &str = "k3f9x2ab";
/// A refusal ends with these words and an example in its dialect.
const BEFORE_EXAMPLE: &str = "A valid call: ";

fn body(product: &Product) -> Result<String> {
    let source = Source::read("handraise/src/dialect/mod.rs")?;
    let dialects = source.type_named("Dialect")?;
    let mut page = paragraph(&dialects.doc) + &heading(2, "The dialects");
    for dialect in &dialects.members {
        let name = dialect.name.to_lowercase();
        let tool: Value = serde_json::from_str(&product.run(&["schema", "--dialect", &name])?)?;
        let tool = tool["name"].as_str().context("a tool has no name")?;
        let call = example(product, &name)?;
        page += &heading(3, &name);
        page += &paragraph(&dialect.doc);
        page += &paragraph(&format!("A call of `{tool}`:"));
        page += &code("json", &call);
        page += &paragraph("Its result, when the person chooses the first option:");
        page += &code("text", &result(product, &name, &call, ["answer", "1"])?);
    }

    page += &heading(2, "Other statuses, and approvals");
    page += &paragraph(&source.details("render")?);
    page += &paragraph("For example, a declined request gives:");
    let call = example(product, "claude")?;
    let declined = result(product, "claude", &call, ["decline", "--reason=Not today"])?;
    page += &code("text", &declined);

    page += &heading(2, "Strict mode");
    page += &paragraph(&Source::read("handraise/src/handler/tool.rs")?.details("strict")?);
    let call = r#"{"question":"Which database?","options":["SQLite"]}"#;
    page += &paragraph(&format!("For example, `vercel` refuses `{call}`:"));
    Ok(page + &code("text", &refusal(product, "vercel", call)?))
}

fn example(product: &Product, dialect: &str) -> Result<String> {
    let refusal = refusal(product, dialect, "{}")?;
    let (_, example) = (refusal.split_once(BEFORE_EXAMPLE)).context("a refusal shows no call")?;
    Ok(example.trim().to_owned())
}

fn refusal(product: &Product, dialect: &str, call: &str) -> Result<String> {
    let output = ask(product, call, &["--strict", "--dialect", dialect])?;
    ensure!(!output.status.success(), "{dialect} took {call}");
    Ok(String::from_utf8(output.stderr)?)
}

/// Asks, settles the request with a command and its argument, and gives what the asker gets.
fn result(product: &Product, dialect: &str, call: &str, settle: [&str; 2]) -> Result<String> {
    let id = String::from_utf8(ask(product, call, &[])?.stdout)?;
    let id = id.trim();
    let [command, argument] = settle;
    product.run(&[command, id, argument])?;
    // `wait` tells a decline by its exit code, so that is no failure here.
    let output = (product.command(&["wait", id, "--dialect", dialect])).output()?;
    let result = String::from_utf8(output.stdout)?;
    ensure!(!result.is_empty(), "{dialect} gave no result");
    Ok(result.replace(id, ID))
}

fn ask(product: &Product, call: &str, flags: &[&str]) -> Result<Output> {
    let file = NamedTempFile::new()?;
    fs::write(&file, call)?;
    let mut command = product.command(&["ask", "--no-wait", "--file"]);
    Ok(command.arg(file.path()).args(flags).output()?)
}
