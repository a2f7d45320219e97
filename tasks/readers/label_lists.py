"""Several labels in one cell: a list as JSON, Python or NumPy prints it, or labels that a sign joins."""

import ast
import json
import re
from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import suppress

MARK = "__label__"
_ITEM = r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|[^\s,'"\[\]{}()]+"""
_SURE_SIGNS = ",;|"
_IN_NAMES = "_-"  # signs that the name of one class often has


def listed_labels(cell: str) -> list[str] | None:
    """None unless the cell is a flat list."""
    found = re.fullmatch(r"""\[(.*)\]|\{(\s*['"].*)\}|\((\s*['"].*|)\)""", cell.strip(), re.S)
    if not found:
        return None
    inner = re.sub(rf"np\.\w+\(({_ITEM})\)", r"\1", "".join(filter(None, found.groups())))
    if re.sub(rf"{_ITEM}|[\s,]", "", inner) or re.search(r"""['"]\s*:""", inner):
        return None
    if not re.search(r"""['"]""", inner) and re.search(r"[^\W\d]", inner):  # bare names may have spaces
        return [name.strip() for name in inner.split(",")]
    return list(map(_unquoted, re.findall(_ITEM, inner)))


def labels_in(cell: str, separator: str | None) -> list[str]:
    listed = listed_labels(cell)
    if listed is None:
        listed = cell.split(separator) if separator else [cell]
    return [name for label in listed if (name := label.strip().removeprefix(MARK))]


def joining_sign(cells: Collection[str]) -> str | None:
    """The sign that joins labels in these distinct cells, if the parts that it gives are found in others too."""
    signs = Counter(sign for cell in cells for sign in set(re.findall(r"[^\w\s.]+|_|\s", cell)))
    in_order = sorted(signs, key=lambda sign: (sign.isspace() or sign in _IN_NAMES, -signs[sign], sign))
    return next((sign for sign in in_order if _joins(sign, cells)), None)


def separator_in(cells: Collection[str]) -> str | None:
    """For cells that are known to have any number of labels."""
    plain = {cell for cell in cells if listed_labels(cell) is None}
    present = [sign for sign in _SURE_SIGNS if any(sign in cell for cell in plain)]
    return present[0] if len(present) == 1 else joining_sign(plain)


def form_of_lists(cells: Collection[str]) -> str:
    """How the cells are written, for `as_cell`."""
    lists = [cell for cell in cells if listed_labels(cell) is not None]
    if not lists:
        return "joined"
    if any(re.search(r"""['"\d]\s+['"\d]""", cell) for cell in lists):
        return "numpy"
    return "python" if any(cell[1:2] == "'" for cell in lists) else "json"


def as_cell(labels: Sequence[str], form: str, separator: str | None) -> str:
    if form == "joined":
        return (separator or ",").join(labels)
    if form == "fasttext":
        return " ".join(MARK + label for label in labels)
    items = [int(label) if re.fullmatch(r"0|[1-9]\d*", label) else label for label in labels]
    if form == "numpy":
        return f"[{' '.join(map(repr, items))}]"
    return repr(items) if form == "python" else json.dumps(items, ensure_ascii=False)


def _joins(sign: str, cells: Collection[str]) -> bool:
    """A name such as `very good` or `billing/refund` has a part that is never a label by itself."""
    split = ([part.strip().removeprefix(MARK) for part in cell.split(sign)] for cell in cells)
    joined = [parts for parts in split if len(set(parts)) > 1 and all(parts)]
    of_labels = sum(all(part in cells for part in parts) for parts in joined)
    if sign.isspace() or sign in _IN_NAMES:
        return of_labels > (sign in _IN_NAMES)
    counts = Counter(part for parts in joined for part in parts)
    changes_place = {parts[0] for parts in joined} & {part for parts in joined for part in parts[1:]}
    recur = (parts for parts in joined if all(part in cells or counts[part] > 1 for part in parts))
    return bool(of_labels or changes_place or any(part in cells for parts in recur for part in parts))


def _unquoted(item: str) -> str:
    with suppress(ValueError, SyntaxError):
        return str(json.loads(item) if item[0] == '"' else ast.literal_eval(item) if item[0] == "'" else item)
    return item[1:-1]
