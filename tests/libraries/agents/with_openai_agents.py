import asyncio
import os
import sys
from dataclasses import dataclass

from agents import Agent, RunContextWrapper, function_tool, set_tracing_disabled
from agents.testing import ScriptedModel, assistant_message, function_call
from handraise.openai_agents import run


@dataclass
class Shop:
    verb: str


@function_tool(needs_approval=True)
def refund(shop: RunContextWrapper[Shop], cents: int):
    sys.stdout.write(f"{shop.context.verb} {cents}\n")
    return "done"


set_tracing_disabled(True)
calls = [function_call("refund", {"cents": cents}, call_id=f"call{cents}") for cents in (500, 700)]
model = ScriptedModel(
    [[assistant_message("Done")]] if os.path.exists("run.json") else [calls, [assistant_message("Done")]]
)
agent = Agent("clerk", model=model, tools=[refund])
asyncio.run(run(agent, "Refund both", context=Shop("refunded"), state="run.json"))
print("The model saw:", model.last_call.input)
