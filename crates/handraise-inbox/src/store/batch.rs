//! A batch: statements that are sent together, and commit together or not at all.
//!
//! The store has all of a batch before it starts, so it holds no lock while it waits for a process.
//! No statement can therefore depend on an earlier one's reply, only on what that one has written.

use std::borrow::Cow;
use std::collections::BTreeSet;

use super::{Row, Value};

/// The marker of news that concerns every waiter.
pub(super) const EVERYTHING: &str = "everything";

/// One statement, with the values of `?1` and onwards.
#[derive(Clone, Debug)]
pub(crate) struct Sql {
    pub(crate) text: Cow<'static, str>,
    pub(crate) values: Vec<Value>,
}

macro_rules! sql {
    ($text:expr $(, $value:expr)* $(,)?) => {
        $crate::store::Sql {
            text: $text.into(),
            values: vec![$($crate::store::Value::from($value)),*],
        }
    };
}
pub(crate) use sql;

#[derive(Debug)]
pub(crate) struct Batch {
    pub(super) access: Access,
    pub(super) statements: Vec<Sql>,
    pub(super) turns: BTreeSet<String>,
    pub(super) news: News,
}

/// What a batch may do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Access {
    /// Reads one snapshot.
    Read,
    /// The same, of a few rows by an index, which is quicker than handing it to another thread.
    Lookup,
    /// The same, but it may take seconds, so nothing should be queued behind it.
    Search,
    /// Is on disk when it commits.
    Write,
    /// Outlives its process, but perhaps not a power cut. For presence and drafts.
    QuickWrite,
}

/// What other processes are told of a commit.
#[derive(Debug)]
pub(crate) enum News {
    None,
    /// Something that only surfaces show.
    Changed,
    /// The ids of the requests that it settled.
    Settled(Vec<String>),
    Everything,
}

/// A statement's place in its batch.
#[derive(Clone, Copy)]
pub(crate) struct Slot(usize);

#[derive(Default)]
pub(crate) struct Reply {
    pub(super) rows: Vec<Row>,
    /// How many rows it gave, or else how many it changed.
    pub(super) count: u64,
}

pub(crate) struct Replies(pub(crate) Vec<Reply>);

impl Sql {
    /// Adds a value, and gives what stands for it in the text.
    pub(crate) fn bind(&mut self, value: impl Into<Value>) -> String {
        self.values.push(value.into());
        format!("?{}", self.values.len())
    }

    /// Adds the values, and gives the condition that `column` has one of them.
    pub(crate) fn is_one_of<'a>(
        &mut self,
        column: &str,
        values: impl IntoIterator<Item = &'a String>,
    ) -> String {
        let places = Vec::from_iter(values.into_iter().map(|value| self.bind(value)));
        match places.is_empty() {
            true => "false".to_owned(),
            false => format!("{column} IN ({})", places.join(", ")),
        }
    }

    pub(crate) fn append(&mut self, text: &str) {
        self.text.to_mut().extend([" ", text]);
    }
}

impl Batch {
    pub(crate) fn new(access: Access) -> Self {
        Self {
            access,
            statements: Vec::new(),
            turns: BTreeSet::new(),
            news: News::None,
        }
    }

    pub(crate) fn push(&mut self, statement: Sql) -> Slot {
        if statement.text.contains("revision()") {
            self.announce();
        }
        self.statements.push(statement);
        Slot(self.statements.len() - 1)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.statements.is_empty()
    }

    /// Keeps it from running beside another batch with this name. For a rule about several rows,
    /// which no one row's lock could keep.
    pub(crate) fn take_turns(&mut self, name: &str) {
        self.turns.insert(name.to_owned());
    }

    /// Has surfaces look again, as any statement does that stamps a `revision()`.
    pub(crate) fn announce(&mut self) {
        if let News::None = self.news {
            self.news = News::Changed;
        }
    }

    pub(crate) fn announce_settled(&mut self, id: &str) {
        match &mut self.news {
            News::Settled(ids) => ids.push(id.to_owned()),
            News::Everything => {}
            news => *news = News::Settled(vec![id.to_owned()]),
        }
    }

    /// Has every surface and every waiter read all again.
    pub(crate) fn announce_everything(&mut self) {
        self.push(sql!("UPDATE epochs SET resets = resets + 1"));
        self.news = News::Everything;
    }

    pub(crate) fn has_news(&self) -> bool {
        !matches!(self.news, News::None)
    }
}

impl Access {
    pub(super) fn writes(self) -> bool {
        matches!(self, Self::Write | Self::QuickWrite)
    }
}

impl News {
    /// Short words, of which there are few: for a settled request, the first character of its id.
    pub(super) fn markers(&self) -> BTreeSet<&str> {
        match self {
            Self::None => BTreeSet::new(),
            Self::Changed => ["changed"].into(),
            Self::Settled(ids) => ids.iter().filter_map(|id| id.get(..1)).collect(),
            Self::Everything => [EVERYTHING].into(),
        }
    }
}

impl Replies {
    pub(crate) fn rows(&mut self, slot: Slot) -> Vec<Row> {
        std::mem::take(&mut self.0[slot.0].rows)
    }

    /// How many rows the statement gave, or else how many it changed.
    pub(crate) fn count(&self, slot: Slot) -> u64 {
        self.0[slot.0].count
    }

    /// Whether it gave or changed any.
    pub(crate) fn any(&self, slot: Slot) -> bool {
        self.count(slot) > 0
    }

    /// Whether any statement gave or changed any.
    pub(crate) fn any_at_all(&self) -> bool {
        self.0.iter().any(|reply| reply.count > 0)
    }
}
