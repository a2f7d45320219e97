"""What the benchmarks of one run share: corpora, tasks and vectors."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from benchmarks.measuring import Measured, timed
from curriculum.api import train
from curriculum.corpus.corpus import Corpus
from curriculum.corpus.prepare import prepare_corpus
from curriculum.corpus.settings import CorpusSettings
from curriculum.corpus.sources import corpus_files
from curriculum.files.workspace import Workspace
from curriculum.learners.word2vec.settings import Architecture, EmbeddingSettings
from curriculum.runtime.workers import Pool
from curriculum.tasks.loading import load_task
from curriculum.tasks.settings import TaskSettings
from curriculum.tasks.task import Task
from curriculum.vectors.vectors import Vectors

WHOLE = CorpusSettings(name="enwiki2015")
_CLINICAL_TRIALS = "corpora/clinical-trials/trials.txt.xz"
_FOR_NETWORKS = EmbeddingSettings(dim=200, subwords="affixes", window=2, sample=1e-3, lr=0.08, epochs=3, negatives=5)


@dataclass(eq=False)
class Bench:
    workspace: Workspace

    @property
    def places(self) -> dict[str, Any]:
        """Its folders, as the keys of a job."""
        return {"data_dir": self.workspace.data.given, "cache_dir": self.workspace.cache.root}

    def prepared(self, settings: CorpusSettings) -> Corpus:
        with Pool() as pool:
            return prepare_corpus(settings, self.workspace, pool)

    @cached_property
    def corpus(self) -> Corpus:
        return self.prepared(WHOLE)

    @cached_property
    def tenth(self) -> Corpus:
        return self.prepared(CorpusSettings(name="enwiki2015", max_tokens=len(self.corpus.tokens) // 10))

    def quarter(self, **options: Any) -> Corpus:
        return self.prepared(CorpusSettings(path=str(corpus_files(WHOLE, self.workspace).files[0]), **options))

    def task(self, **options: Any) -> Task:
        return load_task(TaskSettings(**options), WHOLE.tokeniser, self.workspace).task

    def men(self, vectors: Vectors) -> float:
        return self.task(dev="men").score({}, vectors, "dev", "cpu").value

    def trained(
        self, corpus: Corpus, seed: int = 0, learner: Architecture = "cbow", **options: Any
    ) -> Measured[Vectors]:
        """A shuffled training, timed from sorting to finished vectors once the kernel is compiled."""
        settings = EmbeddingSettings(epochs=options.pop("epochs", 1), **options)
        train(self.tiny, embedding=settings, learner=learner)
        return timed(lambda: train(corpus, embedding=settings, learner=learner, seed=seed))

    @cached_property
    def tiny(self) -> Corpus:
        return self.prepared(CorpusSettings(max_tokens=1000))

    @cached_property
    def fused(self) -> Measured[Vectors]:
        return self.trained(self.corpus)

    @cached_property
    def for_networks(self) -> Vectors:
        """The vectors under the taggers and the parser, from Wikipedia and clinical trials."""
        clinical_trials = f"{self.workspace.data.given}/{_CLINICAL_TRIALS}"
        corpus = self.prepared(replace(WHOLE, min_count=5, add=(clinical_trials,)))
        return train(corpus, embedding=_FOR_NETWORKS)
