"""The teacher: any sentence-transformers model, which that library loads, prompts and pools."""

import importlib.util
import itertools
import json
import math
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import NDArray

from curriculum.corpus.corpus import slices_of
from curriculum.files.listing import files_under
from curriculum.files.workspace import Workspace
from curriculum.learners.distil.vector_cache import VectorCache
from curriculum.runtime.atomic import write_json
from curriculum.runtime.cache import Cache, fingerprint
from curriculum.runtime.devices import own_device
from curriculum.runtime.errors import CurriculumError
from curriculum.runtime.progress import progress_bar, quietly
from curriculum.runtime.workers import Pool, single_threaded
from curriculum.vectors.lookup import unit_rows
from curriculum.vectors.pieces import PieceTokeniser

DEFAULT_TEACHER = "sentence-transformers/all-MiniLM-L6-v2"
_INSTALL = "learner=distil needs sentence-transformers. Install it with `pip install 'sentence-transformers>=5'`."
_BATCH_TOKENS = {"cpu": 1024}  # a batch that stays in the cache
_GPU_BATCH_TOKENS = 32_768
_SHARD_TOKENS = 40_000  # the work that a kill can lose, for each worker
_SHORTEST = 4
_VERSION = 2  # of its facts
_LONGEST = 128  # pieces that it reads at once, however many it could


