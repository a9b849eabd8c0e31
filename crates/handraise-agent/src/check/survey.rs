//! The harness's own first look at the project, so that a question rests on what is there.

use handraise::text::shorten;
use serde_json::json;

use super::evidence::subjects;
use super::project::{Project, is_source};
use super::task::Task;
use crate::state::Survey;
use crate::{Context, Error};

const MAX_PATHS: usize = 60;
const MAX_RELATED: usize = 2;
const LINES_PER_FILE: usize = 40;
const CHARS_PER_FILE: usize = 1200;

const MANIFESTS: &[&str] = &[
    "package.json",
    "Cargo.toml",
    "pyproject.toml",
    "requirements.txt",
    "go.mod",
    "pom.xml",
    "build.gradle",
    "build.gradle.kts",
    "Gemfile",
    "composer.json",
    "mix.exs",
    "pubspec.yaml",
    "Package.swift",
    "CMakeLists.txt",
];

pub(super) async fn survey(project: &Project, context: &mut Context<'_>) -> Result<Survey, Error> {
    let paths: Vec<&str> = project.paths().take(MAX_PATHS).collect();
    let text = match project.paths().len() - paths.len() {
        _ if paths.is_empty() => "The folder has no files.".to_owned(),
        0 => format!("Files: {}", paths.join(", ")),
        more => format!("Files: {} and {more} more", paths.join(", ")),
    };
    let mut survey = Survey {
        text,
        files: Vec::new(),
    };
    for (number, path) in worth_reading(project, context.task())
        .into_iter()
        .enumerate()
    {
        let arguments = json!({"path": path, "limit": LINES_PER_FILE});
        if let Some(text) = context.read(format!("survey_{number}"), arguments).await? {
            survey.text += &format!("\n\n{path}:\n{}", shorten(text.trim_end(), CHARS_PER_FILE));
            survey.files.push(path.to_owned());
        }
    }
    Ok(survey)
}

/// The README, the manifest, and the files that have most to do with the task.
fn worth_reading<'a>(project: &'a Project, task: &str) -> Vec<&'a str> {
    let task = Task::read(task);
    let readme = project
        .paths()
        .find(|path| path.to_lowercase().starts_with("readme"));
    let manifest = MANIFESTS.iter().find_map(|name| project.file(name));
    let mut chosen: Vec<&str> = readme.into_iter().chain(manifest).collect();
    let most = chosen.len() + MAX_RELATED;
    let (mut named, symbols) = project.files_and_symbols(&task.names);
    named.retain(|path| is_source(path));
    let related = project.related(&[subjects(&task), symbols].concat());
    for path in named.into_iter().chain(related) {
        if chosen.len() < most && !chosen.contains(&path) {
            chosen.push(path);
        }
    }
    if chosen.is_empty() {
        let sources = project.paths().filter(|path| is_source(path));
        chosen.extend(sources.take(MAX_RELATED));
    }
    chosen
}
