//! Reads running text. Only markup that is accepted moves the cursor, so the signs of all other
//! markup are copied with the text around them, as backslashes, entities and HTML are.

use std::ops::Range;

use pulldown_cmark::{Event, LinkType, Tag};

use super::Inline;
use super::blocks::Reader;
use super::code::code_in;
use super::mask::MASK;
use super::prose::{self, Marked};
use crate::text::printable;

const SCHEMES: [&str; 3] = ["http:", "https:", "mailto:"];

/// The text that is being read.
#[derive(Default)]
struct Run {
    inlines: Vec<Inline>,
    /// Its place in the source, without the signs of the cell or the markup that it is in.
    within: Range<usize>,
    /// Where the last event ended.
    end: usize,
    is_after_flag: bool,
    is_in_markup: bool,
}

impl Run {
    fn push_text(&mut self, text: &str) {
        match self.inlines.last_mut() {
            Some(Inline::Text(last)) => last.push_str(text),
            _ if text.is_empty() => {}
            _ => self.inlines.push(Inline::Text(text.to_owned())),
        }
    }
}

pub(super) fn is_inline(event: &Event<'_>) -> bool {
    match event {
        Event::Start(tag) => matches!(
            tag,
            Tag::Emphasis | Tag::Strong | Tag::Strikethrough | Tag::Link { .. } | Tag::Image { .. }
        ),
        Event::End(_) | Event::Rule => false,
        _ => true,
    }
}

impl Reader<'_> {
    /// Reads on to `end`, and further if the text does.
    pub(super) fn running_text(&mut self, indent: String, end: usize) -> Option<Vec<Inline>> {
        let mut run = Run {
            within: self.source.len() - self.cursor.rest().len()..end,
            ..Run::default()
        };
        run.push_text(&indent);
        self.inlines(&mut run)?;
        run.push_text(self.cursor.take_to(end.max(run.end)).trim_end());
        Some(run.inlines)
    }

    fn inlines(&mut self, run: &mut Run) -> Option<()> {
        while let Some((event, span)) = self.events.next_if(|(event, _)| is_inline(event)) {
            run.end = run.end.max(span.end);
            match event {
                Event::Start(tag) => self.inside(|reader| reader.markup(tag, span, run))?,
                Event::Code(_) => self.code(span, run),
                Event::Text(text) => {
                    run.is_after_flag = prose::is_after_flag(run.is_after_flag, &text);
                }
                Event::SoftBreak => run.is_after_flag = false,
                _ => {}
            }
        }
        Some(())
    }

    fn code(&mut self, span: Range<usize>, run: &mut Run) {
        let start = run.within.start.min(span.start);
        // The text of a short item has no known end.
        let text = match span.end <= run.within.end {
            true => &self.source[start..run.within.end],
            false => &self.source[start..],
        };
        if let Some(code) = code_in(text, span.start - start..span.end - start) {
            self.pass_sign(span, run);
            run.inlines.push(Inline::Code(code.to_owned()));
        }
    }

    /// Copies the text before a sign, and leaves the sign out.
    fn pass_sign(&mut self, sign: Range<usize>, run: &mut Run) {
        run.push_text(&self.cursor.take_to(sign.start));
        self.cursor.skip_to(sign.end);
    }

    /// Reads what stands between two signs.
    fn between(
        &mut self,
        open: Range<usize>,
        close: Range<usize>,
        run: &mut Run,
    ) -> Option<Vec<Inline>> {
        let mut inner = Run {
            within: open.end..close.start,
            is_after_flag: run.is_after_flag,
            is_in_markup: true,
            ..Run::default()
        };
        self.pass_sign(open, run);
        self.inlines(&mut inner)?;
        self.pass_sign(close, &mut inner);
        Some(inner.inlines)
    }

    fn markup(&mut self, tag: Tag<'_>, span: Range<usize>, run: &mut Run) -> Option<()> {
        let may_hide = |sign| self.source[span.clone()].starts_with(sign) && !run.is_after_flag;
        let (width, hidden, wrap): (_, _, fn(_) -> _) = match tag {
            Tag::Link {
                link_type: LinkType::Inline,
                dest_url,
                ..
            }
            | Tag::Image {
                link_type: LinkType::Inline,
                dest_url,
                ..
            } => return self.link(&dest_url, span, run),
            Tag::Link {
                link_type: LinkType::Email,
                dest_url,
                ..
            } => {
                return self.link_as_written(format!("mailto:{dest_url}"), span, run);
            }
            Tag::Link { dest_url, .. } if is_web(&dest_url) => {
                return self.link_as_written(dest_url.into_string(), span, run);
            }
            // Nothing tells `make *all*` from prose, so italics keep their signs.
            Tag::Emphasis => (1, 0, Inline::Emphasis),
            Tag::Strong if may_hide("**") => (2, 2, Inline::Strong),
            Tag::Strikethrough if may_hide("~~") => (2, 2, Inline::Struck),
            _ => return self.inlines(run),
        };
        let marked = Marked::at(self.source, span.clone(), width, run.is_in_markup);
        if !marked.is_prose() {
            return self.inlines(run);
        }
        let inside = self.between(
            span.start..span.start + hidden,
            span.end - hidden..span.end,
            run,
        )?;
        run.inlines.push(wrap(inside));
        Some(())
    }

    /// Reads `[label](address "title")`, or an image.
    fn link(&mut self, address: &str, span: Range<usize>, run: &mut Run) -> Option<()> {
        let written = &self.source[span.clone()];
        let is_image = written.starts_with('!');
        let open = span.start..span.start + 1 + usize::from(is_image);
        let is_link = is_web(address) || prose::is_file_link(&self.source[..span.start], address);
        // An address that the parser has decoded is not found, and then all of it stays in sight.
        let middle = format!("]({address}");
        let has_label = |at: &usize| !self.source[open.end..*at].trim().is_empty();
        let label_end = written.rfind(&middle).map(|at| span.start + at);
        let Some(label_end) = label_end.filter(|at| is_link && has_label(at)) else {
            return self.inlines(run);
        };
        let label = self.between(open, label_end..label_end + middle.len(), run)?;
        if is_web(address) && !is_image {
            let address = address.to_owned();
            run.inlines.push(Inline::Link { label, address });
        } else {
            // Loading an image would tell its address, which a model chose, to whoever serves it.
            let (before, after) = if is_image {
                ("[image: ", "]")
            } else {
                ("", "")
            };
            run.push_text(before);
            run.inlines.extend(label);
            run.push_text(&format!("{after} ({address})"));
        }
        // The title is all that is left.
        self.pass_sign(span.end - 1..span.end, run);
        Some(())
    }

    /// Reads `<address>` or `[a reference]`, whose brackets may mean something of their own.
    fn link_as_written(
        &mut self,
        address: String,
        span: Range<usize>,
        run: &mut Run,
    ) -> Option<()> {
        let label = self.between(span.start..span.start, span.end..span.end, run)?;
        let address = printable(&address).into_owned();
        run.inlines.push(Inline::Link { label, address });
        Some(())
    }
}

fn is_web(address: &str) -> bool {
    SCHEMES.iter().any(|scheme| address.starts_with(scheme)) && !address.contains(MASK)
}
