"""The built-in types of source and sink. Each is imported only when it is named."""

from pkgutil import resolve_name
from typing import Any

SOURCES = {
    "website": "sources.website.settings:Website",
    "urls": "sources.lists.settings:UrlList",
    "custom": "sources.custom.settings:CustomSource",
    "folder": "sources.connectors.folder:Folder",
    "sql": "sources.connectors.sql:Sql",
    "wordpress": "sources.connectors.wordpress:WordPress",
    "confluence": "sources.connectors.confluence:Confluence",
    "zendesk": "sources.connectors.zendesk:Zendesk",
    "salesforce": "sources.connectors.salesforce:Salesforce",
}
SINKS = {
    "folder": "sinks.folder:FolderSink",
    "postgres": "sinks.postgres:PostgresSink",
    "opensearch": "sinks.opensearch:OpenSearchSink",
    "elasticsearch": "sinks.opensearch:OpenSearchSink",
    "coveo": "sinks.coveo:CoveoSink",
}
DESTINATION = "sinks.protocol:Destination"
EMBEDDING = "search.settings:Embedding"


def built_in(entry: str) -> Any:
    return resolve_name(f"asynccrawl.{entry}")
