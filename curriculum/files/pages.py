"""The title and the visible text of a web page or of a Markdown file."""

import re
import tomllib
from collections import Counter
from contextlib import suppress
from html.parser import HTMLParser
from typing import Any, NamedTuple

import yaml

_UNSEEN = {"script", "style", "template", "noscript", "svg", "nav", "iframe"}  # a site's menu is on every page
_WITHIN_A_LINE = {
    *("a", "abbr", "b", "bdi", "cite", "code", "del", "em", "font", "i", "ins", "kbd", "mark", "q", "s", "small"),
    *("span", "strong", "sub", "sup", "time", "u", "var", "wbr"),
}
_FRONT_MATTER = re.compile(r"\s*(---|\+\+\+)[ \t]*\r?\n(.*?)^(?:\1|\.\.\.)[ \t]*\r?$", re.S | re.M)
_MARKUP = re.compile(r"</(p|div|li|a|h\d|span|strong|em|td|body)>", re.I)


class PageText(NamedTuple):
    title: str
    text: str
    fields: dict[str, Any]  # of any front matter


def html_page(source: str) -> PageText:
    """Its title is that of its head, or else its first main heading."""
    reader = _Reader()
    reader.feed(source)
    reader.close()
    title, heading, text = ("".join(reader.parts[part]) for part in ("title", "h1", "text"))
    blocks = (" ".join(block.split()) for block in text.split("\0"))
    return PageText(" ".join((title.strip() or heading).split()), "\n\n".join(filter(None, blocks)), {})


def markdown_page(source: str) -> PageText:
    from markdown_it import MarkdownIt

    fields: Any = None
    if found := _FRONT_MATTER.match(source):
        with suppress(yaml.YAMLError, ValueError, RecursionError):  # it is left out even where it cannot be read
            fields = yaml.safe_load(found[2]) if found[1] == "---" else tomllib.loads(found[2])
        is_a_rule = isinstance(fields, str | list)  # a page may also start with a horizontal rule
        source = source if is_a_rule else source[found.end() :]
    fields = {str(name): value for name, value in fields.items()} if isinstance(fields, dict) else {}
    page = html_page(MarkdownIt("commonmark").enable("table").render(source))
    return PageText(str(fields.pop("title", None) or page.title), page.text, fields)


def without_markup(text: str) -> str:
    """The text of a cell, which a help desk's export may hold as HTML."""
    return html_page(text).text if text.lstrip().startswith("<") and _MARKUP.search(text) else text


class _Reader(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.parts: dict[str, list[str]] = {"title": [], "h1": [], "text": []}
        self._open: Counter[str] = Counter()
        self._headings = 0

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self._open[tag] += 1
        self._headings += tag == "h1"
        self._part(tag)

    def handle_endtag(self, tag: str) -> None:
        self._open[tag] = max(self._open[tag] - 1, 0)
        self._part(tag)

    def handle_data(self, data: str) -> None:
        if any(self._open[tag] for tag in _UNSEEN):
            return
        self.parts["title" if self._open["title"] else "text"].append(data)
        if self._open["h1"] and self._headings == 1:
            self.parts["h1"].append(data)

    def _part(self, tag: str) -> None:
        if tag not in _WITHIN_A_LINE:
            self.parts["text"].append("\0")
