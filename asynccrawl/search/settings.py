"""Which model turns text into vectors."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Literal

from asynccrawl.declaration import Settings, setting
from asynccrawl.errors import UsageError
from asynccrawl.net.secrets import Secret

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"

Embed = Callable[[list[str]], Awaitable[Sequence[Sequence[float]]]]


@dataclass(frozen=True)
class Embedding(Settings):
    """A local ONNX model, unless there is a `url` or a `function`."""

    model: str = setting("", "a name on Hugging Face, a folder, or the model behind `url` or `function`", "MODEL")
    _: KW_ONLY
    url: str | None = setting(None, "an OpenAI-compatible endpoint, such as `https://api.openai.com/v1`")
    key: Secret | str | None = setting(None, "the endpoint's key")
    function: Embed | None = setting(None, "given texts, returns a vector for each")
    dimensions: int | None = setting(None, "the length of vector to ask an endpoint for, if it can shorten", least=1)
    query_prefix: str = setting("", "for a model trained to find one before each query, such as `query: `")
    passage_prefix: str = setting("", "the same before each paragraph, such as `passage: `")
    file: str | None = setting(None, "which of a local model's ONNX files to run, if not the quantised one")
    pooling: Literal["mean", "cls"] | None = setting(None, "in place of what a local model's files say, or the mean")
    max_tokens: int | None = setting(None, "the most that a local model reads at once; more is read in parts", least=16)
    max_chars: int = setting(2000, "the same for an endpoint or a function, in characters", least=50)
    batch: int = setting(16, "paragraphs in a job, a request or a call", least=1)
    concurrency: int = setting(8, "batches under way at once", least=1)
    timeout: float = setting(300.0, "time for a batch", "SECONDS", above=0, most=1_000_000)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.url is not None and self.function is not None:
            raise UsageError("an embedding has a url or a function, not both")
        if self.url is not None and not self.url.lower().startswith(("http://", "https://")):
            raise UsageError("an embedding's url starts with http:// or https://")
        if self.url is not None and ("@" in self.url or "?" in self.url):
            raise UsageError("an embedding's url is remembered, so it takes no password or query: use key")
        if (self.key is not None or self.dimensions) and self.url is None:
            raise UsageError("an embedding's key and dimensions are for an endpoint: give its url too")
        if not (self.model or self.is_local):
            raise UsageError("name the model behind the url or function, so that its vectors never mix with another's")
        if not self.is_local and (self.file or self.pooling or self.max_tokens):
            raise UsageError("file, pooling and max_tokens are for local models; max_chars limits the others")
        self._set("model", self.model or DEFAULT_MODEL)

    @property
    def is_local(self) -> bool:
        return self.url is None and self.function is None
