"""Puts the Claude Agent SDK's permission prompts, plans and questions to a person.

It is tested with `claude-agent-sdk` 0.2.205, which you install yourself. Older versions may lack what it imports.
`docs/guides/claude-agent-sdk.md` has a whole program.
"""

import json
from typing import Any

from claude_agent_sdk import CanUseTool, PermissionResultAllow, PermissionResultDeny, ToolPermissionContext

from ._asker import awaiting
from ._calls import Call, approval, question
from ._client import Client, asker_of
from ._results import result_of
from ._runs import warn_of_files

__all__ = ["can_use_tool"]


def can_use_tool(*, client: Client | None = None) -> CanUseTool:
    """Makes the callback for `ClaudeAgentOptions(can_use_tool=can_use_tool())`.

    A permission becomes an approval whose input the person may change, a plan is shown as Markdown, and
    `AskUserQuestion` becomes its questions. Each is asked when the SDK sends it. After a denial, a decline or a
    deadline, the tool does not run, and the model is told why.

    The model is told the names and paths of files on an answer or a denial. A note beside Allow does not reach it, and
    files there only bring a warning. For a secret it gets the path of a private file, and over HTTP it cannot ask for
    one. A tool call of over 1 MiB raises `BadCall`.

    Interrupting Claude withdraws the request. The SDK cannot resume a call that was cut off, so after a restart the
    model must make it again, and the person is asked again.

    Args:
        client: The client whose inbox and project to use. The default is `Handraise(agent="claude-agent-sdk")`.
    """
    asker = asker_of(client, "claude-agent-sdk", awaiting)

    async def decide(
        tool: str, input: dict[str, Any], context: ToolPermissionContext
    ) -> PermissionResultAllow | PermissionResultDeny:
        # The call has no key, since the SDK never repeats one that was cut off.
        result = result_of((await asker.ask([_call(tool, input, context)], None))[0])
        if result.approved:
            warn_of_files(result)
            return PermissionResultAllow(updated_input=result.input or input)
        if tool == "AskUserQuestion" and result.status == "answered" and result.dialect:
            return PermissionResultAllow(updated_input=json.loads(result.dialect))
        return PermissionResultDeny(message=result.next)

    return decide


def _call(tool: str, input: dict[str, Any], context: ToolPermissionContext) -> Call:
    if tool == "AskUserQuestion":
        return question(input, dialect="claude")
    if tool == "ExitPlanMode" and input.get("plan"):
        return approval("Go ahead with this plan?", context=input["plan"])
    return approval(context.title or None, tool=tool, input=input, editable=True, context=context.decision_reason)
