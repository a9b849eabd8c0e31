//! The details that a request spells out. They tip a judgement that is in doubt towards acting, and
//! decide where the model gives none.

use super::details::Details;
use super::judgement::Judgement;
use super::project::Project;

/// What a detail weighs. One is enough to outweigh the lack of a judgement.
const DETAIL: f64 = -0.75;
const UNJUDGED: f64 = 0.5;

/// The signs that hold for this task, each as its weight and its reason. A weight is in log-odds:
/// above zero speaks for asking.
pub(super) fn signs(
    task: &str,
    judgement: Option<&Judgement>,
    project: &Project,
) -> Vec<(f64, &'static str)> {
    // A version or a ticket number beside the request is no detail, and the model leaves those out.
    let restated = judgement.and_then(|judgement| judgement.request.as_deref());
    let request = restated.unwrap_or(task).trim_end();
    let details = Details::of(request);
    // A file that exists proves little: "Refactor src/auth.ts" is open.
    let name = (details.names.iter()).find(|name| project.file(name).is_none());
    let naming = match name.is_some_and(|name| project.has(name)) {
        true => "names a symbol of the project",
        false => "names something that the project lacks",
    };
    [
        (judgement.is_none(), UNJUDGED, "was not judged"),
        (request.ends_with(['?', '？', '؟']), DETAIL, "is a question"),
        (details.has_value, DETAIL, "gives a value"),
        (name.is_some(), DETAIL, naming),
    ]
    .into_iter()
    .filter_map(|(holds, weight, reason)| holds.then_some((weight, reason)))
    .collect()
}
