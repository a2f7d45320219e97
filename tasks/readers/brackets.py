"""Bracketed trees: the Penn Treebank's tags, and the Stanford Sentiment Treebank's labels."""

import itertools
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from curriculum.files.reading import InputFile
from curriculum.files.tables import form_of
from curriculum.files.text import read_lines, stream_lines
from curriculum.runtime import limits
from curriculum.runtime.errors import at_line, excerpt
from curriculum.runtime.notes import note
from curriculum.tasks.readers.sentence import Sentence, check_length

_TOKEN = re.compile(r"[()]|[^() \t\r\f\v]+")
_SENTIMENTS = {"0": "negative", "1": "negative", "2": None, "3": "positive", "4": "positive"}


class Tree(NamedTuple):
    line: int
    tokens: list[str]
    leaves: list[int]  # the places in `tokens` of the words; each one's tag stands just before it


def holds_trees(file: InputFile) -> bool:
    if file.suffix == ".mrg":
        return True
    if form_of(file) != "text":
        return False
    filled = (text for _, text in stream_lines(file) if text.strip())
    return looks_like_tree(list(itertools.islice(filled, 3)))


def looks_like_tree(lines: Sequence[str]) -> bool:
    """From a file's first lines, over which a tree may be indented."""
    line = " ".join(lines[:3])
    return re.match(r"\s*\(\s*(\(|[^\s()]+\s+\([^\s()]+\s)|\([0-4] [^\s()]+\)|\*x\*", line) is not None


def read_trees(file: InputFile) -> Iterator[Tree]:
    """Trees may span lines. The parser does not recurse, so depth costs no stack."""
    tree = Tree(0, [], [])
    depth = 0
    for line, text in read_lines(file):
        if not depth and text.startswith("*x*"):  # the Penn Treebank's copyright banner
            continue
        for token in _TOKEN.findall(text):
            if not depth:
                if token != "(":
                    raise at_line(file, line, f"{excerpt(token)} stands outside any tree. Balance the brackets.")
                tree = Tree(line, [], [])
            elif token not in "()" and tree.tokens[-1] != "(":
                if tree.tokens[-2] != "(" or tree.tokens[-1] == ")":
                    raise at_line(file, line, f"{excerpt(token)} has no tag. Write each word as (TAG word).")
                tree.leaves.append(len(tree.tokens))
            tree.tokens.append(token)
            depth += (token == "(") - (token == ")")
            if depth > limits.TREE_DEPTH:
                raise at_line(
                    file, line, f"the tree nests past the limit of {limits.TREE_DEPTH}. Balance the brackets."
                )
            if not depth or len(tree.leaves) > limits.SENTENCE_TOKENS:
                check_length(file, tree.line, [tree.tokens[leaf] for leaf in tree.leaves])
                if not tree.leaves:
                    raise at_line(file, tree.line, "this tree has no words. Remove it.")
                yield tree
    if depth:
        raise at_line(file, tree.line, "this tree is never closed. Balance the brackets.")


def read_tagged_trees(file: InputFile) -> list[Sentence]:
    return list(tagged_trees(file))


def tagged_trees(file: InputFile) -> Iterator[Sentence]:
    """Words and their tags, without traces."""
    note(form="bracketed trees")
    for _, tokens, leaves in read_trees(file):
        if leaves := [leaf for leaf in leaves if tokens[leaf - 1] != "-NONE-"]:
            tags = [tokens[leaf - 1] for leaf in leaves]
            for leaf in leaves:
                tokens[leaf - 1] = "\0"
            frame = (" ".join(tokens).replace("( ", "(").replace(" )", ")") + "\n").split("\0")
            yield Sentence([tokens[leaf] for leaf in leaves], tags, frame=frame)


def read_sentiment_trees(file: InputFile) -> tuple[list[Sentence], int]:
    """The sentences that are not neutral, and the number that are."""
    found = list(sentiment_trees(file))
    return list(filter(None, found)), found.count(None)


def sentiment_trees(file: InputFile) -> Iterator[Sentence | None]:
    """None stands for a neutral sentence."""
    for line, tokens, leaves in read_trees(file):
        if tokens[1] not in _SENTIMENTS:
            raise at_line(file, line, f"the tree's label is {excerpt(tokens[1])}. Sentiment trees have labels 0 to 4.")
        label = _SENTIMENTS[tokens[1]]
        yield Sentence([tokens[leaf] for leaf in leaves], [label]) if label else None
