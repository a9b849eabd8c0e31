//! Markdown to HTML that is safe to show, and that hides nothing of what was written.

use std::collections::{HashMap, HashSet};
use std::fmt::Write as _;
use std::sync::LazyLock;

use ammonia::{Builder, UrlRelative};
use handraise::markdown::{Align, Block, Budget, Inline, Item, read, read_preview};
use handraise::text::printable;

const SCHEMES: [&str; 3] = ["http", "https", "mailto"];

/// The second line of defence, after all that a model wrote has been escaped.
static SANITISER: LazyLock<Builder<'static>> = LazyLock::new(|| {
    let tags = "a blockquote br code del em h3 hr li ol p pre strong table tbody td th thead tr ul";
    let attributes = [
        ("a", &["href", "title"][..]),
        ("ol", &["start"]),
        ("li", &["value"]),
        ("td", &["align"]),
        ("th", &["align"]),
    ];
    let attributes = attributes.map(|(tag, names)| (tag, names.iter().copied().collect()));
    let mut builder = Builder::empty();
    builder
        .tags(tags.split(' ').collect())
        .generic_attributes(HashSet::new())
        .tag_attributes(HashMap::from(attributes))
        .allowed_classes(HashMap::from([("code", HashSet::from(["language-diff"]))]))
        .url_schemes(SCHEMES.into())
        .url_relative(UrlRelative::Deny)
        .link_rel(Some("noopener noreferrer"))
        .set_tag_attribute_value("a", "target", "_blank");
    builder
});

pub(crate) fn render(markdown: &str, budget: &mut Budget) -> String {
    to_html(read(markdown, budget), markdown)
}

pub(crate) fn render_preview(markdown: &str, budget: &mut Budget) -> String {
    to_html(read_preview(markdown, budget), markdown)
}

fn to_html(blocks: Option<Vec<Block>>, source: &str) -> String {
    let as_written = || vec![Block::Verbatim(printable(source).into_owned())];
    let mut html = Html::default();
    for block in &blocks.unwrap_or_else(as_written) {
        html.block(block);
        html.0.push('\n');
    }
    SANITISER.clean(&html.0).to_string()
}

/// It adds no white space inside a block, so a page can show all that is there.
#[derive(Default)]
struct Html(String);

impl Html {
    fn block(&mut self, block: &Block) {
        match block {
            Block::Paragraph(text) => self.element("p", &[], |html| html.inlines(text)),
            // The page's own outline has the two levels above.
            Block::Heading(text) => self.element("h3", &[], |html| html.inlines(text)),
            Block::Quote(blocks) => self.element("blockquote", &[], |html| html.blocks(blocks)),
            Block::List(items) => self.list(items),
            Block::Table { columns, rows } => self.table(columns, rows),
            Block::Verbatim(lines) => self.code_block(None, lines),
            Block::Diff(lines) => self.code_block(Some(("class", "language-diff")), lines),
            Block::Rule => self.0.push_str("<hr>"),
        }
    }

    fn blocks(&mut self, blocks: &[Block]) {
        blocks.iter().for_each(|block| self.block(block));
    }

    fn code_block(&mut self, class: Option<(&str, &str)>, lines: &str) {
        self.element("pre", &[], |html| {
            html.element("code", class.as_slice(), |html| html.text(lines))
        });
    }

    /// An item that does not count on from the one before it says its own number.
    fn list(&mut self, items: &[Item]) {
        let number = |item: &Item| item.marker.strip_suffix(['.', ')'])?.parse::<u64>().ok();
        let first = items.first().and_then(number);
        let start = first.filter(|first| *first != 1).map(|it| it.to_string());
        let start = start.as_deref().map(|start| ("start", start));
        self.element(
            if first.is_some() { "ol" } else { "ul" },
            start.as_slice(),
            |html| {
                let mut expected = first;
                for item in items {
                    let value = number(item)
                        .filter(|it| Some(*it) != expected)
                        .map(|it| it.to_string());
                    let value = value.as_deref().map(|value| ("value", value));
                    html.element("li", value.as_slice(), |html| html.item(&item.blocks));
                    expected = number(item).map(|number| number + 1);
                }
            },
        );
    }

    fn item(&mut self, blocks: &[Block]) {
        let [Block::Paragraph(text), rest @ ..] = blocks else {
            return self.blocks(blocks);
        };
        let start = self.0.len();
        self.inlines(text);
        for (written, drawn) in [("[ ] ", "☐ "), ("[x] ", "☑ "), ("[X] ", "☑ ")] {
            if self.0[start..].starts_with(written) {
                self.0.replace_range(start..start + written.len(), drawn);
            }
        }
        self.blocks(rest);
    }

    fn table(&mut self, columns: &[Option<Align>], rows: &[Vec<Vec<Inline>>]) {
        let (head, body) = rows.split_at(rows.len().min(1));
        self.element("table", &[], |html| {
            for (part, cell, rows) in [("thead", "th", head), ("tbody", "td", body)] {
                html.element(part, &[], |html| {
                    for row in rows {
                        html.element("tr", &[], |html| html.cells(cell, columns, row));
                    }
                });
            }
        });
    }

    fn cells(&mut self, tag: &str, columns: &[Option<Align>], row: &[Vec<Inline>]) {
        for (cell, column) in row.iter().zip(columns) {
            // The content security policy allows no inline style.
            let align = column.map(|align| match align {
                Align::Left => ("align", "left"),
                Align::Center => ("align", "center"),
                Align::Right => ("align", "right"),
            });
            self.element(tag, align.as_slice(), |html| html.inlines(cell));
        }
    }

