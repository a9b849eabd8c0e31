//! Where package managers put this program, and whether it will still be there when a host starts it.

use std::path::{Path, PathBuf};

use crate::Machine;
use crate::error::{Error, Result};

impl Machine {
    /// Fails for a temporary copy of handraise, which no host's settings should name.
    pub fn check_program_lasts(&self) -> Result<()> {
        let program = Path::new(&self.program);
        let (runners, installer) = if is_in_python_cache(program) {
            ("uvx and `pipx run`", "`uv tool install` or `pipx install`")
        } else if is_in_node_cache(program) {
            ("npx, dlx and bunx", "`npm install --global`")
        } else {
            return Ok(());
        };
        Err(Error::Other(format!(
            "{} is a temporary copy, such as {runners} make, and hosts would lose handraise when it is cleared away. Install the same package with {installer}, and run `handraise setup` from there",
            program.display()
        )))
    }
}

/// pnpm puts the version in the name of a package's folder, and keeps a link to it that has none.
pub(crate) fn pnpm_link(program: &Path) -> Option<PathBuf> {
    let store = program.ancestors().find(|it| it.ends_with(".pnpm"))?;
    let below_version = program.strip_prefix(store).ok()?.iter().skip(1);
    Some(store.join(below_version.collect::<PathBuf>()))
}

/// uv and pipx keep the virtual environments of single runs in folders that they tag as caches. The
/// tag says nothing further down: uv puts one in every environment, and Cargo one in `target`.
fn is_in_python_cache(program: &Path) -> bool {
    let mut folders = program.ancestors().skip(2);
    let is_environment = |folder: &Path| folder.join("pyvenv.cfg").is_file();
    folders.next().is_some_and(is_environment)
        && folders.any(|folder| folder.join("CACHEDIR.TAG").is_file())
}

/// Node's runners tag nothing, so they are known by the names of their folders.
fn is_in_node_cache(program: &Path) -> bool {
    let names: Vec<_> = program.iter().filter_map(|name| name.to_str()).collect();
    let is_numbered = |name: &str, prefix| {
        (name.strip_prefix(prefix)).is_some_and(|rest| rest.starts_with(char::is_numeric))
    };
    let is_hash = |name: &str| name.len() >= 26 && name.chars().all(char::is_alphanumeric);
    names.contains(&"node_modules")
        && names.array_windows().any(|&[name, next]| {
            name == "_npx"
                || (name == "dlx" && is_hash(next))
                || is_numbered(name, "dlx-")
                || is_numbered(name.trim_start_matches('.'), "bunx-")
        })
}
