//! Putting an agent together.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use handraise::{Handler, Tray};
use serde::Serialize;

use crate::folder::{Folder, real_path};
use crate::shell::Shell;
use crate::{Context, Error, Event, Hook, Model, OpenAssumption, Run, Settings, Setup, Usage};

type Subscriber = Box<dyn Fn(&Event) + Send + Sync>;

/// A coding agent for one folder.
pub struct Agent {
    pub(crate) folder: Folder,
    pub(crate) model: Model,
    pub(crate) handler: Arc<dyn Handler>,
    pub(crate) settings: Settings,
    pub(crate) hooks: Vec<Box<dyn Hook>>,
    subscribers: Vec<Subscriber>,
    variables: Vec<(OsString, OsString)>,
    pub(crate) protected: Vec<PathBuf>,
    pub(crate) tray: Option<Tray>,
}

/// How a run ended.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Outcome {
    /// The model's last words.
    pub text: String,
    /// What the work rests on, and nobody has confirmed. Running the run again waits for these,
    /// and redoes the work if one is overturned.
    pub open_assumptions: Vec<OpenAssumption>,
    /// The tokens of the whole run.
    pub usage: Usage,
}

impl Agent {
    /// The name under which the agent asks. A subagent asks as `handraise/NAME`.
    pub const NAME: &str = "handraise";

    /// An agent that works in `folder`, and puts its questions and approvals to `handler`.
    pub fn new(
        folder: impl AsRef<Path>,
        model: Model,
        handler: impl Handler + 'static,
    ) -> Result<Self, Error> {
        Ok(Self {
            folder: Folder::open(folder.as_ref())?,
            model,
            handler: Arc::new(handler),
            settings: Settings::default(),
            hooks: Vec::new(),
            subscribers: Vec::new(),
            variables: Vec::new(),
            protected: Vec::new(),
            tray: None,
        })
    }

    /// Sets how runs behave.
    #[must_use]
    pub fn settings(mut self, settings: Settings) -> Self {
        self.settings = settings;
        self
    }

    /// Sets the variables that commands get, which are otherwise none. Provider keys and inbox
    /// tokens are taken out.
    #[must_use]
    pub fn environment(
        mut self,
        variables: impl IntoIterator<Item = (OsString, OsString)>,
    ) -> Self {
        self.variables = variables.into_iter().collect();
        self
    }

    /// Keeps commands away from `path`, such as an inbox, so that the agent cannot approve itself.
    /// Where that cannot be enforced, a run starts with an [`Event::Warning`].
    ///
    /// Only Linux can enforce it, with Landlock. Commands then cannot create files directly in a
    /// folder above `path`, such as the home folder. This is no sandbox: they can still read any
    /// other file, and use the network.
    ///
    /// # Errors
    ///
    /// If the agent's folder holds `path`, or lies in it.
    pub fn protect(mut self, path: impl AsRef<Path>) -> Result<Self, Error> {
        let (path, root) = (path.as_ref(), self.folder.root());
        let real = std::path::absolute(path).and_then(|path| real_path(&path));
        let real = real.map_err(Error::io("protect", path))?;
        if real.starts_with(root) || root.starts_with(&real) {
            return Err(Error::Invalid(format!(
                "cannot work in {}: it overlaps the inbox in {}, so the agent could approve itself; choose another folder, or move the inbox",
                root.display(),
                real.display()
            )));
        }
        self.protected.push(real);
        Ok(self)
    }

    /// Sets where the files and secrets of answers are put for the tools. Without one, the model is
    /// shown pictures but gets no other file, and cannot ask for a secret.
    #[must_use]
    pub fn tray(mut self, tray: Tray) -> Self {
        self.tray = Some(tray);
        self
    }

    /// Adds a hook, which can pass, change or block tool calls and their results.
    #[must_use]
    pub fn hook(mut self, hook: impl Hook + 'static) -> Self {
        self.hooks.push(Box::new(hook));
        self
    }

    /// Adds a subscriber, which hears of each event as it happens.
    #[must_use]
    pub fn subscribe(mut self, subscriber: impl Fn(&Event) + Send + Sync + 'static) -> Self {
        self.subscribers.push(Box::new(subscriber));
        self
    }

    /// Works on `run` from where it stands, until it is done.
    ///
    /// After an error, or if the future is dropped, the run can be run again: no question is asked
    /// twice and no change is repeated. Dropping the future ends a running command.
    pub async fn run(&self, run: &mut Run) -> Result<Outcome, Error> {
        self.settings.check()?;
        if run.state.task.trim().is_empty() {
            return Err(Error::Invalid(
                "the task is empty: say what to do".to_owned(),
            ));
        }
        let earlier = run.setup.replace(Setup {
            folder: self.folder.root().to_owned(),
            model: self.model.id().clone(),
            base_url: self.model.base_url().map(str::to_owned),
            settings: self.settings.clone(),
        });
        run.save()?;
        self.emit(Event::Started {
            run: run.id().to_owned(),
            task: run.state.task.clone(),
            folder: self.folder.root().to_owned(),
            model: self.model.id().clone(),
            resumed: earlier.is_some(),
        });
        let shell = Shell::new(
            self.variables.clone(),
            self.model.key(),
            self.protected.clone(),
        );
        if let Some(obstacle) = shell.obstacle() {
            self.warn(format!(
                "commands cannot be kept away from the inbox ({obstacle}), so one that runs could answer the agent's own requests"
            ));
        }
        Context::new(self, run, shell).drive().await
    }

    pub(crate) fn emit(&self, event: Event) {
        for subscriber in &self.subscribers {
            subscriber(&event);
        }
    }

    pub(crate) fn warn(&self, text: String) {
        self.emit(Event::Warning { text });
    }
}
