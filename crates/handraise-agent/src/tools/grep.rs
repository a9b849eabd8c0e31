//! `grep`: lines that match a regular expression.

use std::fmt::Write;

use grep_regex::RegexMatcherBuilder;
use grep_searcher::sinks::Lossy;
use grep_searcher::{BinaryDetection, SearcherBuilder};
use handraise::text::shorten;
use ignore::overrides::{Override, OverrideBuilder};
use serde::Deserialize;

use crate::folder::Folder;

const MAX_MATCHES: usize = 50;
const MAX_LINE_CHARS: usize = 300;

#[derive(Debug, Deserialize)]
pub(crate) struct Grep {
    #[serde(alias = "regex", alias = "query")]
    pattern: String,
    path: Option<String>,
    #[serde(alias = "include")]
    glob: Option<String>,
}

impl Grep {
    pub(super) fn run(&self, folder: &Folder) -> Result<String, String> {
        let start = folder.readable(self.path.as_deref().unwrap_or("."))?;
        let glob = self
            .glob(folder)
            .map_err(|error| format!("Bad glob: {error}"))?;
        let matcher = RegexMatcherBuilder::new()
            .case_smart(true)
            .multi_line(true)
            .crlf(true)
            .line_terminator(Some(b'\n'))
            .build(&self.pattern)
            .map_err(|error| format!("Bad pattern: {error}"))?;
        let mut searcher = SearcherBuilder::new()
            .binary_detection(BinaryDetection::quit(0))
            .build();
        let (mut text, mut total, mut unread) = (String::new(), 0, 0);
        for file in folder.walk(&start) {
            if glob.matched(&file, false).is_ignore() {
                continue;
            }
            let found = Lossy(|number, line: &str| {
                total += 1;
                if total <= MAX_MATCHES {
                    let line = shorten(line.trim_end(), MAX_LINE_CHARS);
                    let _ = writeln!(text, "{}:{number}: {line}", folder.relative(&file));
                }
                Ok(true)
            });
            unread += usize::from(searcher.search_path(&matcher, &file, found).is_err());
        }
        if total == 0 {
            text.push_str("No matches.");
        } else if total > MAX_MATCHES {
            let _ = write!(
                text,
                "[Cut: {MAX_MATCHES} of {total} matches. Narrow the search.]"
            );
        }
        if unread > 0 {
            let _ = write!(text, "\n[Files that could not be read: {unread}.]");
        }
        Ok(text)
    }

    /// Checked after the walk, because a glob given to the walker would override ignore files.
    fn glob(&self, folder: &Folder) -> Result<Override, ignore::Error> {
        let mut builder = OverrideBuilder::new(folder.root());
        if let Some(glob) = self.glob.as_deref().filter(|glob| !glob.is_empty()) {
            builder.add(glob)?;
        }
        builder.build()
    }
}
