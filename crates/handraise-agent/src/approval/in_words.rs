//! An action told in a request's own words, as release 0.1.0 did. A handler that was written for
//! that release shows nothing else, and a run that it paused finds its request only by these words.

use handraise::Request;
use handraise::text::{fenced, printable};

use super::WHY_GIT;
use crate::tools::FileAction;

pub(super) fn command(request: &mut Request, line: &str) {
    request.context = Some(format!("The agent wants to run:\n\n{}", block(line)));
    if line.len() <= 200 && !line.contains(['\n', '`']) {
        request.questions[0].question = format!("Run `{}`?", printable(line));
    }
}

pub(super) fn git_edit(request: &mut Request, file: &FileAction) {
    let change = match file {
        FileAction::Edit(edit) => {
            let which = if edit.replace_all {
                "every match of"
            } else {
                "this text"
            };
            let (old, new) = (block(&edit.old), block(&edit.new));
            format!("replace {which}:\n\n{old}\n\nwith:\n\n{new}")
        }
        FileAction::Write(write) => format!("write:\n\n{}", block(&write.content)),
        FileAction::Read(_) | FileAction::Grep(_) => return,
    };
    let path = block(file.changed_path().unwrap_or_default());
    request.context = Some(format!(
        "{WHY_GIT} In\n\n{path}\n\nthe agent wants to {change}"
    ));
}

fn block(text: &str) -> String {
    fenced(&printable(text))
}
