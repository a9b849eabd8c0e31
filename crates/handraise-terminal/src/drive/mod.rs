//! The loop that joins a screen to the terminal and the inbox. It waits for neither: whatever
//! needs the inbox runs beside it, and comes back as an update.

mod drafts;
pub(crate) mod feed;
pub(crate) mod files;
pub(crate) mod link;
mod outside;
pub(crate) mod store;

use std::io;
use std::pin::pin;
use std::time::{Duration, Instant};

use futures_util::future::{BoxFuture, OptionFuture};
use futures_util::stream::FuturesUnordered;
use futures_util::{FutureExt, StreamExt};
use tokio::time::{sleep, sleep_until, timeout};

use self::feed::Scope;
use self::link::Link;
use self::outside::{EditorNews, OutsideEditor};
use crate::tty::{Extent, Tty};
use crate::ui::held::HeldEnter;
use crate::ui::input::{Input, Key, recognise_paste};
use crate::ui::{Canvas, at_most};
use crate::view::{Effect, Update, View};
use crate::{Ending, Terminal};

/// How long the first frame waits for the first read, so that no empty screen flashes up.
const FIRST_READ: Duration = Duration::from_millis(200);
/// How long an answer that is on its way may hold up the end.
const LAST_SEND: Duration = Duration::from_secs(3);
/// Updates are gathered for this long, so that a flood of them costs few frames.
const FRAME: Duration = Duration::from_millis(4);

struct Driver<'a, V> {
    terminal: &'a Terminal,
    view: &'a mut V,
    tty: Tty,
    extent: Extent,
    link: Link,
    calls: FuturesUnordered<BoxFuture<'a, Vec<Update>>>,
    /// Apart from the calls, because a new search ends the one before.
    search: Option<BoxFuture<'a, Vec<Update>>>,
    editor: Option<OutsideEditor>,
    enter: HeldEnter,
}

/// Shows `view` until it ends, or `time_up` or `stop` does, then leaves its `trace` on the
/// terminal. Only `stop` closes the person's own editor.
pub(crate) async fn run<V: View>(
    terminal: &Terminal,
    view: &mut V,
    scope: Scope,
    time_up: impl Future<Output = ()>,
    stop: impl Future<Output = ()>,
    trace: impl FnOnce(&V) -> String,
) -> io::Result<Ending> {
    let extent = if matches!(scope, Scope::Pending) {
        Extent::Whole
    } else {
        Extent::Inline
    };
    let link = Link::start(terminal, scope);
    let tty = Tty::open(extent, &terminal.options)?;
    let mut driver = Driver {
        terminal,
        view,
        tty,
        extent,
        link,
        calls: FuturesUnordered::new(),
        search: None,
        editor: None,
        enter: HeldEnter::default(),
    };
    let ending = driver.run(time_up, stop).await;
    let unsaved = driver.close_editor().await;
    driver.tty.pause();
    let unconfirmed = driver.finish_calls().await;
    let Driver {
        tty, link, view, ..
    } = driver;
    let unstored = link.finish().await;
    tty.close(&format!("{}{unsaved}{unconfirmed}{unstored}", trace(view)));
    // An answer that was on its way may have settled the request since.
    ending.map(|ending| view.ending(Instant::now()).unwrap_or(ending))
}

impl<'a, V: View> Driver<'a, V> {
    async fn run(
        &mut self,
        time_up: impl Future<Output = ()>,
        stop: impl Future<Output = ()>,
    ) -> io::Result<Ending> {
        let (mut time_up, mut stop) = (pin!(time_up), pin!(stop));
        if self.extent == Extent::Whole
            && let Ok(update) = timeout(FIRST_READ, self.link.updates.recv()).await
        {
            self.apply(update);
        }
        loop {
            self.view.tick(self.terminal.inbox.now(), Instant::now());
            self.perform_effects()?;
            let at = Instant::now();
            if let Some(ending) = self.view.ending(at).filter(|_| self.editor.is_none()) {
                return Ok(ending);
            }
            let now = self.draw(at)?;
            let change = OptionFuture::from(self.view.changes_in(now, at).map(sleep));
            let is_editing = self.editor.is_some();
            let search = OptionFuture::from(self.search.as_mut());
            let editing = OptionFuture::from(self.editor.as_mut().map(OutsideEditor::next));
            let enter = OptionFuture::from(self.enter.due().map(|due| sleep_until(due.into())));
            tokio::select! {
                biased;
                () = &mut stop => return Ok(Ending::Stopped),
                () = &mut time_up, if !is_editing => return Ok(Ending::Stopped),
                burst = self.tty.read() => self.take_input(burst?)?,
                Some(()) = enter => {
                    if let Some((enter, at)) = self.enter.release() {
                        self.view.input(enter, at);
                    }
                }
                Some(updates) = self.calls.next() => self.apply(updates),
                Some(updates) = search => {
                    self.search = None;
                    self.apply(updates);
                }
                Some(news) = editing => self.follow_editor(news)?,
                Some(update) = self.link.updates.recv() => {
                    let started = Instant::now();
                    self.apply([update]);
                    while started.elapsed() < FRAME && let Ok(update) = self.link.updates.try_recv() {
                        self.apply([update]);
                    }
                }
                Some(()) = change => {}
            }
        }
    }

