"""An ONNX model on this machine. `embed` is a job that any worker can run, here or on a cluster."""

import json
import os
from dataclasses import dataclass
from functools import lru_cache
from hashlib import file_digest
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import tokenizers

from asynccrawl.errors import UsageError
from asynccrawl.model import digest
from asynccrawl.search.arrays import Floats, blend
from asynccrawl.search.settings import Embedding

_FILES = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
_CONFIGURATION = ("tokenizer.json", "tokenizer_config.json", "sentence_bert_config.json", "1_Pooling/config.json")
_USUAL_TOKENS = 256


def embed(settings: Embedding, fingerprint: str, prefix: str, texts: list[str]) -> Floats:
    model = _kept(settings, fingerprint)
    return np.stack([model.embed(prefix, text) for text in texts])


@lru_cache(maxsize=1)
def _kept(settings: Embedding, fingerprint: str) -> "Model":
    model = load(settings)
    if model.fingerprint != fingerprint:
        raise UsageError(f"a worker's copy of {settings.model} differs from the one that training began with")
    return model


class Tokenizer:
    """Works with tokenizers 1, and with the 0.x that faster-whisper holds the `media` extra to."""

    def __init__(self, file: Path) -> None:
        described = json.loads(file.read_bytes()) | {"truncation": None, "padding": None}
        loaded: Any = tokenizers.Tokenizer.from_str(json.dumps(described))
        self._encoder = loaded.compile() if hasattr(loaded, "compile") else loaded
        # The model's special tokens, such as [CLS] and [SEP], are what it adds around a word.
        word, framed = self.encode("a"), list(self._encoder.encode("a").ids)
        start = next(at for at in range(len(framed) + 1) if framed[at : at + len(word)] == word)
        self.opening: list[int] = framed[:start]
        self.closing: list[int] = framed[start + len(word) :]

    def encode(self, text: str) -> list[int]:
        return list(self._encoder.encode(text, add_special_tokens=False).ids)


@dataclass(frozen=True)
class Model:
    session: onnxruntime.InferenceSession
    tokenizer: Tokenizer
    pooling: str
    max_tokens: int
    fingerprint: str
    """Of all that decides what a text's vector is."""

    def embed(self, prefix: str, text: str) -> Floats:
        """Read the text in as few even parts as fit, and blend their vectors."""
        opening, closing = self.tokenizer.opening + self.tokenizer.encode(prefix.strip()), self.tokenizer.closing
        if (room := self.max_tokens - len(opening) - len(closing)) < 1:
            raise UsageError("the prefix leaves no room for text: raise max_tokens")
        parts = _parts(self.tokenizer.encode(f" {text}" if prefix.endswith(" ") else text), room)
        vectors = [self._run(opening + part + closing) for part in parts]
        return blend(np.stack(vectors), [len(part) or 1 for part in parts])

    def _run(self, ids: list[int]) -> Floats:
        # One text at a time: there is no padding to pay for, and a quantised model's answer depends on its whole batch.
        tokens = np.array([ids], np.int64)
        inputs = {
            "input_ids": tokens,
            "attention_mask": np.ones_like(tokens),
            "token_type_ids": np.zeros_like(tokens),
            "position_ids": np.arange(len(ids))[None],
        }
        names = [each.name for each in self.session.get_outputs()]
        wanted = "sentence_embedding" if "sentence_embedding" in names else names[0]
        try:
            ((output,),) = self.session.run([wanted], {i.name: inputs[i.name] for i in self.session.get_inputs()})
        except Exception as error:  # ONNX Runtime's errors have no base of their own
            raise UsageError(f"the model cannot embed a text of {len(ids)} tokens: {error}") from None
        vector: Floats = output if output.ndim == 1 else output[0] if self.pooling == "cls" else output.mean(axis=0)
        return vector


def _parts(ids: list[int], room: int) -> list[list[int]]:
    count = -(-len(ids) // room) or 1
    return [ids[len(ids) * part // count : len(ids) * (part + 1) // count] for part in range(count)]


def load(settings: Embedding) -> Model:
    folder = _folder(settings)
    if not (weights := _weights(settings, folder)):
        raise _no_weights(settings)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # each worker has one core
    options.log_severity_level = 4  # what it would print, it also raises
    try:
        tokenizer = Tokenizer(folder / "tokenizer.json")
        session = onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])
        pooling = settings.pooling or _pooling(folder)
        max_tokens = settings.max_tokens or _max_tokens(folder)
    except Exception as error:  # neither library's errors have a base of their own
        raise UsageError(f"cannot load {weights.name} and tokenizer.json of {settings.model}: {error}") from None
    files = folder / "tokenizer.json", *sorted(weights.parent.glob(f"{weights.name}*"))  # large weights lie beside it
    return Model(session, tokenizer, pooling, max_tokens, digest(*map(_hash, files), pooling, str(max_tokens)))


def _folder(settings: Embedding) -> Path:
    if (folder := Path(settings.model).expanduser()).is_dir():
        return folder
    if folder.is_absolute() or settings.model.startswith("."):
        raise UsageError(f"there is no folder {settings.model}")
    from huggingface_hub import try_to_load_from_cache

    try:
        # The copy at hand comes first, so that a search needs no network and the model never changes by itself.
        cached = try_to_load_from_cache(settings.model, "tokenizer.json")
        if isinstance(cached, str) and _weights(settings, Path(cached).parent):
            return Path(cached).parent
        return _download(settings)
    except UsageError:
        raise
    except Exception as error:  # the hub's client lets its HTTP library's errors through
        cause = str(error).strip().partition("\n")[0]
        raise UsageError(f"{settings.model} is not a folder, and the hub did not give it: {cause}") from None


def _download(settings: Embedding) -> Path:
    from huggingface_hub import hf_hub_download, list_repo_files

    offered = list_repo_files(settings.model)
    if not (weights := next((name for name in _candidates(settings) if name in offered), None)):
        raise _no_weights(settings)
    for name in offered:
        if name in _CONFIGURATION or (name.startswith(weights) and name != weights):
            hf_hub_download(settings.model, name)
    # Last, so that finding it in the cache means that the rest is there.
    return Path(hf_hub_download(settings.model, weights).removesuffix(os.path.normpath(weights)))


def _candidates(settings: Embedding) -> tuple[str, ...]:
    return (settings.file,) if settings.file else _FILES


def _weights(settings: Embedding, folder: Path) -> Path | None:
    return next((folder / name for name in _candidates(settings) if (folder / name).is_file()), None)


def _pooling(folder: Path) -> str:
    stated = _json(folder / "1_Pooling/config.json")
    modes = {name for name, used in stated.items() if name.startswith("pooling_mode_") and used}
    if modes - {"pooling_mode_cls_token", "pooling_mode_mean_tokens"}:
        raise ValueError("only mean and cls pooling are supported")
    return "cls" if "pooling_mode_cls_token" in modes else "mean"


def _max_tokens(folder: Path) -> int:
    """What the model was trained on, if it says. Most accept more than that, and do worse with it."""
    accepted = _json(folder / "tokenizer_config.json").get("model_max_length") or _USUAL_TOKENS
    return int(_json(folder / "sentence_bert_config.json").get("max_seq_length") or min(accepted, _USUAL_TOKENS))


def _json(path: Path) -> dict[str, Any]:
    return dict(json.loads(path.read_bytes())) if path.exists() else {}


def _hash(path: Path) -> str:
    with path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()


def _no_weights(settings: Embedding) -> UsageError:
    return UsageError(f"{settings.model} has no {settings.file or 'model.onnx'}: choose a model exported to ONNX")
