"""Finding a multilingual encoder: in a folder, in the cache, or on the Hugging Face Hub."""

import hashlib
import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from crossview.errors import InputError
from crossview.progress import log

DEFAULT_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
NO_ENCODER = "none"
CONFIG, TOKENIZER, WEIGHTS = _FILES = ("config.json", "tokenizer.json", "model.safetensors")
_ARCHITECTURES = ("bert", "xlm-roberta")
_ABSENT = (401, 403, 404)
_SIZES = ("hidden_size", "num_hidden_layers", "num_attention_heads")


class EncoderUnavailable(InputError):
    """The model could not be downloaded."""


@dataclass(frozen=True)
class Encoder:
    """A model's files. `revision` is its commit on the Hub or, for the user's own folder, the hash of its weights."""

    name: str
    revision: str
    folder: Path
    config: dict[str, Any]

    @property
    def layers(self) -> int:
        """How many layers are run. The later half doubles the time and finds no better translations."""
        return max(1, self.config["num_hidden_layers"] // 2)

    @property
    def description(self) -> dict[str, Any]:
        return {"name": self.name, "revision": self.revision, "layers": self.layers}

    def tokenizer(self) -> Any:
        from tokenizers import Tokenizer

        return Tokenizer.from_file(str(self.folder / TOKENIZER))


def encoder_name(choice: str | os.PathLike[str] | None) -> str | None:
    """What `--encoder` stands for; None for no encoder."""
    name = os.fspath(choice or os.environ.get("CROSSVIEW_ENCODER") or DEFAULT_ENCODER)
    return None if name.lower() == NO_ENCODER else name


def find_encoder(name: str = DEFAULT_ENCODER) -> Encoder:
    """A folder, or a model on the Hub. A name without an owner, such as LaBSE, is one of sentence-transformers'."""
    from safetensors import SafetensorError, safe_open

    folder = Path(name).expanduser()
    encoder = _from_folder(name, folder) if folder.is_dir() else _from_hub(name)
    try:
        safe_open(encoder.folder / WEIGHTS, "numpy")
        encoder.tokenizer()
    except (SafetensorError, ValueError) as error:
        raise InputError(f"The encoder in {encoder.folder} is damaged: {error}") from None
    return encoder


def _from_folder(name: str, folder: Path) -> Encoder:
    for file in _FILES:
        if not (folder / file).is_file():
            raise InputError(f"--encoder {name}: that folder has no {file}. It needs {', '.join(_FILES)}.")
    config = _read_config(name, folder / CONFIG)
    with (folder / WEIGHTS).open("rb") as weights:
        return Encoder(folder.resolve().name, hashlib.file_digest(weights, "sha256").hexdigest(), folder, config)


def _from_hub(name: str) -> Encoder:
    repository = name if "/" in name else f"sentence-transformers/{name}"
    config_path = _fetch(repository, CONFIG, None)
    config, revision = _read_config(name, config_path), config_path.parent.name
    for file in (TOKENIZER, WEIGHTS):
        _fetch(repository, file, revision)
    return Encoder(repository, revision, config_path.parent, config)


def _fetch(repository: str, file: str, revision: str | None) -> Path:
    """The cache comes first, so that runs need no network and go on using the same revision."""
    import huggingface_hub as hub

    try:
        cached = hub.try_to_load_from_cache(repository, file, revision=revision)
    except hub.errors.HFValidationError:
        raise InputError(f"--encoder {repository}: there is no such folder, and that is not a model's name.") from None
    if isinstance(cached, str):
        return Path(cached)
    verbosity = hub.logging.get_verbosity()
    hub.logging.set_verbosity_error()  # It would report each of its retries.
    try:
        # Offline this fails at once, where the download would go on trying for half a minute.
        size = hub.get_hf_file_metadata(hub.hf_hub_url(repository, file, revision=revision)).size
        if file == WEIGHTS:
            log.info("Downloading the encoder %s (%d MB). This happens once.", repository, (size or 0) // 10**6)
        return Path(hub.hf_hub_download(repository, file, revision=revision))
    except Exception as error:  # The Hub's client lets through the errors of its HTTP library, and the disk's.
        reason = getattr(error, "strerror", None) or "no connection to the Hub, or it broke off"
        if isinstance(error, hub.errors.HfHubHTTPError):
            status = error.response.status_code
            reason = f"the Hub has no such public model with a {file}" if status in _ABSENT else f"HTTP error {status}"
        raise EncoderUnavailable(f"The encoder {repository} could not be downloaded ({reason}).") from error
    finally:
        hub.logging.set_verbosity(verbosity)


def _read_config(name: str, path: Path) -> dict[str, Any]:
    try:
        config = json.loads(path.read_bytes())
        architecture = config["model_type"]
    except (ValueError, KeyError, TypeError):
        raise InputError(f"--encoder {name}: its {CONFIG} does not describe a model.") from None
    usual = config.get("hidden_act") == "gelu" and config.get("position_embedding_type", "absolute") == "absolute"
    if architecture not in _ARCHITECTURES or not usual:
        raise InputError(f"--encoder {name}: only standard BERT and XLM-RoBERTa models can be run, not {architecture}.")
    if not all(isinstance(config.get(size), int) for size in _SIZES):
        raise InputError(f"--encoder {name}: its {CONFIG} does not describe a model.")
    return config
