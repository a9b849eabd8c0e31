//! Reads a command line as one pipeline of plain commands, or not at all.

use std::iter::Peekable;
use std::str::Chars;

use tree_sitter::{Node, Parser};

/// One argument, as the program gets it.
#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct Word {
    pub(super) text: String,
    /// The shell may put file names in its place.
    pub(super) is_glob: bool,
}

/// The words of each command in the pipeline. `None` for anything else: chaining, substitution,
/// variables, redirection, grouping, or bad syntax.
pub(super) fn pipeline(line: &str) -> Option<Vec<Vec<Word>>> {
    let line = line.trim_matches([' ', '\t', '\n']);
    if line
        .chars()
        .any(|c| c != ' ' && c != '\t' && (c.is_control() || c.is_whitespace()))
    {
        return None;
    }
    let mut parser = Parser::new();
    parser
        .set_language(&tree_sitter_bash::LANGUAGE.into())
        .ok()?;
    let tree = parser.parse(line, None)?;
    let root = tree.root_node();
    let statement = root
        .child(0)
        .filter(|_| root.child_count() == 1 && !root.has_error())?;
    let nodes = match statement.kind() {
        "pipeline" => children(statement),
        _ => vec![statement],
    };
    let (mut commands, mut end) = (Vec::new(), 0);
    for node in nodes {
        // The grammar skips a few characters that the shell does not.
        if !line
            .get(end..node.start_byte())?
            .trim_matches([' ', '\t'])
            .is_empty()
        {
            return None;
        }
        end = node.end_byte();
        match node.kind() {
            "|" => {}
            "command" if children(node).iter().all(is_plain) => {
                commands.push(words(line.get(node.byte_range())?)?);
            }
            _ => return None,
        }
    }
    (end == line.len()).then_some(commands)
}

fn children(node: Node<'_>) -> Vec<Node<'_>> {
    node.children(&mut node.walk()).collect()
}

fn is_plain(node: &Node<'_>) -> bool {
    match node.kind() {
        "word" | "number" | "raw_string" | "string_content" | "\"" | "$" => true,
        "command_name" | "concatenation" | "string" => children(*node).iter().all(is_plain),
        _ => false,
    }
}

/// Removes quotes as the shell does. It refuses what the shell would expand or act on, so a place
/// where the grammar and the shell disagree is still refused.
fn words(command: &str) -> Option<Vec<Word>> {
    let mut chars = command.chars().peekable();
    let mut words = Vec::new();
    let mut current: Option<Word> = None;
    while let Some(c) = chars.next() {
        if c == ' ' || c == '\t' {
            words.extend(current.take());
            continue;
        }
        let word = current.get_or_insert_default();
        match c {
            '\\' => word.text.push(chars.next()?),
            '\'' => loop {
                match chars.next()? {
                    '\'' => break,
                    c => word.text.push(c),
                }
            },
            '"' => double_quoted(&mut chars, &mut word.text)?,
            '$' | '`' | '{' | '}' | '(' | ')' | '<' | '>' | ';' | '&' | '|' => return None,
            '#' if word.text.is_empty() => return None,
            _ => {
                word.is_glob |= matches!(c, '*' | '?' | '[');
                word.text.push(c);
            }
        }
    }
    words.extend(current);
    (!words.is_empty()).then_some(words)
}

fn double_quoted(chars: &mut Peekable<Chars<'_>>, text: &mut String) -> Option<()> {
    loop {
        match chars.next()? {
            '"' => return Some(()),
            '`' => return None,
            '$' if !matches!(chars.peek(), Some('"' | '|' | ')' | ' ')) => return None,
            '\\' => text.push(chars.next_if(|c| "$`\"\\".contains(*c)).unwrap_or('\\')),
            c => text.push(c),
        }
    }
}
