"""`job=search`: the paper's search for an order, or a search over recipes with its ladder."""

from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from curriculum.config.checks import check_neighbours
from curriculum.config.needs import Needs, chosen_task, require_task
from curriculum.config.parsing import as_one_training
from curriculum.config.recipes import write_recipe
from curriculum.config.settings import Given
from curriculum.features.compute import FeatureRequest
from curriculum.files.runs import STUDY_FILE
from curriculum.inputs import identity
from curriculum.inputs.inputs import Inputs
from curriculum.jobs.job import Job
from curriculum.plans.curriculum import Curriculum
from curriculum.releases.release_2 import Release2Spaces
from curriculum.report.curves import add_curves
from curriculum.report.findings import finding_fields, finding_page
from curriculum.report.ladders import ladder_fields, ladder_page
from curriculum.report.provenance import add_calibration
from curriculum.report.results import Result
from curriculum.report.scores import VECTOR_FILES, scoring_files, trial_result
from curriculum.report.tuning import add_tuning
from curriculum.report.watch import Watch
from curriculum.runtime.errors import CurriculumError
from curriculum.runtime.progress import log, status_line
from curriculum.runtime.workers import single_threaded
from curriculum.search import loop
from curriculum.search.budget import Budget, Timing
from curriculum.search.finding import search_and_confirm, seconds_to_confirm, trainings_in
from curriculum.search.ladder import confirm_ladder
from curriculum.search.settings import PARTS
from curriculum.search.spaces import Spaces, order_space
from curriculum.search.stages import RecipeSearch
from curriculum.search.timed_stages import TimedLadder
from curriculum.study.curves import learning_curves
from curriculum.study.estimate import Workload, random_vectors, seconds_of_a_training
from curriculum.study.keys import training_key
from curriculum.study.recipe import Recipe
from curriculum.study.store import Identity, Store
from curriculum.study.study import Study
from curriculum.tasks.function import FunctionTask


