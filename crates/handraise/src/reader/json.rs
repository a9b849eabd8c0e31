//! Text to a value. Near misses are rewritten, token by token, and `serde_json` parses the rest.
//!
//! The lenient parsers on offer take neither Python's literals nor raw line ends, and those that
//! mend JSON complete what was cut off, which could change what an option means.

use std::collections::HashSet;
use std::iter::Peekable;
use std::str::Chars;

use serde_json::{Number, Value};

use super::Refusal;
use super::repairs::Repairs;
use super::surroundings::{holds_fields, start_of_value};
use crate::limits;
use crate::text::{excerpt, to_json};

/// Windows' own limit, in characters.
const LONGEST_PATH: usize = 260;

/// Parses the text of `field`.
pub(super) fn parse(text: &str, field: &str, repairs: &mut Repairs) -> Result<Value, Refusal> {
    let refuse = |problem| Refusal::new(field, problem);
    if text.trim().is_empty() {
        return Err(refuse("is empty, so it holds no `question`".to_owned()));
    }
    let start = start_of_value(text);
    if holds_fields(&text[..start]) {
        return Err(refuse(
            "has fields outside any braces: send one JSON object".to_owned(),
        ));
    }
    let mut rewriter = Rewriter::new(text, start, field);
    if let Err(problem) = rewriter.rewrite() {
        let is_in_own_action = field.is_empty() && rewriter.action_from.is_some();
        return Err(Refusal::new(
            if is_in_own_action { "action" } else { field },
            problem,
        ));
    }
    let rest: String = rewriter.input.collect();
    let value = serde_json::from_str(&rewriter.output)
        .map_err(|error| refuse(format!("is not valid JSON ({error})")))?;
    // A stream that was put together wrongly holds the same call twice.
    let is_echo = rest.trim() == text[start..text.len() - rest.len()].trim();
    // Any other JSON after the value may be more questions, which must not be dropped.
    let goes_on = rest.contains(['{', '[', '"'])
        || holds_fields(&rest)
        || (rest.trim_start().starts_with(',') && rest.contains(':'));
    if goes_on && !is_echo {
        return Err(refuse(
            "goes on after its closing bracket: send one JSON value".to_owned(),
        ));
    }
    if !text[..start].trim().is_empty() || !rest.trim().is_empty() {
        repairs.add(
            field,
            "has a code fence or other text around its JSON",
            "that was left out",
        )?;
    }
    for fault in rewriter.faults {
        repairs.add(
            field,
            format_args!("has {fault}"),
            "it was rewritten as JSON",
        )?;
    }
    Ok(value)
}

/// Whether text is meant as a list or an object, rather than as words.
pub(super) fn looks_like_json(text: &str) -> bool {
    let text = text.trim_start();
    text.starts_with(['{', '[']) || text.starts_with("```")
}

/// Whether the start of a call breaks off inside its `action`.
pub(super) fn ends_in_action(text: &str) -> bool {
    let mut rewriter = Rewriter::new(text, start_of_value(text), "");
    rewriter.rewrite().is_err() && rewriter.action_from.is_some()
}

/// Applies the limit on nesting to a value that did not come through [`parse`].
pub(super) fn check_nesting(value: &Value) -> Result<(), Refusal> {
    let action = &value["action"];
    if !limits::is_within(action, limits::NESTING - 1) {
        return Err(Refusal::new("action", too_deep()));
    }
    if !limits::is_within(value, limits::NESTING) {
        return Err(Refusal::new("", too_deep()));
    }
    Ok(())
}

/// Applies the limit on bytes to a call whose files were lifted out.
pub(super) fn check_size(value: &Value) -> Result<(), Refusal> {
    match value {
        // Raw text that was kept as a string is measured as it came, without escapes.
        Value::String(text) if text.len() <= limits::CALL_BYTES => Ok(()),
        _ if to_json(value).len() <= limits::CALL_BYTES => Ok(()),
        _ => Err(Refusal::too_large(
            to_json(&value["action"]).len() > limits::CALL_BYTES / 2,
        )),
    }
}

fn too_deep() -> String {
    format!(
        "is nested deeper than the limit of {} levels",
        limits::NESTING
    )
}

fn cut_off() -> String {
    "was cut off before its end: send it again, whole".to_owned()
}

struct Rewriter<'a> {
    input: Peekable<Chars<'a>>,
    output: String,
    /// The keys seen so far in each open object. An open list has none.
    open: Vec<Option<HashSet<String>>>,
    faults: Vec<&'static str>,
    /// Inside an `action`: how many lists and objects are open around it.
    action_from: Option<usize>,
}

