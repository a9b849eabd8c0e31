//! Builds a text that has code in it, and breaks it into messages.

use handraise::markdown::Stretch;

use super::transport::{CODE_BLOCKS, Code, Content};

impl Content {
    pub(super) fn push_code(&mut self, code: &str, language: Option<&'static str>) {
        let start = self.text.len();
        self.text.push_str(code);
        let bytes = start..self.text.len();
        self.code.push(Code { bytes, language });
    }

    /// Adds an asker's text as it was written, but for its code. Other lines get the margin.
    pub(super) fn push_stretches(&mut self, stretches: &[Stretch<'_>], margin: &str) {
        for stretch in stretches {
            match *stretch {
                Stretch::Text(text) => {
                    (self.text).extend(text.lines().flat_map(|line| [margin, line, "\n"]));
                }
                Stretch::Code(code, language) => {
                    self.push_code(code.strip_suffix('\n').unwrap_or(code), language);
                    self.text.push('\n');
                }
            }
        }
    }

    /// Breaks the text at a line's end or a space where it can, into pieces of at most `room` UTF-16
    /// units. A service may trim a message and refuse an empty one, so later pieces start with a
    /// mark, which also keeps their indentation.
    pub(super) fn split(&self, room: usize) -> Vec<Self> {
        let (mut pieces, mut start) = (Vec::new(), 0);
        while start < self.text.len() {
            let code = &self.code[self.code.partition_point(|it| it.bytes.end <= start)..];
            let end = start + break_in(&self.text[start..], room);
            let end = (code.get(CODE_BLOCKS)).map_or(end, |it| it.bytes.start.min(end));
            let mark = if start == 0 { "" } else { "…\n" };
            let place = |at: usize| mark.len() + at.clamp(start, end) - start;
            let code = code.iter().take_while(|it| it.bytes.start < end);
            let code = code.map(|it| Code {
                bytes: place(it.bytes.start)..place(it.bytes.end),
                language: it.language,
            });
            pieces.push(Self {
                code: code.filter(|it| !it.bytes.is_empty()).collect(),
                ..Self::plain(format!("{mark}{}", &self.text[start..end]))
            });
            start = end;
        }
        pieces
    }
}

fn break_in(text: &str, room: usize) -> usize {
    let mut units = 0;
    let too_far = text.char_indices().find(|(_, c)| {
        units += c.len_utf16();
        units > room
    });
    too_far.map_or(text.len(), |(limit, _)| {
        let after = |gap: char| {
            text[..limit]
                .rfind(gap)
                .filter(|at| *at > limit / 2)
                .map(|at| at + 1)
        };
        after('\n').or_else(|| after(' ')).unwrap_or(limit)
    })
}
