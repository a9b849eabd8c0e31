//! The ambiguity check: does a task leave an important choice open?
//!
//! `evidence` weighs the task against the project, and `judge` adds the model's judgement. In a
//! run, `gate` acts on the verdict, with `survey` and `draft` for a model that will not ask.

mod draft;
mod evidence;
pub(crate) mod gate;
mod judge;
mod lexicon;
mod project;
mod survey;
mod task;

use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::folder::Folder;
use crate::model::Report;
use crate::{AskLevel, Error, Model, Usage};
use project::Project;
use task::Task;

/// Decides whether to ask, for any number of tasks on one project. Runs use just this.
#[derive(Clone)]
pub struct Check {
    project: Arc<Project>,
    instructions: Option<String>,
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
    /// The weight of the task and the repository, in log-odds. Above zero speaks for asking.
    pub evidence: f64,
    /// The weight of the model's judgement. None if it could not have changed the verdict, or if
    /// the model gave none.
    pub judgement: Option<f64>,
    /// Why the model gave no judgement, though it was asked for one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub judge_failure: Option<String>,
    /// What the model says that the task leaves open, in a few words.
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
        let instructions = folder.instructions();
        let index = move || Project::index(folder.files(), |path| folder.source(path));
        let project = tokio::task::spawn_blocking(index).await;
        let project =
            project.map_err(|error| Error::Invalid(format!("cannot read the project: {error}")))?;
        Ok(Self {
            project: Arc::new(project),
            instructions,
            model,
            level: AskLevel::default(),
        })
    }

    /// Sets how readily it asks.
    #[must_use]
    pub fn level(mut self, level: AskLevel) -> Self {
        self.level = level;
        self
    }

    /// Weighs one task.
    ///
    /// # Errors
    ///
    /// If the model cannot be reached. One that replies with no judgement leaves it to the evidence.
    pub async fn assess(&self, task: &str) -> Result<Verdict, Error> {
        self.assess_reporting(task, &|_| {}).await
    }

    async fn assess_reporting(&self, task: &str, report: Report<'_>) -> Result<Verdict, Error> {
        let mut verdict = self.weigh_evidence(task);
        if (verdict.evidence - self.threshold()).abs() > judge::MAX_WEIGHT {
            return Ok(verdict);
        }
        let judged = judge::judge(&self.model, task, self.instructions.as_deref(), report).await?;
        verdict.usage = judged.usage;
        match judged.weight {
            Ok(weight) => {
                verdict.judgement = Some(weight);
                verdict.ask = verdict.evidence + weight > self.threshold();
            }
            Err(why) => verdict.judge_failure = Some(why),
        }
        Ok(verdict)
    }

    /// The verdict without the model.
    fn weigh_evidence(&self, task: &str) -> Verdict {
        let signs = evidence::signs(&Task::read(task), &self.project);
        let evidence = signs.iter().fold(0.0, |sum, (weight, _)| sum + weight);
        Verdict {
            ask: evidence > self.threshold(),
            evidence,
            reasons: signs.iter().map(|(_, reason)| reason.to_string()).collect(),
            ..Verdict::default()
        }
    }

    /// Whether any judgement of the model could lead to a question.
    fn may_ask(&self, evidence: f64) -> bool {
        evidence + judge::MAX_WEIGHT > self.threshold()
    }

    fn threshold(&self) -> f64 {
        match self.level {
            AskLevel::Never => f64::INFINITY,
            AskLevel::Rarely => 3.5,
            AskLevel::Balanced => 0.0,
            AskLevel::Eager => -1.5,
        }
    }
}
