//! The shapes and limits of Block Kit, for the kinds of block that a form can use.

use std::collections::BTreeSet;

use serde_json::Value;

use self::Rule::{AnyText, Flag, List, Number, Object, PlainText, Text, TextOrEmpty, Word};
use super::{items, text};

type Names = &'static [&'static str];
type Field = (&'static str, Rule);

/// What a field may hold. Lengths are in characters.
#[derive(Clone, Copy)]
enum Rule {
    /// A string that is not empty.
    Text(usize),
    TextOrEmpty(usize),
    Word(Names),
    Flag,
    Number(u64, u64),
    /// An object of the type `plain_text`.
    PlainText(usize),
    /// An object of the type `plain_text` or `mrkdwn`.
    AnyText(usize),
    /// An object of one of these kinds.
    Object(Names),
    /// From one to this many items.
    List(usize, &'static Rule),
}

const ANY: usize = usize::MAX;
const BLOCK: Rule = Object(&[
    "actions",
    "context",
    "divider",
    "header",
    "input",
    "rich_text",
    "section",
]);
const CONTROL: Rule = Object(&["button", "checkboxes", "radio_buttons", "static_select"]);
const INPUT: Rule = Object(&[
    "checkboxes",
    "multi_static_select",
    "plain_text_input",
    "radio_buttons",
    "static_select",
]);
const PARAGRAPH: Rule = Object(&[
    "rich_text_list",
    "rich_text_preformatted",
    "rich_text_quote",
    "rich_text_section",
]);
const SPAN: Rule = Object(&["broadcast", "link", "text", "user", "usergroup"]);
const OPTION: Rule = Object(&["option"]);
const MENU_OPTION: Rule = Object(&["menu_option"]);
/// These kinds of object have no `type`, since their place tells what they are.
const UNTYPED: Names = &["confirm", "group", "menu_option", "option", "style"];

const ACTION_ID: Field = ("action_id", Text(255));
const BLOCK_ID: Field = ("block_id", Text(255));
const BORDER: Field = ("border", Number(0, 1));
const COLOUR: Field = ("style", Word(&["danger", "primary"]));
const FOCUS: Field = ("focus_on_load", Flag);
const GROUPS: Field = ("option_groups", List(100, &Object(&["group"])));
const MENU: Field = ("options", List(100, &MENU_OPTION));
const PLACEHOLDER: Field = ("placeholder", PlainText(150));
const SPANS: Field = ("elements", List(ANY, &SPAN));
const STYLE: Field = ("style", Object(&["style"]));

/// The fields that an object of this kind must have, and those that it may have.
#[rustfmt::skip]
fn shape(kind: &str) -> (&'static [Field], &'static [Field]) {
    match kind {
        "modal" => (&[("title", PlainText(24)), ("blocks", List(100, &BLOCK))], &[
            ("submit", PlainText(24)), ("close", PlainText(24)), ("private_metadata", TextOrEmpty(3000)),
            ("callback_id", TextOrEmpty(255)), ("clear_on_close", Flag), ("notify_on_close", Flag),
        ]),

        "actions" => (&[("elements", List(25, &CONTROL))], &[BLOCK_ID]),
        "context" => (&[("elements", List(10, &AnyText(3000)))], &[BLOCK_ID]),
        "divider" => (&[], &[BLOCK_ID]),
        "header" => (&[("text", PlainText(150))], &[BLOCK_ID]),
        "input" => (&[("label", PlainText(2000)), ("element", INPUT)], &[
            BLOCK_ID, ("hint", PlainText(2000)), ("optional", Flag), ("dispatch_action", Flag),
        ]),
        "rich_text" => (&[("elements", List(ANY, &PARAGRAPH))], &[BLOCK_ID]),
        "section" => (&[], &[
            BLOCK_ID, ("text", AnyText(3000)), ("fields", List(10, &AnyText(2000))), ("accessory", CONTROL),
            ("expand", Flag),
        ]),

        "button" => (&[("text", PlainText(75))], &[
            ACTION_ID, COLOUR, ("value", Text(2000)), ("url", Text(3000)), ("accessibility_label", Text(75)),
            ("confirm", Object(&["confirm"])),
        ]),
        "checkboxes" => (&[("options", List(10, &OPTION))], &[
            ACTION_ID, FOCUS, ("initial_options", List(10, &OPTION)),
        ]),
        "radio_buttons" => (&[("options", List(10, &OPTION))], &[ACTION_ID, FOCUS, ("initial_option", OPTION)]),
        "static_select" => (&[], &[ACTION_ID, FOCUS, PLACEHOLDER, MENU, GROUPS, ("initial_option", MENU_OPTION)]),
        "multi_static_select" => (&[], &[
            ACTION_ID, FOCUS, PLACEHOLDER, MENU, GROUPS, ("initial_options", List(100, &MENU_OPTION)),
            ("max_selected_items", Number(1, u64::MAX)),
        ]),
        "plain_text_input" => (&[], &[
            ACTION_ID, FOCUS, PLACEHOLDER, ("initial_value", TextOrEmpty(3000)), ("multiline", Flag),
            ("min_length", Number(0, 3000)), ("max_length", Number(1, 3000)),
        ]),

        "option" => (&[("text", AnyText(75)), ("value", Text(150))], &[("description", AnyText(75))]),
        "menu_option" => (&[("text", PlainText(75)), ("value", Text(150))], &[("description", PlainText(75))]),
        "group" => (&[("label", PlainText(75)), MENU], &[]),
        "confirm" => (
            &[("title", PlainText(100)), ("text", AnyText(300)), ("confirm", PlainText(30)), ("deny", PlainText(30))],
            &[COLOUR],
        ),
        "plain_text" => (&[("text", Text(ANY))], &[("emoji", Flag)]),
        "mrkdwn" => (&[("text", Text(ANY))], &[("verbatim", Flag)]),

        "rich_text_section" => (&[SPANS], &[]),
        "rich_text_quote" => (&[SPANS], &[BORDER]),
        "rich_text_preformatted" => (&[SPANS], &[BORDER, ("language", Text(ANY))]),
        "rich_text_list" => (
            &[("style", Word(&["bullet", "ordered"])), ("elements", List(ANY, &Object(&["rich_text_section"])))],
            &[BORDER, ("indent", Number(0, 8)), ("offset", Number(0, u64::MAX))],
        ),
        "text" => (&[("text", Text(ANY))], &[STYLE]),
        "link" => (&[("url", Text(ANY))], &[STYLE, ("text", Text(ANY))]),
        "user" => (&[("user_id", Text(ANY))], &[STYLE]),
        "usergroup" => (&[("usergroup_id", Text(ANY))], &[STYLE]),
        "broadcast" => (&[("range", Word(&["channel", "everyone", "here"]))], &[]),
        "style" => (&[], &[("bold", Flag), ("code", Flag), ("italic", Flag), ("strike", Flag)]),
        _ => unreachable!("no rule names the kind {kind}"),
    }
}

/// Gives the first rule that a message's blocks break.
pub(super) fn check_message(blocks: &Value) -> Result<(), String> {
    check(blocks, List(50, &BLOCK), "/blocks")?;
    let has_ids = are_unique(blocks, "block_id");
    ensure(has_ids, "block_id must be unique", "/blocks")
}

pub(super) fn check_view(view: &Value) -> Result<(), String> {
    check(view, Object(&["modal"]), "/view")
}

/// Gives an id to each block and control that has none, as Slack does.
pub(super) fn assign_ids(blocks: &mut Value) {
    let fill = |object: &mut Value, field: &str, index: usize| {
        if object.get(field).is_none() {
            object[field] = format!("+{index}").into();
        }
    };
    for (index, block) in blocks.as_array_mut().into_iter().flatten().enumerate() {
        fill(block, "block_id", index);
        let controls = match text(block, "type") {
            "actions" => Vec::from_iter(block["elements"].as_array_mut().unwrap()),
            "input" => vec![&mut block["element"]],
            _ => Vec::from_iter(block.get_mut("accessory")),
        };
        for (index, control) in controls.into_iter().enumerate() {
            fill(control, "action_id", index);
        }
    }
}

/// Every object in this value, the outer ones first.
pub(super) fn objects(value: &Value) -> Vec<&Value> {
    match value {
        Value::Array(list) => list.iter().flat_map(objects).collect(),
        Value::Object(fields) => {
            let inner = fields.values().flat_map(objects);
            [value].into_iter().chain(inner).collect()
        }
        _ => Vec::new(),
    }
}

/// The options that a control offers, in groups or not.
pub(super) fn options(control: &Value) -> impl Iterator<Item = &Value> {
    let holders = items(&control["option_groups"]).iter().chain([control]);
    holders.flat_map(|holder| items(&holder["options"]))
}

/// The options that a control starts with.
pub(super) fn initial_options(control: &Value) -> impl Iterator<Item = &Value> {
    let several = items(&control["initial_options"]);
    several.iter().chain(control.get("initial_option"))
}

fn check(value: &Value, rule: Rule, at: &str) -> Result<(), String> {
    match rule {
        Text(most) => {
            ensure(*value != "", "must be more than 0 characters", at)?;
            check(value, TextOrEmpty(most), at)
        }
        TextOrEmpty(most) => {
            ensure(value.is_string(), "must provide a string", at)?;
            let fits = value.as_str().unwrap().chars().count() <= most;
            ensure(fits, &format!("must be at most {most} characters"), at)
        }
        Word(words) => {
            let is_known = words.iter().any(|word| value == word);
            ensure(is_known, &format!("must be one of {words:?}"), at)
        }
        Flag => ensure(value.is_boolean(), "must provide a boolean", at),
        Number(least, most) => {
            let fits = value.as_u64().is_some_and(|n| (least..=most).contains(&n));
            ensure(fits, &format!("must be from {least} to {most}"), at)
        }
        PlainText(most) => {
            check(value, Object(&["plain_text"]), at)?;
            check(&value["text"], Text(most), at)
        }
        AnyText(most) => {
            check(value, Object(&["mrkdwn", "plain_text"]), at)?;
            check(&value["text"], Text(most), at)
        }
        List(most, rule) => {
            let list = items(value);
            ensure(!list.is_empty(), "must provide at least 1 item", at)?;
            let too_many = format!("no more than {most} items allowed");
            ensure(list.len() <= most, &too_many, at)?;
            let mut list = list.iter().enumerate();
            list.try_for_each(|(index, item)| check(item, *rule, &format!("{at}/{index}")))
        }
        Object(&[kind]) if UNTYPED.contains(&kind) => check_object(value, kind, at),
        Object(kinds) => {
            check(&value["type"], Word(kinds), &format!("{at}/type"))?;
            check_object(value, text(value, "type"), at)
        }
    }
}

fn check_object(object: &Value, kind: &str, at: &str) -> Result<(), String> {
    ensure(object.is_object(), "must provide an object", at)?;
    let (required, optional) = shape(kind);
    for (name, _) in required {
        let missing = format!("missing required field: {name}");
        ensure(object.get(name).is_some(), &missing, at)?;
    }
    for (name, value) in object.as_object().unwrap() {
        let at = format!("{at}/{name}");
        match required.iter().chain(optional).find(|it| it.0 == name) {
            Some((_, rule)) => check(value, *rule, &at)?,
            None => {
                let is_its_type = name == "type" && !UNTYPED.contains(&kind);
                ensure(is_its_type, "invalid additional property", &at)?;
            }
        }
    }
    check_relations(object, kind, at)
}

/// Checks the rules that span several fields.
fn check_relations(object: &Value, kind: &str, at: &str) -> Result<(), String> {
    let has = |field| object.get(field).is_some();
    let unique = |list, field| {
        let holds = are_unique(&object[list], field);
        ensure(holds, &format!("{field} must be unique"), at)
    };
    unique("blocks", "block_id")?;
    unique("elements", "action_id")?;
    unique("options", "value")?;
    let are_offered = initial_options(object).all(|it| options(object).any(|own| own == it));
    ensure(are_offered, "an initial option must match an option", at)?;
    match kind {
        "section" => ensure(has("text") || has("fields"), "needs text or fields", at),
        "static_select" | "multi_static_select" => {
            let has_one = has("options") != has("option_groups");
            ensure(has_one, "needs either options or option_groups", at)
        }
        "modal" => {
            let all = objects(object);
            let focused = all.iter().filter(|it| it["focus_on_load"] == true);
            ensure(focused.count() <= 1, "only one element can have focus", at)?;
            let has_inputs = all.iter().any(|it| it["type"] == "input");
            ensure(has("submit") || !has_inputs, "inputs need `submit`", at)
        }
        _ => Ok(()),
    }
}

fn are_unique(list: &Value, field: &str) -> bool {
    let mut seen = BTreeSet::new();
    let mut values = items(list).iter().filter_map(|item| item[field].as_str());
    values.all(|value| seen.insert(value))
}

fn ensure(holds: bool, or_else: &str, at: &str) -> Result<(), String> {
    let broken = || format!("{or_else} [json-pointer:{at}]");
    holds.then_some(()).ok_or_else(broken)
}
