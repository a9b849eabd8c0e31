//! The files that commands are given, where `-` is a standard stream.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use anyhow::Result;
use handraise::text::to_utf8;

use crate::exit::bad_input;

pub(crate) fn is_standard_stream(path: &Path) -> bool {
    path == "-"
}

pub(crate) fn open_input(path: &Path) -> Result<Box<dyn Read + Send>> {
    if is_standard_stream(path) {
        return Ok(Box::new(io::stdin()));
    }
    let file = match path.is_dir() {
        true => Err(io::Error::other("it is a folder")),
        false => File::open(path),
    };
    let file =
        file.map_err(|error| bad_input(format!("could not read {}: {error}", path.display())))?;
    Ok(Box::new(file))
}

/// The text in the bytes of the file at `path`, which may be UTF-8 or UTF-16.
pub(crate) fn decode(path: &Path, bytes: &[u8]) -> Result<String> {
    let text = io::read_to_string(to_utf8(bytes));
    text.map_err(|_| not_utf8(path))
}

pub(crate) fn not_utf8(path: &Path) -> anyhow::Error {
    bad_input(format!("{} is not UTF-8: save it as that", path.display()))
}