impl<'a> Rewriter<'a> {
    fn new(text: &'a str, start: usize, field: &str) -> Self {
        Self {
            input: text[start..].chars().peekable(),
            // The skipped line ends are kept, so that an error's line is the line of the input.
            output: text[..start].matches('\n').collect(),
            open: Vec::new(),
            faults: Vec::new(),
            action_from: field.split('.').any(|key| key == "action").then_some(0),
        }
    }

    /// Rewrites one value, and leaves what follows it in `input`.
    fn rewrite(&mut self) -> Result<(), String> {
        let mut previous = ' ';
        while let Some(c) = self.input.next() {
            if self.lacks_comma(previous, c) {
                self.note("a missing comma");
                self.output.push(',');
                previous = ',';
            }
            let is_key = matches!(previous, '{' | ',') && matches!(self.open.last(), Some(Some(_)));
            let token_start = self.output.len();
            match c {
                ' ' | '\t' | '\r' | '\n' => {
                    self.output.push(c);
                    continue;
                }
                _ if c.is_whitespace() => {
                    self.note("spaces that JSON does not allow");
                    continue;
                }
                '/' if matches!(self.input.peek(), Some('/' | '*')) => {
                    self.skip_comment();
                    continue;
                }
                '{' | '[' if self.open.len() == limits::NESTING => return Err(too_deep()),
                '{' | '[' => {
                    let key = self.output.trim_end().trim_end_matches(':').trim_end();
                    if previous == ':' && key.ends_with("\"action\"") {
                        self.action_from.get_or_insert(self.open.len());
                    }
                    self.open.push((c == '{').then(HashSet::new));
                    self.output.push(c);
                }
                '}' | ']' => {
                    if previous == ',' {
                        self.note("a trailing comma");
                        self.output.remove(self.output.trim_end().len() - 1);
                    }
                    self.open.pop();
                    self.action_from.take_if(|from| *from == self.open.len());
                    self.output.push(c);
                }
                ',' | ':' => self.output.push(c),
                _ => {
                    match c {
                        '"' | '\'' | '“' | '‘' => self.string(c)?,
                        _ => self.word(c, is_key)?,
                    }
                    if is_key {
                        self.check_key(token_start)?;
                    }
                }
            }
            previous = c;
            if self.open.is_empty() {
                return Ok(());
            }
        }
        Err(cut_off())
    }

    /// Two strings on one line may as well be one with stray quotes, so they are left alone.
    fn lacks_comma(&self, previous: char, next: char) -> bool {
        if !matches!(next, '"' | '{') || matches!(previous, ' ' | '{' | '[' | ',' | ':') {
            return false;
        }
        matches!(previous, '}' | ']') || self.output.trim_end_matches([' ', '\t']).ends_with('\n')
    }

    fn note(&mut self, fault: &'static str) {
        if !self.faults.contains(&fault) {
            self.faults.push(fault);
        }
    }

    /// Refuses a repeated key, since `serde_json` would keep its last value and say nothing.
    fn check_key(&mut self, start: usize) -> Result<(), String> {
        let key = &self.output[start..];
        if let Some(Some(keys)) = self.open.last_mut()
            && !keys.insert(key.to_owned())
        {
            let key = excerpt(key);
            return Err(format!(
                "has the key {key} twice in one object: give it once"
            ));
        }
        Ok(())
    }

    fn skip_comment(&mut self) {
        self.note("a comment");
        if self.input.next() == Some('/') {
            while self.input.next_if(|&c| c != '\n').is_some() {}
            return;
        }
        while let Some(c) = self.input.next() {
            match c {
                '*' if self.input.next_if_eq(&'/').is_some() => return,
                '\n' => self.output.push(c),
                _ => {}
            }
        }
    }

    fn word(&mut self, first: char, is_key: bool) -> Result<(), String> {
        let mut word = String::from(first);
        while let Some(c) = self
            .input
            .next_if(|&c| c.is_alphanumeric() || "_-+.".contains(c))
        {
            word.push(c);
        }
        let literal = match &*word {
            "True" => Some("true"),
            "False" => Some("false"),
            "None" => Some("null"),
            _ => None,
        };
        // As a number, the option 3.10 would come back as 3.1.
        let loses_digits = word
            .parse::<Number>()
            .is_ok_and(|number| number.to_string() != word);
        if is_key && (first.is_alphanumeric() || first == '_') {
            self.note("a key without quotes");
            self.output.extend(["\"", &word, "\""]);
        } else if let Some(literal) = literal {
            self.note("Python's True, False or None");
            self.output.push_str(literal);
        } else if loses_digits && self.action_from.is_none() {
            self.output.extend(["\"", &word, "\""]);
        } else if loses_digits && limits::is_rounded(&word) {
            // A tool needs its number as a number, so it cannot be kept as text.
            let number = excerpt(&word);
            return Err(format!(
                "holds {number}, which has too many digits to keep exactly: send it as text"
            ));
        } else {
            self.output.push_str(&word);
        }
        Ok(())
    }

