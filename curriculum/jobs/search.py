"""`job=search`: the paper's search for an order, or a search over recipes with its ladder."""

import shlex
from collections import Counter
from dataclasses import replace

from curriculum.config.checks import check_neighbours
from curriculum.config.needs import Needs, chosen_task, require_task
from curriculum.config.recipes import write_recipe
from curriculum.config.settings import Given
from curriculum.inputs import identity
from curriculum.inputs.inputs import Inputs
from curriculum.jobs.job import Job
from curriculum.report.curves import add_curves
from curriculum.report.findings import finding_fields, finding_page
from curriculum.report.ladders import ladder_fields, ladder_page
from curriculum.report.provenance import add_calibration
from curriculum.report.results import Result
from curriculum.report.scores import VECTOR_FILES, scoring_files, trial_result
from curriculum.search import loop
from curriculum.search.finding import search_and_confirm, trainings_in
from curriculum.search.ladder import RecipeSearch
from curriculum.search.settings import PARTS
from curriculum.search.spaces import order_space
from curriculum.study.curves import learning_curves
from curriculum.study.estimate import Workload
from curriculum.study.store import Identity, Store
from curriculum.tasks.task import Predicts


class Search(Job):
    keys = frozenset({"plan", "search.space", "task.folds", "embedding.checkpoints"})
    replays_for_python = True

    @property
    def searches_recipes(self) -> bool:
        """Whether it searches for more than an order, and so is not the paper's search."""
        settings = self.settings
        return not settings.search.order_only or bool(settings.plan.sampling or settings.plan.sources)

    def needs(self, given: Given) -> Needs:
        settings = self.settings
        require_task(settings)
        self._check_space()
        if settings.features.changed() and not self._weighs_features:
            raise settings.search.refusal(
                "space", "it weighs no features. Add sampling or order, or leave out features"
            )
        needs = Needs(
            corpus=True,
            trains=True,
            tasks=chosen_task(settings),
            features=settings.features if self._weighs_features else None,
            folds=self._folds,
            withholds=True,
            chooses_on_dev=True,
        )
        check_neighbours(settings, needs)
        return needs

    def identity(self, inputs: Inputs) -> Identity:
        return identity.of_group(self.settings.search) | super().identity(inputs)

    def workload(self, inputs: Inputs) -> Workload:
        (evaluator,) = inputs.evaluators.values()
        options, search = self.settings.search, self._recipe_search(inputs)
        confirming = "test" in evaluator.splits
        if self.searches_recipes:
            trials, confirmations = search.workload(confirming=confirming)
        else:
            trials, confirmations = trainings_in(options, confirming=confirming)
        if inputs.text.folds:
            confirmations += 1  # the winner is trained again
        fits = Counter({search.scored_by: trials}) + Counter({search.task: confirmations})
        caveat = ""
        if "learner" in search.parts:
            caveat = "That is for plain CBOW. If the search picks skip-gram or subwords, it takes a few times as long."
        files = [*VECTOR_FILES, *scoring_files(evaluator)]
        return Workload(files, trials + confirmations, fits, options.batch * options.repeats, caveat)

    def run(self, inputs: Inputs, store: Store) -> Result:
        settings, study, search = self.settings, inputs.study(store), self._recipe_search(inputs)
        evaluator = study.tasks[search.task]
        if self.searches_recipes:
            ladder = search.run(study)
            winner, control, seeds = ladder.winner, ladder.rungs[ladder.control].recipe, ladder.seeds
            result = trial_result(study, winner, inputs.devices.local)
            result.fields.update(ladder_fields(ladder))
            page = ladder_page(ladder, evaluator, search.scored_by, result.page.blocks)
            page.next_step = self._next_step(inputs)
        else:
            space = order_space(inputs.text.recipe, search.features)
            finding = search_and_confirm(
                study, loop.Search(search.scored_by, space, settings.search, settings.seed), search.task
            )
            winner, control = finding.trial, study.control(finding.trial.recipe)
            seeds = finding.confirmation.seeds if finding.confirmation else []
            result = trial_result(study, winner, inputs.devices.local)
            result.fields.update(finding_fields(finding))
            page = finding_page(finding, study, evaluator, result.page.blocks)
        result = replace(result, page=page)
        features = inputs.features.settings
        result.writers.append(
            lambda folder: write_recipe(folder, winner.recipe, settings.embedding, settings.learner.custom, features)
        )
        if seeds:
            curves = learning_curves(study, search.task, {"winner": winner.recipe, "control": control}, seeds)
            add_curves(result, curves, "control", evaluator.metric)
        add_calibration(result, peeked=store.peeked)
        return result

    @property
    def _folds(self) -> int:
        task = self.settings.task
        if task.folds is not None:
            return task.folds
        return task.kind.default_folds if self.searches_recipes else 0

    @property
    def _weighs_features(self) -> bool:
        plan, search = self.settings.plan, self.settings.search
        if plan.sampling or search.searches("sampling") or self.settings.embedding.weighted_loss:
            return True
        return search.searches("order") if plan.pacing == "sorted" else plan.pacing != "shuffled"

    def _check_space(self) -> None:
        settings = self.settings
        space, plan = settings.search.space, settings.plan
        if "sampling" in space and plan.sampling:
            raise plan.refusal("sampling", "search.space would choose it, so leave out one or the other")
        if "sources" in space and plan.sources:
            raise plan.refusal("sources", "search.space would choose them, so leave out one or the other")
        if "order" in space and plan.pacing == "shuffled":
            raise plan.refusal("pacing", "there is then no order to search for. Leave order out of search.space")
        if "learner" in space and settings.chooses_learner:
            raise settings.search.refusal(
                "space", "it would choose the learner, its subwords and positions. Leave those unset"
            )
        if "learner" in space and settings.embedding.backend == "triton":
            raise settings.search.refusal(
                "space", "embedding.backend=triton trains plain CBOW alone, so leave learner out"
            )
        if "settings" in space and settings.learner.custom:
            raise settings.learner.refusal(
                "custom", "its settings are its own, which search.space=settings would change"
            )

    def _open_parts(self, inputs: Inputs) -> list[str]:
        """The parts of `search.space` that are searched: what the user has set stays as it is."""
        settings = self.settings
        fixed = {
            "settings": "lr" not in inputs.text.recipe.learner.uses,
            "learner": settings.chooses_learner or settings.embedding.backend == "triton",
            "sampling": settings.plan.sampling,
            "sources": settings.plan.sources or len(inputs.text.corpus.sources) == 1,
            "order": settings.plan.pacing != "sorted",
        }
        return [part for part in PARTS if settings.search.searches(part) and not fixed[part]]

    def _recipe_search(self, inputs: Inputs) -> RecipeSearch:
        (task,) = inputs.tasks
        text, parts = inputs.text, self._open_parts(inputs)
        recipe = text.recipe
        if "order" not in parts and recipe.curriculum.pacing == "sorted":
            recipe = recipe.with_curriculum(pacing="shuffled")
        scored_by = text.folds.evaluator.name if text.folds else task
        return RecipeSearch(
            task, scored_by, recipe, parts, text.features.names, self.settings.search, self.settings.seed
        )

    def _next_step(self, inputs: Inputs) -> str:
        if inputs.provenance.identity.get("corpus.name") == "sample":
            own = "corpus.path=corpus.txt task=sentiment task.train=labels.csv features=relevance search.space=all"
            return f"Next, try your own text, with a paragraph a line, and your labelled sentences:\n  curriculum {own}"
        if self.settings.out and any(isinstance(loaded.task, Predicts) for loaded in inputs.tasks.values()):
            model = shlex.quote(f"model={self.settings.out}")
            return f"Next, label new text:\n  curriculum job=predict {model} input=new.txt"
        return ""
