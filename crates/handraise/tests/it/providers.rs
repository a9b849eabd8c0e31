//! Tool definitions, against the rules that each provider documents.

use handraise::{Dialect, Provider};
use serde_json::{Value, json};

/// The keywords of Gemini's `Schema` that JSON Schema has too. It rejects a request with any other.
const KEYWORDS: &[&str] = &[
    "type",
    "description",
    "enum",
    "properties",
    "required",
    "items",
    "minItems",
    "maxItems",
];

fn keys(object: &Value) -> Vec<&str> {
    object
        .as_object()
        .unwrap()
        .keys()
        .map(String::as_str)
        .collect()
}

/// Gemini's rule for a parameter, which is within every provider's rule for a tool.
fn assert_name(name: &str) {
    assert!(
        name.len() <= 64 && name.starts_with(|c: char| c.is_ascii_alphabetic()),
        "{name}"
    );
    assert!(
        name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_'),
        "{name}"
    );
}

fn assert_portable(schema: &Value) {
    assert!(
        keys(schema).iter().all(|key| KEYWORDS.contains(key)),
        "{schema}"
    );
    // Gemini takes one type, and `enum` on strings alone.
    let kind = schema["type"].as_str().unwrap();
    assert!(schema.get("enum").is_none() || kind == "string");
    match kind {
        // OpenAI and Gemini both reject a list without `items`.
        "array" => assert_portable(&schema["items"]),
        "object" => {
            let properties = schema["properties"].as_object().unwrap();
            assert!(!properties.is_empty());
            for (name, property) in properties {
                assert_name(name);
                assert!(!property["description"].as_str().unwrap().is_empty());
                assert_portable(property);
            }
            for name in schema["required"].as_array().into_iter().flatten() {
                assert!(properties.contains_key(name.as_str().unwrap()));
            }
        }
        _ => assert!(["string", "integer", "boolean"].contains(&kind)),
    }
}

#[test]
fn every_tool_keeps_to_every_providers_rules() {
    for dialect in Dialect::ALL {
        for (provider, schema_key) in [
            ("openai", "parameters"),
            ("anthropic", "input_schema"),
            ("gemini", "parameters"),
        ] {
            let provider = provider.parse().unwrap();
            let mut tool = dialect.tool().for_provider(provider);
            if provider == Provider::OpenAi {
                assert_eq!(keys(&tool), ["type", "function"]);
                assert_eq!(tool["type"], "function");
                tool = tool["function"].take();
            }
            assert_eq!(keys(&tool), ["name", "description", schema_key]);
            assert_name(tool["name"].as_str().unwrap());
            let description = tool["description"].as_str().unwrap();
            assert!(description.len() <= 1024);
            assert!(description.contains("Use it when") && description.contains("Do not use it"));
            assert_eq!(tool[schema_key]["type"], "object");
            assert!(jsonschema::draft202012::meta::is_valid(&tool[schema_key]));
            assert_portable(&tool[schema_key]);
        }
    }
}

#[test]
fn the_native_schema_only_advises_and_hides_what_is_for_programs() {
    let tool = json!(Dialect::Native.tool());
    assert_eq!(keys(&tool), ["name", "description", "inputSchema"]);
    let schema = &tool["inputSchema"];
    assert!(!schema.to_string().contains("allowText") && !schema.to_string().contains("\"kind\""));
    let question = json!({"question": "Which?", "options": vec![json!({"label": "x", "description": "d"}); 7]});
    assert!(jsonschema::is_valid(
        schema,
        &json!({"questions": vec![question; 6]})
    ));
    assert!(jsonschema::is_valid(
        schema,
        &json!({"mode": "simple", "question": "Name?"})
    ));
    assert!(!jsonschema::is_valid(
        schema,
        &json!({"questions": [{"header": "No question"}]})
    ));
}
