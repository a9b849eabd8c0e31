//! One thing that must hold in a settings file: how to make it hold, and how to take it out.

use std::fmt;

use serde_json::{Value, json};

use super::document::{Document, Keys, at, items};
use super::whole;

/// One thing that must hold in a settings file. A path is keys joined by dots, of which one may be
/// in double quotes.
#[non_exhaustive]
pub enum Edit {
    /// All under this path is ours, and goes when we do.
    Own(String),
    /// This path has this value.
    Set(String, Value),
    /// As `Set`, for a value that is never shown.
    Secret(String, String),
    /// There is nothing at this path.
    Unset(String),
    /// The list at this path holds these words, among any others.
    Include(String, Vec<String>),
    /// Our hook runs, in a list of the shape that Claude Code has.
    Hook {
        /// The event that it runs on.
        event: &'static str,
        /// The tools that it runs for.
        matcher: Option<&'static str>,
        /// Its command and settings.
        handler: Value,
    },
    /// The file is ours alone, and has this text. Its name is `handraise`, with any extension.
    Whole(String),
    /// What an earlier run may have put in. It is never applied, but it goes when we do.
    Earlier(Box<Edit>),
}

/// What an edit did, for the user to read.
pub struct Change {
    sign: char,
    pub(crate) path: String,
    detail: String,
}

/// Where one of our hooks stands in its event's list: the group, and the position in that.
pub(crate) struct HookPlace {
    pub(crate) now: Option<(usize, usize)>,
    /// Its place once the edit holds.
    pub(crate) wanted: (usize, usize),
    pub(crate) holds: bool,
}

impl Edit {
    pub(crate) fn hook(event: &'static str, matcher: Option<&'static str>, handler: Value) -> Self {
        Self::Hook {
            event,
            matcher,
            handler,
        }
    }

    /// Finds our hook before and after this edit, which it applies to `document`.
    pub(super) fn place_in(&self, document: &mut dyn Document) -> HookPlace {
        let find = |document: &dyn Document| match self {
            Self::Hook { event, handler, .. } => {
                our_hooks(&document.value()["hooks"][event], handler).pop()
            }
            _ => None,
        };
        let now = find(document);
        let holds = matches!(self.apply(document), Ok(None));
        HookPlace {
            now,
            wanted: find(document).unwrap_or_default(),
            holds,
        }
    }

    /// Changes nothing if it holds already.
    pub(super) fn apply(&self, document: &mut dyn Document) -> Result<Option<Change>, String> {
        let before = document.value();
        if self.holds(&before) {
            return Ok(None);
        }
        let path = self.path();
        let keys = split(&path);
        let is_list = matches!(self, Self::Include(..) | Self::Hook { .. });
        check_shape(&before, &keys, is_list)?;
        let replaces = |is_there| if is_there { '~' } else { '+' };
        let sign = replaces(at(&before, &keys).is_some());
        let (sign, detail) = match self {
            Self::Set(_, value) => {
                document.set(&keys, value);
                (sign, format!(" = {value}"))
            }
            Self::Secret(_, value) => {
                document.set(&keys, &json!(value));
                (sign, " = (not shown)".to_owned())
            }
            Self::Whole(_) if at(&before, &keys).is_some_and(|text| !is_ours(text)) => {
                return Err("handraise did not write it: give it another name".to_owned());
            }
            Self::Whole(text) => {
                document.set(&keys, &json!(text));
                (sign, String::new())
            }
            Self::Own(_) | Self::Earlier(_) => unreachable!("it always holds"),
            Self::Unset(_) => {
                remove_and_prune(document, &keys);
                ('-', String::new())
            }
            Self::Include(_, words) => {
                let mut missing: Vec<_> = words.iter().map(|word| json!(word)).collect();
                missing.retain(|word| !items(&before, &keys).contains(word));
                missing.iter().for_each(|word| document.push(&keys, word));
                ('+', format!(" gets {}", json!(missing)))
            }
            Self::Hook {
                matcher, handler, ..
            } => {
                let sign = replaces(self.revert(document).is_some());
                let group = match matcher {
                    Some(matcher) => json!({"matcher": matcher, "hooks": [handler]}),
                    None => json!({"hooks": [handler]}),
                };
                document.push(&keys, &group);
                (sign, format!(" runs {}", handler["command"]))
            }
        };
        if !self.holds(&document.value()) {
            return Err(format!("a key on the way to `{path}` is written twice"));
        }
        Ok(Some(Change { sign, path, detail }))
    }

