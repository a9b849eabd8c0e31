//! The ambiguity check: does a task leave an important choice open?
//!
//! The model decides. `judge` puts the task to it, with the `facts` of the project, and `evidence`
//! counts only where it is in doubt. In a run, `gate` acts on the verdict, with `survey` and
//! `draft` for a model that will not ask.

mod details;
mod draft;
mod evidence;
mod facts;
pub(crate) mod gate;
mod judge;
mod judgement;
mod project;
mod survey;

use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::folder::Folder;
use crate::model::Report;
use crate::{AskLevel, Error, Model, Usage};
use details::Details;
use project::Project;

/// A judgement of this weight or more, either way, decides alone.
const CONFIDENT: f64 = 2.5;

/// Decides whether to ask, for any number of tasks on one project. Runs use just this.
///
/// Each task takes one request to the model, which also gets about forty examples, the project's
/// first 60 paths, the start of its manifest and of `AGENTS.md`, and whether the files and symbols
/// that the task names exist.
///
/// A task loses its middle past 5,000 tokens for a local model, and past 32,000 for any other. If
/// Ollama's context has less room, the task is cut to fit, but not below 600 tokens.
#[derive(Clone)]
pub struct Check {
    project: Arc<Project>,
    model: Model,
    level: AskLevel,
}

/// What the check made of a task.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
#[non_exhaustive]
pub struct Verdict {
    /// Whether to ask before the first change.
    pub ask: bool,
    /// The weight of what the task spells out or lacks, in log-odds. Above zero speaks for
    /// asking. It does not count against a judgement of 2.5 or more either way.
    pub evidence: f64,
    /// The weight of the model's judgement, in log-odds from -3 for specific to 3 for open. It
    /// comes from the probabilities of the kinds. Where the API has none, as with Anthropic and
    /// Gemini, the kind counts in full. It is `None` if the model gave no judgement.
    pub judgement: Option<f64>,
    /// Why the model gave no judgement. The evidence then decides alone, which is little better
    /// than a guess.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub judge_failure: Option<String>,
    /// The kind of task that the model named. `feature`, `vague` and `advice` are open, and
    /// `exact`, `fix`, `replace`, `remove`, `set`, `question` and `explain` are not.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kind: Option<String>,
    /// What the model says that the task leaves open, in a few words. None unless `ask` is set.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub open: Option<String>,
    /// What the evidence is.
    pub reasons: Vec<String>,
    /// The tokens that the judgement took.
    pub usage: Usage,
}

impl Check {
    /// Reads the project in `folder`.
    pub async fn new(folder: impl AsRef<Path>, model: Model) -> Result<Self, Error> {
        let folder = Folder::open(folder.as_ref())?;
        let project = tokio::task::spawn_blocking(move || Project::read(&folder)).await;
        let project =
            project.map_err(|error| Error::Invalid(format!("cannot read the project: {error}")))?;
        Ok(Self {
            project: Arc::new(project),
            model,
            level: AskLevel::default(),
        })
    }

    /// Sets how readily it asks. The judgement, with the evidence where that counts, must be above
    /// 1.5 for [`AskLevel::Rarely`], above 0 for [`AskLevel::Balanced`] and above -0.75 for
    /// [`AskLevel::Eager`].
    #[must_use]
    pub fn level(mut self, level: AskLevel) -> Self {
        self.level = level;
        self
    }

    /// Puts one task to the model.
    ///
    /// # Errors
    ///
    /// If the model cannot be reached. One that replies with no judgement leaves it to the evidence.
    pub async fn assess(&self, task: &str) -> Result<Verdict, Error> {
        self.assess_reporting(task, &|_| {}).await
    }

    async fn assess_reporting(&self, task: &str, report: Report<'_>) -> Result<Verdict, Error> {
        let (judgement, usage) = judge::judge(self, task, report).await?;
        let signs = evidence::signs(task, judgement.as_ref().ok(), &self.project);
        let mut verdict = Verdict {
            evidence: signs.iter().fold(0.0, |sum, (weight, _)| sum + weight),
            reasons: signs.iter().map(|(_, reason)| reason.to_string()).collect(),
            usage,
            ..Verdict::default()
        };
        match judgement {
            Ok(judgement) => {
                verdict.judgement = Some(judgement.weight);
                verdict.kind = judgement.kind.map(str::to_owned);
                verdict.open = judgement.open;
            }
            Err(why) => verdict.judge_failure = Some(why),
        }
        verdict.ask = verdict.asks_at(self.level);
        verdict.open = verdict.open.filter(|_| verdict.ask);
        Ok(verdict)
    }

    /// Gives the file and the line that a task is about, if it names just one of each.
    fn place(&self, task: &str) -> Option<(&str, usize)> {
        let names = Details::of(task).names;
        let mut files = (names.iter()).filter(|name| self.project.file(name).is_some());
        let name = files.next().filter(|_| files.next().is_none())?;
        let path = self.project.only_file(name)?;
        project::is_source(path).then_some((path, details::line_of(task, name)?))
    }
}

impl Verdict {
    fn asks_for_change(&self) -> bool {
        !matches!(self.kind.as_deref(), None | Some("question" | "explain"))
    }

    fn asks_at(&self, level: AskLevel) -> bool {
        let threshold = match level {
            AskLevel::Never => f64::INFINITY,
            AskLevel::Rarely => 1.5,
            AskLevel::Balanced => 0.0,
            AskLevel::Eager => -0.75,
        };
        match self.judgement.unwrap_or_default() {
            judgement if judgement.abs() >= CONFIDENT => judgement > threshold,
            judgement => judgement + self.evidence > threshold,
        }
    }
}
