//! The harness's own first look at the project, so that a question rests on what is there.

use std::collections::BTreeSet;

use handraise::text::shorten;
use serde_json::json;

use super::details::Details;
use super::project::{File, Project, is_source};
use crate::state::Survey;
use crate::{Context, Error, fit};

const MAX_RELATED: usize = 2;
const LINES_PER_FILE: usize = 40;
const CHARS_PER_FILE: usize = 1200;
/// Each word of the task is looked for in each file, so only the ends of a long task are.
const SEARCHED_TOKENS: usize = 300;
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
        .find(|path| path.to_lowercase().starts_with("readme") && is_source(path));
    let manifest = project.manifest.as_ref().map(|(path, _)| path.as_str());
    let mut chosen: Vec<&str> = readme.into_iter().chain(manifest).collect();
    let most = chosen.len() + MAX_RELATED;
    let mut named = Vec::from_iter(names.iter().filter_map(|name| project.file(name)));
    named.retain(|path| is_source(path));
    let related = related(project, &fit::without_middle(task, SEARCHED_TOKENS, " "));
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
    let stems = stems(task);
    let mut scores = vec![0.0_f64; project.files.len()];
    let mut add = |weight: f64, part: fn(&File) -> &str| {
        let texts = Vec::from_iter(project.files.iter().map(|file| part(file).to_lowercase()));
        for stem in &stems {
            let hits = Vec::from_iter((0..texts.len()).filter(|&at| texts[at].contains(stem)));
            for &at in &hits {
                scores[at] += weight / hits.len() as f64;
            }
        }
    };
    add(3.0, |file| &file.path);
    add(1.0, |file| &file.text);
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
