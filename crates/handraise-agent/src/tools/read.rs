//! `read`: numbered lines of a file, or the names in a folder.

use std::fmt::Write;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read as _};
use std::path::Path;

use handraise::text::shorten;
use serde::Deserialize;

use super::lenient_number;
use crate::folder::Folder;

const MAX_LINES: usize = 500;
const MAX_LINE_CHARS: usize = 2000;
const MAX_BYTES: usize = 50_000;

#[derive(Debug, Deserialize)]
pub(crate) struct Read {
    #[serde(alias = "file_path", alias = "filePath", alias = "file")]
    path: String,
    #[serde(default, deserialize_with = "lenient_number")]
    offset: Option<usize>,
    #[serde(default, deserialize_with = "lenient_number")]
    limit: Option<usize>,
}

impl Read {
    pub(super) fn run(&self, folder: &Folder) -> Result<String, String> {
        let path = folder.readable(&self.path)?;
        let text = if path.is_dir() {
            listing(&path).and_then(|names| self.numbered(names.as_bytes()))
        } else if path.is_file() {
            File::open(&path).and_then(|file| self.numbered(BufReader::new(file)))
        } else {
            Err(io::Error::other("it is not a regular file"))
        };
        text.map_err(|error| format!("Cannot read {}: {error}.", self.path))
    }

    fn numbered(&self, mut source: impl BufRead) -> io::Result<String> {
        if source.fill_buf()?.contains(&0) {
            return Err(io::Error::other("it is binary, or text in UTF-16"));
        }
        let first = self.offset.unwrap_or(1).max(1);
        let limit = self.limit.filter(|limit| *limit > 0).unwrap_or(MAX_LINES);
        let wanted = first..first.saturating_add(limit.min(MAX_LINES));
        let (mut text, mut total, mut last) = (String::new(), 0, 0);
        while let Some(line) = next_line(&mut source)? {
            total += 1;
            if wanted.contains(&total) && text.len() < MAX_BYTES {
                let shown = shorten(&line, MAX_LINE_CHARS);
                let note = if shown == line { "" } else { " [line cut]" };
                let _ = writeln!(text, "{total}: {shown}{note}");
                last = total;
            }
        }
        Ok(match (total, last) {
            (0, _) => "[empty]".to_owned(),
            (_, 0) => format!("[The file has only {total} lines.]"),
            _ if last < total => format!(
                "{text}[Cut: lines {first} to {last} of {total}. Use offset {} for more.]",
                last + 1
            ),
            _ => text,
        })
    }
}

/// Holds only as much of a line as can be shown, whatever its length.
fn next_line(source: &mut impl BufRead) -> io::Result<Option<String>> {
    let mut line = Vec::new();
    let room = MAX_LINE_CHARS as u64 * 4 + 4;
    if source.take(room).read_until(b'\n', &mut line)? == 0 {
        return Ok(None);
    }
    if !line.ends_with(b"\n") {
        source.skip_until(b'\n')?;
    }
    let line = String::from_utf8_lossy(&line);
    Ok(Some(line.trim_end_matches(['\n', '\r']).to_owned()))
}

fn listing(folder: &Path) -> io::Result<String> {
    let mut names = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let mark = if entry.file_type()?.is_dir() { "/" } else { "" };
        names.push(format!("{}{mark}", entry.file_name().to_string_lossy()));
    }
    names.sort();
    Ok(names.join("\n"))
}
