"""Where an embedded model's files come from, and what its configuration says."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from jinja2 import TemplateError

from pgraph.core.progress import Progress
from pgraph.errors import InputError, Stopped
from pgraph.models.chat_templates import chat_template

_DESCRIPTION = ["*.json", "*.jinja", "merges.txt"]
_TENSORS = "model*.safetensors"
_WIDEST_WINDOW = 16_384
"""A CPU takes minutes to read more."""


@dataclass(frozen=True)
class Weights:
    name: str
    """The repository, or a folder's name and a digest that changes with its files."""
    folder: Path | None = None

    @classmethod
    def at(cls, source: str) -> Self:
        if not source:
            raise InputError("Give a Hugging Face repository or a folder after `embedded:`.")
        folder = Path(source).expanduser().resolve()
        if folder.is_dir():
            files = sorted(file for pattern in (*_DESCRIPTION, _TENSORS) for file in folder.glob(pattern))
            stamps = [(str(file), file.stat().st_size, file.stat().st_mtime_ns) for file in files if file.exists()]
            return cls(f"{folder.name}@{hashlib.sha256(repr(stamps).encode()).hexdigest()[:12]}", folder)
        if source.startswith((".", "~")) or Path(source).is_absolute():
            raise InputError(f"There is no model folder at {source}.")
        return cls(source)

    def fetch(self, progress: Progress) -> Path:
        """The small files come first, so that an unfit model is refused before gigabytes are downloaded."""
        folder = self.folder or self._download(_DESCRIPTION, progress)
        try:
            Architecture.of(folder)
            chat_template(folder)
        except (OSError, ValueError, LookupError, TypeError, TemplateError) as error:
            raise self.unfit(f"its configuration lacks {error}." if isinstance(error, KeyError) else error) from None
        if not self.folder:
            progress.note(f"Downloading {self.name} (once).")
            folder = self._download([*_DESCRIPTION, _TENSORS], progress)
        if not any(folder.glob(_TENSORS)):
            raise self.unfit("it has no weights in safetensors files.")
        return folder

    def unfit(self, cause: object) -> InputError:
        return InputError(f"Cannot load {self.folder or self.name} as an embedded model: {cause}")

    def _download(self, patterns: list[str], progress: Progress) -> Path:
        from huggingface_hub import snapshot_download

        try:
            with progress.paused():  # the hub draws its own progress bar
                return Path(snapshot_download(self.name, allow_patterns=patterns))
        except Exception as error:  # noqa: BLE001 - the hub, its HTTP client and the disk each have their own
            response = getattr(error, "response", None) or getattr(error.__cause__, "response", None)
            if getattr(response, "status_code", None) in (401, 403, 404):
                raise self.unfit(
                    "it is no folder, and no Hugging Face repository that you can read. A gated one needs HF_TOKEN."
                ) from None
            raise Stopped(f"Could not download {self.name}: {str(error).partition(chr(10))[0]}") from None


@dataclass(frozen=True)
class Architecture:
    window: int
    token_bytes: int
    """What one token takes in the prefix cache: a key and a value of 16-bit numbers in each layer."""

    @classmethod
    def of(cls, folder: Path) -> Self:
        if not (folder / "config.json").exists():
            raise FileNotFoundError("it has no config.json.")
        config = json.loads((folder / "config.json").read_bytes())
        heads = config["num_attention_heads"]
        width = (config.get("num_key_value_heads") or heads) * (
            config.get("head_dim") or config["hidden_size"] // heads
        )
        return cls(min(config["max_position_embeddings"], _WIDEST_WINDOW), 4 * width * config["num_hidden_layers"])
