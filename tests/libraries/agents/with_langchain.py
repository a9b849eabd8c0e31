import sys

from handraise.langgraph import invoke
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import AIMessage, HumanMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langgraph.checkpoint.sqlite import SqliteSaver
from pydantic import PositiveInt


class Model(GenericFakeChatModel):
    def bind_tools(self, tools, **options):
        return self

    def _generate(self, messages, *arguments, **options):
        calls = [{"name": "refund", "args": {"cents": cents}, "id": f"call{cents}"} for cents in (500, 700)]
        results = [message.text for message in messages if message.type == "tool"]
        reply = AIMessage(f"The model saw: {results}") if results else AIMessage("", tool_calls=calls)
        return ChatResult(generations=[ChatGeneration(message=reply)])


def refund(cents: PositiveInt):
    """Refunds."""
    sys.stdout.write(f"refunded {cents}\n")
    return "done"


with SqliteSaver.from_conn_string("threads.db") as saver:
    middleware = HumanInTheLoopMiddleware({"refund": True}, interrupt_mode=sys.argv[1])
    agent = create_agent(Model(messages=iter(())), [refund], middleware=[middleware], checkpointer=saver)
    output = invoke(agent, {"messages": [HumanMessage("Refund both")]}, {"configurable": {"thread_id": "order-1"}})
    print(output["messages"][-1].text)
