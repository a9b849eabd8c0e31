//! The OpenAPI document that a server gives, and its schemas in words.

use std::io::{BufRead as _, BufReader, Read as _, Write as _};
use std::net::TcpStream;
use std::process::{Child, Stdio};

use anyhow::{Context as _, Result};
use serde_json::Value;

use crate::product::Product;

/// Starts a server on loopback, and gives its OpenAPI document.
pub(crate) fn document(product: &Product) -> Result<Value> {
    let mut serve = product.command(&["serve", "--listen", "127.0.0.1:0", "--no-link"]);
    let mut server = serve.stdout(Stdio::piped()).spawn()?;
    let document = fetch(&mut server);
    server.kill()?;
    server.wait()?;
    document
}

fn fetch(server: &mut Child) -> Result<Value> {
    let output = server.stdout.as_mut().context("the server has no output")?;
    let mut first_line = String::new();
    BufReader::new(output).read_line(&mut first_line)?;
    let (_, address) = (first_line.split_once("http://")).context("the server gave no address")?;
    let mut stream = TcpStream::connect(address.trim())?;
    stream.write_all(b"GET /openapi.json HTTP/1.0\r\nHost: localhost\r\n\r\n")?;
    let mut response = String::new();
    stream.read_to_string(&mut response)?;
    let (_, body) = (response.split_once("\r\n\r\n")).context("the response has no body")?;
    Ok(serde_json::from_str(body)?)
}

/// Gives a string's text, which is empty for any other value.
pub(crate) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// Gives a list's items, of which any other value has none.
pub(crate) fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// Gives an object's entries, of which any other value has none.
pub(crate) fn entries(value: &Value) -> impl Iterator<Item = (&str, &Value)> {
    (value.as_object().into_iter().flatten()).map(|(key, value)| (key.as_str(), value))
}

/// Gives the description of a part of the document, with a link for each schema that it names.
pub(crate) fn description(document: &Value, part: &Value) -> String {
    // That of a reference which may be null stands inside its first alternative.
    let own = part["description"].as_str();
    let description = own.unwrap_or(text(&part["oneOf"][0]["description"]));
    entries(&document["components"]["schemas"]).fold(description.to_owned(), |words, (name, _)| {
        words.replace(&format!("`{name}`"), &link(name))
    })
}

/// Names a schema's type, as in "list of string", and leaves out that it may be null.
pub(crate) fn type_of(schema: &Value) -> String {
    if let Some((_, name)) = text(&schema["$ref"]).rsplit_once('/') {
        return link(name);
    }
    if let Some(alternative) = items(&schema["oneOf"]).first() {
        return type_of(alternative);
    }
    if schema["enum"].is_array() {
        let values = items(&schema["enum"]).iter();
        let values = Vec::from_iter(values.map(|value| format!("`{}`", text(value))));
        return format!("one of {}", values.join(", "));
    }
    match text(items(&schema["type"]).first().unwrap_or(&schema["type"])) {
        "" => "any JSON".to_owned(),
        "array" => format!("list of {}", type_of(&schema["items"])),
        _ if schema["format"] == "date-time" => "RFC 3339 time".to_owned(),
        name => name.to_owned(),
    }
}

fn link(name: &str) -> String {
    format!("[{name}](json.md#{})", name.to_lowercase())
}
