//! What a request spells out, or lacks. It tips a judgement that is in doubt, and decides where the
//! model gives none.

use super::details::Details;
use super::judge::is_long;
use super::judgement::Judgement;
use super::project::Project;

const QUESTION: f64 = -1.0;
const DETAIL: f64 = -0.5;
const DOUBT: f64 = 1.0;
/// One detail is enough to outweigh this.
const UNJUDGED: f64 = 0.25;
/// This is about four English words. Bytes also serve for scripts that have no spaces.
const FEW_WORDS_BYTES: usize = 28;

/// The signs that hold for this task, each as its weight and its reason. A weight is in log-odds:
/// above zero speaks for asking.
pub(super) fn signs(
    task: &str,
    judgement: Option<&Judgement>,
    project: &Project,
) -> Vec<(f64, &'static str)> {
    // A version or a ticket number beside the request is no detail, and the model leaves those out.
    let restated = judgement.and_then(|judgement| judgement.request.as_deref());
    let request = restated.unwrap_or(task).trim();
    let Details { names, has_value } = Details::of(request);
    // A file that exists is no detail: "Refactor src/auth.ts" is open.
    let name = names.iter().find(|name| project.file(name).is_none());
    let naming = match name.is_some_and(|name| project.has(name)) {
        true => "names a symbol of the project",
        false => "names something that the project lacks",
    };
    let is_question = request.ends_with(['?', '？', '؟']);
    let is_bare = !is_question && !has_value && name.is_none();
    let is_short = request.len() <= FEW_WORDS_BYTES;
    // Only the first counts, since together they would outweigh a model that is fairly sure.
    let doubts = [
        (is_bare && !names.is_empty(), "names only a file"),
        (is_bare && is_short, "is only a few words"),
        // A model that is in doubt leans to taking any long report for exact.
        (judgement.is_some() && is_long(task), "is a long text"),
    ];
    let doubt = doubts.into_iter().find(|(holds, _)| *holds);
    [
        (judgement.is_none(), UNJUDGED, "was not judged"),
        (is_question, QUESTION, "is a question"),
        (has_value, DETAIL, "gives a value"),
        (name.is_some(), DETAIL, naming),
    ]
    .into_iter()
    .chain(doubt.map(|(holds, reason)| (holds, DOUBT, reason)))
    .filter_map(|(holds, weight, reason)| holds.then_some((weight, reason)))
    .collect()
}
