//! The harness's own first look at the project, so that a question rests on what is there.

use std::collections::BTreeSet;

use handraise::text::shorten;
use serde_json::json;

use super::details::Details;
use super::project::{File, Project, is_source};
use crate::state::Survey;
use crate::{Context, Error};

const MAX_RELATED: usize = 2;
const LINES_PER_FILE: usize = 40;
const CHARS_PER_FILE: usize = 1200;
/// Each word of the task is looked for in each file, so only the start of a long task is.
const SEARCHED_CHARS: usize = 1000;
/// This is short enough that `configuration` meets `config`, and `caching` meets `cache`.
const STEM_CHARS: usize = 4;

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
    let related = related(project, &shorten(task, SEARCHED_CHARS));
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

/// The files that share words with `task`, the best first. Rare words and paths count most.
fn related<'a>(project: &'a Project, task: &str) -> Vec<&'a str> {
    let lowered = |file: &File| [&file.path, &file.text].map(|text| text.to_lowercase());
    let files = Vec::from_iter(project.files.iter().map(lowered));
    let mut scores = vec![0.0_f64; files.len()];
    for stem in stems(task) {
        let hit = |[path, text]: &[String; 2]| {
            3 * u8::from(path.contains(&stem)) + u8::from(text.contains(&stem))
        };
        let hits = Vec::from_iter(files.iter().map(hit));
        let spread = hits.iter().filter(|hit| **hit > 0).count().max(1);
        for (score, hit) in scores.iter_mut().zip(hits) {
            *score += f64::from(hit) / spread as f64;
        }
    }
    let mut found = Vec::from_iter(scores.into_iter().zip(project.paths()));
    found.retain(|(score, path)| *score > 0.0 && is_source(path));
    found.sort_by(|a, b| b.0.total_cmp(&a.0));
    found.into_iter().map(|(_, path)| path).collect()
}

/// The starts of the words in a text, and of those inside its identifiers.
fn stems(text: &str) -> BTreeSet<String> {
    let mut spaced = String::new();
    for c in text.chars() {
        if c.is_uppercase() && spaced.ends_with(char::is_lowercase) {
            spaced.push(' ');
        }
        spaced.push(if c.is_alphabetic() { c } else { ' ' });
    }
    let stem = |word: &str| String::from_iter(word.trim_end_matches('s').chars().take(STEM_CHARS));
    let mut stems = BTreeSet::from_iter(spaced.to_lowercase().split_whitespace().map(stem));
    // Words that are shorter than a stem are mostly such as "add" and "the".
    stems.retain(|stem| stem.len() >= STEM_CHARS);
    stems
}
