//! Modals: how the app opens them, and how a person fills them in.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::api::{Refusal, Served, require, required, structured};
use super::blocks::{self, initial_options};
use super::{APP, BOT_ID, Message, Slack, TEAM, Workspace, items, markup, text};

/// The right to open one modal for the user who has just done something.
pub(super) enum Trigger {
    For(String),
    Used,
    Expired,
}

/// A modal on a person's screen, with what they have entered so far.
#[derive(Clone, Debug)]
pub(crate) struct Modal {
    pub(crate) id: String,
    pub(crate) user: String,
    pub(crate) title: String,
    /// All that the person reads below the title.
    pub(crate) text: String,
    pub(crate) view: Value,
    /// The index of the first block in which to look for an input.
    start: usize,
    /// The entries by the index of their block.
    entries: BTreeMap<usize, Entry>,
}

/// Which part counts depends on the kind of input.
#[derive(Clone, Debug, Default)]
struct Entry {
    words: String,
    options: Vec<Value>,
}

impl Slack {
    /// Presses a button, and waits for the modal that it opens.
    #[track_caller]
    pub(crate) fn open(&self, user: &str, message: &Message, label: &str) -> Modal {
        self.state().modals.remove(user);
        self.tap(user, message, label);
        self.modal_showing(user, "")
    }

    /// This user's modal, once it holds these words.
    #[track_caller]
    pub(crate) fn modal_showing(&self, user: &str, words: &str) -> Modal {
        self.wait(&format!("a modal with {words:?}"), |state| {
            let modal = Modal::new(user, state.modals.get(user)?);
            (modal.text.contains(words) || modal.title.contains(words)).then_some(modal)
        })
    }

    /// Submits a modal, and returns the errors that the app shows under its inputs.
    #[track_caller]
    pub(crate) fn submit(&self, modal: &Modal) -> Vec<String> {
        let mut view = modal.view.clone();
        assert!(view.get("submit").is_some(), "nothing submits {modal:?}");
        for (index, entry) in &modal.entries {
            let block = &modal.view["blocks"][index];
            let is_blank = entry.words.is_empty() && entry.options.is_empty();
            assert!(!is_blank || block["optional"] == true, "required: {block}");
            let (input, values) = (&block["element"], &mut view["state"]["values"]);
            values[text(block, "block_id")][text(input, "action_id")] =
                entry.wire(text(input, "type"));
        }
        let mut payload = self.state().interaction("view_submission", &modal.user);
        payload["view"] = view;
        let response = self.acknowledgement(&self.interact(&payload));
        let errors = response["errors"].as_object().into_iter().flatten();
        errors
            .filter_map(|it| Some(it.1.as_str()?.into()))
            .collect()
    }
}

impl Modal {
    fn new(user: &str, view: &Value) -> Self {
        let blocks = items(&view["blocks"]).iter().enumerate();
        let entries = blocks.filter_map(|(index, block)| {
            let input = block.get("element")?;
            let entry = Entry {
                words: text(input, "initial_value").to_owned(),
                options: initial_options(input).cloned().collect(),
            };
            Some((index, entry))
        });
        Self {
            id: text(view, "id").to_owned(),
            user: user.to_owned(),
            title: markup::read(&view["title"]),
            text: markup::read(&view["blocks"]),
            view: view.clone(),
            start: 0,
            entries: entries.collect(),
        }
    }

    /// The labels of the inputs.
    pub(crate) fn inputs(&self) -> Vec<&str> {
        self.entries.keys().map(|at| self.label(*at)).collect()
    }

    /// Makes later calls look for their input only from the first block with these words on.
    #[track_caller]
    pub(crate) fn after(mut self, words: &str) -> Self {
        let mut blocks = items(&self.view["blocks"]).iter();
        let start = blocks.position(|block| markup::read(block).contains(words));
        self.start = start.unwrap_or_else(|| panic!("no {words:?} in {:?}", self.text));
        self
    }

    #[track_caller]
    pub(crate) fn choose(mut self, label: &str, choices: &[&str]) -> Self {
        let (input, entry) = self.input(label);
        let most = match text(input, "type") {
            "radio_buttons" | "static_select" => 1,
            _ => input["max_selected_items"].as_u64().unwrap_or(100),
        };
        assert!(choices.len() as u64 <= most, "too many choices for {input}");
        let option = |choice: &&str| {
            let found =
                blocks::options(input).find(|it| markup::read(&it["text"]).contains(choice));
            found
                .unwrap_or_else(|| panic!("no option {choice:?} in {input}"))
                .clone()
        };
        entry.options = choices.iter().map(option).collect();
        self
    }

    #[track_caller]
    pub(crate) fn fill(mut self, label: &str, words: &str) -> Self {
        let (input, entry) = self.input(label);
        assert_eq!(input["type"], "plain_text_input");
        let fits = words.chars().count() as u64 <= input["max_length"].as_u64().unwrap_or(3000);
        let has_lines = input["multiline"] == true || !words.contains('\n');
        assert!(fits && has_lines, "{input} does not take {words:?}");
        entry.words = words.to_owned();
        self
    }

