"""Plays two episodes at once through whichever MCP SDK is installed, and prints what it was told."""

import asyncio
import json
import sys
from contextlib import asynccontextmanager
from importlib.metadata import version

import mcp
from mcp.client.streamable_http import streamable_http_client


@asynccontextmanager
async def connected(url):
    if version("mcp").startswith("1."):
        async with streamable_http_client(url) as (read, write, _), mcp.ClientSession(read, write) as client:
            yield client, (await client.initialize()).instructions
    else:
        async with mcp.Client(url) as client:
            yield client, client.instructions


async def main(url, calls):
    async with connected(url) as (first, instructions), connected(url) as (second, _):
        tools = [tool.name for tool in (await first.list_tools()).tools]
        results = [[await client.call_tool(*call) for client in (first, second)] for call in calls]
    results = [[each.model_dump(by_alias=True) for each in pair] for pair in results]
    print(
        json.dumps(
            {"version": version("mcp"), "instructions": instructions, "tools": tools, "results": results}
        )
    )


asyncio.run(main(sys.argv[1], json.loads(sys.argv[2])))
