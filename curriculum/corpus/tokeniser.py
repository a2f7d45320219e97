"""Splits text into tokens, one whitespace-separated chunk at a time, by spaCy's rules or by those of `text/`."""

import itertools
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any, Literal, Self

from curriculum.corpus.plain_english import plain_tokens
from curriculum.files.text import split_fields
from curriculum.runtime.errors import CurriculumError
from curriculum.runtime.progress import log
from curriculum.text.words import UNSPACED, WordRules, compiled_pattern

# Stripping affixes takes quadratic time, and nothing this long is a word with punctuation around it.
_LONGEST_CHUNK = 500
UNSPACED_LANGUAGES = ("zh", "ja", "th")
_UNSPACED = rf"[{UNSPACED}--\p{{Hangul}}]\p{{M}}*"
# A place inside an emoji: before a variation selector, keycap, skin tone or tag, or beside a joiner.
_WITHIN_EMOJI = re.compile("(?=[\ufe0e\ufe0f\u20e3\u200d\U0001f3fb-\U0001f3ff\U000e0020-\U000e007f])|(?<=\u200d)")
_FLAG = re.compile("[\U0001f1e6-\U0001f1ff]{2}")
_PENN_BRACKET = re.compile(r"-[LRlr][RSCrsc][Bb]-")


@dataclass(frozen=True)
class Tokeniser:
    """Text is split at whitespace into chunks, and each chunk into tokens. Without a language, a chunk is a token."""

    language: str | None
    keep_hyphens: bool = True
    # Whether an emoji sequence is one token, and a combining mark counts as a letter beside a hyphen. Stored
    # vectors record it, since their words were split that way.
    whole_characters: bool = False
    words: WordRules | None = None  # if given, these split a chunk, and spaCy is not needed

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        return cls(**{**stored, "words": stored.get("words") and WordRules(**stored["words"])})

    @property
    def needs_spacy(self) -> bool:
        return bool(self.language) and not self.words

    def chunks(self, text: str) -> list[str]:
        """At least one chunk, unless the text is blank: a line of no-break spaces stays a paragraph."""
        return (text.split() if self.language else []) or split_fields(text)

    def tokens(self, chunk: str) -> list[str]:
        if self.words:
            return self.words.tokens(chunk) or [chunk]
        chunk = unicodedata.normalize("NFC", chunk)
        return _rules(self.language, self.keep_hyphens, self.whole_characters)(chunk) if self.language else [chunk]

    def task_tokens(self, chunk: str) -> list[str]:
        """The tokens of a chunk of a task's text, in which the Penn Treebank's brackets, such as -LRB-, stay whole."""
        return [chunk] if _PENN_BRACKET.fullmatch(chunk) else self.tokens(chunk)

    def splitter(self, remembered: int | None = None) -> Callable[[str], list[str]]:
        """A function from a task's text to its tokens, which tokenises each distinct chunk once."""
        tokens_of = lru_cache(remembered)(self.task_tokens)
        return lambda text: [token for chunk in self.chunks(text) for token in tokens_of(chunk)]

    def split(self, texts: Iterable[str]) -> list[list[str]]:
        return list(map(self.splitter(), texts))

    def tokens_of_each(self, chunks: list[str]) -> list[str]:
        """Each chunk's tokens, joined by spaces: strings cross between processes far faster than lists."""
        return [" ".join(self.tokens(chunk)) for chunk in chunks]

    def __call__(self, text: str) -> list[str]:
        return [token for chunk in self.chunks(text) for token in self.tokens(chunk)]


def spacing(texts: Iterable[str]) -> Literal["segmented", "unsegmented"] | None:
    """For Chinese, Japanese or Thai text, whether it has been split into words. None for other scripts."""
    chunks = [chunk for text in texts for chunk in text[:1000].split()]
    counts = [count for chunk in chunks if (count := len("".join(compiled_pattern(_UNSPACED).findall(chunk))))]
    if sum(counts) <= sum(map(len, chunks)) / 2:
        return None
    return (
        "segmented"
        if sum(counts) / len(counts) < (7 if re.search("[ก-ๆ]", "".join(chunks)) else 3.5)
        else "unsegmented"
    )


def warn_if_unsplit(source: object, texts: Iterable[str], tokeniser: Tokeniser) -> None:
    """For a tokeniser that came with other text or with vectors, and so cannot be chosen to suit this text."""
    if not tokeniser.words and tokeniser.language not in UNSPACED_LANGUAGES and spacing(texts) == "unsegmented":
        log.warning(
            f"{source} has no spaces between its words, so whole phrases become single tokens. Segment it, or set "
            "corpus.tokenizer=unicode."
        )


@cache
def _rules(language: str, keep_hyphens: bool, whole_characters: bool) -> Callable[[str], list[str]]:
    import spacy

    try:
        pipeline = spacy.blank(language)
    except ImportError as error:
        raise CurriculumError(
            f"corpus.language={language}: spaCy cannot tokenise it ({str(error)[:200]}). Give a code such as fr, "
            "xx for any language, or corpus.tokenizer=whitespace."
        ) from None
    pipeline.vocab.lex_attr_getters = {}  # computing shapes and flags is most of the cost of a new word
    tokenizer = pipeline.tokenizer
    infixes = getattr(tokenizer, "infix_finditer", None)
    exceptions = getattr(tokenizer, "rules", None) or {}
    if keep_hyphens and infixes:

        def infixes_but_hyphens(chunk: str) -> Iterator[Any]:
            return (match for match in infixes(chunk) if not _joins_words(chunk, match, whole_characters))

        tokenizer.infix_finditer = infixes_but_hyphens

    def tokens(chunk: str) -> list[str]:
        if infixes and len(chunk) > _LONGEST_CHUNK:
            return [chunk]
        if language == "en" and (plain := plain_tokens(chunk, exceptions, keep_hyphens=keep_hyphens)):
            return plain
        found = [token.text for token in tokenizer(chunk)]
        return _with_whole_emoji(found) if whole_characters and not chunk.isascii() else found

    return tokens


def _joins_words(chunk: str, infix: re.Match[str], marks_are_letters: bool) -> bool:
    sides = chunk[infix.start() - 1 : infix.start()] + chunk[infix.end() : infix.end() + 1]
    if marks_are_letters and not sides.isascii():
        sides = "".join("a" if unicodedata.category(side).startswith("M") else side for side in sides)
    return infix[0] in ("-", "‐") and len(sides) == 2 and sides.isalnum() and not sides.isdigit()


def _with_whole_emoji(tokens: list[str]) -> list[str]:
    """spaCy makes a token of each code point of a sequence."""
    chunk = "".join(tokens)
    within = {place.start() for place in _WITHIN_EMOJI.finditer(chunk)} | {f.start() + 1 for f in _FLAG.finditer(chunk)}
    cuts = [end for end in itertools.accumulate(map(len, tokens[:-1])) if end not in within]
    return [chunk[start:stop] for start, stop in itertools.pairwise([0, *cuts, len(chunk)])]
