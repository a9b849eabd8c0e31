//! Which commands only read. A program that is not listed here does not.

use super::parse::{Word, pipeline};

/// Programs with no option that writes a file or runs another program.
const ALWAYS: &[&str] = &[
    "basename",
    "cat",
    "cksum",
    "cmp",
    "column",
    "comm",
    "cut",
    "df",
    "diff",
    "dirname",
    "du",
    "echo",
    "egrep",
    "false",
    "fgrep",
    "fold",
    "grep",
    "head",
    "id",
    "jq",
    "ls",
    "md5sum",
    "nl",
    "od",
    "paste",
    "pwd",
    "readlink",
    "realpath",
    "rev",
    "seq",
    "sha1sum",
    "sha256sum",
    "stat",
    "strings",
    "tac",
    "tail",
    "tr",
    "true",
    "uname",
    "wc",
    "which",
    "whoami",
];

const FIND_ACTIONS: &[&str] = &["-exec", "-ok", "-delete", "-fprint", "-fls"];

const GIT_READERS: &[&str] = &[
    "blame",
    "cat-file",
    "describe",
    "diff",
    "grep",
    "log",
    "ls-files",
    "ls-tree",
    "merge-base",
    "rev-list",
    "rev-parse",
    "shortlog",
    "show",
    "show-ref",
    "status",
];

/// Whether `line` is one command, or one pipeline of commands, that only reads.
pub(crate) fn is_read_only(line: &str) -> bool {
    is_within(line, &[])
}

/// Whether each command of the pipeline only reads, or starts with the words of an `allowed` one.
pub(crate) fn is_within(line: &str, allowed: &[String]) -> bool {
    let prefixes: Vec<Vec<Word>> = allowed.iter().filter_map(|entry| prefix(entry)).collect();
    pipeline(line).is_some_and(|commands| {
        commands.iter().all(|command| {
            only_reads(command) || prefixes.iter().any(|prefix| command.starts_with(prefix))
        })
    })
}

/// Whether `entry` can stand in a list of allowed commands.
pub(crate) fn is_prefix(entry: &str) -> bool {
    prefix(entry).is_some()
}

fn prefix(entry: &str) -> Option<Vec<Word>> {
    let [words] = <[_; 1]>::try_from(pipeline(entry)?).ok()?;
    words.iter().all(|word| !word.is_glob).then_some(words)
}

fn only_reads(command: &[Word]) -> bool {
    let Some((program, words)) = command.split_first() else {
        return false;
    };
    if ALWAYS.contains(&program.text.as_str()) {
        return true;
    }
    // The agent can create a file named `--output=x`, and a glob would make an option of it.
    let could_be_option = |word: &Word| word.is_glob && word.text.starts_with(['*', '?', '[', '-']);
    if words.iter().any(could_be_option) {
        return false;
    }
    let has_glob = words.iter().any(|word| word.is_glob);
    let arguments: Vec<&str> = words.iter().map(|word| word.text.as_str()).collect();
    let without = |short, long| !has_option(&arguments, short, long);
    match program.text.as_str() {
        "find" => !arguments.iter().any(|argument| {
            FIND_ACTIONS
                .iter()
                .any(|action| argument.starts_with(action))
        }),
        "rg" => without("z", &["pre", "hostname-bin", "search-zip"]),
        "sort" => without("oT", &["output", "compress-program", "temporary-directory"]),
        "tree" => without("oR", &[]),
        "file" => without("CzZ", &["compile", "uncompress", "uncompress-noreport"]),
        // A second operand is a file to write.
        "uniq" => {
            let mut rest = arguments.iter().skip_while(|argument| is_flag(argument));
            !has_glob && rest.nth(1).is_none()
        }
        "sed" => matches!(arguments.as_slice(), ["-n", script, files @ ..]
            if prints_lines(script) && !files.iter().any(|file| file.starts_with('-'))),
        "git" => git_only_reads(&arguments),
        _ => false,
    }
}

fn git_only_reads(arguments: &[&str]) -> bool {
    let lists = |flags: &[&str]| {
        let listing = [
            "-a",
            "-r",
            "-v",
            "-vv",
            "-l",
            "--all",
            "--list",
            "--show-current",
        ];
        flags.iter().all(|flag| listing.contains(flag))
    };
    match arguments {
        ["--no-pager", rest @ ..] => git_only_reads(rest),
        ["branch", flags @ ..] => lists(flags),
        ["tag"] | ["tag", "-l" | "--list"] | ["remote"] | ["remote", "-v"] | ["stash", "list"] => {
            true
        }
        [command, rest @ ..] => {
            let acting = ["output", "ext-diff", "open-files-in-pager", "help"];
            GIT_READERS.contains(command) && !has_option(rest, "O", &acting)
        }
        [] => false,
    }
}

fn is_flag(argument: &str) -> bool {
    argument.starts_with('-') && !matches!(argument, "-" | "--")
}

/// Finds a short option inside a cluster too, and a long one by any abbreviation.
fn has_option(arguments: &[&str], short: &str, long: &[&str]) -> bool {
    let mut flags = arguments.iter().filter(|argument| is_flag(argument));
    flags.any(|flag| match flag.strip_prefix("--") {
        Some(option) => {
            let name = option.split('=').next().unwrap_or(option);
            long.iter().any(|long| long.starts_with(name))
        }
        None => flag.contains(|c| short.contains(c)),
    })
}

/// A script such as `10,20p`.
fn prints_lines(script: &str) -> bool {
    let range = script.strip_suffix('p');
    range.is_some_and(|range| {
        range
            .chars()
            .all(|c| c.is_ascii_digit() || ",$".contains(c))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// One command a line, under `# read-only` or `# not read-only`.
    const CASES: &str = include_str!("commands.txt");

    #[test]
    fn commands_are_told_apart() {
        let mut expected = true;
        let mut wrong = Vec::new();
        for line in CASES.lines() {
            match line {
                "# read-only" => expected = true,
                "# not read-only" => expected = false,
                _ if is_read_only(&line.replace('⏎', "\n")) != expected => wrong.push(line),
                _ => {}
            }
        }
        assert_eq!(wrong, [""; 0]);
    }

    #[test]
    fn an_allowed_command_matches_whole_words_and_carries_nothing_else() {
        let allowed = ["cargo test".to_owned()];
        for line in ["cargo test", "cargo  'test' -p x", "cargo test | tail -5"] {
            assert!(is_within(line, &allowed), "{line}");
        }
        for line in [
            "cargo testify",
            "cargo",
            "cargo test; rm x",
            "cargo test && rm x",
            "cargo test | sh",
            "cargo test $(rm x)",
            "cargo test > x",
            "RUSTC=x cargo test",
        ] {
            assert!(!is_within(line, &allowed), "{line}");
        }
    }
}
