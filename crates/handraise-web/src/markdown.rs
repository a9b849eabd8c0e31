//! Markdown to HTML that is safe to show, and that hides nothing of what was written.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use ammonia::{Builder, UrlRelative};
use handraise::markdown::Budget;
use handraise::text::printable;
use pulldown_cmark::{
    CodeBlockKind, CowStr, Event, HeadingLevel, Options, Parser, Tag, TagEnd, html,
};

/// Deeper text is shown as it was written: HTML parsers are slow on it, and it has no room to wrap.
const DEEPEST: usize = 32;
const SCHEMES: [&str; 3] = ["http", "https", "mailto"];

/// The second line of defence, after [`render`] has turned raw HTML into text.
static SANITISER: LazyLock<Builder<'static>> = LazyLock::new(|| {
    let tags = "a blockquote br code del em h3 hr li ol p pre strong table tbody td th thead tr ul";
    let attributes = [
        ("a", &["href", "title"][..]),
        ("ol", &["start"]),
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
    if !budget.admit(markdown) {
        return verbatim(markdown);
    }
    let options =
        Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
    let mut events = Vec::new();
    // For each open tag, what to put out when it ends.
    let mut endings = Vec::new();
    for event in Parser::new_ext(markdown, options) {
        match event {
            Event::Start(_) if endings.len() == DEEPEST => return verbatim(markdown),
            Event::Start(tag) => {
                let (start, end) = replace(tag);
                events.push(start);
                endings.push(end);
            }
            Event::End(_) => events.extend(endings.pop()),
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => {
                events.push(Event::Text(shown(&text)));
            }
            Event::Code(code) => events.push(Event::Code(shown(&code))),
            // Models break lines where they mean to.
            Event::SoftBreak => events.push(Event::HardBreak),
            Event::TaskListMarker(done) => {
                events.push(Event::Text(if done { "☑ " } else { "☐ " }.into()));
            }
            other => events.push(other),
        }
    }
    to_html(events)
}

/// As [`render`], but a drawing that has no fence around it keeps its columns.
pub(crate) fn render_preview(markdown: &str, budget: &mut Budget) -> String {
    let is_drawn = |line: &str| {
        line.trim_start().starts_with("+--")
            || line.contains(|c| matches!(c, '\u{2500}'..='\u{259f}'))
    };
    if !markdown.contains("```") && markdown.lines().any(is_drawn) {
        return verbatim(markdown);
    }
    render(markdown, budget)
}

/// The events that start and end a tag.
fn replace(mut tag: Tag<'_>) -> (Event<'_>, Event<'_>) {
    match &mut tag {
        // Loading an image would tell its address, which a model chose, to whoever serves it.
        Tag::Image { dest_url, .. } => return spelled_out("[image: ", "]", dest_url),
        Tag::Link {
            link_type,
            dest_url,
            title,
            ..
        } => {
            let is_email = *link_type == pulldown_cmark::LinkType::Email;
            let scheme = dest_url.split_once(':').map(|(scheme, _)| scheme);
            if !is_email && !scheme.is_some_and(|scheme| SCHEMES.contains(&scheme)) {
                return spelled_out("", "", dest_url);
            }
            *title = shown(dest_url);
        }
        // The page's own outline has the two levels above.
        Tag::Heading { level, .. } => *level = HeadingLevel::H3,
        Tag::HtmlBlock => tag = Tag::CodeBlock(CodeBlockKind::Indented),
        _ => {}
    }
    let end = tag.to_end();
    (Event::Start(tag), Event::End(end))
}

fn spelled_out<'a>(before: &'a str, after: &str, address: &str) -> (Event<'a>, Event<'a>) {
    let end = shown(&format!("{after} ({address})"));
    (Event::Text(before.into()), Event::Text(end))
}

fn shown(text: &str) -> CowStr<'static> {
    printable(text).into_owned().into()
}

fn verbatim(text: &str) -> String {
    to_html(vec![
        Event::Start(Tag::CodeBlock(CodeBlockKind::Indented)),
        Event::Text(shown(text)),
        Event::End(TagEnd::CodeBlock),
    ])
}

fn to_html(events: Vec<Event<'_>>) -> String {
    let mut page = String::new();
    html::push_html(&mut page, events.into_iter());
    // The content security policy allows no inline style.
    for cell in ["<td", "<th"] {
        page = page.replace(
            &format!("{cell} style=\"text-align: "),
            &format!("{cell} align=\""),
        );
    }
    SANITISER.clean(&page).to_string()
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
            r#"<p><a href="https://example.com" title="https://example.com" target="_blank" rel="noopener noreferrer">a</a></p>"#,
        );
    }

    #[test]
    fn direction_overrides_are_spelled_out_even_as_entities() {
        check(
            "a\u{202e}b &#x202e; `\u{1b}`",
            r"<p>a\u{202e}b \u{202e} <code>\u{1b}</code></p>",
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
    fn deep_nesting_is_shown_as_written() {
        let html = render(&format!("{}end", ">".repeat(100_000)));
        assert!(html.starts_with("<pre><code>&gt;&gt;") && html.contains("&gt;end<"));
    }

    #[test]
    fn a_drawing_keeps_its_columns() {
        let drawing = "+--+\n|  |\n+--+";
        assert_eq!(
            render_preview(drawing),
            format!("<pre><code>{drawing}</code></pre>\n")
        );
        assert_eq!(render_preview("*a*"), "<p><em>a</em></p>\n");
    }
}
