"""WordNet's senses and morphology, from the files that Princeton and NLTK publish."""

import re
from collections import defaultdict
from dataclasses import replace
from typing import NamedTuple

from curriculum.files.listing import files_under
from curriculum.files.reading import InputFile
from curriculum.files.text import read_lines
from curriculum.runtime.errors import CurriculumError, at_line, excerpt

_SENSE = re.compile(r"(\S+)%([1-5]):(\d\d):\S* (\d+) (\d{1,9}) (\d{1,9})\s*")
_PARTS = {"1": "noun", "2": "verb", "3": "adj", "4": "adv", "5": "adj"}
_ENDINGS = {  # morphy's rules of detachment
    "noun": "s: ses:s xes:x zes:z ches:ch shes:sh men:man ies:y",
    "verb": "s: ies:y es:e es: ed:e ed: ing:e ing:",
    "adj": "er: est: er:e est:e",
}
_RULES = [(part, *rule.split(":")) for part, rules in _ENDINGS.items() for rule in rules.split()]
_FILES = ("index.sense", "noun.exc", "verb.exc", "adj.exc", "adv.exc")


class Sense(NamedTuple):
    lemma: str
    part: str
    supersense: int  # the lexicographer file: 5 is noun.animal
    synset: str
    number: int  # 1 is the lemma's commonest in its part of speech
    tagged: int  # occurrences in the sense-tagged corpus


def wordnet_files(source: InputFile) -> dict[str, InputFile]:
    """The files that are needed, from a folder or an archive."""
    files = {path.name: replace(source, path=path) for path in files_under(source.path) if path.name in _FILES}
    if missing := [name for name in _FILES if name not in files]:
        raise CurriculumError(
            f"{source} has no {missing[0]}. Set features.wordnet to WordNet's dict folder or its archive."
        )
    return files


class WordNet:
    def __init__(self, source: InputFile) -> None:
        files = wordnet_files(source)
        self.senses: dict[tuple[str, str], list[Sense]] = {}  # by lemma and part of speech
        for line, text in read_lines(files["index.sense"]):
            if match := _SENSE.fullmatch(text):
                lemma = match[1]
                part = _PARTS[match[2]]
                sense = Sense(lemma, part, int(match[3]), part + match[4], int(match[5]), int(match[6]))
                self.senses.setdefault((lemma, part), []).append(sense)
            elif text.strip():
                raise at_line(files["index.sense"], line, f"{excerpt(text)} is not a sense entry. Get WordNet again.")
        self._irregular: defaultdict[str, list[tuple[str, str]]] = defaultdict(list)
        for name in _FILES[1:]:
            for form, *lemmas in (text.split() for _, text in read_lines(files[name]) if text.strip()):
                self._irregular[form] += [(lemma, name.removesuffix(".exc")) for lemma in lemmas]
        self._memo: dict[str, list[tuple[str, str]]] = {}

    def analyses(self, word: str) -> list[tuple[str, str]]:
        """The (lemma, part of speech) pairs that a word may be a form of, the commonest first."""
        word = word.lower()
        if word not in self._memo:
            candidates = [(word, part) for part in ("noun", "verb", "adj", "adv")] + self._irregular.get(word, [])
            candidates += [(word[: -len(old)] + new, part) for part, old, new in _RULES if word.endswith(old)]
            # Nouns of one or two letters are symbols and abbreviations: `a` is not an angstrom, nor `in` an inch.
            found = [
                key for key in dict.fromkeys(candidates) if key in self.senses and (len(key[0]) > 2 or key[1] != "noun")
            ]
            self._memo[word] = sorted(found, key=lambda key: -sum(sense.tagged for sense in self.senses[key]))
        return self._memo[word]

    def first_sense(self, word: str) -> Sense | None:
        """The commonest sense of a word's commonest analysis."""
        analyses = self.analyses(word)
        return min(self.senses[analyses[0]], key=lambda sense: sense.number) if analyses else None
