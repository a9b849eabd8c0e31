//! What the judge is told of the project.

use handraise::text::shorten;

use super::details::Details;
use super::project::Project;

/// The most characters of the list of files, of the manifest and of `AGENTS.md`. A local model
/// gets less, so that a short task fits Ollama's default context of 4,096 tokens.
const LOCAL_CHARS: usize = 2000;
const HOSTED_CHARS: usize = 8000;

/// The end of the system prompt. It is the same for each task, so that a server can cache it.
pub(super) fn about_project(project: &Project, is_local: bool) -> String {
    if project.is_empty() {
        return String::new();
    }
    let room = if is_local { LOCAL_CHARS } else { HOSTED_CHARS };
    let mut text = format!(
        "\n\nThe last task is about the project below. A choice that the project already settles is not open.\n{}",
        shorten(&project.listing(), room)
    );
    if let Some((path, manifest)) = &project.manifest {
        let unindented = Vec::from_iter(manifest.split_whitespace().map(without_login)).join(" ");
        text += &format!("\n{path}: {}", shorten(&unindented, room));
    }
    if let Some(instructions) = &project.instructions {
        text += &format!("\nAGENTS.md:\n{}", shorten(instructions.trim(), room));
    }
    text
}

/// A manifest may name a private registry or repository with a password in its URL.
fn without_login(word: &str) -> String {
    let parts = word.split("://").enumerate().map(|(index, part)| {
        let authority = part.split('/').next().unwrap_or_default();
        let login = authority.rfind('@').filter(|_| index > 0);
        login.map_or(part, |at| &part[at + 1..])
    });
    Vec::from_iter(parts).join("://")
}

/// What follows the task: which of the files and symbols that it names exist.
pub(super) fn about_names(project: &Project, task: &str) -> String {
    let names = Details::of(task).names;
    if project.is_empty() || names.is_empty() {
        return String::new();
    }
    let names = names.iter().map(String::as_str);
    let (found, missing): (Vec<_>, Vec<_>) = names.partition(|name| project.has(name));
    let sentences = [("has", found), ("has no", missing)]
        .into_iter()
        .filter(|(_, names)| !names.is_empty())
        .map(|(verb, names)| format!("The project {verb} {}.", names.join(", ")));
    format!("\n({})", Vec::from_iter(sentences).join(" "))
}
