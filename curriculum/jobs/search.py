"""`job=search`: climbs a ladder of steps on dev, and confirms it on fresh seeds."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

from curriculum.config.checks import check_neighbours
from curriculum.config.merging import as_one_training
from curriculum.config.needs import Needs, chosen_task, require_task
from curriculum.config.recipes import RECIPE_FILE
from curriculum.config.settings import Given, RunSettings, learner_class
from curriculum.features.compute import FeatureRequest
from curriculum.features.matrix import Features
from curriculum.features.settings import BUILT_IN, FeatureSettings
from curriculum.fields.searches import OtherRate, is_papers_search
from curriculum.files.runs import STUDY_FILE
from curriculum.inputs.inputs import Inputs
from curriculum.jobs.engine.job import Job
from curriculum.jobs.engine.watch import Watch
from curriculum.results.curves import curve_fields
from curriculum.results.plans import ends_of
from curriculum.results.result import Result
from curriculum.results.scores import files_of, scoring_files, trial_result
from curriculum.results.searches import (
    confirmation_fields,
    cost_fields,
    ladder_fields,
    proxy_report,
    rival_fields,
    tuning_fields,
)
from curriculum.runtime.errors import CurriculumError
from curriculum.runtime.progress import log, status_line
from curriculum.runtime.ranges import Space
from curriculum.search.budget import Budget, Timing
from curriculum.search.confirming import confirm, other_rates, tested_winner
from curriculum.search.curricula import PLAN_KEYS, Curricula
from curriculum.search.ladder import Ladder
from curriculum.search.loop import Scorer
from curriculum.search.optimisers import Optimiser
from curriculum.search.proxy import Proxy
from curriculum.search.rivals import DSIR, chosen_rivals, rival_options
from curriculum.search.settings import NO_PROXY, PARTS
from curriculum.search.tuning import Tuning
from curriculum.study.confirmation import fresh_seeds
from curriculum.study.curves import learning_curves
from curriculum.study.estimate import (
    Workload,
    seconds_of_a_fit,
    seconds_of_a_training,
    seconds_to_prepare,
)
from curriculum.study.identity import Identity
from curriculum.study.keys import training_key
from curriculum.study.recipe import Recipe
from curriculum.study.store import Store
from curriculum.study.study import Study
from curriculum.study.trial import Trial
from curriculum.tasks.registry import OWN_TASK

_CURRICULUM_FILE = "curriculum.yaml"


@dataclass(frozen=True)
class Search(Job):
    keys = frozenset(
        {"plan", "recipe", "task.folds", "embedding.checkpoints"}
        | {f"search.{name}" for name in ("space", "minutes", "ranges", "proxy", "proxy_trials")}
    )
    follows_recipe = False

    _budgets: list[Budget] = field(default_factory=list)  # the one that the checks have timed, under `search.minutes`

    def needs(self, given: Given) -> Needs:
        settings = self.settings
        require_task(settings)
        _check_space(settings)
        if any(key.startswith("features.") for key in settings.changed_keys()) and not self._weighs_features:
            raise settings.search.refusal(
                "space", "it weighs no features. Add sampling or order, or leave out features"
            )
        needs = Needs(
            corpus=True,
            trains=True,
            tasks=chosen_task(settings),
            features=self._features,
            folds=self._folds,
            chooses_on_dev=True,
            recipe_files={settings.recipe: as_one_training(settings.recipe, given)} if settings.recipe else {},
        )
        check_neighbours(settings, needs)
        return needs

    def identity(self, inputs: Inputs) -> Identity:
        tuning = self._tuning(inputs)
        tuning.check()
        self._curricula(inputs).check()
        described = self.settings.search.by_key() | super().identity(inputs)
        described["recipe (start)"] = training_key(tuning.start, 0) if tuning.start else None
        described["searched"] = {key: str(span) for key, span in tuning.space.ranges.items()} if tuning.space else {}
        return described

    def workload(self, inputs: Inputs) -> Workload:
        (evaluator,) = inputs.evaluators.values()
        options = self.settings.search
        ladder = self._ladder(inputs)
        if not ladder.spaces:
            raise options.refusal(
                "space", "you have set all that it would choose. Leave something open, or use job=train"
            )
        self._check_start(inputs)
        files = [*files_of(inputs.model_class), *scoring_files(evaluator), RECIPE_FILE, _CURRICULUM_FILE]
        if options.minutes:
            self._budgets.append(self._timed_budget(inputs, ladder))
            return Workload(files, caveat="search.minutes decides that.", seconds=60 * options.minutes)
        trials, confirmations = self._trainings(inputs, ladder)
        fits = Counter({ladder.scorer.task: trials}) + Counter({next(iter(inputs.tasks)): confirmations})
        caveat = ""
        if "settings" in ladder.spaces and not ladder.default.learner.teacher:
            caveat = (
                "That is at the default settings. Others can take many times as long, which search.minutes prevents."
            )
        return Workload(files, trials + confirmations, fits, options.batch * options.repeats, caveat)

    def known_trials(self, inputs: Inputs) -> list[list[Trial]]:
        ladder = self._ladder(inputs)
        (fresh,) = fresh_seeds(self.settings.seed, 1)
        space = next(iter(ladder.spaces.values()))(ladder.default)
        firsts = [ladder.default, *map(space.build, Optimiser("random", space, self.settings.seed).ask(1))]
        confirmation = Trial(ladder.default, fresh, tuple(inputs.tasks), "default", test=True)
        return [[confirmation, *(ladder.scorer.repeats(recipe, "first")[0] for recipe in firsts)]]

    def run(self, inputs: Inputs, store: Store) -> Result:
        budget = next((replace(each, zero=each.zero - store.clock) for each in self._budgets), None)
        is_resumed = store.clock > 0
        ladder = self._ladder(inputs, budget)
        with status_line("Searching") as show:
            most = None if budget else sum(self._trainings(inputs, ladder))
            study = inputs.study(store)
            sign = study.evaluators[ladder.scorer.task].sign
            watch = Watch(store, ladder.scorer.task, sign, budget, most, show, writes_report=bool(self.settings.out))
            study = replace(study, watch=watch)
            ladder.climb(study)
            if budget and not is_resumed and sum(len(step.history) for step in ladder.steps) < 2:
                _refuse_a_small_budget(budget, ladder)  # a user's own code could not be timed beforehand
            result = self._confirmed(study, ladder, inputs)
        self.add_recipe(result, ladder.winner, inputs)
        if ladder.best_curriculum and not ladder.best_curriculum.adopted:
            recipe = ladder.best_curriculum.best.recipe
            self.add_recipe(result, recipe, inputs, _CURRICULUM_FILE)
            if recipe.curriculum.pacing != "shuffled":  # a researcher still wants to see what it put first
                order = study.plan(Trial(recipe, self.settings.seed, (), "")).order(0)
                result.data.reading.ends = ends_of(study.corpus, order)
        result.data.calibrated = not store.peeked
        return result

    def _confirmed(self, study: Study, ladder: Ladder, inputs: Inputs) -> Result:
        (task,) = inputs.tasks
        rivals = chosen_rivals(study, ladder.rivals, ladder.winner, ladder.scorer, ladder.proxy)
        result = trial_result(study, tested_winner(study, ladder, task), inputs.devices.local)
        fields = result.data.update(ladder_fields(study, ladder))
        confirmation = None
        if self._fresh_seeds(inputs):
            confirmation = confirm(study, ladder, task, {name: best.recipe for name, (_, best) in rivals.items()})
            step = ladder.best_curriculum or ladder.steps[-1]
            recipes = {"winner": step.best.recipe, "control": step.control.recipe}
            curves = learning_curves(study, task, recipes, confirmation.seeds)
            fields.update(confirmation_fields(ladder, confirmation), curve_fields(curves, "control", fields.sign))
        if rivals:
            fields.update(rival_fields(rivals, confirmation))
        if ladder.proxy and (text := next((each for each in ladder.steps if each.name == "text"), None)):
            scored = {name: best for name, (_, best) in rivals.items()} | {"default": text.control}
            fields.proxy = proxy_report(study, ladder.proxy, scored | {each.trial.label: each for each in text.history})
        if ladder.is_papers:
            rates = other_rates(study, ladder, ladder.steps[-1].best.recipe.control())
            fields.other_rates = [OtherRate(lr=rate, dev=dev) for rate, dev in rates.items()]
        else:
            fields.update(cost_fields(study, ladder, task, confirmation.seeds if confirmation else ()))
        if ladder.steps[0].name == "settings":
            fields.update(tuning_fields(ladder.steps[0], self._tuning(inputs)))
        return result

    @property
    def _folds(self) -> int:
        task = self.settings.task
        folds: int | None = task.get("folds")
        if folds is not None:
            return folds
        # With the task's text in the corpus, each fold needs a training of its own.
        return 0 if self._is_papers or self.settings.corpus.reads_task else task.kind.default_folds

    @property
    def _is_papers(self) -> bool:
        return is_papers_search(self.settings.search.space, chooses_text=bool(self.settings.plan.sampling))

    @property
    def _has_rivals(self) -> bool:
        """Whether it chooses plain text for a target, as DSIR does."""
        settings = self.settings
        chooses = settings.search.searches("sampling") or settings.search.searches("sources") or settings.plan.sampling
        has_target = settings.task.kind.training_text or settings.task.get("train")
        return bool(settings.task.kind.takes_plain_text and has_target and chooses)

    @property
    def _features(self) -> FeatureSettings | None:
        features = self.settings.features
        names = [*(features.chosen if self._weighs_features else ()), *(self.settings.plan.order_weights or ())]
        if self._has_rivals:
            names.append(DSIR)
        if self._weighs_features and set(names) == set(features.chosen):
            return features
        return replace(features, names=tuple(dict.fromkeys(names))) if names else None

    def _proxy(self, inputs: Inputs) -> Proxy | None:
        search = self.settings.search
        if search.proxy == NO_PROXY:
            return None
        kind = learner_class(search.proxy)
        (loaded,) = inputs.tasks.values()
        if loaded.for_proxy is None or kind.makes.family != "language model":
            raise search.refusal(
                "proxy", "it must be a language model, such as ngram, and the task must have plain text"
            )
        learner = kind.build(search.proxy, kind.settings_class().resolved(1), inputs.workspace)
        return Proxy(learner, loaded.for_proxy.name, search, self.settings.seed)

    @property
    def _weighs_features(self) -> bool:
        plan = self.settings.plan
        search = self.settings.search
        if plan.sampling or search.searches("sampling") or self.settings.training.weighted_loss:
            return True
        return search.searches("order") if plan.pacing == "sorted" else plan.pacing != "shuffled"

    def _fresh_seeds(self, inputs: Inputs) -> int:
        has_test = all("test" in evaluator.splits for evaluator in inputs.evaluators.values())
        return self.settings.search.confirm_seeds if has_test else 0

    def _tuning(self, inputs: Inputs) -> Tuning:
        settings = self.settings
        text = inputs.text
        return Tuning(
            default=replace(text.recipe, curriculum=text.recipe.curriculum.unsearched()),
            corpus=text.corpus,
            parts=[part for part in PARTS if settings.search.searches(part)],
            fixed=text.set_keys,
            asked={key: values for key, values in (settings.search.ranges or {}).items() if key not in PLAN_KEYS},
            start=text.start,
            family=settings.task.kind.family if settings.task.name in inputs.tasks else None,
            least_dim=max(settings.task.dims, default=1),
        )

    def _curricula(self, inputs: Inputs) -> Curricula:
        settings = self.settings
        text = inputs.text
        is_open = {
            "sampling": not settings.plan.sampling,
            "sources": not settings.plan.sources and len(text.corpus.sources) > 1,
            "order": settings.plan.pacing == "sorted" and settings.training.has_order,
        }
        parts = [part for part in is_open if is_open[part] and settings.search.searches(part)]
        given = text.recipe.curriculum
        if "order" not in parts and given.pacing == "sorted":
            given = replace(given, pacing="shuffled")
        asked = {key: values for key, values in (settings.search.ranges or {}).items() if key in PLAN_KEYS}
        own = settings.features
        only_for_others = {DSIR, *(settings.plan.order_weights or ())} & set(BUILT_IN) - set(own.chosen)
        names = [name for name in text.features.names if name not in only_for_others] if self._weighs_features else []
        values = text.features if isinstance(text.features, Features) else None
        return Curricula(given, text.corpus, names, parts, asked, text.start, values)

    def _ladder(self, inputs: Inputs, budget: Budget | None = None) -> Ladder:
        text = inputs.text
        scored_by = text.folds.evaluator.name if text.folds else next(iter(inputs.tasks))
        scorer = Scorer(scored_by, self.settings.search, self.settings.seed, budget)
        curricula = self._curricula(inputs)
        tuning = self._tuning(inputs)
        if self._is_papers:
            return Ladder(scorer, tuning.default, {"order": curricula.sorting}, is_papers=True)
        spaces: dict[str, Callable[[Recipe], Space[Recipe]]] = {}
        if space := tuning.space:
            spaces["settings"] = lambda below: space
        if curricula.chooses_text:
            spaces["text"] = curricula.text
        if curricula.chooses_order:
            spaces["order"] = curricula.order
        rivals = rival_options(text.corpus, curricula.given, curricula.features) if self._has_rivals else {}
        proxy = self._proxy(inputs)
        if "text" not in spaces and "search.proxy" in self.settings.changed_keys():
            raise self.settings.search.refusal(
                "proxy", "it scores the text step. Add sampling or sources to search.space"
            )
        return Ladder(scorer, tuning.first_step, spaces, proxy=proxy, rivals=rivals)

    def _trainings(self, inputs: Inputs, ladder: Ladder) -> tuple[int, int]:
        """At most how many trainings are scored as the trials are, and how many by the task itself."""
        options = self.settings.search
        steps = len(ladder.spaces)
        searching = steps * (((options.trials or 0) + 1) * options.repeats + 2)  # with a control, and a second seed
        seeds = self._fresh_seeds(inputs)
        return searching, (steps + 1) * seeds + ladder.rival_trainings(seeds)

    def _check_start(self, inputs: Inputs) -> None:
        """Says which part of `recipe=` the search cannot try."""
        tuning = self._tuning(inputs)
        curricula = self._curricula(inputs)
        name = self.settings.recipe
        if not tuning.start:
            return
        if not tuning.space and not curricula.start_weights:
            raise CurriculumError(
                f"recipe={name}: this search can try none of it. Set search.space=all, and the recipe's features."
            )
        untried = tuning.untried_of_start()
        tries_weights = (curricula.chooses_text or curricula.chooses_order) and curricula.start_weights
        if not (isinstance(tuning.start.curriculum.order, str) or tries_weights):
            untried.append("weights")
        if untried:
            log.warning(
                f"recipe={name}: the search cannot try its {', '.join(untried)}. See search.space and features."
            )

    def _timed_budget(self, inputs: Inputs, ladder: Ladder) -> Budget:
        """Times a sample of the default recipe, and refuses a budget that could not hold the least of searches."""
        text = inputs.text
        width = inputs.pool.width
        first_reading, new_text = (seconds / width for seconds in seconds_to_prepare(text.corpus, ladder.default))
        budget = Budget(
            self.settings.search, text.corpus, width, self._folds, self._fresh_seeds(inputs), inputs.provenance.started
        )
        budget.new_text_seconds = new_text
        out = self.settings.out
        is_resumed = out and (Path(out).expanduser() / STUDY_FILE).exists() and not self.settings.dry_run
        train = None if is_resumed else seconds_of_a_training(text.corpus, ladder.default, inputs.pool)
        if train is None or OWN_TASK in inputs.tasks:  # its own trials tell the time
            return budget
        evaluator = text.folds.evaluator if text.folds else inputs.evaluators[ladder.scorer.task]
        stand_in = inputs.stand_in()
        evaluate = seconds_of_a_fit(evaluator, stand_in, inputs.devices.local) if stand_in else 0.0
        budget.estimate = Timing(ladder.default, train, evaluate)
        features = text.features.estimate_seconds() if isinstance(text.features, FeatureRequest) else 0.0
        first_trial = budget.trial_seconds(ladder.default) if width == 1 else 0.0
        _refuse_a_small_budget(budget, self._ladder(inputs, budget), first_reading + features + first_trial)
        return budget


def _refuse_a_small_budget(budget: Budget, ladder: Ladder, still_to_do: float = 0.0) -> None:
    least = budget.spent + still_to_do + budget.trial_seconds(ladder.default) + ladder.closing_seconds([ladder.default])
    if least > budget.total:
        raise budget.too_small(least)


def _check_space(settings: RunSettings) -> None:
    search = settings.search
    plan = settings.plan
    asked = () if "search.space" in settings.of_the_task else search.space  # the task's default gives way
    if "sampling" in asked and plan.sampling:
        raise plan.refusal("sampling", "search.space would choose it, so leave out one or the other")
    if "sources" in asked and plan.sources:
        raise plan.refusal("sources", "search.space would choose them, so leave out one or the other")
    if "order" in asked and plan.pacing == "shuffled":
        raise plan.refusal("pacing", "there is then no order to search for. Leave order out of search.space")
    if "learner" in search.space and settings.has_own_learner:
        raise search.refusal("space", "it would choose the learner, but learner.custom is set. Leave out one")
    if "learner" in search.space and settings.learner not in ("cbow", "skipgram"):
        raise search.refusal("space", "it would choose between cbow and skipgram, so leave learner out")
    if "learner" in search.space and settings.changed_keys().get("embedding.backend") == "triton":
        raise search.refusal("space", "embedding.backend=triton trains plain CBOW alone, so leave learner out")
    if "settings" in search.space and settings.has_own_learner and not search.ranges:
        advice = "To tune them, give search.ranges={learner.options.NAME:[LOW,HIGH]}"
        raise settings.training.refusal("custom", f"its settings are its own. {advice}")
    if search.ranges and is_papers_search(search.space, chooses_text=bool(plan.sampling)):
        raise search.refusal("ranges", "the search for an order has none. Set search.space=all or [settings]")
