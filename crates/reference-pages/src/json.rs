//! The fields of every JSON type: the schemas of the OpenAPI document.

use anyhow::{Context as _, Result};
use serde_json::Value;

use crate::Page;
use crate::markdown::{code, heading, paragraph, table};
use crate::openapi::{self, description, entries, items, type_of};
use crate::product::Product;
use crate::source::Source;

pub(crate) const PAGE: Page = Page {
    file: "json.md",
    title: "JSON fields",
    source: "the server's OpenAPI document, which comes from the doc comments of these types",
    body,
};

/// The schemas that most readers come for, in the order of a request's life.
const GROUPS: [(&str, &str); 4] = [
    (
        "What an asker sends",
        "Call CallQuestion CallOption Input InputKind Action CallFile Kind",
    ),
    (
        "What a person sends",
        "Answer QuestionAnswer SentAttachment",
    ),
    (
        "What the asker gets",
        "Result Status QuestionResult Assumption ApprovedAction Attachment By Decider Vote",
    ),
    (
        "What the inbox keeps",
        "Record Asker Presence OnDeadline Ruling Escalation Request Question Choice Mode HostStop",
    ),
];

/// OpenAPI has no place for the meaning of an enum's values, so that is read from these files.
const ENUMS: [(&str, &str); 12] = [
    ("Assumption", "handraise/src/result.rs"),
    ("Decider", "handraise/src/by.rs"),
    ("HostStop", "handraise/src/stop.rs"),
    ("InputKind", "handraise/src/input/mod.rs"),
    ("Kind", "handraise/src/request.rs"),
    ("LineKind", "handraise/src/action/show.rs"),
    ("Mode", "handraise/src/request.rs"),
    ("OnDeadline", "handraise-inbox/src/deadline.rs"),
    ("Presence", "handraise-inbox/src/record.rs"),
    ("Role", "handraise-inbox/src/credentials.rs"),
    ("Status", "handraise/src/result.rs"),
    ("Via", "handraise/src/by.rs"),
];

fn body(product: &Product) -> Result<String> {
    let document = openapi::document(product)?;
    let groups = GROUPS.map(|(title, names)| (title, Vec::from_iter(names.split(' '))));
    let rest = (entries(&document["components"]["schemas"]).map(|(name, _)| name))
        .filter(|name| !groups.iter().any(|(_, names)| names.contains(name)));
    let rest = ("Other types of the HTTP API", Vec::from_iter(rest));
    let mut page = String::new();
    for (title, names) in groups.iter().chain([&rest]) {
        page += &heading(2, title);
        for name in names {
            page += &section(&document, name)?;
        }
    }
    Ok(page.replace("](json.md#", "](#"))
}

fn section(document: &Value, name: &str) -> Result<String> {
    let schema = (document["components"]["schemas"].get(name))
        .with_context(|| format!("the document has no schema {name}"))?;
    let mut section = heading(3, name);
    if schema["description"].is_string() {
        section += &paragraph(&description(document, schema));
    }
    for example in items(&schema["examples"]) {
        section += &code("json", &example.to_string());
    }
    if let Some((_, file)) = ENUMS.iter().find(|(known, _)| *known == name) {
        let variants = Source::read(file)?.type_named(name)?.members.into_iter();
        let rows = (variants.filter(|it| items(&schema["enum"]).iter().any(|v| *v == it.name)))
            .map(|variant| [format!("`{}`", variant.name), variant.doc]);
        return Ok(section + &table(["Value", "Meaning"], rows));
    }
    Ok(section + &shape(document, schema))
}

fn shape(document: &Value, schema: &Value) -> String {
    if let [base, own] = items(&schema["allOf"]) {
        let base = format!("It has the fields of a {}, and these:", type_of(base));
        return paragraph(&base) + &shape(document, own);
    }
    if let [usual, other] = items(&schema["anyOf"]) {
        let other = description(document, other);
        return paragraph(&format!("It is a {}. {other}", type_of(usual)));
    }
    if !schema["properties"].is_object() {
        return paragraph(&format!("Its type is {}.", type_of(schema)));
    }
    // The document sorts fields by name, but lists the required ones as they were declared.
    let place = |name: &str| items(&schema["required"]).iter().position(|it| it == name);
    let mut fields = Vec::from_iter(entries(&schema["properties"]));
    fields.sort_by_key(|(name, _)| place(name).unwrap_or(usize::MAX));
    let rows = fields.into_iter().map(|(name, field)| {
        let is_nullable =
            items(&field["type"]).contains(&"null".into()) || field["oneOf"][1]["type"] == "null";
        let remark = match (place(name), is_nullable) {
            (None, _) => ", optional",
            (Some(_), true) => " or null",
            (Some(_), false) => "",
        };
        [
            format!("`{name}`"),
            type_of(field) + remark,
            description(document, field),
        ]
    });
    table(["Field", "Type", "Meaning"], rows)
}
