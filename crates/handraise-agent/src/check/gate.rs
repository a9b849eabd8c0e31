//! Acts on the check in a run: no change is made on an open task until a question is settled.
//!
//! The model gets the first chance to ask. If it tries a change or searches for too long, it is told
//! once. After that, or if it ends its turn, the harness asks for it.

use handraise::Call;
use serde_json::Value;

use super::{draft, survey};
use crate::tools::Action;
use crate::{
    AskLevel, Context, Decision, Error, Event, Hook, HookFuture, ToolCall, ToolResult, Verdict,
};

const ASK_NOW: &str = "This task leaves an important choice open. Call askUser now, with a question \
    and 2 to 4 options that fit what you found. Nothing can be changed until it is answered.";
const STATE_ASSUMPTIONS: &str = "This task leaves a choice open and you cannot ask. End your last \
    reply with the heading \"Assumptions\" and the choices that you made.";

pub(crate) struct Gate;

impl Hook for Gate {
    fn tool_call<'a>(
        &'a self,
        call: &'a ToolCall,
        context: &'a mut Context,
    ) -> HookFuture<'a, Value> {
        Box::pin(async move {
            if !(is_change(call) && needs_question(context).await?) {
                return Ok(Decision::Pass);
            }
            let state = context.state_mut();
            state.must_ask |= *state.told_at.get_or_insert(state.steps) < state.steps;
            Ok(Decision::Block(format!("Not run. {ASK_NOW}")))
        })
    }

    /// Where nobody may be asked, the first change brings a reminder of what to do instead.
    fn tool_result<'a>(
        &'a self,
        call: &'a ToolCall,
        result: &'a ToolResult,
        context: &'a mut Context,
    ) -> HookFuture<'a, String> {
        Box::pin(async move {
            if context.settings().may_ask()
                || context.state().owes_assumptions.is_some()
                || !is_change(call)
            {
                return Ok(Decision::Pass);
            }
            let is_open = verdict(context).await?.asks_at(AskLevel::Balanced);
            context.state_mut().owes_assumptions = Some(is_open);
            Ok(match is_open {
                true => Decision::Change(format!("{}\n{STATE_ASSUMPTIONS}", result.text)),
                false => Decision::Pass,
            })
        })
    }
}

/// Has the task judged, and opens the conversation with it.
pub(crate) async fn begin(context: &mut Context<'_>) -> Result<(), Error> {
    let (verdict, check) = (verdict(context).await?, context.check().await?);
    let mut opening = context.task().to_owned();
    if needs_question(context).await? {
        let survey = survey::survey(&check.project, context).await?;
        opening = format!(
            "A first look at the project:\n\n{}\n\nTask: {opening}",
            survey.text
        );
        if let Some(open) = verdict.open {
            opening += &format!("\n\nBefore you change anything, ask the user about this: {open}");
        }
        context.state_mut().survey = Some(survey);
    } else if check.model.is_local()
        && verdict.asks_for_change()
        && let Some((path, line)) = check.place(&opening)
    {
        opening = context.with_passage(path, line).await?;
    }
    context.state_mut().tell(opening);
    Ok(())
}

/// Limits the search before a step. Returns true if the harness asks instead of taking it.
pub(crate) async fn bound_search(context: &mut Context<'_>) -> Result<bool, Error> {
    if context.state().steps < context.settings().max_searches || !needs_question(context).await? {
        return Ok(false);
    }
    let state = context.state_mut();
    match state.told_at {
        Some(step) => state.must_ask = step < state.steps,
        None => {
            state.told_at = Some(state.steps);
            state.tell(ASK_NOW.to_owned());
        }
    }
    Ok(state.must_ask)
}

/// Decides, when the model has no more to say, whether the harness asks in its place.
pub(crate) async fn take_over(context: &mut Context<'_>) -> Result<bool, Error> {
    let must_ask = needs_question(context).await?;
    context.state_mut().must_ask = must_ask;
    Ok(must_ask)
}

pub(crate) async fn ask_for_model(context: &mut Context<'_>) -> Result<(), Error> {
    // A run can be resumed under a level that asks nothing.
    if !context.settings().may_ask() {
        context.state_mut().must_ask = false;
        return Ok(());
    }
    let sent = match context.state().draft.clone() {
        Some(sent) => sent,
        None => draft::draft(context).await?,
    };
    let call = Call::from_value(sent.clone()).map_err(|refusal| Error::Ask(refusal.to_string()))?;
    context.state_mut().draft = Some(sent);
    let answer = context.ask_own(call).await?;
    context.state_mut().tell(format!(
        "The task left a choice open, so the user was asked.\n{answer}\nNothing has been changed yet. Now do the work with your tools."
    ));
    Ok(())
}

pub(crate) fn warn_of_unstated_assumptions(context: &Context<'_>, last_words: &str) {
    if context.state().owes_assumptions == Some(true)
        && !last_words.to_lowercase().contains("assum")
    {
        let text = "the task left a choice open, and the model made it without stating its assumptions: review the changes";
        context.agent.warn(text.to_owned());
    }
}

/// Whether an answer must come before the first change.
pub(crate) async fn needs_question(context: &mut Context<'_>) -> Result<bool, Error> {
    Ok(context.state().is_unasked(context.settings()) && verdict(context).await?.ask)
}

/// A run is judged once. One that release 0.1.0 stored may be well under way by then.
async fn verdict(context: &mut Context<'_>) -> Result<Verdict, Error> {
    if let Some(verdict) = &context.state().verdict {
        return Ok(verdict.clone());
    }
    let (agent, check) = (context.agent, context.check().await?);
    let verdict = check
        .assess_reporting(context.task(), &|event| agent.emit(event))
        .await?;
    context.count(verdict.usage);
    if context.settings().may_ask() {
        agent.emit(Event::Checked(verdict.clone()));
    }
    Ok(context.state_mut().verdict.insert(verdict).clone())
}

fn is_change(call: &ToolCall) -> bool {
    Action::read(call).is_ok_and(|action| action.is_change())
}
