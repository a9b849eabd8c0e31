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

/// The text of a file, unless some of it is neither UTF-8 nor UTF-16.
pub(crate) fn decode(bytes: &[u8]) -> Option<String> {
    io::read_to_string(to_utf8(bytes)).ok()
}
