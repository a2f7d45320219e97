"""What saved taggers and parsers share: they split a text into sentences, and answer for each token."""

import itertools
import unicodedata
from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar

from curriculum.files.records import cell_text
from curriculum.runtime.batches import in_batches
from curriculum.runtime.workers import single_threaded
from curriculum.tasks.networks.labeller import Head, saved_labeller
from curriculum.tasks.readers.schemes import Scheme
from curriculum.tasks.readers.segmenting import Passage, Segmenter, Segmenting, Stretch
from curriculum.tasks.readers.sentence import Item, Sentence, Text
from curriculum.tasks.saving.answering import Answer, Answerer, apart_from, whole_text
from curriculum.tasks.saving.saved import SavedModel
from curriculum.vectors.lookup import numbered

_CONLLU_COMMENTS = ("sent_id", "text", "newdoc", "newpar")
_BATCH_TOKENS = 100_000


class TokenAnswerer(Answerer):
    """A model of tokens, whose answers can also be written back into a tagged file."""

    fields: ClassVar[tuple[str, ...]]  # the lists that it adds to an answer

    def __init__(self, head: Head, saved: SavedModel, device: str) -> None:
        self._labeller = saved_labeller(head, saved, device)
        self._segmenter = Segmenter(Segmenting.among(saved.facts), saved.tokeniser)
        list(self._segmenter.passages("a."))  # loads the tokeniser's rules

    @abstractmethod
    def answer(self, text: str, passage: Passage, before: int, windows: Sequence[Any]) -> Answer:
        """The `fields` for a passage that has so many tokens `before` it, from the answer for each window."""

    @abstractmethod
    def rewritten(self, sentence: Sentence, scheme: Scheme, answer: Answer) -> str:
        """A sentence as its file has it, with this answer in the place of the file's own."""

    def answers(self, texts: Sequence[Text]) -> list[Answer]:
        answers: list[Answer] = [{name: [] for name in ("tokens", *self.fields, "sentences")} for _ in texts]
        passages = ((number, each) for number, text in enumerate(texts) for each in self._segmenter.passages(text))
        for batch in in_batches(passages, lambda each: len(each[1].tokens) + 1, _BATCH_TOKENS):
            windows = [passage.tokens[start:stop] for _, passage in batch for start, stop in passage.windows]
            with single_threaded():
                labelled = iter(self._labeller.answers(numbered(windows)) if windows else ())
            for number, passage in batch:
                answer = answers[number]
                before = len(answer["tokens"])
                own = list(itertools.islice(labelled, len(passage.windows)))
                found = {"sentences": passage.sentences} | self.answer(whole_text(texts[number]), passage, before, own)
                found["sentences"] = [[before + start, before + stop] for start, stop in found["sentences"]]
                for name, values in (found | {"tokens": passage.tokens}).items():
                    answer[name] += values
        return answers

    def as_conllu(self, number: int, item: Item, answer: Answer, columns: Mapping[int, Sequence[object]]) -> str:
        """A text's sentences in CoNLL-U. `columns` holds each token's answers, by their column from 0."""
        text = whole_text(item.text)
        all_places = (place for passage in self._segmenter.passages(item.text) for place in passage.places)
        origin = apart_from(_CONLLU_COMMENTS, item.origin)
        blocks = []
        for part, (start, stop) in enumerate(answer["sentences"], 1):
            places = list(itertools.islice(all_places, stop - start))
            comments = {"sent_id": f"{number}-{part}" if len(answer["sentences"]) > 1 else number}
            comments |= {"text": text[places[0][0] : places[-1][1]], **origin}
            rows = [
                [str(n), _on_one_line(word) or "_", *"_" * 8] for n, word in enumerate(answer["tokens"][start:stop], 1)
            ]
            for column, values in columns.items():
                for cells, value in zip(rows, values[start:stop], strict=True):
                    cells[column] = str(value)
            lines = [_on_one_line(f"# {name} = {cell_text(value)}") for name, value in comments.items()]
            blocks.append("\n".join([*lines, *map("\t".join, _with_surface(text, rows, places)), "\n"]))
        return "".join(blocks)


def _with_surface(text: str, rows: list[list[str]], places: Sequence[Stretch]) -> Iterator[list[str]]:
    """Adds a row before the words of each contraction, and marks the tokens that no space follows."""
    starts = {start for start, _ in places}
    for (start, stop), run in itertools.groupby(zip(places, rows, strict=True), lambda each: each[0]):
        words = [cells for _, cells in run]
        if len(words) > 1:
            words.insert(0, [f"{words[0][0]}-{words[-1][0]}", _on_one_line(text[start:stop]), *"_" * 8])
        if stop in starts and stop > start:
            words[0][9] = "SpaceAfter=No"
        yield from words


def _on_one_line(text: str) -> str:
    return unicodedata.normalize("NFC", " ".join(text.split()))
