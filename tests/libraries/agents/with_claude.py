import asyncio

from claude_agent_sdk import ClaudeAgentOptions, ClaudeSDKClient, ResultMessage
from handraise.claude_agent_sdk import can_use_tool


async def main():
    options = ClaudeAgentOptions(can_use_tool=can_use_tool(), permission_mode="default")
    async with ClaudeSDKClient(options) as claude:
        await claude.query("Go")
        async for message in claude.receive_response():
            if isinstance(message, ResultMessage):
                print(message.result)


asyncio.run(main())
