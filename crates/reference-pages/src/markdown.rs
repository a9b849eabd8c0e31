//! The blocks of a page. Each ends in a blank line, so that blocks can be put end to end.

pub(crate) fn heading(level: usize, text: &str) -> String {
    format!("{} {text}\n\n", "#".repeat(level))
}

pub(crate) fn paragraph(text: &str) -> String {
    format!("{}\n\n", text.trim())
}

pub(crate) fn code(language: &str, text: &str) -> String {
    let lines: Vec<_> = text.trim_end().lines().map(str::trim_end).collect();
    format!("```{language}\n{}\n```\n\n", lines.join("\n"))
}

pub(crate) fn table<const N: usize>(
    columns: [&str; N],
    rows: impl IntoIterator<Item = [String; N]>,
) -> String {
    let mut table = format!("| {} |\n|{}\n", columns.join(" | "), "---|".repeat(N));
    for row in rows {
        table += &format!("| {} |\n", row.map(|text| cell(&text)).join(" | "));
    }
    table + "\n"
}

/// A cell cannot hold a line end or a bare `|`.
fn cell(text: &str) -> String {
    let words: Vec<_> = text.split_whitespace().collect();
    words.join(" ").replace('|', r"\|")
}
