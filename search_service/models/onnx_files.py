"""Finds the ONNX file and the tokenizer that RERANK_MODEL names, downloading them if need be."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from confluence_search.runtime.settings import SettingsError

_TOKENIZER = "tokenizer.json"
# The names that Sentence Transformers, Optimum and Transformers.js give their exports, fastest
# first. Each runs on any processor: the name only says which one its int8 format was chosen for.
# The signed format (qint8) beats the unsigned one even on AVX2; docs/models.md has the figures.
_NAMES = [
    "model_qint8_avx512_vnni.onnx",
    "model_qint8_avx512.onnx",
    "model_qint8_arm64.onnx",
    "model_quint8_avx2.onnx",
    "model_quantized.onnx",
    "model_int8.onnx",
    "model_uint8.onnx",
    "model.onnx",
]
_MODELS = [place + name for name in _NAMES for place in ("onnx/", "")]


class OnnxFiles(NamedTuple):
    model: Path
    tokenizer: Path


def locate(name: str) -> OnnxFiles:
    """`name` is a folder, or a model on the Hugging Face hub. Raises SettingsError."""
    folder = Path(name).expanduser()
    if folder.is_dir():
        return _in_folder(name, folder)
    if folder.is_absolute() or folder.exists() or name.startswith("."):
        raise SettingsError(
            f'RERANK_MODEL must be a folder or a hub name, and "{name}" is neither.'
        )
    return _from_hub(name)


def _in_folder(name: str, folder: Path) -> OnnxFiles:
    model = _choose(name, lambda file: (folder / file).is_file())
    return OnnxFiles(folder / model, folder / _TOKENIZER)


def _from_hub(name: str) -> OnnxFiles:
    from httpx2 import HTTPError
    from huggingface_hub import errors, hf_hub_download, list_repo_files

    # Once the files are in the hub's cache, a start needs no network.
    with suppress(OSError, ValueError, SettingsError):
        cached = hf_hub_download(name, _TOKENIZER, local_files_only=True)
        return _in_folder(name, Path(cached).parent)
    try:
        files = list_repo_files(name)
        model = _choose(name, files.__contains__)
        # A model over 2 GB keeps its weights in a second file, such as model.onnx_data.
        for weights in (file for file in files if file.startswith(model) and file != model):
            hf_hub_download(name, weights)
        return OnnxFiles(*(Path(hf_hub_download(name, file)) for file in (model, _TOKENIZER)))
    except (errors.RepositoryNotFoundError, errors.HFValidationError):
        raise SettingsError(
            f'RERANK_MODEL "{name}" is no folder here, and no model that the Hugging Face hub'
            " shows. Check the name; a private model needs HF_TOKEN in the environment."
        ) from None
    except (OSError, HTTPError) as error:
        # The library's own message can quote a proxy's password or a signed URL.
        raise SettingsError(
            f'RERANK_MODEL "{name}" could not be downloaded ({type(error).__name__}). Check the'
            " name, the way to huggingface.co and the free disk space, or name a folder."
        ) from None


def _choose(name: str, has: Callable[[str], bool]) -> str:
    model = next(filter(has, _MODELS), None)
    if model and has(_TOKENIZER):
        return model
    missing = _TOKENIZER if model else "ONNX file, such as onnx/model.onnx"
    raise SettingsError(
        f'RERANK_MODEL "{name}" has no {missing}. The reranker runs on ONNX Runtime, so export the'
        " model once, and set RERANK_MODEL to the new folder: uvx --from"
        " 'optimum-onnx[onnxruntime]' optimum-cli export onnx --task text-classification"
        f" --model {name} FOLDER"
    )
