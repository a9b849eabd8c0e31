import asyncio
import operator
import sys
from typing import Annotated

from handraise.langgraph import ainvoke, approve
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver
from langgraph.graph import START, StateGraph
from langgraph.types import Send


async def refund(cents):
    decision = approve(tool="refund", input={"cents": cents}, editable=True)
    if decision:
        sys.stdout.write(f"refunded {decision.input['cents']}\n")
    return [decision.reason or "done"]


async def main():
    builder = StateGraph(Annotated[list, operator.add]).add_node(refund)
    builder.add_conditional_edges(START, lambda _: [Send("refund", 500), Send("refund", 700)])
    async with AsyncSqliteSaver.from_conn_string("threads.db") as saver:
        output = await ainvoke(builder.compile(saver), ["Refund both"], {"configurable": {"thread_id": "order-1"}})
    print("The model saw:", output)


asyncio.run(main())
