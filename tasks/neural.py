"""How the tagger and the parser are fed, trained and run."""

import time
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence
from torch.optim.swa_utils import get_ema_multi_avg_fn

from curriculum.corpus.corpus import runs_of
from curriculum.runtime.progress import progress_bar
from curriculum.runtime.seeds import derive_seed, generator
from curriculum.tasks.sentence_task import SentenceTask
from curriculum.tasks.splits import Splits
from curriculum.tasks.task import Fitted, Split
from curriculum.vectors.model import Model

_DECODED_TOKENS = 8192


@dataclass(frozen=True)
class Tuning:
    """Settings chosen on dev data."""

    hidden: int
    batch_tokens: int
    lr: float
    dropout: float
    weight_decay: float = 0.0
    averaged: float = 0.1  # the weights' moving average looks back over about this share of the steps


class NeuralTask(SentenceTask):
    tuning: Tuning

    def __init__(self, splits: Splits, epochs: int, fine_tune: bool = False) -> None:
        super().__init__(splits)
        self.epochs, self.fine_tune = epochs, fine_tune

    def on_splits(self, splits: Splits) -> "NeuralTask":
        return type(self)(splits, self.epochs, self.fine_tune)

    @abstractmethod
    def network(self, dim: int) -> nn.Module: ...

    @abstractmethod
    def loss(self, network: Any, vectors: Tensor, mask: Tensor, sentences: NDArray[np.int64]) -> Tensor:
        """The summed loss of some training sentences, from their `vectors` [B, T, D] and `mask` [B, T]."""

    @abstractmethod
    def decode(self, network: Any, vectors: Tensor, mask: Tensor) -> list[Any]:
        """An answer for each sentence."""

    @abstractmethod
    def cells(self, answer: Any, split: Split, sentence: int) -> list[str]:
        """An answer as the file's format writes it."""

    @abstractmethod
    def gold(self, split: Split, sentence: int) -> Any: ...

    def fit(self, vectors: Model, seed: int, device: str) -> Fitted:
        return self._train(vectors, self._steps(seed), seed, device)

    def estimate_seconds(self, vectors: Model, device: str) -> float:
        steps, seconds = self._steps(0), []
        for count in (1, 1, 41):  # the first warms up, and the second times what is not steps
            start = time.perf_counter()
            self._train(vectors, steps[:count], 0, device)
            seconds.append(time.perf_counter() - start)
        return seconds[1] + (seconds[2] - seconds[1]) * len(steps) / min(40, len(steps))

    def _steps(self, seed: int) -> list[NDArray[np.int64]]:
        lengths, rng = np.array([len(ids) for ids in self.ids["train"]]), generator(seed, "batches")
        return [
            batch for _ in range(self.epochs) for batch in _training_batches(lengths, self.tuning.batch_tokens, rng)
        ]

    def _train(self, vectors: Model, steps: list[NDArray[np.int64]], seed: int, device: str) -> Fitted:
        tuning = self.tuning
        with torch.random.fork_rng([] if device == "cpu" else [device]), torch.enable_grad():
            torch.manual_seed(derive_seed(seed, "task"))
            model = self._model(vectors).to(device)
            weights = [weight for weight in model.parameters() if weight.requires_grad]
            optimiser = torch.optim.AdamW(weights, betas=(0.9, 0.98), weight_decay=tuning.weight_decay, fused=True)
            average = [weight.detach().clone() for weight in weights]
            update_average = get_ema_multi_avg_fn(1 - 1 / max(1, tuning.averaged * len(steps)))
            with progress_bar(f"Fitting {self.name}", len(steps), "batch") as bar:
                for step, sentences in enumerate(steps):
                    done = (step + 1) / (len(steps) + 1)
                    optimiser.param_groups[0]["lr"] = tuning.lr * min(done / 0.03, 1.1 - done)
                    inputs, mask = self._inputs(model, "train", sentences)
                    if tuning.dropout:
                        inputs = inputs * (torch.rand_like(inputs) >= tuning.dropout) / (1 - tuning.dropout)
                    optimiser.zero_grad()
                    (self.loss(model["network"], inputs, mask, sentences) / tuning.batch_tokens).backward()
                    nn.utils.clip_grad_norm_(weights, 1.0, foreach=True)
                    optimiser.step()
                    update_average(average, weights, step)
                    bar.update()
        names = (name for name, weight in model.named_parameters() if weight.requires_grad)
        return {name: weight.cpu().numpy() for name, weight in zip(names, average, strict=True)}

    def answers(
        self, fitted: Fitted, vectors: Model, split: Split, device: str, batch_tokens: int = _DECODED_TOKENS
    ) -> list[Any]:
        """Each sentence's answer. In doubles, so that the rounding that varies with the batch cannot flip a choice."""
        with torch.random.fork_rng([]):
            model = self._model(vectors)
        model.load_state_dict(model.state_dict() | {name: torch.tensor(array) for name, array in fitted.items()})
        model.to(device, torch.float64).eval()
        lengths = np.array([len(ids) for ids in self.ids[split]])
        answers: dict[int, Any] = {}
        with torch.no_grad():
            for sentences in _batches(np.argsort(lengths, kind="stable"), lengths, batch_tokens):
                decoded = self.decode(model["network"], *self._inputs(model, split, sentences))
                answers.update(zip(sentences.tolist(), decoded, strict=True))
        return [answers[sentence] for sentence in range(len(lengths))]

    def predict(self, fitted: Fitted, vectors: Model, split: Split, device: str) -> dict[str, str]:
        def written(answers: Sequence[Any]) -> str:
            sentences = enumerate(self.data[split])
            return "".join(sentence.rewritten(self.cells(answers[n], split, n)) for n, sentence in sentences)

        gold = [self.gold(split, n) for n in range(len(self.ids[split]))]
        texts = map(written, (self.answers(fitted, vectors, split, device), gold))
        return dict(zip(self.prediction_files(split), texts, strict=False))

    def prediction_files(self, split: Split) -> list[str]:
        """The user has no file to score against for a split that was made here."""
        return [f"{split}{kind}{self.data.suffix}" for kind in ("", ".gold")[: 1 + self.data.made_here]]

    def _model(self, vectors: Model) -> nn.ModuleDict:
        table = nn.Embedding.from_pretrained(torch.from_numpy(self._table(vectors)), freeze=not self.fine_tune)
        return nn.ModuleDict({"table": table, "network": self.network(vectors.dim)})

    def _table(self, vectors: Model) -> NDArray[np.float32]:
        """Each type's vector at unit length, then standardised. A word without one gets that of `UNK`, or the mean."""
        forms = self.spellings(vectors, self.types)
        if vectors.unknown:
            forms = [form if form in vectors else vectors.unknown for form in forms]
        table, known = vectors.embed(forms).astype(np.float64), self.known(vectors, forms)
        table /= np.maximum(np.linalg.norm(table, axis=1, keepdims=True), 1e-12)
        trained = np.unique(np.concatenate(self.ids["train"]))
        if len(seen := table[trained[known[trained]]]):
            table = (table - seen.mean(axis=0)) / np.maximum(seen.std(axis=0), 1e-12)
        return (table * known[:, None]).astype(np.float32)

    def _inputs(self, model: nn.ModuleDict, split: str, sentences: NDArray[np.int64]) -> tuple[Tensor, Tensor]:
        ids = padded([self.ids[split][sentence] for sentence in sentences], -1).to(next(model.parameters()).device)
        return model["table"](ids.clamp(min=0)), ids >= 0


def padded(rows: Sequence[NDArray[np.int64]], filler: int) -> Tensor:
    return pad_sequence([torch.tensor(row) for row in rows], batch_first=True, padding_value=filler)


def _batches(order: NDArray[np.int64], lengths: NDArray[np.int64], tokens: int) -> list[NDArray[np.int64]]:
    return [order[run] for run in runs_of(lengths[order], tokens)]


def _training_batches(lengths: NDArray[np.int64], tokens: int, rng: np.random.Generator) -> list[NDArray[np.int64]]:
    """Batches of sentences of about the same length, in a random order."""
    tokens = min(tokens, max(int(lengths.sum()) // 200, 1))  # a small treebank still needs enough steps
    batches = _batches(np.argsort(lengths * rng.uniform(0.9, 1.1, len(lengths))), lengths, tokens)
    return [batches[number] for number in rng.permutation(len(batches))]
