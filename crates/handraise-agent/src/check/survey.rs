//! The harness's own first look at the project, so that a question rests on what is there.

use handraise::text::shorten;
use serde_json::json;

use super::details::Details;
use super::project::{Project, is_source};
use crate::state::Survey;
use crate::{Context, Error};

const MAX_RELATED: usize = 2;
const LINES_PER_FILE: usize = 40;
const CHARS_PER_FILE: usize = 1200;
/// Each word of the task is looked for in each file, so only the start of a long task is.
const SEARCHED_CHARS: usize = 1000;

pub(super) async fn survey(project: &Project, context: &mut Context<'_>) -> Result<Survey, Error> {
    let mut survey = Survey {
        text: project.listing(),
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
    let names = Details::of(task).names;
    let readme = project
        .paths()
        .find(|path| path.to_lowercase().starts_with("readme"));
    let manifest = project.manifest.as_ref().map(|(path, _)| path.as_str());
    let mut chosen: Vec<&str> = readme.into_iter().chain(manifest).collect();
    let most = chosen.len() + MAX_RELATED;
    let mut named = Vec::from_iter(names.iter().filter_map(|name| project.file(name)));
    named.retain(|path| is_source(path));
    let related = project.related(&shorten(task, SEARCHED_CHARS));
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
