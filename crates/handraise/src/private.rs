//! Folders and files that only their owner can read.

use std::fs::{DirBuilder, File};
use std::io::{self, Write as _};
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

/// Writes a file for its owner alone, and makes its folder if that is missing. No reader sees half
/// of it, and it is on disk when this returns.
///
/// # Errors
///
/// If the folder cannot be made or written to.
pub fn write_private_file(path: &Path, bytes: impl AsRef<[u8]>) -> io::Result<()> {
    let path = std::path::absolute(path)?;
    let folder = path.parent().unwrap_or(&path);
    create_private_folder(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(bytes.as_ref())?;
    file.as_file().sync_all()?;
    file.persist(&path)?;
    // Windows cannot open a folder, and needs no sync of one.
    if cfg!(unix) {
        File::open(folder)?.sync_all()?;
    }
    Ok(())
}
