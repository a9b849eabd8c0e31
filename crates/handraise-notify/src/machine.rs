//! What this crate may not find out for itself.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use futures_util::FutureExt as _;
use futures_util::future::BoxFuture;

/// The machine that a notifier runs on.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Machine {
    /// Where commands run, and what relative paths start from.
    pub folder: PathBuf,
    /// What a leading `~/` in a command stands for.
    pub user_home: Option<PathBuf>,
    /// Whether a person could see a notification or a browser here.
    pub display: bool,
    /// Set on an inbox that machines share: this display is then told only of the requests that
    /// were not asked on another machine.
    pub name: Option<String>,
    /// Whether this process serves the page.
    pub serves: bool,
    pub(crate) opener: Option<Opener>,
    variables: fn(&str) -> Option<String>,
}

type Opening = BoxFuture<'static, Result<(), String>>;

#[derive(Clone)]
pub(crate) struct Opener(pub(crate) Arc<dyn Fn(Option<String>) -> Opening + Send + Sync>);

impl Machine {
    /// A machine with no display, whose commands run in `folder`.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self {
            folder: folder.into(),
            user_home: None,
            display: false,
            name: None,
            serves: false,
            opener: None,
            variables: |_| None,
        }
    }

    /// Sets how to open the page, on the request with a given id or on none.
    #[must_use]
    pub fn with_page<F>(
        mut self,
        open: impl Fn(Option<String>) -> F + Send + Sync + 'static,
    ) -> Self
    where
        F: Future<Output = Result<(), String>> + Send + 'static,
    {
        self.opener = Some(Opener(Arc::new(move |id| open(id).boxed())));
        self
    }

    /// Sets how to look up a variable that holds a token. Without this, none is set.
    #[must_use]
    pub fn with_variables(mut self, variables: fn(&str) -> Option<String>) -> Self {
        self.variables = variables;
        self
    }

    pub(crate) fn variable(&self, name: &str) -> Option<String> {
        (self.variables)(name)
    }

    /// A word of a command or a path, with the one expansion that people expect without a shell.
    pub(crate) fn expand(&self, word: &str) -> PathBuf {
        match (word.strip_prefix("~/"), &self.user_home) {
            (Some(rest), Some(home)) => home.join(rest),
            _ => Path::new(word).to_owned(),
        }
    }
}

impl fmt::Debug for Opener {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Opener")
    }
}
