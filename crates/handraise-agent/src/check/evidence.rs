//! What the task and the repository say about whether a choice is open. No model is involved.
//!
//! Details that a task spells out weigh most. Words weigh little: no list of them covers how people
//! write, so they only tip a judgement that is in doubt.

use super::lexicon::{
    BUILD, CONDITION, CONSTRUCT, ENQUIRY, FILLER, GOAL, HEDGE, LOOKUP, MECHANICAL, PROPOSAL,
    SETTING, VALUE, is_east_asian,
};
use super::project::Project;
use super::task::Task;

/// The signs that hold for this task, each as its weight and its reason. A weight is in log-odds:
/// above zero speaks for asking.
pub(super) fn signs(task: &Task, project: &Project) -> Vec<(f64, &'static str)> {
    if is_enquiry(task) {
        return vec![(-6.0, "asks for information")];
    }
    let prose = &task.prose;
    let values = task.values + usize::from(VALUE.occurs_in(prose));
    let (files, symbols) = project.files_and_symbols(&task.names);
    let (known, new): (Vec<&str>, Vec<&str>) =
        symbols.iter().partition(|name| project.has_symbol(name));
    let subjects = subjects(task);
    let found = subjects
        .iter()
        .filter(|word| project.has_word(word))
        .count();
    let is_mechanical = MECHANICAL.occurs_in(prose);
    let has_details = values > 0 || task.has_line_number || !new.is_empty();
    let is_small = CONSTRUCT.occurs_in(prose);
    let builds = BUILD.occurs_in(prose) && !(is_mechanical || is_small || has_details);
    let has_target =
        SETTING.opens(prose).is_some() && prose.iter().any(|word| word == "to" || word == "by");
    let is_bare = is_terse(task) && !(is_mechanical || is_small || has_details || has_target);
    let is_grounded = !subjects.is_empty() && found == subjects.len();
    let is_foreign = found * 2 < subjects.len() && builds;
    let is_long = subjects.len() + task.names.len() >= 7;
    let is_lookup = LOOKUP.opens(prose).is_some();
    let has_condition = CONDITION.occurs_in(prose);
    [
        (has_goal(task), 2.0, "names a goal, not a change"),
        (HEDGE.occurs_in(prose), 1.5, "leaves something unsaid"),
        (builds, 0.5, "asks for something new, with no details"),
        (is_bare, 1.0, "says little more than where"),
        (is_foreign, 0.25, "is about what the project lacks"),
        (task.has_line_number, -3.0, "gives a line number"),
        (values > 0, -2.0, "gives a value"),
        (values + new.len() > 1, -1.5, "gives several details"),
        (!new.is_empty(), -1.5, "spells out a new name"),
        (!known.is_empty(), -0.5, "names a symbol of the project"),
        (known.len() > 1, -1.0, "relates several of its symbols"),
        (is_long, -0.5, "goes into detail"),
        (!files.is_empty(), -0.25, "names a file of the project"),
        (is_grounded, -0.25, "is about what the project has"),
        (is_mechanical, -1.0, "is a mechanical change"),
        (is_small, -1.0, "is about one construct of the code"),
        (is_lookup, -1.0, "may only ask to look something up"),
        (has_target, -1.0, "says what to change to"),
        (has_condition, -0.5, "says when or where it applies"),
    ]
    .into_iter()
    .filter_map(|(holds, weight, reason)| holds.then_some((weight, reason)))
    .collect()
}

/// The words that say what the task is about.
pub(super) fn subjects(task: &Task) -> Vec<&str> {
    let is_subject = |word: &&str| {
        word.len() > 2
            && ![FILLER, BUILD, GOAL, SETTING]
                .iter()
                .any(|class| class.has(word))
    };
    task.prose
        .iter()
        .map(String::as_str)
        .filter(is_subject)
        .collect()
}

/// "Can you add …?" and "How about …?" ask for work, for all their question marks. So may the
/// sentence after a question.
fn is_enquiry(task: &Task) -> bool {
    let prose = &task.prose;
    let asks_for_work = task.has_courtesy
        || [BUILD, GOAL, HEDGE, SETTING]
            .iter()
            .any(|class| class.occurs_in(prose));
    !(PROPOSAL.occurs_in(prose) || task.has_more_sentences)
        && (ENQUIRY.opens(prose).is_some() || task.has_question_mark && !asks_for_work)
}

/// Whether the task is no more than a verb and one noun or name.
fn is_terse(task: &Task) -> bool {
    let words = task.prose.iter().filter(|word| !FILLER.has(word));
    let is_countable = !task
        .prose
        .iter()
        .any(|word| word.starts_with(is_east_asian));
    is_countable && (1..=2).contains(&(words.count() + task.names.len()))
}

fn has_goal(task: &Task) -> bool {
    let prose = &task.prose;
    let compares = |pair: &[String]| matches!(&*pair[0], "more" | "less") && pair[1] != "than";
    GOAL.occurs_in(prose) || prose.windows(2).any(compares)
}