    fn label(&self, index: usize) -> &str {
        text(&self.view["blocks"][index]["label"], "text")
    }

    #[track_caller]
    fn input(&mut self, label: &str) -> (&Value, &mut Entry) {
        let mut indices = self.entries.range(self.start..).map(|(index, _)| *index);
        let Some(index) = indices.find(|index| self.label(*index).contains(label)) else {
            panic!("no input {label:?} among {:?}", self.inputs());
        };
        let entry = self.entries.get_mut(&index).unwrap();
        (&self.view["blocks"][index]["element"], entry)
    }
}

impl Workspace {
    pub(super) fn new_trigger(&mut self, user: &str) -> String {
        let (id, trigger) = (self.new_id("trigger-"), Trigger::For(user.to_owned()));
        self.triggers.insert(id.clone(), trigger);
        id
    }

    pub(super) fn expire_triggers(&mut self) {
        for trigger in self.triggers.values_mut() {
            *trigger = Trigger::Expired;
        }
    }

    pub(super) fn open_view(&mut self, arguments: &Value) -> Served {
        let id = required(arguments, "trigger_id")?;
        let breach = |error| Err(Refusal::Breach(error, id.to_owned()));
        let user = match self.triggers.get(id) {
            Some(Trigger::For(user)) => user.clone(),
            Some(Trigger::Expired) => return Err(Refusal::Error("expired_trigger_id")),
            Some(Trigger::Used) => return breach("exchanged_trigger_id"),
            None => return breach("invalid_trigger_id"),
        };
        let view_id = self.new_id("V");
        let response = self.show(&user, &view_id, structured(arguments, "view"))?;
        self.triggers.insert(id.to_owned(), Trigger::Used);
        Ok(response)
    }

    pub(super) fn update_view(&mut self, arguments: &Value) -> Served {
        let id = required(arguments, "view_id")?;
        let open = self.modals.iter().find(|(_, view)| view["id"] == id);
        let (user, view) = open.ok_or(Refusal::Error("not_found"))?;
        if arguments["hash"].is_string() && arguments["hash"] != view["hash"] {
            return Err(Refusal::Error("hash_conflict"));
        }
        self.show(&user.clone(), id, structured(arguments, "view"))
    }

    /// Does to a submitted modal what the payload of the acknowledgement says.
    pub(super) fn conclude(&mut self, submission: &Value, response: &Value) {
        let (user, view) = (text(&submission["user"], "id"), &submission["view"]);
        let done = match text(response, "response_action") {
            "errors" => {
                let errors = response["errors"].as_object().filter(|it| !it.is_empty());
                let is_shown = |(block, error): (&String, &Value)| {
                    error.is_string() && view["state"]["values"].get(block).is_some()
                };
                let are_shown = errors.is_some_and(|errors| errors.iter().all(is_shown));
                require(
                    are_shown,
                    "errors",
                    "each error needs an input's `block_id`",
                )
            }
            "update" | "push" => {
                let next = response["view"].clone();
                self.show(user, text(view, "id"), next).map(drop)
            }
            other => {
                self.modals.remove(user);
                require(["", "clear"].contains(&other), "response_action", other)
            }
        };
        if let Err(Refusal::Breach(error, rule)) = done {
            let breach = format!("the response to a submission: {error}: {rule}");
            self.breaches.push(breach);
        }
    }

    fn show(&mut self, user: &str, id: &str, mut view: Value) -> Served {
        blocks::check_view(&view).map_err(|why| Refusal::Breach("invalid_arguments", why))?;
        let fits = view.to_string().len() <= 250_000;
        require(fits, "view_too_large", "a view has at most 250 kB")?;
        blocks::assign_ids(&mut view["blocks"]);
        // A modal calls nobody, but text that is taken for a mention does not show as it was written.
        self.pings.extend(markup::pings("", &view, false, false));
        let added = json!({
            "id": id, "root_view_id": id, "team_id": TEAM, "app_id": APP, "bot_id": BOT_ID,
            "hash": self.new_ts(), "state": {"values": {}}, "callback_id": text(&view, "callback_id"),
            "private_metadata": text(&view, "private_metadata"),
        });
        for (field, value) in added.as_object().unwrap() {
            view[field] = value.clone();
        }
        self.modals.insert(user.to_owned(), view.clone());
        Ok(json!({"view": view}))
    }
}

impl Entry {
    /// As a submission carries it. What was left empty is there too, as `null` or `[]`.
    fn wire(&self, kind: &str) -> Value {
        match kind {
            "plain_text_input" => {
                json!({"type": kind, "value": Some(&self.words).filter(|it| !it.is_empty())})
            }
            "radio_buttons" | "static_select" => {
                json!({"type": kind, "selected_option": self.options.first()})
            }
            _ => json!({"type": kind, "selected_options": self.options}),
        }
    }
}
