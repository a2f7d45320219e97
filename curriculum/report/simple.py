"""The pages of the jobs that score nothing."""

from curriculum.fields.result import Fields
from curriculum.report.page import Page
from curriculum.report.tables import Table, Value
from curriculum.runtime.progress import in_units


def plain_page(fields: Fields) -> Page:
    return Page(f"job={fields.job} has finished.")


def dry_run_page(fields: Fields) -> Page:
    work = workers = ""
    if fields.trainings is not None:
        work = f" job={fields.job} needs {fields.trainings} trainings and {fields.fits} task fits."
        workers = f" on {fields.workers} worker(s)"
    estimate = f"Estimated time: about {in_units(fields.estimated_seconds or 0)}{workers}."
    return Page(f"Dry run: the inputs passed their checks.{work}\n" + " ".join([estimate, *fields.remarks]))


def predict_page(fields: Fields) -> Page:
    written = fields.predictions
    assert written
    return Page(f"Wrote the predictions for {written.items:,} item(s) to {written.file}.")


def features_page(fields: Fields) -> Page:
    features = fields.features
    columns = list(dict.fromkeys(name for summary in features.values() for name in summary))
    header = [name if name in ("mean", "spread") else f"{name.replace('_', ' ')} (%)" for name in columns]
    rows: list[list[Value]] = [[name, *map(summary.get, columns)] for name, summary in features.items()]
    note = "The spread is the standard deviation."
    table = Table("Features", ["feature", *header], rows, note, printed=True, digits=".4g")
    paragraphs = f" of {fields.paragraphs:,} paragraphs" if fields.paragraphs else ""
    return Page(f"Wrote {len(features)} features{paragraphs} to features.csv.", blocks=[table])
