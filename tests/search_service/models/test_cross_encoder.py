"""The reranker in this process, on a model made here: its score is the sum of the token ids."""

import asyncio
import json
import os
import sys
import threading
from importlib.util import find_spec

import pytest

from confluence_search.runtime.settings import SettingsError
from search_service.models.api import ModelFailed
from search_service.models.cross_encoder import LocalReranker
from search_service.models.onnx_files import locate

needs_extra = pytest.mark.skipif(
    not all(map(find_spec, ["onnx", "onnxruntime"])), reason="needs `onnx` and the extra `rerank`"
)
VOCABULARY = {"[UNK]": 0, "canteen": 1, "password": 10}


def write_model(folder, *, inputs=("input_ids",), gives_vectors=False):
    from onnx import TensorProto, helper, save

    nodes = [
        *(helper.make_node("Cast", [name], [f"{name}_"], to=TensorProto.FLOAT) for name in inputs),
        helper.make_node("Sum", [f"{name}_" for name in inputs], ["all"]),
        helper.make_node("Constant", [], ["axis"], value_ints=[1]),
        helper.make_node("Unsqueeze" if gives_vectors else "ReduceSum", ["all", "axis"], ["out"]),
    ]
    graph = helper.make_graph(
        nodes,
        "sum",
        [helper.make_tensor_value_info(name, TensorProto.INT64, [1, "tokens"]) for name in inputs],
        [helper.make_tensor_value_info("out", TensorProto.FLOAT, None)],
    )
    (folder / "onnx").mkdir(exist_ok=True)
    opsets = [helper.make_opsetid("", 17)]
    save(helper.make_model(graph, opset_imports=opsets, ir_version=8), folder / "onnx/model.onnx")
    tokenizer = {
        "version": "1.0",
        "added_tokens": [],
        "pre_tokenizer": {"type": "Whitespace"},
        "model": {"type": "WordLevel", "vocab": VOCABULARY, "unk_token": "[UNK]"},
    }
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    return str(folder)


def touch(folder, *files):
    for file in files:
        (folder / file).parent.mkdir(exist_ok=True)
        (folder / file).write_text("not a model")
    return str(folder)


def test_without_the_extra_the_setting_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(SettingsError, match='RERANK_MODEL needs the extra "rerank"'):
        LocalReranker("some/model", 3)


@pytest.mark.parametrize(
    ("files", "chosen"),
    [
        (["onnx/model.onnx", "onnx/model_quint8_avx2.onnx"], "onnx/model_quint8_avx2.onnx"),
        (["model.onnx", "model_quantized.onnx"], "model_quantized.onnx"),
        (["onnx/model.onnx", "onnx/model_fp16.onnx"], "onnx/model.onnx"),
    ],
)
def test_int8_is_preferred(tmp_path, files, chosen):
    assert locate(touch(tmp_path, "tokenizer.json", *files)).model == tmp_path / chosen


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (["model.safetensors", "tokenizer.json"], "has no ONNX file.*optimum-cli export onnx"),
        (["onnx/model.onnx"], "has no tokenizer.json"),
    ],
)
def test_a_folder_for_pytorch_is_told_how_to_export(tmp_path, files, message):
    with pytest.raises(SettingsError, match=message):
        locate(touch(tmp_path, *files))


def test_a_missing_folder_is_not_looked_for_on_the_hub(tmp_path):
    with pytest.raises(SettingsError, match="is neither"):
        locate(str(tmp_path / "missing"))


@needs_extra
@pytest.mark.parametrize("broken", ["onnx/model.onnx", "tokenizer.json"])
def test_a_broken_file_stops_the_start(tmp_path, broken):
    write_model(tmp_path)
    with pytest.raises(SettingsError, match="cannot be loaded"):
        LocalReranker(touch(tmp_path, broken), 60)


@needs_extra
def test_an_embedding_model_is_refused(tmp_path):
    with pytest.raises(SettingsError, match="Name a cross-encoder"):
        LocalReranker(write_model(tmp_path, gives_vectors=True), 60)


@needs_extra
async def test_each_passage_gets_its_own_score_and_a_long_one_is_cut(tmp_path):
    reranker = LocalReranker(write_model(tmp_path), 60)
    passages = ["password", "", "canteen \ud83d canteen", "canteen " * 1000]
    assert await reranker.score("canteen", passages) == [11, 1, 3, 256]
    assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"


@needs_extra
async def test_a_model_gets_the_inputs_that_it_declares(tmp_path):
    folder = write_model(tmp_path, inputs=("input_ids", "attention_mask", "token_type_ids"))
    # The ids, two tokens to attend to, and one token of the second text.
    assert await LocalReranker(folder, 60).score("canteen", ["password"]) == [11 + 2 + 1]


@needs_extra
async def test_work_that_is_too_late_is_dropped(tmp_path):
    reranker = LocalReranker(write_model(tmp_path), 0.01)
    release, started = threading.Event(), []
    reranker._score = lambda query, passage: started.append(passage) or release.wait()
    with pytest.raises(ModelFailed, match="in time"):
        await reranker.score("query", ["passage"] * 100)
    release.set()
    await asyncio.to_thread(reranker._threads.shutdown)
    assert len(started) <= 8


@needs_extra
@pytest.mark.skipif("TEST_RERANK_MODEL" not in os.environ, reason="needs a multilingual model")
async def test_a_real_model_prefers_the_answer_in_other_words():
    passages = [
        "Столовая открыта с девяти до шести.",
        "Восстановить доступ к учётной записи можно так.",
    ]
    reranker = LocalReranker(os.environ["TEST_RERANK_MODEL"], 60)
    canteen, access = await reranker.score("забыл пароль, не могу войти", passages)
    assert access > canteen
