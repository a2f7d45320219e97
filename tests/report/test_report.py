import csv
import re

import pytest
from matplotlib.figure import Figure

from curriculum.report.plots import differences_plot
from curriculum.report.tables import Table

HOSTILE = "=<script>alert(1)</script> \\input{x} 50% | a_b"


def test_corpus_text_stays_text_in_every_format():
    table = Table("Title", ["text", "score"], [[HOSTILE, -1.5]])
    assert list(csv.reader(table.csv().splitlines()))[1] == ["'" + HOSTILE, "-1.5"]
    assert r"\textbackslash{}input\{x\} 50\% \textbar{} a\_b & -1.50 \\" in table.latex()
    assert r"\<script\>" in table.markdown() and r"\|" in table.markdown()


def test_each_difference_is_drawn_on_its_own_row_of_its_own_task(monkeypatch):
    figures = []
    monkeypatch.setattr(Figure, "savefig", lambda figure, *_, **__: figures.append(figure))
    by_task = {"ner": {"b": (1, 0, 3), "a": (5, 4, 7)}, "pos": {"a": (-5, -6, -3), "b": (-1, -2, 1)}}
    claimed = {("ner", "a"): 10, ("ner", "b"): 20, ("pos", "a"): 30, ("pos", "b"): 40}
    differences_plot(by_task, claimed).png  # noqa: B018  # a plot is drawn when it is first wanted
    ner, pos = figures[0].axes
    assert [label.get_text() for label in ner.get_yticklabels()] == ["b", "a"] and pos.get_title() == "pos"
    assert [line.get_xydata().tolist() for line in pos.lines[1:]] == [[[-1, 0], [-5, 1]], [[40, 0], [30, 1]]]
    assert [bar.tolist() for bar in pos.collections[0].get_segments()] == [[[-2, 0], [1, 0]], [[-6, 1], [-3, 1]]]


@pytest.mark.parametrize(
    ("options", "cautioned"),
    [
        ("search.confirm_seeds=3", ["3"]),
        ("search.confirm_seeds=4", []),
        ("job=compare compare.shuffles=1 search.confirm_seeds=3 compare.contrast_seeds=2", ["2"]),
        ("job=compare compare.shuffles=1 search.confirm_seeds=0", []),
    ],
)
def test_the_summary_cautions_against_intervals_from_few_seeds(job, options, cautioned):
    job("corpus.min_count=1", *options.split())
    assert re.findall(r"An interval from (\d) seeds", job.printed.out) == cautioned


def test_a_searchs_page_is_self_contained_and_leads_with_the_verdict(job, toy, write, tmp_path):
    lines = (toy / "corpus.txt").read_text().splitlines()
    job(f"corpus.path={write(''.join(f'{HOSTILE} {line}{chr(10)}' for line in lines))}")
    page = (tmp_path / "run/report.html").read_text()
    assert re.findall(r"<h[12]>([A-Za-z ]+)", page) == [
        "Tune the learning rate first",
        "Where the gain comes from",
        "Steps from the defaults to the winner",
        "Trials",
        "Weights",
        "Features along the curriculum",
        "Scores and coverage ",
        "First and last paragraphs",
        "All trials",
        "Training loss",
        "Baselines",
        "Looks at test data",
        "Seconds by stage",
        "What was read",
        "To repeat this run",
    ]
    assert "&lt;script&gt;" in page and "<script" not in page
    assert set(re.findall(r'(?:src|href)="(.{5})', page)) == {"data:"}
    assert "python -m curriculum.run" in page and "embedding.dim=16" in page
