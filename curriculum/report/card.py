"""A saved model's card: its data, scores, labels and limits, in Markdown. It quotes none of the user's texts."""

import re
from collections.abc import Sequence

from curriculum.fields.result import Fields
from curriculum.report.drawing import page_of
from curriculum.report.tables import Table

_LIMITS = (
    "The scores hold for text like the test data, and may be much lower on other kinds of text, languages or times. "
    "The vectors are static, so a word has one vector whatever its context."
)
_USE = """```sh
pip install -r requirements.txt
pip install --no-deps CURRICULUM  # the package's wheel or folder
python -c "import curriculum; print(curriculum.load_model('.').predict(['a text']))"
```"""


def model_card(fields: Fields, labels: Sequence[str]) -> str:
    page = page_of(fields)
    tables = (block for block in page.blocks if isinstance(block, Table) and block.title.startswith("Baselines"))
    data = []
    for key, notes in fields.inputs.items():
        counts = ", ".join(f"{count:,} {unit}" for unit, count in notes.get("counts", {}).items())
        data.append("- " + _escaped(f"{key}: {notes['file']}, with {counts}."))
    settings = fields.settings
    learner = f"The vectors are from `learner={settings['learner']}`." if "learner" in settings else ""
    sections = {
        "Data": ["\n".join(data), learner],
        "Scores": [*map(_escaped, [page.headline, *page.summary]), *(table.markdown() for table in tables)],
        "Labels": [", ".join(map(_escaped, labels))],
        "Limits": [_LIMITS],
        "Use": [_USE],
    }
    parts = [f"# A model for {fields.task}"]
    for title, paragraphs in sections.items():
        if any(paragraphs):
            parts += [f"## {title}", *filter(None, paragraphs)]
    return "\n\n".join(parts) + "\n"


def _escaped(text: str) -> str:
    return re.sub(r"[\\`*\[\]<>&#|~!$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", " ".join(text.split()))
