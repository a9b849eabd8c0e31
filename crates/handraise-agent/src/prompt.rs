//! The system prompt: a pure function of the folder, the tools and `AGENTS.md`.

use std::path::Path;

use handraise::{Dialect, ToolDefinition};

use crate::tools::ASK_USER;

const MAX_INSTRUCTION_BYTES: usize = 32 * 1024;

const WITHOUT_ASKING: &str = "# Handling Ambiguity

You cannot ask the user anything. When a task can be done in several ways, search the project, take \
the way that fits it best and is easiest to undo, and end your last reply with the heading \
\"Assumptions\" and a list of the choices that you made.
";

pub(crate) fn system(
    folder: &Path,
    tools: &[ToolDefinition],
    instructions: Option<&str>,
) -> String {
    let names: Vec<&str> = tools.iter().map(|tool| tool.name.as_str()).collect();
    let mut prompt = format!(
        "You are a coding agent in the folder {}. Write paths relative to it.\n\
         Your tools: {}. Read a file before you change it, and keep to the task. \
         When it is done, reply in a few words with no tool call.\n\n",
        dunce::simplified(folder).display(),
        names.join(", ")
    );
    if names.contains(&ASK_USER) {
        prompt += &Dialect::Vercel.ambiguity_prompt();
    } else {
        prompt += WITHOUT_ASKING;
    }
    if let Some(text) = instructions.map(str::trim).filter(|text| !text.is_empty()) {
        let shown = &text[..text.floor_char_boundary(MAX_INSTRUCTION_BYTES)];
        prompt += &format!("\n# Project Instructions (AGENTS.md)\n\n{shown}\n");
        if shown.len() < text.len() {
            prompt += "[Cut: read AGENTS.md for the rest.]\n";
        }
    }
    prompt
}
