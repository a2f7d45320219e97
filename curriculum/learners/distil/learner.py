"""`learner=distil`: static vectors that mimic a transformer on the text which the plan chooses."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse

from curriculum.corpus.corpus import Corpus
from curriculum.files.workspace import Workspace
from curriculum.learners.distil.baseline import TeacherModel
from curriculum.learners.distil.fitting import Matrix, fitted, ordered, prior_table, token_table
from curriculum.learners.distil.reading import Reading, reading_of
from curriculum.learners.distil.teacher import DEFAULT_TEACHER, Teacher
from curriculum.learners.learner import Learner, Progress, Rival, Trained, ignore_progress
from curriculum.learners.rotating import rotated
from curriculum.learners.settings import EmbeddingSettings, LearnerSettings
from curriculum.plans.plan import Plan
from curriculum.runtime.cache import Cache, fingerprint
from curriculum.runtime.errors import CurriculumError
from curriculum.runtime.ranges import Point, Range, Ranges
from curriculum.runtime.workers import Pool, single_threaded
from curriculum.vectors.piece_vectors import PieceVectors

_DIM = 256
_TOKENS = 400_000
_RIDGE = 0.2
_RIDGE_KEY = "learner.ridge"
_TIMED_TEXTS = 150
_FIT_SHARE = 0.05  # the fit's time for a token, against the teacher's


@dataclass(frozen=True, kw_only=True)
class Distil(Learner):
    uses = frozenset({"dim", "weighted_loss", "dimensions", "device"})
    defaults: ClassVar = {"dim": _DIM}
    has_order = False
    has_own_tokeniser = True
    gains_from_gpu = True
    caches_work = True

    teacher: str = field(metadata={"outside_key": "its revision stands for it"})
    revision: str
    ridge: float = _RIDGE
    cache: Cache = field(compare=False)

    @classmethod
    def from_settings(cls, choice: LearnerSettings, embedding: EmbeddingSettings, workspace: Workspace) -> Self:
        teacher = Teacher.find(choice.teacher or DEFAULT_TEACHER, workspace)
        if embedding.dim == _DIM:
            embedding = replace(embedding, dim=min(_DIM, teacher.dim))
        learner = cls(
            embedding,
            choice.name,
            teacher=teacher.name,
            revision=teacher.revision,
            ridge=choice.ridge or _RIDGE,
            cache=workspace.cache,
        )
        learner._check_width()
        return learner

    def check(self, corpus: Corpus) -> None:
        self._check_width()

    def default_tokens(self, corpus: Corpus) -> int | None:
        return _TOKENS if len(corpus.tokens) > _TOKENS else None

    def prepare(self, plan: Plan, pool: Pool) -> None:
        self._teacher.read([*self._piece_texts, *self._reading(plan).texts], pool)

    def train(self, plan: Plan, seed: int, progress: Progress = ignore_progress) -> Trained:
        """Nothing in it is random. A seed acts through the plan, by the text that it draws."""
        texts, weights = self._reading(plan)
        counts = self._counts(texts)
        with single_threaded():
            table = prior_table(self._pieces_alone(), counts)
            rows = fitted(table, counts, self._teacher.vectors(texts), weights, self.ridge)
            vectors = self._vectors(ordered(rows, counts, self.settings.dim), plan)
        return Trained(rotated(vectors, self.settings.dimensions.name))

    def baselines(self, plan: Plan, pool: Pool) -> dict[str, Rival]:
        def table() -> PieceVectors:
            counts = self._counts(self._reading(plan).texts)
            with single_threaded():
                return self._vectors(token_table(self._pieces_alone(), counts, self.settings.dim), plan)

        table_key = fingerprint(self.version, self.revision, self.settings.dim, plan.corpus.text_key, plan.times)
        return {
            "token_table": Rival(table_key, table),
            "teacher": Rival(self.revision, partial(TeacherModel, self._teacher, pool, self._teacher.dim), False),
        }

    def estimate_seconds(self, plan: Plan) -> float:
        """As if the teacher had yet to read all of the plan. The token table counts only if it is not in the cache."""
        teacher = self._teacher
        texts = self._reading(plan).texts
        seconds = teacher.seconds_a_piece(texts[:: len(texts) // _TIMED_TEXTS + 1])
        unread = teacher.pieces_in(texts) + teacher.pieces_in(teacher.unread(self._piece_texts))
        return seconds * (unread + _FIT_SHARE * plan.tokens)

    def ranges(self) -> Ranges:
        return {_RIDGE_KEY: Range(0.01, 3, "log")}

    def starts(self, family: str | None) -> list[Point]:
        return [{_RIDGE_KEY: _RIDGE / 4}, {_RIDGE_KEY: _RIDGE * 4}]

    def value(self, key: str) -> Any:
        return self.ridge if key == _RIDGE_KEY else super().value(key)

    def with_values(self, values: Point) -> Self:
        others = {key: value for key, value in values.items() if key != _RIDGE_KEY}
        choice = LearnerSettings(name=others.get("learner", self.name), ridge=values.get(_RIDGE_KEY, self.ridge))
        return replace(super().with_values(others), ridge=choice.ridge or _RIDGE)

    @property
    def _teacher(self) -> Teacher:
        return Teacher.known(self.teacher, self.revision, self.cache, self.settings.device)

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
