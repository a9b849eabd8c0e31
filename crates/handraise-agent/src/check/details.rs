//! What a task spells out: paths, identifiers and values.

/// A pasted log can hold thousands of names, and each is looked for in the project.
const MAX_NAMES: usize = 30;
const MAX_NAME_BYTES: usize = 120;

#[derive(Debug, Default)]
pub(super) struct Details {
    /// The first and the last paths and identifiers, each once.
    pub(super) names: Vec<String>,
    /// Whether there is a number or a quotation.
    pub(super) has_value: bool,
}

impl Details {
    pub(super) fn of(task: &str) -> Self {
        let mut details = Self {
            has_value: task.contains(['"', '“', '«', '「']),
            ..Self::default()
        };
        let prose = task.split_whitespace().filter(|word| !word.contains("://"));
        let is_part = |c: char| c.is_ascii_alphanumeric() || "_-./".contains(c);
        for token in prose.flat_map(|word| word.split(|c| !is_part(c))) {
            let token = token.trim_end_matches(['.', '-']);
            if token.starts_with(|c: char| c.is_ascii_digit()) {
                details.has_value = true;
            } else if is_name(token) && !details.names.iter().any(|known| known == token) {
                if details.names.len() == MAX_NAMES {
                    details.names.remove(MAX_NAMES / 2);
                }
                details.names.push(token.to_owned());
            }
        }
        details
    }
}

/// The line of `file` that a task names, as in "line 42" or "auth.ts:42", if it names just one.
pub(super) fn line_of(task: &str, file: &str) -> Option<usize> {
    let task = task.to_lowercase();
    let marks = ["line ".to_owned(), format!("{}:", file.to_lowercase())];
    let found = marks.iter().flat_map(|mark| task.match_indices(mark));
    let mut lines = found.filter_map(|(at, mark)| {
        let starts_word = !task[..at].ends_with(|c: char| c.is_ascii_alphabetic());
        let rest = starts_word.then_some(&task[at + mark.len()..])?;
        let digits = rest.split(|c: char| !c.is_ascii_digit()).next()?;
        digits.parse::<usize>().ok()
    });
    let first = lines.next()?;
    lines.all(|other| other == first).then_some(first)
}

/// A path, or an identifier in camel case or snake case. `CI/CD`, `e.g` and `v1.2` are prose.
fn is_name(token: &str) -> bool {
    let has_hump = token.starts_with(|c: char| c.is_ascii_lowercase())
        && token.contains(|c: char| c.is_ascii_uppercase());
    let has_ending = (token.rsplit_once('.'))
        .is_some_and(|(_, ending)| ending.starts_with(|c: char| c.is_ascii_alphabetic()));
    (4..=MAX_NAME_BYTES).contains(&token.len())
        && token.contains(|c: char| c.is_ascii_alphabetic())
        && (has_hump || has_ending || token.contains('_'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_counts_only_where_there_is_one() {
        for (task, line) in [
            ("Guard Line 42 of a.ts", Some(42)),
            ("Guard line 7 (a.ts:7:13), in line with the rest", Some(7)),
            ("Swap line 3 and line 4 of a.ts", None),
            ("Delete lines 3 to 9 of a.ts", None),
            ("Set the port to 80 in a.ts", None),
            ("Make the deadline 30 in a.ts, as in data.ts:9", None),
        ] {
            assert_eq!(line_of(task, "a.ts"), line, "{task}");
        }
    }

    #[test]
    fn names_and_values_are_told_from_prose() {
        let cases: [(&str, &[&str], bool); 8] = [
            ("Please, could you tidy `a.py`?", &["a.py"], false),
            (
                "Guard loadAll() (lib/x.rb:7).",
                &["loadAll", "lib/x.rb"],
                true,
            ),
            ("Add CI/CD for iOS, e.g. as in v1.2...", &[], false),
            ("See https://example.com/a.html", &[], false),
            (
                "Swap MAX_A and max_b. MAX_A is old.",
                &["MAX_A", "max_b"],
                false,
            ),
            ("把a.toml改成8", &["a.toml"], true),
            ("Say \"hello\"", &[], true),
            ("", &[], false),
        ];
        for (task, names, has_value) in cases {
            let details = Details::of(task);
            assert_eq!(details.names, names, "{task}");
            assert_eq!(details.has_value, has_value, "{task}");
        }
    }
}
