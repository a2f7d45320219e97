"""How the tagger and the parser are fed and trained."""

import time
from abc import abstractmethod
from collections.abc import Generator, Mapping, Sequence
from contextlib import closing
from dataclasses import asdict, dataclass, field, replace
from typing import Any, ClassVar, cast

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.optim.swa_utils import get_ema_multi_avg_fn

from curriculum.corpus.corpus import slices_of
from curriculum.files.arrays import json_array
from curriculum.models.encoder import EncoderShape, WordEncoder
from curriculum.models.unit_rows import UnitRows, whitening
from curriculum.runtime.allocating import keep_freed_memory
from curriculum.runtime.progress import progress_bar
from curriculum.runtime.seeds import derive_seed, generator, seeded_torch
from curriculum.stats.confusion import Confusion
from curriculum.tasks.networks.labeller import DECODED_TOKENS, Labeller, padded
from curriculum.tasks.readers.sentence import Sentence
from curriculum.tasks.saving.saved import SavedModel
from curriculum.tasks.scoring.sentence_task import SentenceTask
from curriculum.tasks.splitting.folds import CrossValidated
from curriculum.tasks.splitting.splits import Splits
from curriculum.tasks.task import NO_ORIGIN, Fitted, Origin, Outputs, Split, Task
from curriculum.vectors.lookup import numbered
from curriculum.vectors.model import Model

Batches = list[NDArray[np.int64]]  # each is the numbers of some training sentences


@dataclass(frozen=True)
class Hyperparameters:
    """Settings chosen on dev data."""

    epochs: int  # unless `task.epochs` is set
    hidden: int
    batch_tokens: int
    lr: float
    dropout: float
    weight_decay: float = 0.0
    whitened: bool = False  # it lets a narrower network learn POS tags, but harms NER and parsing
    averaged: float = 0.1  # the weights' moving average looks back over about this share of the steps
    encoder: EncoderShape = field(default_factory=EncoderShape)
    word_dropout: float = 0.0
    state_dropout: float = 0.0  # in a tagger
    patience: int | None = None  # epochs without a better dev score, after which it stops. None never looks at dev


