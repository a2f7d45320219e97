"""Mends a query's typos: a word that the collection lacks becomes the nearest that it has."""

_SHORTEST = 5  # letters. A shorter word is one slip away from too many others
_LONGEST = 30


def may_be_a_typo(word: str) -> bool:
    return _SHORTEST <= len(word) <= _LONGEST and word.isalpha()


def one_slip_away(word: str, alphabet: str) -> set[str]:
    """The strings in which a letter is left out, added, changed, or swapped with the next."""
    found = set()
    for place in range(len(word) + 1):
        before, after = word[:place], word[place:]
        found.add(before + after[1:])
        found.add(before + after[1:2] + after[:1] + after[2:])
        found.update(before + letter + rest for letter in alphabet for rest in (after, after[1:]))
    return found
