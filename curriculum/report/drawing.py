"""Draws the page of any run from the fields of its `result.json`, and from nothing else."""

from collections.abc import Callable

from curriculum.fields.result import Fields
from curriculum.report import comparisons, contrasts, scores, searches, simple, sweeps, truncations
from curriculum.report.abstaining import add_abstaining
from curriculum.report.baselines import add_baselines
from curriculum.report.curves import curve_blocks
from curriculum.report.page import Page
from curriculum.report.plots import loss_plot
from curriculum.report.provenance import add_provenance

_PAGES: dict[str, Callable[[Fields], Page]] = {
    "search": searches.page,
    "train": scores.train_page,
    "evaluate": scores.evaluate_page,
    "export": scores.export_page,
    "contrast": contrasts.page,
    "compare": comparisons.page,
    "truncate": truncations.page,
    "report": sweeps.page,
    "features": simple.features_page,
    "predict": simple.predict_page,
}


def page_of(fields: Fields) -> Page:
    """A part whose fields are missing is left out, as in the results of earlier versions."""
    if fields.estimated_seconds is not None:
        return simple.dry_run_page(fields)
    page = _PAGES.get(fields.job, simple.plain_page)(fields)
    page.summary += [*scores.pair_remarks(fields), *scores.saved_model_remarks(fields), *fields.remarks]
    add_abstaining(page, fields)
    page.warnings = fields.warnings
    page.blocks += curve_blocks(fields)
    if loss := fields.loss:
        page.blocks.append(loss_plot(loss.tokens, loss.value))
    add_baselines(page, fields)
    add_provenance(page, fields)
    return page
