"""Calls Portolan through the official Python SDK, and prints what it saw as JSON.

Arguments: the SDK's `mode`, the binary or the server's URL, the token.
"""

import json
import os
import sys

import anyio
import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client


async def main(mode, server, token):
    if server.startswith("http"):
        http = httpx2.AsyncClient(headers={"Authorization": f"Bearer {token}"}, timeout=60, trust_env=False)
        transport = streamable_http_client(server, http_client=http)
    else:
        transport = StdioServerParameters(command=server, args=["mcp"], env=dict(os.environ))
    reports = []

    async def on_progress(*report):
        reports.append(report)

    async with Client(transport, mode=mode) as client:
        tools = await client.list_tools()
        found = await client.call_tool("browser_map", {"refresh": True}, progress_callback=on_progress)
        wrong = await client.call_tool("browser_map", {"kind": "page"})
        seen = {
            "version": client.protocol_version,
            "instructions": client.instructions,
            "tools": [tool.name for tool in tools.tools],
            "text": found.content[0].text,
            "failed": [found.is_error, wrong.is_error],
            "progress": len(reports),
        }
    print(json.dumps(seen))


anyio.run(main, *sys.argv[1:])
