"""Search and read from FastAPI: DB=kb.db uvicorn fastapi_app:app"""

import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import FastAPI, HTTPException

import asynccrawl

crawler = asynccrawl.Crawler(os.environ.get("DB", "kb.db"))


@asynccontextmanager
async def lifespan(app: FastAPI) -> AsyncIterator[None]:
    async with crawler:
        yield


app = FastAPI(lifespan=lifespan)


@app.get("/search")
async def search(q: str) -> list[asynccrawl.Hit]:
    return await crawler.search(q)


@app.get("/read")
async def read(url: str) -> asynccrawl.Document:
    try:
        # The URL is a stranger's, so it must not reach this machine's network.
        return await crawler.read(url, asynccrawl.Website(url, public_only=True))
    except asynccrawl.CrawlError as error:
        raise HTTPException(422, str(error)) from None
