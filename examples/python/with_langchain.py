import asyncio

from langchain.agents import create_agent
from langchain_mcp_adapters.client import MultiServerMCPClient
from langchain_openai import ChatOpenAI

import scene


async def main() -> None:
    client = MultiServerMCPClient(
        {"countersign": {"transport": "streamable_http", "url": scene.MCP_URL, "headers": scene.HEADERS}}
    )
    agent = create_agent(ChatOpenAI(model=scene.MODEL), await client.get_tools(), system_prompt=scene.INSTRUCTIONS)
    held = await agent.ainvoke({"messages": [("user", scene.REQUEST)]})
    print(held["messages"][-1].text)

    await asyncio.to_thread(scene.wait_for_finance)
    resumed = await agent.ainvoke({"messages": [*held["messages"], ("user", scene.FOLLOW_UP)]})
    print(resumed["messages"][-1].text)


asyncio.run(main())