class NeuralTask(SentenceTask):
    models: ClassVar[Mapping[str, Hyperparameters]]  # by `task.model`
    head: Any  # a `Head`

    def __init__(self, splits: Splits, epochs: int | None = None, fine_tune: bool = False, model: str = "mean") -> None:
        super().__init__(splits)
        self.hyperparameters = self.models[model]
        self.epochs = epochs or self.hyperparameters.epochs
        self.fine_tune = fine_tune
        self._model_name = model

    def on_splits(self, splits: Splits) -> "NeuralTask":
        return type(self)(splits, self.epochs, self.fine_tune, self._model_name)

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
        """What an answer is judged by, each with its label. A unit starts with the two ends of its words."""

    def cross_validated(self, folds: int, *, reserve_text: bool) -> tuple[Task, list[Sequence[str]]]:
        data, reserved = self.data.in_folds(folds, reserve_text=reserve_text)
        task = CrossValidated(data, self.on_splits, tunes_on_dev=self.hyperparameters.patience is not None)
        return task, [sentence.words for sentence in reserved]

    def fit(self, vectors: Model, seed: int, device: str, origin: Origin = NO_ORIGIN) -> Fitted:
        fits = self._train(vectors, self._batches(seed), seed, device)
        patience = self.hyperparameters.patience
        if patience is None:
            *_, last = fits
            return last
        best = Fitted()
        best_score = -np.inf
        best_epoch = 0
        with closing(fits):
            for epoch, fitted in enumerate(fits, 1):
                if 2 * epoch <= self.epochs:  # the rate is still high, so looking would only cost time
                    continue
                if (score := self.score(fitted, vectors, "dev", device).value) > best_score:
                    best = fitted
                    best_score = score
                    best_epoch = epoch
                if epoch - best_epoch >= patience:
                    break
        return best

    def estimate_seconds(self, vectors: Model, device: str) -> float:
        steps = [batch for epoch in self._batches(0) for batch in epoch]
        seconds = []
        for count in (1, 1, 41):  # the first warms up, and the second times what is not steps
            start = time.perf_counter()
            list(self._train(vectors, [steps[:count]], 0, device))
            seconds.append(time.perf_counter() - start)
        return seconds[1] + (seconds[2] - seconds[1]) * len(steps) / min(40, len(steps))

    def _batches(self, seed: int) -> list[Batches]:
        """The batches of each epoch."""
        lengths = np.array([len(ids) for ids in self.ids["train"]])
        rng = generator(seed, "batches")
        return [_training_batches(lengths, self.hyperparameters.batch_tokens, rng) for _ in range(self.epochs)]

    def _train(self, vectors: Model, epochs: list[Batches], seed: int, device: str) -> Generator[Fitted, None, None]:
        """Yields the moving average of the weights after each epoch."""
        chosen = self.hyperparameters
        steps = sum(map(len, epochs))
        keep_freed_memory()
        with seeded_torch(derive_seed(seed, "task"), device), torch.enable_grad():
            model, scaling = self._model(vectors)
            spellings = cast(WordEncoder, model["encoder"]).spell(self.types).to(device)
            model.to(device)
            learned = {name: weight for name, weight in model.named_parameters() if weight.requires_grad}
            weights = list(learned.values())
            optimiser = torch.optim.AdamW(weights, betas=(0.9, 0.98), weight_decay=chosen.weight_decay, fused=True)
            average = [weight.detach().clone() for weight in weights]
            update_average = get_ema_multi_avg_fn(1 - 1 / max(1, chosen.averaged * steps))
            step = 0
            with progress_bar(f"Fitting {self.name}", steps, "batch") as bar:
                for batches in epochs:
                    for sentences in batches:
                        done = (step + 1) / (steps + 1)
                        optimiser.param_groups[0]["lr"] = chosen.lr * min(done / 0.03, 1.1 - done)
                        inputs, mask = self._inputs(model, spellings, sentences)
                        optimiser.zero_grad()
                        (self.loss(model["network"], inputs, mask, sentences) / chosen.batch_tokens).backward()
                        nn.utils.clip_grad_norm_(weights, 1.0, foreach=True)
                        optimiser.step()
                        update_average(average, weights, step)
                        step += 1
                        bar.update()
                    yield scaling | {
                        name: mean.cpu().numpy().copy() for name, mean in zip(learned, average, strict=True)
                    }

    def answers(
        self, fitted: Fitted, vectors: Model, split: Split, device: str, batch_tokens: int = DECODED_TOKENS
    ) -> list[Any]:
        labeller = Labeller(self._head_of(fitted), self.hyperparameters.encoder, self._weights(fitted), vectors, device)
        return labeller.answers(numbered([sentence.words for sentence in self.data[split]]), batch_tokens)

    def outputs(self, fitted: Fitted, vectors: Model, device: str) -> Outputs:
        outputs = Outputs({})
        for split in self.splits:
            answers = self.answers(fitted, vectors, split, device)
            outputs.files.update(self._predictions(answers, split))
            outputs.confusions[split] = self._confusion(answers, split)
        return outputs

    def _confusion(self, answers: Sequence[Any], split: Split) -> Confusion:
        confusion = Confusion()
        for sentence, answer in enumerate(answers):
            gold, guess = self.units(self.gold(split, sentence)), self.units(answer)
            for unit in gold | guess:
                confusion.add(gold.get(unit), guess.get(unit), self.data[split][sentence].words, unit[:2])
            for kind in self.data[split][sentence].unfindable:
                confusion.add(kind, None, self.data[split][sentence].words)
        return confusion

    def saved_model(self, fitted: Fitted, vectors: Model) -> SavedModel:
        facts = {"head": asdict(self._head_of(fitted)), **asdict(self.data.segmenting)}
        facts["encoder"] = asdict(self.hyperparameters.encoder)
        return self._saved(vectors, self._weights(fitted), facts)

    def _predictions(self, answers: Sequence[Any], split: Split) -> dict[str, str]:
        def written(answers: Sequence[Any]) -> str:
            sentences = enumerate(self.data[split])
            return "".join(self.written(answers[n], split, sentence) for n, sentence in sentences)

        gold = [self.gold(split, n) for n in range(len(self.ids[split]))]
        texts = map(written, (answers, gold))
        return dict(zip(self.prediction_files(split), texts, strict=False))

    def prediction_files(self, split: Split) -> list[str]:
        files = [f"{split}{self.data.suffix}"]
        if self.data.made_here:  # the user has no file to score against
            files.append(f"{split}.gold{self.data.suffix}")
        return files

    def _model(self, vectors: Model) -> tuple[nn.ModuleDict, Fitted]:
        """The table of vectors, the encoder and the network, with the scaling of those vectors."""
        chosen = self.hyperparameters
        rows = UnitRows.of(vectors, self.types)
        counts = np.bincount(np.concatenate(self.ids["train"]))
        seen = rows.first(len(counts))
        scaling = seen.scaling()
        if chosen.whitened:
            scaling["whitening"] = whitening(seen.standardised(scaling), counts)
        table = nn.Embedding.from_pretrained(torch.from_numpy(rows.standardised(scaling)), freeze=not self.fine_tune)
        encoder = WordEncoder(vectors.dim, chosen.encoder, dropout=chosen.dropout, word_dropout=chosen.word_dropout)
        network = self.head.network(chosen.encoder.width(vectors.dim))
        return nn.ModuleDict({"table": table, "encoder": encoder, "network": network}), scaling

    def _head_of(self, fitted: Fitted) -> Any:
        """The head at the width that the fit has."""
        return replace(self.head, hidden=len(fitted[f"network.{self.head.sizing_layer}.bias"]))

    def _weights(self, fitted: Fitted) -> Fitted:
        return fitted | {"words": json_array(self.types)} if self.fine_tune else fitted

    def _inputs(self, model: Any, spellings: Tensor, sentences: NDArray[np.int64]) -> tuple[Tensor, Tensor]:
        """A batch's inputs and mask. Each of its distinct words is encoded once."""
        tokens = [self.ids["train"][sentence] for sentence in sentences]
        types = np.unique(np.concatenate(tokens))
        ids = padded([types.searchsorted(each) for each in tokens], -1).to(spellings.device)
        words = torch.from_numpy(types).to(spellings.device)
        features = model["encoder"].word_features(model["table"](words), spellings[words])
        return model["encoder"](features, ids), ids >= 0


def _training_batches(lengths: NDArray[np.int64], tokens: int, rng: np.random.Generator) -> Batches:
    """Batches of sentences of about the same length, in a random order."""
    tokens = min(tokens, max(int(lengths.sum()) // 200, 1))  # a small treebank still needs enough steps
    order = np.argsort(lengths * rng.uniform(0.9, 1.1, len(lengths)))
    runs = slices_of(lengths[order], tokens)
    return [order[runs[number]] for number in rng.permutation(len(runs))]
