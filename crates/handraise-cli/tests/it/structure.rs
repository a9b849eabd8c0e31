//! The direction of imports in the binary.

use std::fs;
use std::path::Path;

use crate::harness::files_under;

#[test]
fn only_main_imports_from_the_commands() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut importers = files_under(&source);
    importers.retain(|file| {
        let text = fs::read_to_string(file).unwrap();
        let imports = ["commands::", "::commands"]
            .iter()
            .any(|path| text.contains(path));
        imports && !file.starts_with(source.join("commands"))
    });
    assert_eq!(importers, [source.join("main.rs")]);
}
