from .crawler import Crawler, crawl
from .engine.run import Run
from .errors import (
    CrawlError,
    HttpError,
    MissingExtra,
    NodeError,
    RetryLater,
    SourceBusy,
    SourceError,
    StoreError,
    UsageError,
)
from .extraction.formats import extract
from .extraction.settings import Extraction
from .model import (
    PUBLIC,
    RESTRICTED,
    Change,
    Content,
    Deletion,
    Document,
    Failure,
    Listing,
    Node,
    Paragraph,
    Permissions,
    PermissionSet,
    Progress,
    Reason,
    Report,
)
from .net.client import Client
from .net.response import Response
from .net.secrets import Secret, conceal
from .search.results import EmbeddingError, Hit, Hits, Span, Training
from .search.settings import Embedding
from .sinks.coveo import CoveoSink
from .sinks.folder import FolderSink
from .sinks.opensearch import OpenSearchSink
from .sinks.postgres import PostgresSink
from .sinks.protocol import Batch, PushReport, Rejection, Sink, SinkError
from .sources.connectors.confluence import Confluence
from .sources.connectors.folder import Folder
from .sources.connectors.salesforce import Salesforce
from .sources.connectors.sql import Sql, Table
from .sources.connectors.wordpress import WordPress
from .sources.connectors.zendesk import Zendesk
from .sources.custom.settings import Connector, CustomSource, Hierarchy
from .sources.lists.settings import UrlList
from .sources.settings import Source
from .sources.website.browser.settings import Browser
from .sources.website.login.settings import Login
from .sources.website.media.settings import Transcription
from .sources.website.reading import WebPage
from .sources.website.settings import Website

__all__ = [
    "PUBLIC",
    "RESTRICTED",
    "Batch",
    "Browser",
    "Change",
    "Client",
    "Confluence",
    "Connector",
    "Content",
    "CoveoSink",
    "CrawlError",
    "Crawler",
    "CustomSource",
    "Deletion",
    "Document",
    "Embedding",
    "EmbeddingError",
    "Extraction",
    "Failure",
    "Folder",
    "FolderSink",
    "Hierarchy",
    "Hit",
    "Hits",
    "HttpError",
    "Listing",
    "Login",
    "MissingExtra",
    "Node",
    "NodeError",
    "OpenSearchSink",
    "Paragraph",
    "PermissionSet",
    "Permissions",
    "PostgresSink",
    "Progress",
    "PushReport",
    "Reason",
    "Rejection",
    "Report",
    "Response",
    "RetryLater",
    "Run",
    "Salesforce",
    "Secret",
    "Sink",
    "SinkError",
    "Source",
    "SourceBusy",
    "SourceError",
    "Span",
    "Sql",
    "StoreError",
    "Table",
    "Training",
    "Transcription",
    "UrlList",
    "UsageError",
    "WebPage",
    "Website",
    "WordPress",
    "Zendesk",
    "conceal",
    "crawl",
    "extract",
]