    /// Takes out what [`Edit::apply`] puts in, and the tables and lists that this leaves empty.
    pub(super) fn revert(&self, document: &mut dyn Document) -> Option<Change> {
        let before = document.value();
        let path = self.path();
        let keys = split(&path);
        let found = at(&before, &keys)?;
        let mut detail = String::new();
        let places = match self {
            Self::Earlier(edit) => return edit.revert(document),
            Self::Unset(_) => return None,
            // A table that we set may hold the user's own settings by now.
            Self::Set(_, value) if value != found || value.is_object() => return None,
            Self::Whole(_) if !is_ours(found) => return None,
            Self::Own(_) | Self::Set(..) | Self::Secret(..) | Self::Whole(_) => vec![path.clone()],
            Self::Include(_, words) => {
                let all = items(&before, &keys).iter().enumerate();
                let ours = all.filter(|(_, item)| words.iter().any(|word| *item == word));
                let (positions, ours): (Vec<_>, Vec<_>) = ours.unzip();
                detail = format!(" loses {}", json!(ours));
                positions
                    .iter()
                    .map(|position| format!("{path}.{position}"))
                    .collect()
            }
            Self::Hook { handler, .. } => {
                detail = " no longer runs handraise".to_owned();
                let place =
                    |(group, position): (usize, usize)| match items(&found[group], &["hooks"]) {
                        [_] => format!("{path}.{group}"),
                        _ => format!("{path}.{group}.hooks.{position}"),
                    };
                our_hooks(found, handler).into_iter().map(place).collect()
            }
        };
        // The last goes first, so that the positions before it stay right.
        for place in places.iter().rev() {
            remove_and_prune(document, &split(place));
        }
        (!places.is_empty()).then_some(Change {
            sign: '-',
            path,
            detail,
        })
    }

    pub(super) fn holds(&self, settings: &Value) -> bool {
        let path = self.path();
        let found = at(settings, &split(&path));
        match self {
            Self::Own(_) | Self::Earlier(_) => true,
            Self::Set(_, value) => found == Some(value),
            Self::Secret(_, value) | Self::Whole(value) => {
                found.is_some_and(|found| found == value)
            }
            Self::Unset(_) => found.is_none(),
            Self::Include(_, words) => {
                let list = items(settings, &split(&path));
                words.iter().all(|word| list.contains(&json!(word)))
            }
            Self::Hook {
                matcher, handler, ..
            } => found.is_some_and(|groups| {
                matches!(our_hooks(groups, handler)[..], [(group, position)]
                    if groups[group]["matcher"].as_str() == *matcher
                        && groups[group]["hooks"][position] == *handler)
            }),
        }
    }

    fn path(&self) -> String {
        match self {
            Self::Own(path)
            | Self::Set(path, _)
            | Self::Secret(path, _)
            | Self::Unset(path)
            | Self::Include(path, _) => path.clone(),
            Self::Hook { event, .. } => format!("hooks.{event}"),
            Self::Whole(_) => whole::KEY.to_owned(),
            Self::Earlier(edit) => edit.path(),
        }
    }
}

pub(super) fn split(path: &str) -> Vec<&str> {
    let quoted =
        (path.split_once('"')).and_then(|(above, rest)| Some((above, rest.rsplit_once('"')?)));
    let Some((above, (key, below))) = quoted else {
        return path.split('.').collect();
    };
    let keys = above.split('.').chain([key]).chain(below.split('.'));
    keys.filter(|key| !key.is_empty()).collect()
}

fn is_ours(text: &Value) -> bool {
    let first_line = text.as_str().and_then(|text| text.lines().next());
    first_line.is_some_and(|line| line.contains(whole::MARK))
}

/// The group and the position in it of each of our hooks.
fn our_hooks(groups: &Value, wanted: &Value) -> Vec<(usize, usize)> {
    let is_ours = |handler: &Value| {
        let lines = handler["command"].as_str().zip(wanted["command"].as_str());
        lines.is_some_and(|(line, wanted)| line == wanted || runs_a_copy(line, wanted))
    };
    let mut found = Vec::new();
    for (index, group) in items(groups, &[]).iter().enumerate() {
        let handlers = items(group, &["hooks"]).iter().enumerate();
        found.extend(handlers.filter_map(|(at, handler)| is_ours(handler).then_some((index, at))));
    }
    found
}

/// Whether `line` runs the `wanted` hook with any copy of handraise, such as one that has moved.
fn runs_a_copy(line: &str, wanted: &str) -> bool {
    let arguments = wanted.rfind(" hook ").map(|start| &wanted[start..]);
    let program = arguments.and_then(|arguments| line.trim_end().strip_suffix(arguments));
    let name = program.and_then(|program| program.rsplit(['/', '\\']).next());
    name.is_some_and(|name| name.contains("handraise"))
}

/// Refuses to write over something of the user's that is in the way.
fn check_shape(settings: &Value, keys: Keys, is_list: bool) -> Result<(), String> {
    for depth in 1..=keys.len() {
        let wanted = match at(settings, &keys[..depth]) {
            None | Some(Value::Null) => return Ok(()),
            Some(found) if depth < keys.len() && !found.is_object() => "a table of settings",
            Some(found) if depth == keys.len() && is_list && !found.is_array() => "a list",
            Some(_) => continue,
        };
        return Err(format!("`{}` must be {wanted}", keys[..depth].join(".")));
    }
    Ok(())
}

fn remove_and_prune(document: &mut dyn Document, keys: Keys) {
    document.remove(keys);
    for depth in (1..keys.len()).rev() {
        let above = &keys[..depth];
        if !at(&document.value(), above)
            .is_some_and(|left| *left == json!({}) || *left == json!([]))
        {
            break;
        }
        document.remove(above);
    }
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}{}", self.sign, self.path, self.detail)
    }
}
