//! The HTTP API: the OpenAPI document's introduction, and then its routes under their tags.

use anyhow::{Result, ensure};
use serde_json::Value;

use crate::Page;
use crate::markdown::{heading, paragraph, table};
use crate::openapi::{self, description, entries, items, text, type_of};
use crate::product::Product;

pub(crate) const PAGE: Page = Page {
    file: "http-api.md",
    title: "The HTTP API",
    source: "the server's OpenAPI document, which comes from `crates/handraise-web/src/api`",
    body,
};

/// An error that more routes than this have in the same words is left to the introduction.
const FEW_ROUTES: usize = 5;

struct Route<'a> {
    /// Its method and path, as in `GET /v1/me`.
    name: String,
    operation: &'a Value,
}

fn body(product: &Product) -> Result<String> {
    let document = openapi::document(product)?;
    let mut page = paragraph(&description(&document, &document["info"]));
    for code in items(&document["components"]["schemas"]["Code"]["enum"]) {
        let is_listed = page.contains(&format!("`{}`", text(code)));
        ensure!(is_listed, "the introduction lacks the error {code}");
    }
    let routes = routes(&document);
    for tag in items(&document["tags"]) {
        page += &heading(2, text(&tag["name"]));
        page += &paragraph(&description(&document, tag));
        let is_tagged = |route: &&Route| route.operation["tags"][0] == tag["name"];
        for route in routes.iter().filter(is_tagged) {
            page += &section(&document, route, &routes);
        }
    }
    for Route { name, .. } in &routes {
        let is_shown = page.contains(&format!(": `{name}`\n"));
        ensure!(is_shown, "the document does not list the tag of {name}");
    }
    Ok(page)
}

/// Gives every route, with those on requests first, since the others only support them.
fn routes(document: &Value) -> Vec<Route<'_>> {
    let mut routes = Vec::new();
    for (path, methods) in entries(&document["paths"]) {
        routes.extend(entries(methods).map(|(method, operation)| Route {
            name: format!("{} {path}", method.to_uppercase()),
            operation,
        }));
    }
    routes.sort_by_key(|route| !route.name.contains(" /v1/requests"));
    routes
}

fn section(document: &Value, route: &Route, all: &[Route]) -> String {
    let Route { name, operation } = route;
    let mut section = heading(3, &format!("{}: `{name}`", text(&operation["summary"])));
    if operation["description"].is_string() {
        section += &paragraph(&description(document, operation));
    }
    if operation["security"].is_array() {
        section += &paragraph("It needs no token.");
    }
    if let Some(body) = json_in(&operation["requestBody"]) {
        section += &paragraph(&format!("Body: {body}"));
    }
    section + &parameters(document, route, all) + &responses(document, route, all)
}

fn parameters(document: &Value, route: &Route, all: &[Route]) -> String {
    let list = &route.operation["parameters"];
    let own = Vec::from_iter(items(list).iter().filter(|it| it["in"] != "path"));
    if own.is_empty() {
        return String::new();
    }
    let first = all.iter().find(|it| it.operation["parameters"] == *list);
    if let Some(first) = first.filter(|first| first.name != route.name) {
        return paragraph(&format!("It takes the parameters of `{}`.", first.name));
    }
    let row = |parameter: &Value| {
        let remark = match (text(&parameter["in"]), parameter["required"] == true) {
            ("header", _) => " (a header)",
            (_, true) => " (required)",
            _ => "",
        };
        [
            format!("`{}`{remark}", text(&parameter["name"])),
            type_of(&parameter["schema"]),
            description(document, parameter),
        ]
    };
    table(["Parameter", "Type", "Meaning"], own.into_iter().map(row))
}

fn responses(document: &Value, route: &Route, all: &[Route]) -> String {
    let mut list = String::new();
    for (status, response) in entries(&route.operation["responses"]) {
        let has_it = |other: &&Route| other.operation["responses"][status] == *response;
        if !status.starts_with('2') && all.iter().filter(has_it).count() > FEW_ROUTES {
            continue;
        }
        let body = json_in(response).map_or_else(String::new, |body| format!(", {body}"));
        list += &format!(
            "- **{status}**{body}: {}\n",
            description(document, response)
        );
        for (name, header) in entries(&response["headers"]) {
            list += &format!("  - Header `{name}`: {}\n", description(document, header));
        }
    }
    paragraph(&list)
}

/// Names the type of a body, if that is plain JSON.
fn json_in(message: &Value) -> Option<String> {
    let content = message["content"].get("application/json")?;
    Some(type_of(&content["schema"]))
}