    /// Returns the time that the frame shows.
    fn draw(&mut self, at: Instant) -> io::Result<jiff::Timestamp> {
        let now = self.terminal.inbox.now();
        if !self.tty.is_paused() {
            let (width, rows) = self.tty.size();
            let mut canvas = Canvas::new(width, at_most(self.view.height(width, now), rows), now);
            self.view.draw(&mut canvas, at);
            self.tty.show(&canvas)?;
        }
        Ok(now)
    }

    fn apply(&mut self, updates: impl IntoIterator<Item = Update>) {
        for update in updates {
            self.view.update(update, Instant::now());
        }
    }

    fn take_input(&mut self, burst: Vec<Input>) -> io::Result<()> {
        let at = Instant::now();
        let inputs = recognise_paste(burst, self.view.is_typing()).into_iter();
        let inputs: Vec<_> = inputs
            .flat_map(|input| self.enter.sift(input, at))
            .collect();
        for (input, at) in inputs {
            match input {
                Input::Key(Key::Ctrl('l')) => self.tty.redraw()?,
                Input::Key(Key::Ctrl('z')) => self.tty.suspend()?,
                Input::Key(Key::Ctrl('t')) => {
                    let notice = match self.tty.toggle_mouse()? {
                        true => "The mouse clicks and scrolls here again.",
                        false => "The mouse is free to select text. Ctrl-T takes it back.",
                    };
                    self.apply([Update::Notice(notice.to_owned())]);
                }
                input => self.view.input(input, at),
            }
        }
        Ok(())
    }

    fn perform_effects(&mut self) -> io::Result<()> {
        let terminal = self.terminal;
        let Terminal {
            inbox,
            person,
            options,
        } = terminal;
        for effect in self.view.effects() {
            match effect {
                Effect::Send(id, verdict) => self.call(store::send(inbox, person, id, verdict)),
                Effect::DeclineGone(ids) => self.call(store::sweep(inbox, person, ids)),
                Effect::SetAway(is_away) => self.call(store::switch(inbox, is_away)),
                Effect::Fetch(id) => self.call(store::fetch(inbox, id)),
                Effect::Search(number, query) => {
                    self.search = Some(store::search(inbox, number, *query).boxed())
                }
                Effect::LoadDraft(id) => self.link.drafts.load(id),
                Effect::SaveDraft(id, change) => self.link.drafts.save(id, *change),
                Effect::Open(id, files) => self.call(async move {
                    let (saved, outcome) = files::open(terminal, &id, &files).await;
                    vec![Update::Opened { id, saved, outcome }]
                }),
                Effect::Attach {
                    id,
                    paths,
                    attached,
                } => self.call(async move {
                    let files = files::upload(terminal, &id, &paths, &attached).await;
                    vec![Update::Attached { id, files }]
                }),
                Effect::EditOutside { text } => self.open_editor(text)?,
                Effect::Copy { text } => self.tty.copy(&text)?,
                Effect::Title { text } => self.tty.set_title(text)?,
                Effect::Bell if options.bell => self.tty.ring()?,
                Effect::Bell => {}
            }
        }
        Ok(())
    }

    fn call(&mut self, call: impl Future<Output = Vec<Update>> + Send + 'a) {
        self.calls.push(call.boxed());
    }

    fn open_editor(&mut self, text: String) -> io::Result<()> {
        if self.editor.is_some() {
            return Ok(());
        }
        self.tty.pause();
        match OutsideEditor::open(self.terminal.options.editor.as_deref(), text) {
            Ok(editor) => self.editor = Some(editor),
            Err(error) => self.follow_editor(EditorNews {
                text: None,
                end: Some(Err(error.to_string())),
            })?,
        }
        Ok(())
    }

    fn follow_editor(&mut self, news: EditorNews) -> io::Result<()> {
        self.apply(news.text.map(Update::Edited));
        let Some(end) = news.end else {
            return Ok(());
        };
        self.editor = None;
        self.apply(end.err().map(|why| {
            Update::Notice(format!(
                "The editor failed ({why}). Set $EDITOR to one that works."
            ))
        }));
        self.tty.resume()
    }

    /// Returns a line for the person if their editor was still open.
    async fn close_editor(&mut self) -> String {
        let Some(editor) = self.editor.take() else {
            return String::new();
        };
        let (text, line) = editor.close().await;
        self.apply(text.map(Update::Edited));
        line
    }

    /// Lets what is on its way arrive. Returns a line for the person if it did not.
    async fn finish_calls(&mut self) -> &'static str {
        // A call that is kept but not polled holds its turn at the store, and blocks those after it.
        self.search = None;
        let all = async {
            while let Some(updates) = self.calls.next().await {
                self.apply(updates);
            }
        };
        let has_arrived = timeout(LAST_SEND, all).await.is_ok();
        self.calls.clear();
        for effect in self.view.effects() {
            if let Effect::SaveDraft(id, change) = effect {
                self.link.drafts.save(id, *change);
            }
        }
        if has_arrived {
            ""
        } else {
            "The inbox did not reply in time. What you last sent may still be pending.\n"
        }
    }
}