    fn string(&mut self, opening: char) -> Result<(), String> {
        let closing = match opening {
            '“' => '”',
            '‘' => '’',
            _ => opening,
        };
        if opening != '"' {
            self.note("quotes other than \"");
        }
        self.output.push('"');
        let mut in_quotation = false;
        loop {
            let c = self.input.next().ok_or_else(cut_off)?;
            if c == closing {
                // In valid JSON, no word starts right after the end of a string.
                let word_follows = self.input.peek().is_some_and(|c| c.is_alphanumeric());
                let opens = word_follows && self.output.ends_with([' ', '(']);
                let is_apostrophe = word_follows && !opens && matches!(c, '\'' | '’');
                if !(opens || is_apostrophe || in_quotation) {
                    break;
                }
                self.note("a quote in a string without its backslash");
                if !is_apostrophe {
                    in_quotation = !in_quotation;
                }
            }
            match c {
                '"' => self.output.push_str("\\\""),
                '\\' => self.escape()?,
                c if c < ' ' => {
                    self.note("a raw line end or control character in a string");
                    self.output.push_str(&format!("\\u{:04x}", u32::from(c)));
                }
                c => self.output.push(c),
            }
        }
        self.output.push('"');
        Ok(())
    }

    /// After `C:\`, one backslash that escapes nothing shows that the `\n` of `\new` is none either.
    fn windows_path(&mut self) -> bool {
        let mut before = self.output.chars().rev();
        let follows_drive = before.next() == Some(':')
            && before
                .next()
                .is_some_and(|letter| letter.is_ascii_alphabetic())
            && before.next().is_none_or(|other| !other.is_alphanumeric());
        if !follows_drive {
            return false;
        }
        let in_path = |c: &char| !c.is_whitespace() && !c.is_control() && !"\"'”’".contains(*c);
        let ahead = self.input.clone().take(LONGEST_PATH);
        let path: String = ahead.take_while(in_path).collect();
        let mut parts: Vec<_> = path.trim_end_matches('\\').split('\\').collect();
        if path.chars().count() == LONGEST_PATH && parts.len() > 1 {
            // Half of a valid escape would look like none.
            parts.pop();
        }
        let is_escape = |part: &&str| {
            part.starts_with(['/', 'b', 'f', 'n', 'r', 't'])
                || part
                    .strip_prefix('u')
                    .and_then(|rest| rest.get(..4))
                    .is_some_and(|digits| u16::from_str_radix(digits, 16).is_ok())
        };
        if parts.contains(&"") || parts.iter().all(is_escape) {
            return false;
        }
        self.note("a backslash that escapes nothing");
        self.input.nth(parts.join("\\").chars().count() - 1);
        self.output
            .extend(parts.iter().flat_map(|part| ["\\\\", part]));
        true
    }

    fn escape(&mut self) -> Result<(), String> {
        if self.windows_path() {
            return Ok(());
        }
        let ahead: String = self.input.clone().take(11).collect();
        let unit = |at: usize| {
            let digits = ahead.get(at..at + 5)?.strip_prefix('u')?;
            u16::from_str_radix(digits, 16)
                .ok()
                .filter(|_| !digits.starts_with('+'))
        };
        let length = match (ahead.chars().next().ok_or_else(cut_off)?, unit(0)) {
            ('"' | '\\' | '/' | 'b' | 'f' | 'n' | 'r' | 't', _) => 1,
            (_, Some(0xd800..=0xdbff))
                if ahead.get(5..6) == Some("\\") && matches!(unit(6), Some(0xdc00..=0xdfff)) =>
            {
                11
            }
            (_, Some(0xd800..=0xdfff)) => {
                self.note("half of a surrogate pair");
                self.input.nth(4);
                self.output.push(char::REPLACEMENT_CHARACTER);
                return Ok(());
            }
            (_, Some(_)) => 5,
            (c, None) => {
                self.note("a backslash that escapes nothing");
                match c {
                    '\'' => self.output.extend(self.input.next()),
                    _ => self.output.push_str("\\\\"),
                }
                return Ok(());
            }
        };
        self.output.push('\\');
        self.output.extend(self.input.by_ref().take(length));
        Ok(())
    }
}
