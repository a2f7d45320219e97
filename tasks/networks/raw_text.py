"""Learns from train how raw text must be split, and splits the texts that came with character spans by those rules."""

import itertools
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from curriculum.corpus.tokeniser import Tokeniser
from curriculum.tasks.readers.schemes import Span, to_tags
from curriculum.tasks.readers.segmenting import UNCASED, Segmenter, Segmenting, cuts_at
from curriculum.tasks.readers.sentence import Sentence
from curriculum.tasks.splitting.splits import Splits

_WINDOW = 100  # tokens
_RARE = 0.002  # of the spans. A cut that fewer need is taken for a slip
_RARE_IN_WORDS = 0.05  # the same for cutting a script into letters, which changes every token
_ABBREVIATION = re.compile(r"[^\W\d_]+\.")


def segmented(splits: Splits) -> Splits:
    """The gold spans play no part in splitting dev and test, so their scores are those of `predict`."""
    texts = [sentence for sentence in splits.train if sentence.spans is not None]
    rules = _rules_for_spans(texts, splits.tokeniser) if texts else _rules_for_tokens(splits.train)
    segmenter = Segmenter(rules, splits.tokeniser)
    train, dev, test = (
        [window for sentence in split for window in _windows(sentence, segmenter)]
        for split in (splits.train, splits.dev, splits.test)
    )
    return replace(splits, train=train, dev=dev, test=test, segmenting=rules)


def _rules_for_tokens(train: Sequence[Sentence]) -> Segmenting:
    counts = Counter(word for sentence in train for word in sentence.words)
    hyphenated = sum(count for word, count in counts.items() if "-" in word[1:-1])
    before_stops = Counter(a for sentence in train for a, b in itertools.pairwise(sentence.words) if b == ".")
    abbreviations = [
        word for word in counts if _ABBREVIATION.fullmatch(word) and counts[word] > before_stops[word[:-1]]
    ]
    found = Counter((form.lower(), words) for sentence in train for form, words in sentence.contractions)
    contractions: dict[str, Sequence[str]] = {}
    for (form, words), count in found.most_common():
        if count > counts[form] + counts[form.capitalize()]:  # French des is a word of its own as well
            contractions.setdefault(form, [word.lower() for word in words])
    return Segmenting(counts["-"] > 2 * hyphenated, "", sorted(abbreviations), contractions)


def _rules_for_spans(texts: Sequence[Sentence], tokeniser: Tokeniser) -> Segmenting:
    plain = Segmenter(Segmenting(), tokeniser)
    needed: Counter[str] = Counter()
    inside = set()
    outside: set[str] = set()
    for text in texts:
        edges = {edge for passage in plain.passages(text.raw) for place in passage.places for edge in place}
        for start, stop, _ in text.spans or ():
            if start not in edges:
                needed.update(cuts_at(text.raw, start)[:1])
            if stop not in edges:
                needed.update(cuts_at(text.raw, stop)[-1:])
            inside.update(_ABBREVIATION.findall(text.raw, start, stop - 1))
            outside.update(
                _ABBREVIATION.findall(text.raw, start, stop + 1)[-1:] if text.raw[stop : stop + 1] == "." else ()
            )
    spans = sum(len(text.spans or ()) for text in texts)
    cuts = [cut for cut, count in needed.items() if count > spans * (_RARE_IN_WORDS if cut == UNCASED else _RARE)]
    return Segmenting(cuts="".join(sorted(cuts)), abbreviations=sorted(inside - outside), window=_WINDOW)


def _windows(text: Sentence, segmenter: Segmenter) -> Iterator[Sentence]:
    """A span that no run of one window's tokens equals cannot be found, and so counts as missed."""
    if text.spans is None:
        yield text
        return
    waiting = list(reversed(text.spans))
    for passage in segmenter.passages(text.raw):
        for start, stop in passage.windows:
            words, places = passage.tokens[start:stop], passage.places[start:stop]
            firsts = {left: number for number, (left, _) in enumerate(places)}
            lasts = {right: number for number, (_, right) in enumerate(places, 1)}
            findable = []
            unfindable = []
            while waiting and waiting[-1].start < places[-1][1]:
                span = waiting.pop()
                if span.start in firsts and span.stop in lasts:
                    findable.append(Span(firsts[span.start], lasts[span.stop], span.kind))
                else:
                    unfindable.append(span.kind)
            frame = [f"{words[0]}\t", *(f"\n{word}\t" for word in words[1:]), "\n\n"]
            tags = to_tags(findable, len(words), "IOB2")
            yield Sentence(words, tags, (), text.document, frame, unfindable=unfindable)
