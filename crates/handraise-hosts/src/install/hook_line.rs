//! The line that a host gives to a shell to run our hook.

/// A line for a shell, and which shell it needs.
pub(crate) struct HookLine {
    pub(crate) text: String,
    /// Whether only PowerShell can read it.
    pub(crate) needs_powershell: bool,
}

/// What a line must run.
pub(super) struct Hook<'a> {
    pub(super) program: &'a str,
    /// The value for `HANDRAISE_HOME`.
    pub(super) home: Option<&'a str>,
    pub(super) host: &'a str,
}

impl Hook<'_> {
    pub(super) fn line(&self) -> HookLine {
        match cfg!(windows) {
            true => self.on_windows(),
            false => self.on_unix(),
        }
    }

    fn on_unix(&self) -> HookLine {
        let home = self.home.map(posix_word);
        let prefix = home.map_or(String::new(), |home| format!("HANDRAISE_HOME={home} "));
        HookLine {
            text: format!("{prefix}{} hook {}", posix_word(self.program), self.host),
            needs_powershell: false,
        }
    }

    /// A host may use Git Bash, PowerShell or cmd. All three read a bare path with forward slashes,
    /// but they share no way to quote one or to set a variable. Each host can use PowerShell.
    ///
    /// Claude Code is told to use PowerShell where a line needs it, and Gemini CLI always does.
    /// Codex uses its session's shell, so with another shell it needs a bare path. A path on a
    /// network share, or one of over 260 characters, starts with `\\?\`, which a host may refuse.
    fn on_windows(&self) -> HookLine {
        let bare = self.program.replace('\\', "/");
        let is_bare = (bare.split_once(":/")).is_some_and(|(_, path)| is_plain(path, "/._-@"));
        let needs_powershell = !is_bare || self.home.is_some();
        let program = match needs_powershell {
            true => format!("& {}", powershell_word(self.program)),
            false => bare,
        };
        let set = |home| format!("$env:HANDRAISE_HOME = {}; ", powershell_word(home));
        let prefix = self.home.map(set).unwrap_or_default();
        HookLine {
            text: format!("{prefix}{program} hook {}", self.host),
            needs_powershell,
        }
    }
}

fn is_plain(word: &str, marks: &str) -> bool {
    (word.chars()).all(|c| c.is_ascii_alphanumeric() || marks.contains(c))
}

fn posix_word(word: &str) -> String {
    match is_plain(word, "/._-") {
        true => word.to_owned(),
        false => format!("'{}'", word.replace('\'', r"'\''")),
    }
}

/// PowerShell takes the curly single quotes for straight ones, so each of them is doubled too.
fn powershell_word(word: &str) -> String {
    let double = |word: String, quote: char| word.replace(quote, &format!("{quote}{quote}"));
    format!("'{}'", "'‘’‚‛".chars().fold(word.to_owned(), double))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(program: &str, home: Option<&str>, text: &str, needs_powershell: bool) {
        let host = "codex";
        let line = Hook {
            program,
            home,
            host,
        }
        .on_windows();
        assert_eq!(
            (&*line.text, line.needs_powershell),
            (text, needs_powershell)
        );
    }

    #[test]
    fn a_plain_windows_path_is_written_for_every_shell() {
        let line = "C:/Users/ada/.local/bin/handraise.exe hook codex";
        check(r"C:\Users\ada\.local\bin\handraise.exe", None, line, false);
    }

    #[test]
    fn any_other_windows_line_is_quoted_for_powershell() {
        let line = r"& 'C:\Users\Ada O''Neil’’s $x\handraise.exe' hook codex";
        check(r"C:\Users\Ada O'Neil’s $x\handraise.exe", None, line, true);
        let line = r"& '\\nas\bin\handraise.exe' hook codex";
        check(r"\\nas\bin\handraise.exe", None, line, true);
        let line = r"$env:HANDRAISE_HOME = 'D:\my inbox'; & 'C:\handraise.exe' hook codex";
        check(r"C:\handraise.exe", Some(r"D:\my inbox"), line, true);
    }
}
