"""What a job has to say, as a closing summary and as one self-contained HTML page."""

import base64
import textwrap
from dataclasses import dataclass, field
from importlib import resources
from pathlib import Path

from curriculum.report.plots import Plot
from curriculum.report.tables import Table
from curriculum.runtime.atomic import whole_file, write_text


@dataclass
class Page:
    headline: str
    summary: list[str] = field(default_factory=list)  # paragraphs
    blocks: list[Table | Plot] = field(default_factory=list)
    verdict: str = ""

    def text(self) -> str:
        paragraphs = [
            textwrap.fill(paragraph, 110, break_on_hyphens=False, break_long_words=False) for paragraph in self.summary
        ]
        tables = [block.text() for block in self.blocks if isinstance(block, Table) and block.printed]
        return "\n\n".join([self.headline, *paragraphs, *tables])

    def save(self, folder: Path, warnings: list[str], command: str) -> None:
        import jinja2

        for block in self.blocks:
            if isinstance(block, Table) and block.file:
                block.save(folder)
            elif isinstance(block, Plot) and block.file:
                with whole_file(folder / f"{block.file}.png") as stream:
                    stream.write(block.png)
        environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
        environment.filters["base64"] = lambda data: base64.b64encode(data).decode()
        template = environment.from_string(resources.files(__package__).joinpath("page.html.jinja").read_text("utf-8"))
        write_text(folder / "report.html", template.render(page=self, warnings=warnings, command=command))
