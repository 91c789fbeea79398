import asyncio

from agents import Agent, OpenAIChatCompletionsModel, Runner, set_tracing_disabled
from agents.mcp import MCPServerStreamableHttp
from openai import AsyncOpenAI

import scene


async def main() -> None:
    set_tracing_disabled(True)
    async with MCPServerStreamableHttp(
        {"url": scene.MCP_URL, "headers": scene.HEADERS},
        # The default is 5 seconds, and proposal_status can be asked to wait for 60.
        client_session_timeout_seconds=70,
    ) as countersign:
        agent = Agent(
            name="Payments",
            instructions=scene.INSTRUCTIONS,
            model=OpenAIChatCompletionsModel(scene.MODEL, AsyncOpenAI()),
            mcp_servers=[countersign],
            mcp_config={"convert_schemas_to_strict": True},
        )
        held = await Runner.run(agent, scene.REQUEST)
        print(held.final_output)

        await asyncio.to_thread(scene.wait_for_finance)
        resumed = await Runner.run(agent, [*held.to_input_list(), {"role": "user", "content": scene.FOLLOW_UP}])
        print(resumed.final_output)


asyncio.run(main())
