//! The tool that a model calls: raw arguments in, the tool's result out.

use std::sync::Arc;
use std::{fmt, io};

use super::{Ask, Handler, HandlerError};
use crate::{AnswerError, AskResult, Call, Dialect, Reach, Refusal, ToolDefinition, Tray};

/// An ask tool for any model, built on one [`Handler`]. Clones share the handler.
///
/// Show the model its [`definition`](Self::definition) and its [`prompt`](Self::prompt), and pass
/// the arguments of each call to [`call`](Self::call). That returns when the handler does, even if
/// the call says `"wait": false`.
///
/// # Files and secrets
///
/// The tool touches the disk only where you allow it. With a [`Reach`], the model can attach files
/// by their paths. With a [`Tray`], it can ask for secrets and gets the paths of an answer's files.
///
/// ```no_run
/// use handraise::{AskTool, ConsoleHandler, Reach, Tray};
///
/// let tool = AskTool::new(ConsoleHandler::new())
///     .reach(Reach::project("/srv/shop", std::env::temp_dir()).except("/srv/state"))
///     .tray(Tray::new("/srv/state"));
///
/// let output = tool.call_blocking(r#"{"question": "What is wrong?", "attachments": ["page.png"]}"#);
/// for picture in output.result?.attachments.iter().filter(|file| file.is_picture()) {
///     let (media_type, base64) = (&picture.media_type, picture.base64()); // for the model
/// }
/// # Ok::<_, handraise::ToolError>(())
/// ```
///
/// The output's `text` holds paths, and never a secret or base64. Call [`Tray::sweep`] now and
/// then, to remove what is older than a day.
pub struct AskTool<C = ()> {
    handler: Arc<dyn Handler<C>>,
    dialect: Dialect,
    strict: bool,
    reach: Option<Reach>,
    tray: Option<Tray>,
}

/// What to hand back to the model. Every call gives one, even a call that failed.
#[derive(Debug)]
#[non_exhaustive]
pub struct ToolOutput {
    /// The tool's result in its dialect, or a message from which the model can mend its call.
    pub text: String,
    /// The same, for the application. A decline is `Ok` too, so check the `status`.
    pub result: Result<AskResult, ToolError>,
}

/// Why a call gave no result.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ToolError {
    /// The call was refused, so the handler never saw it.
    #[error("nobody was asked, because {0}")]
    Refused(#[from] Refusal),
    /// The handler failed.
    #[error("the question could not be put to a person, so there is no answer: {0}")]
    Handler(HandlerError),
    /// The handler's answer does not fit the request.
    #[error("the answer does not fit the question, so there is none: {0}")]
    Answer(#[from] AnswerError),
    /// The answer's files or secrets could not be put in the [`Tray`].
    #[error("the person answered, but the answer could not be handed over: {0}")]
    Tray(io::Error),
}

impl<C> AskTool<C> {
    /// A tool in handraise's own dialect.
    pub fn new(handler: impl Handler<C> + 'static) -> Self {
        Self {
            handler: Arc::new(handler),
            dialect: Dialect::Native,
            strict: false,
            reach: None,
            tray: None,
        }
    }

    /// Takes another harness's tool name, schema and form of result.
    #[must_use]
    pub fn dialect(mut self, dialect: Dialect) -> Self {
        self.dialect = dialect;
        self
    }

    /// Enforces the dialect's own limits, and repairs nothing.
    ///
    /// handraise usually takes any call that has one sensible meaning. With `--strict`, or
    /// `AskTool::strict` in Rust, a call must have the fields that the dialect's schema requires,
    /// must keep to the dialect's limits, and must need no repair. Its text is taken as it stands.
    /// A harness's own `metadata`, `min` and `max` still pass.
    #[must_use]
    pub fn strict(mut self) -> Self {
        self.strict = true;
        self
    }

    /// Lets the model attach the files within `reach` by their paths, which are otherwise refused.
    #[must_use]
    pub fn reach(mut self, reach: Reach) -> Self {
        self.reach = Some(reach);
        self
    }

    /// Gives the model an answer's files and secrets as paths in `tray`. Without one, files are only
    /// named to it, and a secret question is refused.
    #[must_use]
    pub fn tray(mut self, tray: Tray) -> Self {
        self.tray = Some(tray);
        self
    }

    /// The tool, to show to the model.
    pub fn definition(&self) -> ToolDefinition {
        self.dialect.tool()
    }

    /// The `# Handling Ambiguity` section for the system prompt, which tells the model to search
    /// first, ask second and act third.
    pub fn prompt(&self) -> String {
        self.dialect.ambiguity_prompt()
    }

    /// Runs a call, and passes the application's `context` to the handler.
    pub async fn call_with(&self, arguments: &str, context: C) -> ToolOutput {
        match self.run(arguments, context).await {
            Ok((text, result)) => ToolOutput {
                text,
                result: Ok(result),
            },
            Err(error) => ToolOutput {
                text: format!("Error: {error}"),
                result: Err(error),
            },
        }
    }

    async fn run(&self, arguments: &str, context: C) -> Result<(String, AskResult), ToolError> {
        let call = self.read(arguments);
        let call = call.map_err(|refusal| refusal.in_dialect(self.dialect))?;
        let mut ask = Ask::new(call.clone(), context);
        // With no `wait` tool beside this one, a model that went ahead would never hear the answer.
        ask.wait = true;
        let mut result = ask.send(&*self.handler).await?;
        if let Some(tray) = &self.tray {
            (tray.for_model(&call.request, &mut result)).map_err(ToolError::Tray)?;
        }
        Ok((self.dialect.render_for_model(&call, &result), result))
    }

    fn read(&self, arguments: &str) -> Result<Call, Refusal> {
        let mut call = match self.strict {
            true => Call::read_strict(arguments.as_bytes(), self.dialect)?,
            false => Call::read(arguments)?,
        };
        if self.tray.is_none() {
            call.check_no_secret()?;
        }
        match &self.reach {
            Some(reach) => call.load_files(reach)?,
            None => call.check_files()?,
        }
        Ok(call)
    }
}

impl AskTool {
    /// Runs a call, and returns once the handler has.
    pub async fn call(&self, arguments: &str) -> ToolOutput {
        self.call_with(arguments, ()).await
    }

    /// As [`AskTool::call`], for a program with no async runtime.
    pub fn call_blocking(&self, arguments: &str) -> ToolOutput {
        pollster::block_on(self.call(arguments))
    }
}

impl ToolOutput {
    /// Whether to mark the tool's result as an error, where the model's API has such a mark.
    pub fn is_error(&self) -> bool {
        self.result.is_err()
    }
}

impl<C> Clone for AskTool<C> {
    fn clone(&self) -> Self {
        Self {
            handler: Arc::clone(&self.handler),
            reach: self.reach.clone(),
            tray: self.tray.clone(),
            ..*self
        }
    }
}

impl<C> fmt::Debug for AskTool<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("AskTool")
            .field("dialect", &self.dialect)
            .field("strict", &self.strict)
            .finish_non_exhaustive()
    }
}
