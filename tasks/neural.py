"""How the tagger and the parser are fed and trained."""

import time
from abc import abstractmethod
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.optim.swa_utils import get_ema_multi_avg_fn

from curriculum.corpus.corpus import runs_of
from curriculum.models.encoder import UnitRows, whitening
from curriculum.runtime.allocating import keep_freed_memory
from curriculum.runtime.progress import progress_bar
from curriculum.runtime.seeds import derive_seed, generator, seeded_torch
from curriculum.tasks.labeller import DECODED_TOKENS, Labeller, padded
from curriculum.tasks.readers.sentence import Sentence
from curriculum.tasks.saved import SavedModel
from curriculum.tasks.sentence_task import SentenceTask
from curriculum.tasks.splits import Splits
from curriculum.tasks.task import Confusion, Fitted, Split
from curriculum.vectors.lookup import numbered
from curriculum.vectors.model import Model, json_array


@dataclass(frozen=True)
class Hyperparameters:
    """Settings chosen on dev data."""

    hidden: int
    batch_tokens: int
    lr: float
    dropout: float
    weight_decay: float = 0.0
    whitened: bool = False  # it lets a narrower network learn POS tags, but harms NER and parsing
    averaged: float = 0.1  # the weights' moving average looks back over about this share of the steps


class NeuralTask(SentenceTask):
    hyperparameters: Hyperparameters
    head: Any  # a `Head`

    def __init__(self, splits: Splits, epochs: int, fine_tune: bool = False) -> None:
        super().__init__(splits)
        self.epochs, self.fine_tune = epochs, fine_tune

    def on_splits(self, splits: Splits) -> "NeuralTask":
        return type(self)(splits, self.epochs, self.fine_tune)

    @abstractmethod
    def loss(self, network: Any, vectors: Tensor, mask: Tensor, sentences: NDArray[np.int64]) -> Tensor:
        """The summed loss of some training sentences, from their `vectors` [B, T, D] and `mask` [B, T]."""

    @abstractmethod
    def written(self, answer: Any, split: Split, sentence: Sentence) -> str:
        """A sentence as its file has it, with this answer."""

    @abstractmethod
    def gold(self, split: Split, sentence: int) -> Any: ...

    @abstractmethod
    def units(self, answer: Any) -> dict[Any, str]:
        """What an answer is judged by, such as its spans, each with its label."""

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
        lengths = np.array([len(ids) for ids in self.ids["train"]])
        rng = generator(seed, "batches")
        steps = []
        for _ in range(self.epochs):
            steps += _training_batches(lengths, self.hyperparameters.batch_tokens, rng)
        return steps

    def _train(self, vectors: Model, steps: list[NDArray[np.int64]], seed: int, device: str) -> Fitted:
        chosen = self.hyperparameters
        keep_freed_memory()
        with seeded_torch(derive_seed(seed, "task"), device), torch.enable_grad():
            model, scaling = self._model(vectors)
            model.to(device)
            weights = [weight for weight in model.parameters() if weight.requires_grad]
            optimiser = torch.optim.AdamW(weights, betas=(0.9, 0.98), weight_decay=chosen.weight_decay, fused=True)
            average = [weight.detach().clone() for weight in weights]
            update_average = get_ema_multi_avg_fn(1 - 1 / max(1, chosen.averaged * len(steps)))
            with progress_bar(f"Fitting {self.name}", len(steps), "batch") as bar:
                for step, sentences in enumerate(steps):
                    done = (step + 1) / (len(steps) + 1)
                    optimiser.param_groups[0]["lr"] = chosen.lr * min(done / 0.03, 1.1 - done)
                    inputs, mask = self._inputs(model, sentences)
                    if chosen.dropout:
                        inputs = inputs * (torch.rand_like(inputs) >= chosen.dropout) / (1 - chosen.dropout)
                    optimiser.zero_grad()
                    (self.loss(model["network"], inputs, mask, sentences) / chosen.batch_tokens).backward()
                    nn.utils.clip_grad_norm_(weights, 1.0, foreach=True)
                    optimiser.step()
                    update_average(average, weights, step)
                    bar.update()
        names = (name for name, weight in model.named_parameters() if weight.requires_grad)
        return scaling | {name: weight.cpu().numpy() for name, weight in zip(names, average, strict=True)}

    def answers(
        self, fitted: Fitted, vectors: Model, split: Split, device: str, batch_tokens: int = DECODED_TOKENS
    ) -> list[Any]:
        labeller = Labeller(self._head_of(fitted), self._weights(fitted), vectors, device)
        return labeller.answers(numbered([sentence.words for sentence in self.data[split]]), batch_tokens)

    def confusion(self, fitted: Fitted, vectors: Model, split: Split, device: str) -> Confusion:
        counts: Confusion = Counter()
        for sentence, answer in enumerate(self.answers(fitted, vectors, split, device)):
            gold, guess = self.units(self.gold(split, sentence)), self.units(answer)
            counts.update((gold.get(unit), guess.get(unit)) for unit in gold | guess)
        return counts

    def saved_model(self, fitted: Fitted, vectors: Model) -> SavedModel:
        words = [word for sentence in self.data.train for word in sentence.words]
        hyphenated = sum("-" in word[1:-1] for word in words)
        split_hyphens = words.count("-") > 2 * hyphenated  # raw text is to be split at hyphens if train was
        facts = {"head": asdict(self._head_of(fitted)), "split_hyphens": split_hyphens}
        return self._saved(vectors, self._weights(fitted), facts)

    def predict(self, fitted: Fitted, vectors: Model, split: Split, device: str) -> dict[str, str]:
        def written(answers: Sequence[Any]) -> str:
            sentences = enumerate(self.data[split])
            return "".join(self.written(answers[n], split, sentence) for n, sentence in sentences)

        gold = [self.gold(split, n) for n in range(len(self.ids[split]))]
        texts = map(written, (self.answers(fitted, vectors, split, device), gold))
        return dict(zip(self.prediction_files(split), texts, strict=False))

    def prediction_files(self, split: Split) -> list[str]:
        files = [f"{split}{self.data.suffix}"]
        if self.data.made_here:  # the user has no file to score against
            files.append(f"{split}.gold{self.data.suffix}")
        return files

    def training_rows(self, vectors: Model) -> UnitRows:
        """The rows of the training words, which are the first of the types."""
        return UnitRows.of(vectors, self.types[: np.concatenate(self.ids["train"]).max() + 1])

    def _model(self, vectors: Model) -> tuple[nn.ModuleDict, Fitted]:
        """The table of inputs and the network, with the scaling of those inputs."""
        rows = UnitRows.of(vectors, self.types)
        counts = np.bincount(np.concatenate(self.ids["train"]))
        seen = rows.first(len(counts))
        scaling = seen.scaling()
        if self.hyperparameters.whitened:
            scaling["whitening"] = whitening(seen.standardised(scaling), counts)
        table = nn.Embedding.from_pretrained(torch.from_numpy(rows.standardised(scaling)), freeze=not self.fine_tune)
        return nn.ModuleDict({"table": table, "network": self.head.network(vectors.dim)}), scaling

    def _head_of(self, fitted: Fitted) -> Any:
        """The head at the width that the fit has."""
        return replace(self.head, hidden=len(fitted[f"network.{self.head.sizing_layer}.bias"]))

    def _weights(self, fitted: Fitted) -> Fitted:
        return fitted | {"words": json_array(self.types)} if self.fine_tune else fitted

    def _inputs(self, model: nn.ModuleDict, sentences: NDArray[np.int64]) -> tuple[Tensor, Tensor]:
        ids = padded([self.ids["train"][sentence] for sentence in sentences], -1).to(next(model.parameters()).device)
        return model["table"](ids.clamp(min=0)), ids >= 0


def _training_batches(lengths: NDArray[np.int64], tokens: int, rng: np.random.Generator) -> list[NDArray[np.int64]]:
    """Batches of sentences of about the same length, in a random order."""
    tokens = min(tokens, max(int(lengths.sum()) // 200, 1))  # a small treebank still needs enough steps
    order = np.argsort(lengths * rng.uniform(0.9, 1.1, len(lengths)))
    runs = runs_of(lengths[order], tokens)
    return [order[runs[number]] for number in rng.permutation(len(runs))]
