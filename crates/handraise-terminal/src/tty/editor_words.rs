//! Reads `$EDITOR` on Windows, where there is no one shell to leave that to.

use std::path::Path;

/// Gives the program and its arguments. Either kind of quote keeps a word together, and a backslash
/// is part of a path. A file's whole path needs no quotes.
pub(super) fn split(line: &str) -> (String, Vec<String>) {
    if Path::new(line).is_file() {
        return (line.to_owned(), Vec::new());
    }
    let (mut words, mut word, mut quote) = (Vec::new(), None::<String>, None);
    for letter in line.chars() {
        match quote {
            Some(open) if letter == open => quote = None,
            None if letter.is_whitespace() => words.extend(word.take()),
            // Within a word, a single quote is an apostrophe.
            None if letter == '"' || letter == '\'' && word.is_none() => {
                quote = Some(letter);
                word.get_or_insert_default();
            }
            _ => word.get_or_insert_default().push(letter),
        }
    }
    let mut words = words.into_iter().chain(word);
    (words.next().unwrap_or_default(), words.collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(line: &str, words: &[&str]) {
        let (program, arguments) = split(line);
        assert_eq!([vec![program], arguments].concat(), words);
    }

    #[test]
    fn an_editor_may_have_arguments_and_quotes() {
        check("code  --wait", &["code", "--wait"]);
        check(r#""C:\My Apps\ed.exe" -w"#, &[r"C:\My Apps\ed.exe", "-w"]);
        check(
            "'C:/My Apps/ed.exe' -a ''",
            &["C:/My Apps/ed.exe", "-a", ""],
        );
        check(r#"C:\O'Neil\ed --as="a b""#, &[r"C:\O'Neil\ed", "--as=a b"]);
    }

    #[test]
    fn the_path_of_a_file_is_one_word() {
        let file = tempfile::NamedTempFile::with_prefix("my editor").unwrap();
        let path = file.path().to_str().unwrap();
        check(path, &[path]);
    }
}
