//! A place in the source that only moves forward. What it passes is either taken as text or skipped
//! as markup, so nothing can be left out by oversight.

pub(super) struct Cursor<'a> {
    source: &'a str,
    at: usize,
    /// What the open quotes and items put at the start of each line, the outermost first.
    pub(super) margins: Vec<Margin>,
}

pub(super) enum Margin {
    Quote,
    Columns(usize),
}

impl<'a> Cursor<'a> {
    pub(super) fn new(source: &'a str) -> Self {
        Self {
            source,
            at: 0,
            margins: Vec::new(),
        }
    }

    pub(super) fn rest(&self) -> &'a str {
        &self.source[self.at..]
    }

    pub(super) fn skip(&mut self, bytes: usize) {
        self.at += bytes;
    }

    pub(super) fn skip_to(&mut self, end: usize) {
        self.at = self.at.max(end);
    }

    /// The text up to `end`, without the margins of its lines.
    pub(super) fn take_to(&mut self, end: usize) -> String {
        let mut text = String::new();
        while self.at < end {
            self.skip_margins();
            let ahead = self.source.get(self.at..end).unwrap_or_default();
            let line = ahead.split_inclusive('\n').next().unwrap_or_default();
            text.push_str(line);
            self.at += line.len();
            if line.is_empty() {
                break;
            }
        }
        text
    }

    /// The white space up to the next text or sign, without the margins of its lines.
    pub(super) fn take_space(&mut self) -> String {
        let mut space = String::new();
        loop {
            self.skip_margins();
            match self.rest().chars().next() {
                Some(c @ (' ' | '\t' | '\n')) => space.push(c),
                _ => return space,
            }
            self.at += 1;
        }
    }

    fn skip_margins(&mut self) {
        if !self.source[..self.at].ends_with('\n') {
            return;
        }
        let mut rest = self.rest();
        for margin in &self.margins {
            rest = match margin {
                Margin::Columns(columns) => unindent(rest, *columns),
                Margin::Quote => match unindent(rest, 3).strip_prefix('>') {
                    Some(quoted) => quoted.strip_prefix(' ').unwrap_or(quoted),
                    None => break,
                },
            };
        }
        self.at = self.source.len() - rest.len();
    }
}

/// A line with up to so many columns of its indentation taken off.
pub(super) fn unindent(mut line: &str, mut columns: usize) -> &str {
    while columns > 0 && line.starts_with([' ', '\t']) {
        columns = columns.saturating_sub(width(&line[..1]));
        line = &line[1..];
    }
    line
}

pub(super) fn width(space: &str) -> usize {
    space.chars().map(|c| if c == '\t' { 4 } else { 1 }).sum()
}
