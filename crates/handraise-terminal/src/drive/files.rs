//! Brings files from the inbox to the person's desktop, and from their disk to the inbox.

use std::path::{Path, PathBuf};

use handraise::Attachment;

use crate::Terminal;
use crate::view::SavedFile;

/// Saves files of the request `id`, and shows the harmless ones. Gives those that were saved, and
/// a sentence on how it went.
pub(crate) async fn open(
    terminal: &Terminal,
    id: &str,
    files: &[Attachment],
) -> (Vec<SavedFile>, Result<&'static str, String>) {
    let (mut saved, mut outcome) = (Vec::<SavedFile>::new(), Ok("Opened."));
    for file in files {
        if saved.iter().any(|earlier| earlier.id == file.id) {
            continue;
        }
        let (file, path) = match save(terminal, id, file).await {
            Ok(file) => file,
            Err(why) => return (saved, Err(format!("{file} was not saved: {why}."))),
        };
        if !terminal.options.has_desktop {
            outcome = Ok("Saved. There is no desktop here to open a file on.");
        } else if !is_harmless(&file, &path) {
            outcome = outcome.and(Ok(
                "Saved. Only pictures, PDFs and plain text are opened for you.",
            ));
        } else if let Err(error) = open::that_detached(&path) {
            outcome = Err(format!("Saved, but not opened: {error}."));
        }
        saved.push(SavedFile { id: file.id, path });
    }
    (saved, outcome)
}

async fn save(
    terminal: &Terminal,
    id: &str,
    file: &Attachment,
) -> Result<(Attachment, PathBuf), Box<dyn std::error::Error + Send + Sync>> {
    let tray = (terminal.options.tray.as_ref()).ok_or("this program has no folder for files")?;
    let file = terminal.inbox.attachment(id, &file.id).await?;
    let path = tray.save(id, &file)?;
    Ok((file, path))
}

/// Whether an opener would only show it. Some go by a file's extension and some by its content, so
/// both must be harmless, whatever type its sender gave it.
fn is_harmless(file: &Attachment, path: &Path) -> bool {
    let bytes = file.bytes().unwrap_or_default();
    let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
    match extension.to_str() {
        Some("png" | "jpg" | "jpeg" | "gif" | "webp") => file.is_picture(),
        Some("pdf") => bytes.starts_with(b"%PDF-"),
        // These marks make text pass for a page, a script or a launcher.
        Some("txt" | "log") => str::from_utf8(bytes).is_ok_and(|text| {
            !(["<", "#!", "Desktop Entry]", "\0"].iter()).any(|mark| text.contains(mark))
        }),
        _ => false,
    }
}

/// Uploads the files at the `paths` that the person typed, and gives references to them.
pub(crate) async fn upload(
    terminal: &Terminal,
    id: &str,
    paths: &str,
    attached: &[Attachment],
) -> Result<Vec<Attachment>, String> {
    let files = Attachment::read_typed(paths, terminal.options.home.as_deref(), attached);
    let mut references = Vec::new();
    for file in files.map_err(|error| format!("{error}."))? {
        let reference = terminal.inbox.attach(id, file).await;
        references.push(reference.map_err(|error| format!("Not attached: {error}."))?);
    }
    Ok(references)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_that_could_run_is_harmless() {
        let png = &b"\x89PNG\r\n\x1a\n"[..];
        let cases: [(&str, &[u8], bool); 13] = [
            ("shot.PNG", png, true),
            ("shot.exe", png, true),
            ("plan.pdf", b"%PDF-1.7", true),
            ("build.log", b"2 tests failed", true),
            ("shot.png", b"#!/bin/sh\n", false),
            ("plan.pdf", b"MZ", false),
            ("notes.txt", b"<html><script>", false),
            ("notes.txt", b"#!/bin/sh\n", false),
            ("notes.txt", b"[Desktop Entry]\n", false),
            ("logo.svg", b"<svg/>", false),
            ("run.bat", b"echo", false),
            ("sums.csv", b"=1+1", false),
            ("run", b"echo", false),
        ];
        for (name, bytes, expected) in cases {
            let file = Attachment::new(name, Some("image/png"), bytes).unwrap();
            assert_eq!(
                is_harmless(&file, file.file_name().as_ref()),
                expected,
                "{name}"
            );
        }
    }
}
