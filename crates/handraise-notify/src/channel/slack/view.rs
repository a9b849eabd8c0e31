//! A modal as Block Kit, and what was entered in it.

use serde_json::{Map, Value, json};

use super::blocks::{label, plain, rich_text};
use crate::chat::transport::{Content, Control, Entries, Entry, FIELD_UNITS, Modal, Receipt, Row};

/// The most radio buttons or checkboxes in a group.
const BOXES: usize = 10;
/// The most options in a menu, or in each of its groups.
const MENU: usize = 100;

pub(super) fn of(modal: &Modal) -> Value {
    // Where a new view has the ids of the one that it replaces, Slack keeps the old entries.
    let action_id = handraise::new_id();
    let block = |row: &Row| match row {
        Row::Text(text) => rich_text(&Content::plain(text)),
        Row::Divider => json!({"type": "divider"}),
        Row::Field { key, name, control } => {
            let mut element = element(control);
            element["action_id"] = action_id.as_str().into();
            json!({
                "type": "input",
                "block_id": key,
                "label": plain(name),
                "optional": true,
                "element": element,
            })
        }
    };
    json!({
        "type": "modal",
        "title": plain(modal.title),
        "submit": plain(&modal.button.label),
        "close": plain("Cancel"),
        "private_metadata": modal.button.action,
        "blocks": Vec::from_iter(modal.rows.iter().map(block)),
    })
}

fn element(control: &Control) -> Value {
    match control {
        Control::Text(text) => {
            let mut element =
                json!({"type": "plain_text_input", "multiline": true, "max_length": FIELD_UNITS});
            if !text.is_empty() {
                element["initial_value"] = text.as_str().into();
            }
            element
        }
        Control::Choice {
            options,
            chosen,
            is_multiple,
        } => choice(options, chosen, *is_multiple),
    }
}

fn choice(labels: &[String], chosen: &[usize], is_multiple: bool) -> Value {
    let option = |index: usize| json!({"text": label(&labels[index]), "value": index.to_string()});
    let options = Vec::from_iter((0..labels.len()).map(option));
    let kind = match (options.len() <= BOXES, is_multiple) {
        (true, false) => "radio_buttons",
        (true, true) => "checkboxes",
        (false, false) => "static_select",
        (false, true) => "multi_static_select",
    };
    let mut element = json!({"type": kind});
    if options.len() <= MENU {
        element["options"] = options.into();
    } else {
        let group = |(before, options): (usize, &[Value])| {
            let name = format!("{} to {}", before * MENU + 1, before * MENU + options.len());
            json!({"label": plain(&name), "options": options})
        };
        element["option_groups"] = options.chunks(MENU).enumerate().map(group).collect();
    }
    match chosen {
        [] => {}
        [only] if !is_multiple => element["initial_option"] = option(*only),
        _ => element["initial_options"] = chosen.iter().copied().map(option).collect(),
    }
    element
}

/// What a submitted view holds.
pub(super) fn entries(view: &Value) -> Entries {
    let entry = |(key, block): (&String, &Value)| {
        let state = block.as_object()?.values().next()?;
        let entry = if state["type"] == "plain_text_input" {
            Entry::Text(state["value"].as_str().unwrap_or_default().to_owned())
        } else {
            let several = state["selected_options"].as_array().into_iter().flatten();
            let options = several.chain([&state["selected_option"]]);
            let index = |option: &Value| option["value"].as_str()?.parse().ok();
            Entry::Chosen(options.filter_map(index).collect())
        };
        Some((key.clone(), entry))
    };
    let blocks = view["state"]["values"].as_object().into_iter().flatten();
    blocks.filter_map(entry).collect()
}

/// What the acknowledgement of a submitted view must carry. With nothing, the modal closes.
pub(super) fn response(submitted: &Value, receipt: Receipt) -> Option<Value> {
    let errors = match receipt {
        Receipt::Done => return None,
        Receipt::Show(modal) => {
            return Some(json!({"response_action": "update", "view": of(&modal)}));
        }
        Receipt::Errors(errors) => errors,
    };
    let blocks = submitted["blocks"].as_array().into_iter().flatten();
    let fields = blocks.filter(|block| block["type"] == "input");
    let keys = Vec::from_iter(fields.filter_map(|field| field["block_id"].as_str()));
    // Slack shows an error only under a field.
    let place = |(key, error): (Option<String>, String)| {
        let key = key.filter(|key| keys.contains(&key.as_str()));
        Some((key.or(keys.first().map(ToString::to_string))?, error.into()))
    };
    let errors: Map<_, _> = errors.into_iter().filter_map(place).collect();
    Some(json!({"response_action": "errors", "errors": errors}))
}
