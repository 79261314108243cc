# The SDK's client searches a crawled site, and reads a page of it.
serve_tutorial
asynccrawl crawl "$url"
python - <<'END' | expect "window function"
import asyncio, re
from mcp import Client, StdioServerParameters

async def main():
    async with Client(StdioServerParameters(command="asynccrawl", args=["mcp"])) as client:
        found = await client.call_tool("search", {"query": "rank rows within a partition"})
        read = await client.call_tool("get_document", {"url": re.search("Link: (.*)", found.content[0].text)[1]})
        assert not read.is_error
        print(read.content[0].text)

asyncio.run(main())
END
