//! What decides when the model gives no judgement: a task that spells out details is taken as
//! specific. It is a rough guide, since a version or a ticket number counts as a detail too.

use super::details::Details;
use super::project::Project;

/// The signs that hold for this task, each as its weight and its reason. A weight is in log-odds:
/// above zero speaks for asking.
pub(super) fn signs(task: &str, details: &Details, project: &Project) -> Vec<(f64, &'static str)> {
    let is_question = task.trim_end().ends_with(['?', '？', '؟']);
    // A file that exists proves little: "Refactor src/auth.ts" is open.
    let has_symbol = (details.names.iter()).any(|name| project.file(name).is_none());
    let mut signs = Vec::from_iter(
        [
            (is_question, "ends as a question"),
            (details.has_value, "gives a value"),
            (has_symbol, "names a symbol or a new file"),
        ]
        .into_iter()
        .filter_map(|(holds, reason)| holds.then_some((-0.75, reason))),
    );
    if signs.is_empty() {
        signs.push((0.75, "spells out no value and no symbol"));
    }
    signs
}
