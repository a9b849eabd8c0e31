//! A question as plain lines.

use std::fmt::Write as _;

use crate::text::{printable, printable_line};
use crate::{Input, Question};

impl Question {
    /// `Header: question`, then numbered `label - description` lines, safe for a terminal.
    pub fn to_plain_text(&self) -> String {
        // Further lines are indented, so that no text can pose as another option.
        let indented = |text: &str| printable(text).trim_end().replace('\n', "\n       ");
        let header = self
            .header
            .as_deref()
            .map(|header| printable_line(header) + ": ")
            .unwrap_or_default();
        let mut text = format!("{header}{}\n", indented(&self.question));
        for (index, option) in self.options.iter().enumerate() {
            let _ = write!(
                text,
                "  {}. {}",
                self.option_key(index),
                indented(&option.label)
            );
            if let Some(description) = &option.description {
                let _ = write!(text, " - {}", indented(description));
            }
            text.push_str(if self.recommended == Some(index) {
                " (recommended)\n"
            } else {
                "\n"
            });
            for file in &option.attachments {
                let _ = writeln!(text, "     File: {}", printable_line(&file.to_string()));
            }
            for line in option
                .preview
                .as_deref()
                .map(printable)
                .unwrap_or_default()
                .lines()
            {
                let _ = writeln!(text, "     | {line}");
            }
        }
        if let Some(terms) = self.terms() {
            let _ = writeln!(text, "  {terms}");
        }
        if let Some(initial) = self.input.as_ref().and_then(|it| it.initial.as_ref()) {
            let _ = writeln!(text, "  Offered: {}", indented(initial));
        }
        if let Some(placeholder) = &self.placeholder {
            let _ = writeln!(text, "  Hint: {}", indented(placeholder));
        }
        if let Some(assume) = &self.assume {
            let _ = writeln!(text, "  Meanwhile the agent assumes: {}", indented(assume));
        }
        text
    }

    /// What an answer must be, as in `Required. Takes a whole number from 1 to 10.`
    pub fn terms(&self) -> Option<String> {
        let hint = self.input.as_ref().and_then(Input::hint);
        let terms = [
            self.required.then(|| "Required.".to_owned()),
            hint.map(|hint| format!("Takes {hint}.")),
            (self.secret).then(|| "Secret: only the asker gets it.".to_owned()),
        ];
        let terms: Vec<_> = terms.into_iter().flatten().collect();
        (!terms.is_empty()).then(|| terms.join(" "))
    }
}
