"""`learner=distil`: static vectors that mimic a transformer on the text which the plan chooses."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field
from scipy import sparse

from curriculum.corpus.corpus import Corpus
from curriculum.files.workspace import Workspace
from curriculum.learners.distil.baseline import TeacherModel
from curriculum.learners.distil.fitting import Matrix, fitted, ordered, prior_table, token_table
from curriculum.learners.distil.reading import Reading, reading_of, within_limit
from curriculum.learners.distil.teacher import DEFAULT_TEACHER, Teacher
from curriculum.learners.learner import Learner, Progress, Rival, Teaching, Trained, ignore_progress
from curriculum.learners.rotating import rotated
from curriculum.learners.settings import FIXED, OF_THE_PLAN, OUTSIDE_KEY, RANGE, ROTATED, LearnerSettings, Width
from curriculum.plans.plan import Plan
from curriculum.runtime.cache import Cache, fingerprint
from curriculum.runtime.errors import CurriculumError
from curriculum.runtime.ranges import Range
from curriculum.runtime.settings import Name
from curriculum.runtime.workers import Pool, single_threaded
from curriculum.vectors.piece_vectors import PieceVectors
from curriculum.vectors.pruning import by_use

_TOKENS = 400_000
_TIMED_TEXTS = 150
_LOOKED_AT = 300  # texts
_MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
# The fit's time for each of the teacher's dimensions, roughly, on a Zen 3 core.
_SECONDS_A_ROW = 5e-8
_SECONDS_A_TOKEN = 2e-8


@dataclass(frozen=True, kw_only=True)
class DistilSettings(LearnerSettings):
    methods = ROTATED
    has_order = False
    has_teacher = True
    default_space = "all"
    starts = ({"learner.ridge": 0.05}, {"learner.ridge": 0.8})

    dim: Width = 256  # or the teacher's, if that is less
    weighted_loss: bool = field(default=False, metadata=OF_THE_PLAN)
    teacher: Name = field(
        default=DEFAULT_TEACHER, metadata={"key": "learner.teacher", OUTSIDE_KEY: "its revision stands for it"}
    )
    prompt: Name | None = field(
        default=None, metadata={"key": "learner.prompt", FIXED: True}
    )  # None: the teacher's own
    ridge: Annotated[float, Field(gt=0, le=1e6)] = field(
        default=0.2, metadata={"key": "learner.ridge", RANGE: Range(0.01, 3, "log")}
    )

    def default_tokens(self, corpus: Corpus) -> int | None:
        return _TOKENS if len(corpus.tokens) > _TOKENS else None


@dataclass(frozen=True, kw_only=True)
class Distil(Learner[DistilSettings]):
    settings_class = DistilSettings
    version = 3
    makes = PieceVectors

    revision: str
    cache: Cache = field(compare=False)

    @classmethod
    def build(cls, name: str, settings: DistilSettings, workspace: Workspace) -> Self:
        teacher = Teacher.find(settings.teacher, workspace)
        dim = settings.dim if "embedding.dim" in settings.given() else min(settings.dim, teacher.dim)
        found = replace(settings, teacher=teacher.name, dim=dim)
        learner = cls(found, name, revision=teacher.revision, cache=workspace.cache)
        learner._check_width()
        return learner

    def values(self) -> dict[str, Any]:
        return super().values() | {"learner.revision": self.revision}

    def check(self, corpus: Corpus, task_texts: Sequence[str] = ()) -> None:
        self._check_width()
        paragraphs = [corpus.text(n) for n in range(0, len(corpus), len(corpus) // _LOOKED_AT + 1)]
        for source, texts in (("the corpus", paragraphs), ("the task's text", task_texts)):
            sample = [text[:1000] for text in texts[:: len(texts) // _LOOKED_AT + 1]]
            if sample and (lost := self._teacher.pieces.share_lost(sample)) > 0.5:
                reason = f"it cannot read {lost:.0%} of the letters of {source}"
                raise self.settings.refusal("teacher", f"{reason}. Name a multilingual one, such as {_MULTILINGUAL}")

    @property
    def teacher(self) -> Teaching:
        return self

    def model(self) -> TeacherModel:
        return TeacherModel(self._teacher, Pool(1))

    def read(self, plan: Plan, pool: Pool, texts: Sequence[str] = ()) -> None:
        stripped = [text.strip() for text in texts]
        parts = itertools.chain.from_iterable(within_limit(stripped, self._teacher.pieces, self._teacher.longest))
        self._teacher.read([*self._piece_texts, *self._reading(plan).texts, *parts], pool)

    def train(self, plan: Plan, seed: int, progress: Progress = ignore_progress) -> Trained:
        """Nothing in it is random. A seed acts through the plan, by the text that it draws."""
        texts, weights = self._reading(plan)
        counts = self._counts(texts)
        with single_threaded():
            table = prior_table(self._pieces_alone(), counts)
            rows = fitted(table, counts, self._teacher.vectors(texts), weights, self.settings.ridge)
            vectors = self._vectors(ordered(rows, counts, self.settings.dim), plan)
        vectors = vectors.with_only(by_use(vectors.pieces, counts.sum(axis=0)))
        return Trained(rotated(vectors, self.settings.dimensions.name))

    def baselines(self, plan: Plan, pool: Pool) -> dict[str, Rival]:
        def table() -> PieceVectors:
            counts = self._counts(self._reading(plan).texts)
            with single_threaded():
                return self._vectors(token_table(self._pieces_alone(), counts, self.settings.dim), plan)

        table_key = fingerprint(self.version, self._teacher.key, self.settings.dim, plan.corpus.text_key, plan.times)
        return {
            "token_table": Rival(table_key, table),
            "teacher": Rival(self._teacher.key, partial(TeacherModel, self._teacher, pool), False),
        }

    def estimate_seconds(self, plan: Plan) -> float:
        return self._teacher.dim * (_SECONDS_A_ROW * len(self._piece_texts) + _SECONDS_A_TOKEN * plan.tokens)

    def seconds_to_read(self, plans: Sequence[Plan]) -> list[float]:
        """The teacher reads each piece and each sentence only once, whichever plans have it."""
        teacher = self._teacher
        counted: set[str] = set()
        unread_pieces = []
        for plan in plans:
            texts = set(teacher.unread([*self._piece_texts, *self._reading(plan).texts])) - counted
            counted |= texts
            unread_pieces.append(teacher.pieces_in(list(texts)))
        if not counted:
            return [0.0] * len(plans)
        sample = self._reading(plans[0]).texts
        seconds_a_piece = teacher.seconds_a_piece(sample[:: len(sample) // _TIMED_TEXTS + 1])
        return [seconds_a_piece * pieces for pieces in unread_pieces]

    @property
    def _teacher(self) -> Teacher:
        return Teacher.known(
            self.settings.teacher, self.revision, self.cache, self.settings.device, self.settings.prompt
        )

    @property
    def _piece_texts(self) -> list[str]:
        pieces = self._teacher.pieces
        return [text for text, is_mark in zip(pieces.texts, pieces.is_mark, strict=True) if not is_mark]

    def _check_width(self) -> None:
        if self.settings.dim > self._teacher.dim:
            raise self.settings.refusal("dim", f"the teacher has only {self._teacher.dim} dimensions, so lower it")

    def _reading(self, plan: Plan) -> Reading:
        reading = reading_of(plan, self._teacher.pieces, self._teacher.longest)
        if not reading.weights.any():
            raise CurriculumError(
                "The teacher finds nothing to read in this text. Give other text, or more plan.tokens."
            )
        return reading

    def _counts(self, texts: Sequence[str]) -> sparse.csr_array:
        pieces = self._teacher.pieces
        counts = pieces.split(texts).counts(len(pieces.names))
        counts.sum_duplicates()
        return counts

    def _pieces_alone(self) -> Matrix:
        teacher = self._teacher
        alone = np.zeros((len(teacher.pieces.names), teacher.dim), np.float32)
        alone[~teacher.pieces.is_mark] = teacher.vectors(self._piece_texts)
        return alone

    def _vectors(self, rows: Matrix, plan: Plan) -> PieceVectors:
        return PieceVectors.of(self._teacher.pieces, rows, plan.corpus.tokeniser)
