"""What a job has to say, as a closing summary and as one self-contained HTML page."""

import base64
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, field
from importlib import resources
from pathlib import Path

from curriculum.report.plots import Plot
from curriculum.report.tables import Table
from curriculum.runtime.atomic import write_bytes, write_text

Block = Table | Plot


@dataclass
class Page:
    headline: str
    summary: list[str] = field(default_factory=list)  # paragraphs
    blocks: list[Block] = field(default_factory=list)
    verdict: str = ""
    advice: str = ""  # what to use, how much it gains, and how sure that is
    warnings: Sequence[str] = ()

    def text(self, *endings: str) -> str:
        """The closing summary, with any further paragraphs at its end."""
        paragraphs = [
            textwrap.fill(paragraph, 110, break_on_hyphens=False, break_long_words=False)
            for paragraph in filter(None, [self.advice, *self.summary])
        ]
        tables = [block.text() for block in self.blocks if isinstance(block, Table) and block.printed]
        return "\n\n".join([self.headline, *paragraphs, *tables, *filter(None, endings)])

    def html(self, command: str = "", *, whole: bool = True, reload_seconds: int = 0) -> str:
        """Unless `whole`, a fragment for a notebook, which styles it."""
        import jinja2

        environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
        environment.filters["base64"] = lambda data: base64.b64encode(data).decode()
        template = environment.from_string(resources.files(__package__).joinpath("page.html.jinja").read_text("utf-8"))
        return template.render(page=self, command=command, whole=whole, reload_seconds=reload_seconds)

    def save(self, folder: Path, command: str) -> None:
        for block in self.blocks:
            if isinstance(block, Plot):
                files = {f"figures/{block.name}.{suffix}": content for suffix, content in block.files.items()}
                if block.beside_report:
                    files[f"{block.name}.png"] = block.png
                for name, content in files.items():
                    write_bytes(folder / name, content)
            elif block.file:
                block.save(folder)
        write_text(folder / "report.html", self.html(command))
