"""What a study that an earlier release began goes on doing, by the format in which it began."""

from contextlib import closing
from dataclasses import replace
from pathlib import Path

from curriculum.files.reading import ReadingOptions
from curriculum.files.runs import STUDY_FILE
from curriculum.study.conventions import Conventions
from curriculum.study.store import Store

_RELEASE_2 = Conventions(sized_epochs=False, tries_prefix_task=False, wide_search=False)
_RELEASE_1 = replace(_RELEASE_2, withholds=False, shares_items=False, reshuffles_control=False, tries_other_rates=False)
_ALWAYS_WITHHELD_IN_RELEASE_2 = ("search", "compare", "contrast")


def conventions_of(store: Store) -> Conventions:
    if store.first_format == 1:
        return _RELEASE_1
    if store.first_format == 2:
        # Its keys left the withheld paragraphs out. That is sound only in the jobs that always withheld them.
        return replace(_RELEASE_2, withheld_in_keys=store.identity.get("job") not in _ALWAYS_WITHHELD_IN_RELEASE_2)
    return Conventions()


def reading_options_of(store: Store) -> ReadingOptions:
    release_2 = ReadingOptions(whole_characters=False, one_column_corpus=False, named_splits=False)
    if store.first_format == 1:
        return replace(release_2, corpus_tables=False, wiki_markup=False, segmented_text=False, own_parser_loop=False)
    return release_2 if store.first_format == 2 else ReadingOptions()


def shipped_recipe_of(out: Path, todays: Path) -> Path:
    """The file that a shipped recipe's name stands for in a run to `out`."""
    if not (out / STUDY_FILE).exists():
        return todays
    with closing(Store(out)) as store:
        return Path(__file__).parent / "recipes" / todays.name if store.first_format <= 2 else todays
