import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from asynccrawl import UsageError
from asynccrawl.search import local
from asynccrawl.search.settings import DEFAULT_MODEL, Embedding


@pytest.fixture
def folder(real_model, tmp_path):
    from huggingface_hub import try_to_load_from_cache

    return shutil.copytree(Path(try_to_load_from_cache(DEFAULT_MODEL, "tokenizer.json")).parent, tmp_path / "model")


async def test_the_default_model_finds_by_meaning(real_model, shelf):
    shelf.put("a", "The physician prescribed antibiotics for the infection.")
    shelf.put("b", "Preheat the oven and knead the dough.")
    shelf.put("c", "Interest rates rose again this quarter.")
    await shelf.crawl()
    assert (await shelf.index.train()).dimensions == 384
    for query, title in {"doctor medicine": "a", "baking bread": "b", "central bank policy": "c"}.items():
        assert (await shelf.titles(query))[0] == title


def test_a_vector_is_the_mean_of_what_the_tokenizer_and_the_model_give(real_model):
    ids = np.array([[101, *real_model.tokenizer.encode("query: Où est la gare?"), 102]])  # [CLS] and [SEP]
    inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
    mean = real_model.session.run(None, inputs)[0][0].mean(axis=0)
    assert real_model.embed("query: ", "Où est la gare?") == pytest.approx(mean / np.linalg.norm(mean), abs=1e-6)


def test_the_end_of_a_long_text_counts(real_model):
    opening, query = "The committee met and approved the minutes. " * 70, real_model.embed("", "volcano")
    with_ending = real_model.embed("", opening + "Lava and ash erupted from the volcano. " * 20)
    assert with_ending @ query > real_model.embed("", opening) @ query + 0.05


def test_a_model_is_known_by_its_files_and_not_its_name(real_model, folder):
    settings = Embedding(str(folder))
    assert local.load(settings).fingerprint == real_model.fingerprint
    (folder / "1_Pooling").mkdir()
    (folder / "1_Pooling/config.json").write_text(json.dumps({"pooling_mode_cls_token": True}))
    changed = local.load(settings)
    assert changed.fingerprint != real_model.fingerprint
    assert changed.embed("", "text") @ real_model.embed("", "text") < 0.99
    with pytest.raises(UsageError, match="differs"):
        local.embed(settings, real_model.fingerprint, "", ["text"])


def test_a_folder_that_is_no_model_is_named(tmp_path):
    with pytest.raises(UsageError, match="there is no folder"):
        local.load(Embedding(str(tmp_path / "missing")))
    with pytest.raises(UsageError, match="exported to ONNX"):
        local.load(Embedding(str(tmp_path)))
    (tmp_path / "model.onnx").write_text("version https://git-lfs")
    with pytest.raises(UsageError, match="cannot load"):
        local.load(Embedding(str(tmp_path)))