@dataclass(frozen=True)
class Search(Job):
    keys = frozenset(
        {"plan", "recipe", "search.space", "search.minutes", "search.ranges", "task.folds", "embedding.checkpoints"}
    )
    follows_recipe = False
    replays_for_python = True

    _sampled: list[Timing] = field(default_factory=list)  # the default recipe's time, if a sample has been timed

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
            recipe_files={settings.recipe: as_one_training(settings.recipe, given)} if settings.recipe else {},
        )
        check_neighbours(settings, needs)
        return needs

    def identity(self, inputs: Inputs) -> Identity:
        described = identity.of_group(self.settings.search) | super().identity(inputs)
        start = inputs.text.start
        described["recipe (start)"] = training_key(start, 0) if start else None
        spaces = self._recipe_search(inputs).spaces
        spaces.check()
        if inputs.conventions.wide_search and spaces.settings:
            described["searched"] = {key: str(span) for key, span in spaces.settings.ranges.items()}
        return described

    def workload(self, inputs: Inputs) -> Workload:
        (evaluator,) = inputs.evaluators.values()
        options = self.settings.search
        search = self._recipe_search(inputs)
        if self.searches_recipes and search.rung_names == ["default"]:
            raise options.refusal(
                "space", "you have set all that it would choose. Leave something open, or use job=train"
            )
        self._check_start(search)
        files = [*VECTOR_FILES, *scoring_files(evaluator)]
        if options.minutes:
            self._check_budget(inputs, search)
            return Workload(files, caveat="search.minutes decides that.", seconds=60 * options.minutes)
        confirming = "test" in evaluator.splits
        if self.searches_recipes:
            trials, confirmations = search.trainings(confirming=confirming)
        else:
            trials, confirmations = trainings_in(options, confirming=confirming)
        fits = Counter({search.scored_by: trials}) + Counter({evaluator.name: confirmations})
        caveat = ""
        if search.spaces.settings and not search.spaces.default.learner.caches_work:
            caveat = (
                "That is at the default settings. Others can take many times as long, which search.minutes prevents."
            )
        return Workload(files, trials + confirmations, fits, options.batch * options.repeats, caveat)

    def run(self, inputs: Inputs, store: Store) -> Result:
        settings = self.settings
        search = self._recipe_search(inputs)
        (task,) = inputs.tasks
        budget = self._budget(inputs, store.clock) if settings.search.minutes else None
        with status_line("Searching") as show:
            most = None if budget else self._most_trainings(inputs, search)
            watch = Watch(store, search.scored_by, budget, most, show, writes_report=bool(settings.out))
            study = replace(inputs.study(store), watch=watch)
            find = self._find_recipe if self.searches_recipes else self._find_order
            result, winner, control, seeds = find(study, search, budget, inputs)
            if seeds:
                curves = learning_curves(study, task, {"winner": winner, "control": control}, seeds)
                add_curves(result, curves, "control", study.tasks[task].metric)
        tuned_epochs = winner.learner.settings.epochs != search.spaces.default.learner.settings.epochs
        features = inputs.features.settings
        result.writers.append(
            lambda folder: write_recipe(folder, winner, settings, features, tuned_epochs=tuned_epochs)
        )
        add_calibration(result, peeked=store.peeked)
        return result

    def _find_recipe(self, study: Study, search: RecipeSearch, budget: Budget | None, inputs: Inputs) -> "_Found":
        ((task, evaluator),) = study.tasks.items()
        choices = TimedLadder(search, study, budget).choose() if budget else search.choose(study)
        ladder = confirm_ladder(study, choices, task, search.seed, search.settings.confirm_seeds)
        result = trial_result(study, ladder.winner, inputs.devices.local)
        result.fields.update(ladder_fields(ladder))
        page = ladder_page(ladder, evaluator, search.scored_by, result.page.blocks)
        result = replace(result, page=page)
        add_tuning(result, choices, search.spaces, evaluator.metric)
        return _Found(result, ladder.winner.recipe, choices.rungs[choices.control].recipe, ladder.seeds)

    def _find_order(self, study: Study, search: RecipeSearch, budget: Budget | None, inputs: Inputs) -> "_Found":
        ((task, evaluator),) = study.tasks.items()
        space = order_space(inputs.text.recipe, search.spaces.features, inputs.text.start)
        finding = search_and_confirm(
            study, loop.Search(search.scored_by, space, search.settings, search.seed), task, budget
        )
        result = trial_result(study, finding.trial, inputs.devices.local)
        result.fields.update(finding_fields(finding))
        result = replace(result, page=finding_page(finding, study, evaluator, result.page.blocks))
        seeds = finding.confirmation.seeds if finding.confirmation else []
        return _Found(result, finding.trial.recipe, study.control(finding.trial.recipe), seeds)

    @property
    def _folds(self) -> int:
        task = self.settings.task
        if self.settings.corpus.reads_task:
            if task.folds:
                raise task.refusal("folds", "the corpus holds the text that they would score, so leave them out")
            return 0
        if task.folds is not None:
            return task.folds
        return task.kind.default_folds if self.searches_recipes else 0

    @property
    def _weighs_features(self) -> bool:
        plan = self.settings.plan
        search = self.settings.search
        if plan.sampling or search.searches("sampling") or self.settings.embedding.weighted_loss:
            return True
        return search.searches("order") if plan.pacing == "sorted" else plan.pacing != "shuffled"

    def _check_space(self) -> None:
        settings = self.settings
        space = settings.search.space
        plan = settings.plan
        if "sampling" in space and plan.sampling:
            raise plan.refusal("sampling", "search.space would choose it, so leave out one or the other")
        if "sources" in space and plan.sources:
            raise plan.refusal("sources", "search.space would choose them, so leave out one or the other")
        if "order" in space and plan.pacing == "shuffled":
            raise plan.refusal("pacing", "there is then no order to search for. Leave order out of search.space")
        if "learner" in space and settings.learner.custom:
            raise settings.search.refusal(
                "space", "it would choose the learner, but learner.custom is set. Leave out one"
            )
        if "learner" in space and settings.learner.name == "distil":
            raise settings.search.refusal("space", "it would choose between cbow and skipgram, so leave learner out")
        if "learner" in space and settings.embedding.backend == "triton":
            raise settings.search.refusal(
                "space", "embedding.backend=triton trains plain CBOW alone, so leave learner out"
            )
        if "settings" in space and settings.learner.custom and not settings.search.ranges:
            raise settings.learner.refusal(
                "custom", "its settings are its own. To tune them, give search.ranges={learner.options.NAME:[LOW,HIGH]}"
            )
        if settings.search.ranges and not self.searches_recipes:
            raise settings.search.refusal(
                "ranges", "the search for an order has none. Set search.space=all or [settings]"
            )

    def _check_start(self, search: RecipeSearch) -> None:
        """Says which part of `recipe=` the search cannot try."""
        spaces = search.spaces
        name = self.settings.recipe
        if not spaces.start:
            return
        unused = spaces.unused_of_start(searches_curriculum=bool({"text", "order"} & set(search.rung_names)))
        if not spaces.settings and not order_space(spaces.default, spaces.features, spaces.start).starts:
            raise CurriculumError(
                f"recipe={name}: this search can try none of it. Set search.space=all, and the recipe's features."
            )
        if unused:
            log.warning(f"recipe={name}: the search cannot try its {', '.join(unused)}. See search.space and features.")

    def _recipe_search(self, inputs: Inputs) -> RecipeSearch:
        settings = self.settings
        text = inputs.text
        closed = {
            "sampling": settings.plan.sampling,
            "sources": settings.plan.sources or len(text.corpus.sources) == 1,
            "order": settings.plan.pacing != "sorted" or not settings.learner_class.has_order,
        }
        parts = [part for part in PARTS if settings.search.searches(part) and not closed.get(part)]
        curriculum = text.recipe.curriculum
        if "order" not in parts and curriculum.pacing == "sorted":
            curriculum = replace(curriculum, pacing="shuffled")
        spaces = (Spaces if inputs.conventions.wide_search else Release2Spaces)(
            default=replace(text.recipe, curriculum=Curriculum(tokens=curriculum.tokens).control()),
            corpus=text.corpus,
            features=text.features.names,
            parts=parts,
            fixed=text.set_keys,
            asked=settings.search.ranges or {},
            start=text.start,
            family=settings.task.kind.family if settings.task.name in inputs.tasks else None,
            least_dim=max(settings.task.dims, default=1),
        )
        scored_by = text.folds.evaluator.name if text.folds else next(iter(inputs.tasks))
        return RecipeSearch(scored_by, curriculum, spaces, settings.search, settings.seed)

    def _most_trainings(self, inputs: Inputs, search: RecipeSearch) -> int:
        confirming = all("test" in evaluator.splits for evaluator in inputs.evaluators.values())
        if self.searches_recipes:
            return sum(search.trainings(confirming=confirming))
        return sum(trainings_in(search.settings, confirming=confirming))

    def _budget(self, inputs: Inputs, spent_before: float = 0.0) -> Budget:
        budget = Budget(
            self.settings.search,
            inputs.text.corpus,
            workers=inputs.pool.width,
            folds=self._folds,
            confirming=all("test" in evaluator.splits for evaluator in inputs.evaluators.values()),
            started=inputs.provenance.started,
            spent_before=spent_before,
        )
        for timing in self._sampled:
            budget.record(timing, estimated=True)
        return budget

    def _check_budget(self, inputs: Inputs, search: RecipeSearch) -> None:
        """Times a sample of the default recipe, and refuses a budget that could not hold the least of searches."""
        text = inputs.text
        default = search.spaces.default
        out = self.settings.out
        if out and (Path(out).expanduser() / STUDY_FILE).exists() and not self.settings.dry_run:
            return  # its own trials tell the time
        train = seconds_of_a_training(text.corpus, default)
        if train is None or FunctionTask.name in inputs.tasks:  # a user's own code is timed by the first trial
            return
        evaluator = text.folds.evaluator if text.folds else inputs.evaluators[search.scored_by]
        vectors = random_vectors(text.corpus, inputs.dim)
        with single_threaded():  # the first time loads the task's libraries
            evaluate = min(evaluator.estimate_seconds(vectors, inputs.devices.local) for _ in range(2))
        self._sampled.append(Timing(default, train, evaluate))
        budget = self._budget(inputs)
        least = budget.spent + budget.trial_seconds(default) * (2 if inputs.pool.width == 1 else 1)
        if isinstance(text.features, FeatureRequest):
            least += text.features.estimate_seconds()
        if self.searches_recipes:
            least += budget.closing_seconds([default, default])
        else:
            least += seconds_to_confirm(budget, default, search.settings)
        if least > budget.total:
            raise budget.too_small(least)


class _Found(NamedTuple):
    result: Result
    winner: Recipe
    control: Recipe
    seeds: list[int]  # the fresh ones on which the two were compared