    fn inlines(&mut self, inlines: &[Inline]) {
        for inline in inlines {
            match inline {
                // Models break lines where they mean to.
                Inline::Text(text) => self.0.push_str(&escaped(text).replace('\n', "<br>")),
                Inline::Code(code) => self.element("code", &[], |html| html.text(code)),
                Inline::Emphasis(text) => self.element("em", &[], |html| html.inlines(text)),
                Inline::Strong(text) => self.element("strong", &[], |html| html.inlines(text)),
                Inline::Struck(text) => self.element("del", &[], |html| html.inlines(text)),
                Inline::Link { label, address } => {
                    let attributes = [("href", &**address), ("title", address)];
                    self.element("a", &attributes, |html| html.inlines(label));
                }
            }
        }
    }

    fn element(&mut self, tag: &str, attributes: &[(&str, &str)], fill: impl FnOnce(&mut Self)) {
        let _ = write!(self.0, "<{tag}");
        for (name, value) in attributes {
            let _ = write!(self.0, " {name}=\"{}\"", escaped(value));
        }
        self.0.push('>');
        fill(self);
        let _ = write!(self.0, "</{tag}>");
    }

    fn text(&mut self, text: &str) {
        self.0.push_str(&escaped(text));
    }
}

fn escaped(text: &str) -> String {
    (text.replace('&', "&amp;").replace('<', "&lt;")).replace('"', "&quot;")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn render(markdown: &str) -> String {
        super::render(markdown, &mut Budget::default())
    }

    fn render_preview(markdown: &str) -> String {
        super::render_preview(markdown, &mut Budget::default())
    }

    #[track_caller]
    fn check(markdown: &str, html: &str) {
        assert_eq!(render(markdown).replace('\n', ""), html);
    }

    #[test]
    fn html_is_shown_as_text() {
        check(
            "a Vec<String> <b>b</b>",
            "<p>a Vec&lt;String&gt; &lt;b&gt;b&lt;/b&gt;</p>",
        );
        check(
            "<script>x()</script>",
            "<pre><code>&lt;script&gt;x()&lt;/script&gt;</code></pre>",
        );
        check(
            "<!-- and drop it -->",
            "<pre><code>&lt;!-- and drop it --&gt;</code></pre>",
        );
    }

    #[test]
    fn images_are_named_and_never_loaded() {
        check(
            "![a](https://example.com/?k)",
            "<p>[image: a] (https://example.com/?k)</p>",
        );
    }

    #[test]
    fn only_web_and_mail_links_can_be_followed() {
        check("[a](javascript:x())", "<p>a (javascript:x())</p>");
        check("[a](/v1/requests)", "<p>a (/v1/requests)</p>");
        check("[a](//example.com)", "<p>a (//example.com)</p>");
        check(
            "[a](https://example.com \"elsewhere\")",
            r#"<p><a href="https://example.com" title="https://example.com" target="_blank" rel="noopener noreferrer">a</a> "elsewhere"</p>"#,
        );
    }

    #[test]
    fn direction_overrides_are_spelled_out_and_entities_make_none() {
        check(
            "a\u{202e}b &#x202e; `\u{1b}`",
            r"<p>a\u{202e}b &amp;#x202e; <code>\u{1b}</code></p>",
        );
    }

    #[test]
    fn tables_keep_their_alignment() {
        check(
            "|n|\n|-:|\n|1|",
            r#"<table><thead><tr><th align="right">n</th></tr></thead><tbody><tr><td align="right">1</td></tr></tbody></table>"#,
        );
    }

    #[test]
    fn a_command_and_a_cell_lose_nothing() {
        let command = "rm -rf src/__pycache__ *.tmp *.log";
        check(command, &format!("<p>{command}</p>"));
        check(
            "|a|b|\n|-|-|\n|`x | y`|last|",
            "<table><thead><tr><th>a</th><th>b</th></tr></thead><tbody><tr><td><code>x | y</code></td><td>last</td></tr></tbody></table>",
        );
    }

    #[test]
    fn a_diff_is_marked_for_its_colours() {
        for diff in [
            "- a\n+ b\n",
            "```patch\n- a\n+ b\n```",
            "```udiff\n- a\n+ b\n```",
        ] {
            let html = "<pre><code class=\"language-diff\">- a\n+ b\n</code></pre>\n";
            assert_eq!(render_preview(diff), html);
        }
    }

    #[test]
    fn lists_keep_their_numbers_and_ticks() {
        check(
            "2. a\n3. b\n   c\n7. d",
            r#"<ol start="2"><li>a</li><li>b<br>c</li><li value="7">d</li></ol>"#,
        );
        check("- [x] a\n- [ ] b", "<ul><li>☑ a</li><li>☐ b</li></ul>");
    }

    #[test]
    fn deep_nesting_is_shown_as_written() {
        let html = render(&format!("{}end", "> ".repeat(100_000)));
        assert!(html.starts_with("<pre><code>&gt; &gt;") && html.contains("&gt; end<"));
    }

    #[test]
    fn a_drawing_keeps_its_columns() {
        let drawing = "+--+\n|  |\n+--+";
        assert_eq!(
            render_preview(drawing),
            format!("<pre><code>{drawing}</code></pre>\n")
        );
        assert_eq!(render_preview("*a*"), "<p><em>*a*</em></p>\n");
    }
}
