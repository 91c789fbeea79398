import asyncio

from pydantic_ai import Agent
from pydantic_ai.mcp import MCPToolset
from pydantic_ai.models.openai import OpenAIChatModel

import scene


async def main() -> None:
    # By default a denial counts as a retry, and the run ends with an exception when those are used up.
    countersign = MCPToolset(scene.MCP_URL, headers=scene.HEADERS, tool_error_behavior="failed")
    agent = Agent(OpenAIChatModel(scene.MODEL), instructions=scene.INSTRUCTIONS, toolsets=[countersign])
    held = await agent.run(scene.REQUEST)
    print(held.output)

    await asyncio.to_thread(scene.wait_for_finance)
    resumed = await agent.run(scene.FOLLOW_UP, message_history=held.all_messages())
    print(resumed.output)


asyncio.run(main())
