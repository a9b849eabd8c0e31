//! Adds to the OpenAPI spec what all routes share.

use handraise::{Dialect, Via};
use handraise_inbox::{Order, Presence};
use serde_json::Value;
use utoipa::OpenApi;
use utoipa::openapi::link::Link;
use utoipa::openapi::path::Operation;
use utoipa::openapi::security::{Http, HttpAuthScheme, SecurityScheme};
use utoipa::openapi::{self, Content, Ref, RefOr, Response};

use super::read::StatusWord;
use crate::problem;

#[derive(OpenApi)]
#[openapi(
    info(title = "handraise", description = include_str!("introduction.md")),
    tags(
        (name = "Asking", description = "These are all the routes that a simple asker needs."),
        (name = "Answering", description = "These routes need a person token. An answer counts under that token's name, which no parameter or header changes. Each person has one draft for a request, which all their devices share."),
        (name = "Reading", description = "Reading never collects a result, and never gives a secret. A token gets only the requests that it can see."),
        (name = "Files", description = "A call or an answer can hold its files in base64. Records and results only name them."),
        (name = "Front ends", description = "The page is built on these routes, and a front end of your own can use them too."),
        (name = "Access", description = "These routes say who you are, sign a browser in and out, and subscribe it to notifications."),
        (name = "Presence", description = "The `handraise` command uses these routes to show who is there. A simple asker can leave them out, since it counts as waiting while it waits for a result."),
        (name = "Operations", description = "These routes are for load balancers and monitoring."),
    ),
    servers((url = ".")),
    security(("token" = [])),
    // The schemas of bodies are found from the routes, but not those of errors and parameters.
    components(schemas(problem::Document, Dialect, Order, Presence, StatusWord, Via)),
)]
struct Frame;

pub(super) fn complete(routes: openapi::OpenApi) -> Value {
    let mut spec = Frame::openapi().merge_from(routes);
    let bearer = SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
    (spec.components.get_or_insert_default()).add_security_scheme("token", bearer);
    let mut take_an_id = Vec::new();
    for (path, item) in &mut spec.paths.paths {
        let operations = [
            &mut item.get,
            &mut item.post,
            &mut item.put,
            &mut item.patch,
            &mut item.delete,
        ];
        for operation in operations.into_iter().flatten() {
            add_problems(path, operation);
            if path.contains("{id}") {
                take_an_id.extend(operation.operation_id.clone());
            }
        }
    }
    let requests = spec.paths.paths.get_mut("/v1/requests");
    let ask = requests.and_then(|item| item.post.as_mut());
    add_links(ask.expect("asking is a route"), take_an_id);
    let mut spec = serde_json::to_value(spec).expect("a spec has string keys alone");
    allow_empty_parameters(&mut spec["paths"]);
    spec
}

/// This works on the JSON, since utoipa has no field for `allowEmptyValue`.
fn allow_empty_parameters(value: &mut Value) {
    // A plain string may be empty as it is.
    if value["in"] == "query" && value["required"] == false && value["schema"]["type"] != "string" {
        value["allowEmptyValue"] = true.into();
    }
    match value {
        Value::Object(fields) => fields.values_mut().for_each(allow_empty_parameters),
        Value::Array(items) => items.iter_mut().for_each(allow_empty_parameters),
        _ => {}
    }
}

/// Says that a new request's id leads to these operations.
fn add_links(ask: &mut Operation, operations: Vec<String>) {
    if let Some(RefOr::T(created)) = ask.responses.responses.get_mut("201") {
        for name in operations {
            let link = Link::builder()
                .operation_id(&name)
                .parameter("id", "$response.body#/id");
            created.links.insert(name, RefOr::T(link.build()));
        }
    }
}

/// A route lists only the errors that are its own, and not their bodies.
fn add_problems(path: &str, operation: &mut Operation) {
    let is_guarded = operation.security.is_none();
    let has_body = operation.request_body.is_some();
    let shared = [
        ("400", true, "A parameter or the body cannot be read."),
        ("401", is_guarded, "The token is missing, wrong or revoked."),
        (
            "403",
            true,
            "The `Host` or `Origin` is foreign, or the token may not do this.",
        ),
        (
            "404",
            path.contains("{id}"),
            "There is no such request, or the token cannot see it.",
        ),
        ("408", has_body, "The body came too slowly."),
        ("413", has_body, "The body is past a limit."),
        (
            "503",
            true,
            "The inbox cannot be reached, or the server is full. Try again.",
        ),
    ];
    let responses = &mut operation.responses.responses;
    for (status, _, description) in shared.into_iter().filter(|&(_, applies, _)| applies) {
        (responses.entry(status.to_owned())).or_insert_with(|| Response::new(description).into());
    }
    for (status, response) in responses {
        if let (RefOr::T(response), true) = (response, status.starts_with(['4', '5'])) {
            let body = Content::new(Some(Ref::from_schema_name("Problem")));
            response
                .content
                .insert(problem::MEDIA_TYPE.to_owned(), body.into());
        }
    }
}
