"""Firecrawl's v2 HTTP API, served by a `Crawler`."""
