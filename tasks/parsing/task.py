"""Dependency parsing with the stack-LSTM. As in UD's scorer, punctuation counts and relations' subtypes do not."""

from collections import Counter
from functools import partial
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from curriculum.corpus.tokeniser import Tokeniser
from curriculum.files.workspace import Workspace
from curriculum.models.encoder import EncoderShape
from curriculum.models.parser.transitions import LEFT, RIGHT, ROOT, SHIFT, Action, derive, oracle
from curriculum.stats.scores import Scores
from curriculum.tasks.networks.raw_text import segmented
from curriculum.tasks.networks.task import Hyperparameters, NeuralTask
from curriculum.tasks.parsing.head import ArcHead, Arcs
from curriculum.tasks.readers.conll import read_dependencies
from curriculum.tasks.readers.locating import Files, split_files
from curriculum.tasks.readers.sentence import Sentence
from curriculum.tasks.scoring.baselines import majority_head
from curriculum.tasks.scoring.sentence_task import label_set
from curriculum.tasks.settings import NetworkSettings
from curriculum.tasks.splitting.splits import Splits, read_each, read_splits
from curriculum.tasks.task import BaselineScorer, Fitted, Split, Task
from curriculum.vectors.model import Model

# For each word. A tree takes two, and two more for each SWAP. A tangled one could take a number that grows with the
# square of its length, and memory with it, so only the start of its derivation is learned.
_MOST_ACTIONS = 12
_PAPERS = Hyperparameters(epochs=3, hidden=100, batch_tokens=256, lr=0.006, dropout=0.0, weight_decay=0.1)
_FULL = Hyperparameters(
    epochs=12,
    hidden=100,
    batch_tokens=512,
    lr=0.006,
    dropout=0.2,
    weight_decay=0.1,
    encoder=EncoderShape(filters=64, context=96),
    word_dropout=0.1,
    patience=3,
)


def load(settings: NetworkSettings, tokeniser: Tokeniser, workspace: Workspace) -> tuple[Task, Files]:
    files = split_files(settings, workspace)
    read = partial(read_each, partial(read_dependencies, settings=settings))
    splits = read_splits(files, read, settings, tokeniser, workspace)
    return Parsing(segmented(splits), settings.epochs, settings.fine_tune, settings.chosen_model), files


class Parsing(NeuralTask):
    name = "parse"
    metric = "UAS"
    models: ClassVar = {"mean": _PAPERS, "full": _FULL}

    def __init__(self, splits: Splits, epochs: int | None = None, fine_tune: bool = False, model: str = "mean") -> None:
        super().__init__(splits, epochs, fine_tune, model)
        label_set({relation for sentence in splits.train for relation in sentence.labels})
        sequences = [oracle(s.heads, s.labels)[: _MOST_ACTIONS * len(s.words)] for s in splits.train]
        seen = {action for actions in sequences for action in actions}
        if not any(action.kind in (LEFT, RIGHT) for action in seen):  # any sentence must be parsable
            seen.add(Action(RIGHT, "dep"))
        root = Counter(s.labels[list(s.heads).index(-1)] for s in splits.train).most_common(1)[0][0]
        self.actions = sorted(seen | {Action(SHIFT), Action(ROOT, root)})
        kinds = [action.kind for action in self.actions]
        self.head = ArcHead(self.hyperparameters.hidden, kinds, [action.relation for action in self.actions], root)
        number = {action: index for index, action in enumerate(self.actions)}
        self.derivations = [
            derive(len(sentence.words), [number[action] for action in actions], kinds)
            for sentence, actions in zip(splits.train, sequences, strict=True)
        ]

    def loss(self, network: Any, vectors: Tensor, mask: Tensor, sentences: NDArray[np.int64]) -> Tensor:
        return network(vectors[mask], [self.derivations[sentence] for sentence in sentences])

    def units(self, answer: Arcs) -> dict[Any, str]:
        return {(word, word + 1, head): relation.split(":")[0] for word, (head, relation) in enumerate(answer)}

    def baselines(self) -> dict[str, BaselineScorer]:
        return {"majority": partial(majority_head, self.data)}

    def written(self, answer: Arcs, split: Split, sentence: Sentence) -> str:
        return sentence.with_arcs((head + 1, relation) for head, relation in answer)

    def gold(self, split: Split, sentence: int) -> Arcs:
        return list(zip(self.data[split][sentence].heads, self.data[split][sentence].labels, strict=True))

    def score(self, fitted: Fitted, vectors: Model, split: Split, device: str) -> Scores:
        items = []
        labelled = 0
        for sentence, arcs in enumerate(self.answers(fitted, vectors, split, device)):
            pairs = list(zip(arcs, self.gold(split, sentence), strict=True))
            items.append((sum(arc[0] == gold[0] for arc, gold in pairs), len(arcs)))
            labelled += sum(a[0] == b[0] and a[1].split(":")[0] == b[1].split(":")[0] for a, b in pairs)
        return self.scores("accuracy", items, vectors, split, las=100 * labelled / sum(words for _, words in items))
