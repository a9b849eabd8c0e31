"""For the Claude Agent SDK: puts permissions, plans and `AskUserQuestion` to a person."""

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
    """Makes the callback for `ClaudeAgentOptions(can_use_tool=…)`. The person may change a call's input."""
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
