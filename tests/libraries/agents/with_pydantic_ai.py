import asyncio
import sys

from handraise.pydantic_ai import run
from pydantic_ai import Agent, ModelResponse, RunContext, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel


def reply(messages, _):
    if results := [part.content for part in messages[-1].parts if part.part_kind == "tool-return"]:
        return ModelResponse([TextPart(f"The model saw: {results}")])
    return ModelResponse([ToolCallPart("refund", {"cents": cents}) for cents in (500, 700)])


agent = Agent(FunctionModel(reply), deps_type=str)


@agent.tool(requires_approval=True)
def refund(context: RunContext[str], cents: int):
    sys.stdout.write(f"{context.deps} {cents}\n")
    return "done"


print(asyncio.run(run(agent, "Refund both", deps="refunded", state="run.json")).output)