@dataclass(frozen=True)
class Teacher:
    """It pickles as a few names. The network is loaded only to read a text that is not in the cache."""

    name: str
    revision: str  # a commit on the hub, or a checksum of the folder
    cache: Cache
    device: str = "cpu"
    prompt: str | None = None  # None is the model's own

    @classmethod
    @lru_cache(maxsize=2)
    def known(cls, name: str, revision: str, cache: Cache, device: str, prompt: str | None) -> Self:
        """The one of this process, so that its tokeniser is loaded once."""
        return cls(name, revision, cache, device, prompt)

    @classmethod
    def find(cls, name: str, workspace: Workspace) -> Self:
        if not importlib.util.find_spec("sentence_transformers"):
            raise CurriculumError(_INSTALL)
        folder = Path(name).expanduser()
        if folder.is_dir():
            files = {path.relative_to(folder).as_posix(): workspace.checksum(path) for path in files_under(folder)}
            return cls(str(folder.absolute()), fingerprint(files), workspace.cache)
        name = name if "/" in name else f"sentence-transformers/{name}"
        return cls(name, _commit_on_hub(name), workspace.cache)

    @property
    def key(self) -> str:
        """Changes when its vector for any text does."""
        return fingerprint(_VERSION, self.revision, self.prompt)

    @cached_property
    def dim(self) -> int:
        return int(self._facts["dim"])

    @cached_property
    def longest(self) -> int:
        """The most pieces of a text that it reads whole, beside its prompt and its own marks."""
        return int(self._facts["longest"])

    @cached_property
    def pieces(self) -> PieceTokeniser:
        return PieceTokeniser(self._facts["tokenizer"])

    def __getstate__(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(self)}

    def read(self, texts: Sequence[str], pool: Pool | None = None) -> None:
        """Has the network read those of the texts that are not in the cache, on the pool's workers if it is a CPU's."""
        missing = self.unread(texts)
        if not missing:
            return
        lengths = self._lengths(missing)
        order = np.argsort(lengths, kind="stable")
        runs = slices_of(lengths[order], _SHARD_TOKENS)
        shards = [[(missing[place], int(lengths[place])) for place in order[run]] for run in runs]
        workers = pool if pool and (self.device == "cpu" or pool.is_remote) else Pool(1)
        with progress_bar("The teacher is reading", int(lengths.sum()), " tokens", nested=False) as bar:
            for number, _ in workers.run(self._read_shard, shards):
                bar.update(sum(length for _, length in shards[number]))

    def unread(self, texts: Iterable[str]) -> list[str]:
        return self._store.missing(texts)

    def pieces_in(self, texts: Sequence[str]) -> int:
        return int(self._lengths(texts).sum())

    def seconds_a_piece(self, sample: Sequence[str]) -> float:
        """Times the network here. Nothing is kept."""
        network = _network(self.name, self.revision, self.device if _is_here(self.device) else "cpu")
        network.encode(list(sample[:2]), show_progress_bar=False)  # the first call warms up
        start = time.perf_counter()
        network.encode(list(sample), batch_size=16, show_progress_bar=False)
        return (time.perf_counter() - start) / self.pieces_in(sample)

    def vectors(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """The texts' vectors [texts, dim], at unit length. No text may have more than `longest` pieces."""
        self.read(texts)
        return self._store.vectors(texts, self.dim)

    def _lengths(self, texts: Sequence[str]) -> NDArray[np.int64]:
        """In pieces, with the marks at each end."""
        return np.diff(self.pieces.split(texts).offsets) + 2

    @property
    def _store(self) -> VectorCache:
        return VectorCache.at(self.cache.root / "teacher" / (self.revision if self.prompt is None else self.key))

    def _read_shard(self, shard: Sequence[tuple[str, int]]) -> None:
        """A shard's texts come with their lengths, in rising order, so that a batch needs hardly any padding."""
        network = _network(self.name, self.revision, own_device(self.device))
        batch_tokens = _BATCH_TOKENS.get(self.device, _GPU_BATCH_TOKENS)
        texts = []
        found = []
        with single_threaded():
            for length, same in itertools.groupby(shard, lambda each: each[1]):
                batch = [text for text, _ in same]
                size = max(batch_tokens // length, 1)
                found.append(
                    unit_rows(
                        network.encode(batch, prompt=self.prompt, batch_size=size, show_progress_bar=False).astype(
                            np.float32
                        )
                    )
                )
                texts += batch
        self._store.add(texts, np.concatenate(found))

    @cached_property
    def _facts(self) -> dict[str, Any]:
        """What is needed of it without running it. They are cached, since the libraries take long to import."""

        def build(folder: Path) -> None:
            network = _network(self.name, self.revision, "cpu")
            tokenizer = getattr(network.tokenizer, "backend_tokenizer", network.tokenizer)
            if not hasattr(tokenizer, "to_str"):
                raise CurriculumError(f"learner.teacher={self.name} has no tokenizer.json. Name a model that has one.")
            spec = PieceTokeniser.plain(tokenizer.to_str())
            prompt = network.prompts.get(network.default_prompt_name, "") if self.prompt is None else self.prompt
            marks = tokenizer.num_special_tokens_to_add(False) + len(PieceTokeniser(spec).split([prompt]).ids)
            facts = {
                "dim": network.encode(["a"], show_progress_bar=False).shape[1],
                "longest": min(network.max_seq_length or math.inf, _LONGEST + marks) - marks,
                "tokenizer": spec,
            }
            if facts["longest"] < _SHORTEST:
                raise CurriculumError(
                    f"learner.prompt leaves the teacher room for only {facts['longest']} pieces. Shorten it."
                )
            write_json(folder / "facts.json", facts)

        return dict(json.loads((self.cache.entry("teachers", self.key, build) / "facts.json").read_bytes()))


def _is_here(device: str) -> bool:
    """A cluster's client may lack its workers' GPU."""
    return torch.backends.mps.is_available() if device == "mps" else torch.cuda.is_available()


@lru_cache
def _commit_on_hub(name: str) -> str:
    """The commit of `NAME@REVISION`, or else the latest, or without a connection the one that was downloaded."""
    from huggingface_hub import hf_hub_download

    model, _, revision = name.partition("@")
    errors = []
    for file in ("modules.json", "config.json"):
        try:
            return Path(hf_hub_download(model, file, revision=revision or None)).parent.name
        except Exception as error:  # the hub's client has errors of many kinds
            errors.append(type(error).__name__)
    raise CurriculumError(
        f"learner.teacher={name} is no folder, and could not be had from huggingface.co ({errors[0]}). Check the name. "
        "Without a connection, save the model with SentenceTransformer(NAME).save(FOLDER), and give that folder."
    )


@lru_cache(maxsize=1)
def _network(name: str, revision: str, device: str) -> Any:
    from sentence_transformers import SentenceTransformer
    from transformers.utils.logging import disable_progress_bar

    disable_progress_bar()
    try:
        with quietly():
            model, commit = (name, None) if Path(name).is_dir() else (name.partition("@")[0], revision)
            network = SentenceTransformer(model, revision=commit, device=device, trust_remote_code=False)
    except MemoryError:
        raise
    except Exception as error:  # the library lets any error of its loaders through
        cause = " ".join(str(error).split())[:600]
        advice = "Name one that needs no code of its own, which is never run." if "remote_code" in cause else ""
        raise CurriculumError(
            f"learner.teacher={name} could not be loaded. {type(error).__name__}: {cause} {advice}".strip()
        ) from error
    tokenizer = network.tokenizer
    if getattr(tokenizer, "pad_token", "") is None:  # padding is masked, so any piece will do
        tokenizer.pad_token = tokenizer.eos_token or tokenizer.convert_ids_to_tokens(0)
    return network
