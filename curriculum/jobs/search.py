"""`job=search`: the paper's search for an order, or a search over recipes with its ladder."""

import shlex
from dataclasses import replace

from curriculum.features.matrix import PART
from curriculum.jobs.inputs import Inputs
from curriculum.jobs.job import Job, Workload
from curriculum.jobs.recipes import write_recipe
from curriculum.jobs.scoring import VECTOR_FILES, scoring_workload, trial_result
from curriculum.jobs.settings import RunSettings
from curriculum.report.curves import add_curves
from curriculum.report.findings import finding_fields, finding_page
from curriculum.report.ladders import ladder_fields, ladder_page
from curriculum.report.results import Result
from curriculum.study.curves import learning_curves
from curriculum.study.finding import search_and_confirm, trainings_in
from curriculum.study.ladder import RecipeSearch
from curriculum.study.search import Search
from curriculum.study.spaces import order_space
from curriculum.study.store import Store
from curriculum.tasks.settings import DATASETS


def search(settings: RunSettings, inputs: Inputs, store: Store) -> Result:
    study, wide = inputs.study(store), _recipe_search(settings, inputs)
    task = study.tasks[wide.task]
    if settings.climbs:
        ladder = wide.run(study)
        result = trial_result(study, winner := ladder.winner, settings, inputs)
        fields, page = ladder_fields(ladder), ladder_page(ladder, task, study.tasks[wide.scored_by], result.page.blocks)
        page.next_step = _next_step(settings, inputs)
        control, seeds = ladder.rungs[ladder.control].recipe, ladder.seeds
    else:
        narrow = Search(wide.scored_by, order_space(inputs.recipe, wide.features), settings.search, settings.seed)
        finding = search_and_confirm(study, narrow, wide.task)
        result = trial_result(study, winner := finding.trial, settings, inputs)
        fields, page = finding_fields(finding), finding_page(finding, study, task, result.page.blocks)
        control, seeds = study.control(winner.recipe), finding.confirmation.seeds if finding.confirmation else []
    result.writers.append(
        lambda folder: write_recipe(
            folder, winner.recipe, settings.embedding, settings.learner.custom, inputs.features.settings
        )
    )
    result = replace(result, fields=result.fields | fields, page=page)
    if seeds:
        curves = learning_curves(study, wide.task, {"winner": winner.recipe, "control": control}, seeds)
        add_curves(result, curves, "control", task.metric)
    return result


def _next_step(settings: RunSettings, inputs: Inputs) -> str:
    if inputs.identity.get("corpus.name") == "sample":
        own = "corpus.path=corpus.txt task=sentiment task.train=labels.csv features=relevance search.space=all"
        return f"Next, try your own text, with a paragraph a line, and your own labelled sentences:\n  curriculum {own}"
    if settings.out and inputs.tasks.keys() & DATASETS.keys():
        return f"Next, label new text:\n  curriculum job=predict {shlex.quote(f'model={settings.out}')} input=new.txt"
    return ""


def _recipe_search(settings: RunSettings, inputs: Inputs) -> RecipeSearch:
    (task,), recipe, parts = inputs.tasks, inputs.recipe, settings.searched(len(inputs.corpus.sources))
    if "order" not in parts and recipe.curriculum.pacing == "sorted":
        recipe = recipe.reading(pacing="shuffled")
    features = [
        name + PART * (name + PART in inputs.features.names) for name in inputs.feature_names if PART not in name
    ]
    return RecipeSearch(
        task, inputs.folds.name if inputs.folds else task, recipe, parts, features, settings.search, settings.seed
    )


def _foresee(settings: RunSettings, inputs: Inputs) -> Workload:
    (task,), search, wide = inputs.tasks.values(), settings.search, _recipe_search(settings, inputs)
    confirming = "test" in task.splits
    searched, rest = (
        wide.workload(confirming=confirming) if settings.climbs else trainings_in(search, confirming=confirming)
    )
    rest += bool(inputs.folds)  # the winner is trained again
    workload = scoring_workload(inputs.tasks, VECTOR_FILES, searched + rest, search.batch * search.repeats)
    return replace(workload, fits={wide.scored_by: searched, wide.task: rest}) if inputs.folds else workload


SEARCH = Job(_foresee, search)
