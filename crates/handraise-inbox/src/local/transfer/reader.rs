//! Reads an export entry by entry, and refuses one that is damaged or cut off.

use std::io::{BufRead, Read as _};

use handraise::Attachment;

use super::check::{check, check_room, check_trace};
use super::{FORMAT, Header, Line, VERSION, invalid};
use crate::{Error, Result};

/// Far above the largest request, and far below what would exhaust memory.
const LINE_BYTES: u64 = 64 << 20;
const HEADER_BYTES: u64 = 4 << 10;

pub(super) struct Reader<R> {
    input: R,
    /// The number of the last line that was read.
    pub(super) number: i64,
    entries: u64,
    /// The files that were read since the last request, and the id of the request that they are for.
    pub(super) files: Vec<Attachment>,
    files_for: Option<String>,
}

impl<R: BufRead> Reader<R> {
    pub(super) fn start(input: R) -> Result<Self> {
        let mut reader = Self {
            input,
            number: 0,
            entries: 0,
            files: Vec::new(),
            files_for: None,
        };
        let header = reader.header();
        header.map_err(|error| at_line(reader.number, error))?;
        Ok(reader)
    }

    /// Gives the next entry and its text, or none at the end of a whole export.
    pub(super) fn next(&mut self) -> Result<Option<(Line, String)>> {
        self.entry().map_err(|error| at_line(self.number, error))
    }

    fn header(&mut self) -> Result<()> {
        let refusal = "this is not the start of a `handraise export`";
        let line = self.line(HEADER_BYTES, refusal)?;
        let header = line.and_then(|line| serde_json::from_str::<Header>(&line).ok());
        match header.filter(|header| header.format == FORMAT) {
            Some(Header { version, .. }) if (1..=VERSION).contains(&version) => Ok(()),
            Some(Header { version, .. }) => invalid(format!(
                "this export has format {version}, and this handraise knows up to {VERSION}: upgrade it"
            )),
            None => invalid(refusal),
        }
    }

    fn entry(&mut self) -> Result<Option<(Line, String)>> {
        let too_long = "it is longer than 64 MiB";
        let Some(text) = self.line(LINE_BYTES, too_long)? else {
            return invalid("the export was cut off: its last line is missing");
        };
        let line = serde_json::from_str(&text);
        let mut line = line.or_else(|error| invalid(without_position(&error)))?;
        let about = match &line {
            Line::Request { record, .. } => Some(record.id()),
            Line::File { request, .. } => Some(&**request),
            _ => None,
        };
        if let Some(id) = self.files_for.take().filter(|id| about != Some(id)) {
            return invalid(format!("request {id:?} does not follow its files"));
        }
        match &mut line {
            Line::End { entries } if *entries != self.entries => {
                return invalid(format!(
                    "the export should have {entries} entries, but has {}",
                    self.entries
                ));
            }
            Line::End { .. } if self.line(LINE_BYTES, too_long)?.is_some() => {
                return invalid("there is more after the end of the export");
            }
            Line::End { .. } => return Ok(None),
            Line::Request { record, .. } => {
                record.reconsider();
                check(record, &self.files)?;
            }
            Line::File {
                request,
                id,
                name,
                media_type,
                data,
            } => {
                match Attachment::from_base64(name, Some(media_type), data) {
                    Ok(file) if file.id == *id => self.files.push(file),
                    Ok(_) => return invalid("the file is damaged: it does not fit its id"),
                    Err(error) => return invalid(error.to_string()),
                }
                check_room(&self.files)?;
                self.files_for = Some(std::mem::take(request));
            }
            Line::Draft { answer, .. } => {
                answer.attachments = answer
                    .attachments
                    .iter()
                    .map(Attachment::without_bytes)
                    .collect();
            }
            Line::Trace(trace) => check_trace(trace)?,
            _ => {}
        }
        self.entries += 1;
        Ok(Some((line, text)))
    }

    /// Gives the next line that is not blank. The blank ones count towards its length.
    fn line(&mut self, most_bytes: u64, too_long: &str) -> Result<Option<String>> {
        let mut input = self.input.by_ref().take(most_bytes);
        loop {
            self.number += 1;
            let mut line = Vec::new();
            match input.read_until(b'\n', &mut line) {
                Ok(_) if input.limit() == 0 => return invalid(too_long),
                Ok(0) => return Ok(None),
                Ok(_) => {}
                Err(error) if error.kind() == std::io::ErrorKind::InvalidData => {
                    return invalid("it is not UTF-8 or UTF-16, or was cut off");
                }
                Err(error) => return invalid(format!("it cannot be read: {error}")),
            }
            let line = String::from_utf8(line).or_else(|_| invalid("it is not UTF-8"))?;
            let text = line.trim_start_matches('\u{feff}').trim();
            if !text.is_empty() {
                return Ok(Some(text.to_owned()));
            }
        }
    }
}

/// serde counts within the line, which would contradict the line's own number.
fn without_position(error: &serde_json::Error) -> String {
    let message = error.to_string();
    let cause = message
        .rsplit_once(" at line ")
        .map_or(&*message, |(cause, _)| cause);
    format!("it is damaged at column {} ({cause})", error.column())
}

/// Names the line at fault, which was found before anything was written.
pub(super) fn at_line(number: i64, error: Error) -> Error {
    match error {
        Error::Invalid(problem) => {
            Error::Invalid(format!("line {number}: {problem}. Nothing was imported"))
        }
        other => other,
    }
}
