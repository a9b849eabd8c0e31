//! Links the code that `handraise mcp` runs at its start into one stretch of a release binary.
//!
//! Linux maps a program in runs of 64 KiB, and that code, though small, would lie scattered over a
//! hundred of them. Every host keeps such a process, so this is a third of its idle memory.

use std::env::{var, var_os};
use std::path::PathBuf;
use std::process::Command;

fn main() {
    println!("cargo::rerun-if-changed=startup.ld");
    let is = |name, value| var(name).is_ok_and(|found| found == value);
    if is("PROFILE", "release")
        && is("CARGO_CFG_TARGET_OS", "linux")
        && let Ok(folder) = var("CARGO_MANIFEST_DIR")
        && let argument = format!("-T{folder}/startup.ld")
        && links_with(&argument) == Some(true)
    {
        println!("cargo::rustc-link-arg-bins={argument}");
    }
}

/// Some linkers, such as mold and gold, take no such script. The binary is as right without it.
fn links_with(argument: &str) -> Option<bool> {
    let folder = PathBuf::from(var_os("OUT_DIR")?);
    let source = folder.join("probe.rs");
    std::fs::write(&source, "fn main() {}").ok()?;
    let flags = var("CARGO_ENCODED_RUSTFLAGS").unwrap_or_default();
    let probe = Command::new(var_os("RUSTC")?)
        .args(flags.split('\x1f').filter(|flag| !flag.is_empty()))
        .args(var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")))
        .args(["--target", &var("TARGET").ok()?])
        .arg(format!("-Clink-arg={argument}"))
        .arg("--out-dir")
        .args([folder, source])
        .output();
    Some(probe.ok()?.status.success())
}
