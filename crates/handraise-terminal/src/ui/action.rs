//! An action in colours.

use handraise::{Action, LineKind};
use ratatui::text::Span;

use super::text::{Break, Margin, Page};
use super::theme;

pub(crate) fn render(page: &mut Page, action: &Action) {
    let margin = Margin {
        first: Vec::new(),
        rest: vec![Span::styled("↪ ", theme::QUIET)],
    };
    for line in action.lines() {
        let style = match line.kind {
            LineKind::Heading => theme::STRONG,
            LineKind::Command => theme::CODE,
            LineKind::Added => theme::CHOSEN,
            LineKind::Removed | LineKind::Warning => theme::ALERT,
            _ => theme::PLAIN,
        };
        // To a shell and to a makefile, a tab is not the same as spaces.
        let text = Span::styled(line.text.replace('\t', "⇥   "), style);
        page.wrap(&margin, &[text], Break::Anywhere);
    }
}
