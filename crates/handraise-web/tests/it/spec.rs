//! The OpenAPI spec, as the judge of responses and as the list of routes.

use std::collections::BTreeSet;
use std::fs;

use axum::body::{Body, to_bytes};
use axum::http::Request;
use handraise_web::App;
use reqwest::Method;
use serde_json::{Value, json};
use tower::ServiceExt as _;

use crate::harness::{Reply, Site};

pub(crate) struct Spec(Value);

pub(crate) struct Operation {
    pub(crate) method: Method,
    /// With `{id}` in it.
    pub(crate) path: String,
    pub(crate) needs_token: bool,
}

impl Spec {
    pub(crate) async fn of(app: &App) -> Self {
        let request = Request::get("/openapi.json").header("host", "localhost");
        let response = app.router().oneshot(request.body(Body::empty()).unwrap());
        let body = to_bytes(response.await.unwrap().into_body(), usize::MAX);
        let mut spec = serde_json::from_slice(&body.await.unwrap()).unwrap();
        forbid_other_fields(&mut spec);
        Self(spec)
    }

    pub(crate) fn operations(&self) -> Vec<Operation> {
        let mut operations = Vec::new();
        for (path, item) in self.0["paths"].as_object().unwrap() {
            operations.extend(item.as_object().unwrap().iter().map(|(method, operation)| {
                Operation {
                    method: method.to_uppercase().parse().unwrap(),
                    path: path.clone(),
                    needs_token: operation["security"].is_null(),
                }
            }));
        }
        operations
    }

    pub(crate) fn check(&self, method: &Method, path: &str, reply: &Reply) {
        let mut parts: Vec<_> = path.split('?').next().unwrap().split('/').collect();
        if let ["", "v1", _, id, ..] = &mut parts[..] {
            *id = "{id}";
        }
        if let [.., "attachments", file] = &mut parts[..] {
            *file = "{attachment}";
        }
        let operation = &self.0["paths"][parts.join("/")][method.as_str().to_lowercase()];
        if operation.is_null() {
            return;
        }
        let response = &operation["responses"][reply.status.to_string()];
        assert!(
            response.is_object(),
            "{method} {path} is not said to give {reply:?}"
        );
        if reply.json.is_null() {
            return;
        }
        let schema = &response["content"][reply.header("content-type")]["schema"];
        let schema = json!({"allOf": [schema], "components": self.0["components"]});
        if let Err(error) = jsonschema::validate(&schema, &reply.json) {
            panic!(
                "{method} {path} departs from the spec: {error} in {}",
                reply.text
            );
        }
    }
}

/// The published spec allows more fields, so that some can be added. Ours must all be described.
fn forbid_other_fields(schema: &mut Value) {
    match schema {
        Value::Object(object) if object.contains_key("$ref") => {
            object.insert("unevaluatedProperties".to_owned(), false.into());
        }
        Value::Object(object) => {
            for (key, value) in object {
                match value.as_array_mut().filter(|_| key == "allOf") {
                    // A part does not know the fields of the other parts.
                    Some(parts) => (parts.iter_mut())
                        .filter(|part| part["$ref"].is_null())
                        .for_each(forbid_other_fields),
                    None => forbid_other_fields(value),
                }
            }
        }
        Value::Array(items) => items.iter_mut().for_each(forbid_other_fields),
        _ => {}
    }
}

/// The tests of access take their routes from the spec, and axum cannot list a router's.
#[tokio::test]
async fn the_spec_has_every_route() {
    let mut routed = BTreeSet::new();
    for file in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/src/api")).unwrap() {
        let source = fs::read_to_string(file.unwrap().path()).unwrap();
        let calls = [".route(", " path = "].map(|start| source.split(start).skip(1));
        let calls = calls.into_iter().flatten();
        routed.extend(calls.map(|call| call.split('"').nth(1).unwrap().to_owned()));
    }
    routed.remove("/openapi.json");
    let site = Site::new().await;
    let operations = site.spec.operations();
    assert_eq!(
        routed,
        operations.iter().map(|each| each.path.clone()).collect()
    );

    let person = site.person("ada").await;
    for path in routed {
        let refusal = person
            .send(Method::TRACE, &path.replace("{id}", "x"), "")
            .await
            .refuses(405, "wrong_method");
        let allowed = refusal
            .header("allow")
            .split(',')
            .map(str::trim)
            .filter(|&method| method != "HEAD");
        let described = operations
            .iter()
            .filter(|each| each.path == path)
            .map(|each| each.method.as_str());
        assert_eq!(
            allowed.collect::<BTreeSet<_>>(),
            described.collect(),
            "{path}"
        );
    }
}

#[tokio::test]
#[should_panic = "departs from the spec"]
async fn a_field_that_the_spec_lacks_is_noticed() {
    let site = Site::new().await;
    let agent = site.agent("ci").await;
    let path = format!("/v1/requests/{}", agent.ask().await);
    let mut reply = agent.get(&path).await;
    reply.json["asker"]["mood"] = "fine".into();
    site.spec.check(&Method::GET, &path, &reply);
}

#[tokio::test]
async fn the_spec_lets_an_optional_parameter_be_empty() {
    let site = Site::new().await;
    let parameters = &site.spec.0["paths"]["/v1/requests"]["post"]["parameters"];
    let marked: Vec<_> = (parameters.as_array().unwrap().iter())
        .filter(|parameter| parameter["allowEmptyValue"] == true)
        .map(|parameter| parameter["name"].as_str().unwrap())
        .collect();
    let no_plain_strings = [
        "wait",
        "dialect",
        "expireAfter",
        "noWait",
        "strict",
        "join",
        "collect",
    ];
    assert_eq!(marked, no_plain_strings);
    let path = format!("/v1/requests?{}=", marked.join("=&"));
    let agent = site.agent("ci").await;
    agent.post(&path, json!({"question": "Why?"})).await.is(201);
}
