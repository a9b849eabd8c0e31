//! Folders that only their owner can read.

use std::fs::DirBuilder;
use std::io;
use std::path::Path;

/// Makes `folder` and any that are missing above it, for their owner alone.
///
/// # Errors
///
/// If one cannot be made, or a file has its name.
pub fn create_private_folder(folder: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    (builder.recursive(true).create(folder)).map_err(|error| match error.kind() {
        io::ErrorKind::AlreadyExists => io::Error::other("it is a file"),
        _ => error,
    })
}
