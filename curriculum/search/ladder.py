"""A search over recipes, and the ladder that shows where its winner's gain comes from.

default settings, shuffled → tuned settings → + chosen text → + order
"""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace

from curriculum.plans.curriculum import Curriculum
from curriculum.runtime.ranges import Space
from curriculum.search.loop import Candidate, Search, repeats_of, search_together, train_and_score, winner_of
from curriculum.search.settings import SearchSettings
from curriculum.search.spaces import curriculum_space, rate_space, settings_space
from curriculum.stats.interval import Difference
from curriculum.stats.scores import Scores
from curriculum.study.confirmation import Replicates, contrast, fresh_seeds, replicate
from curriculum.study.keys import training_key
from curriculum.study.recipe import Recipe
from curriculum.study.study import Study
from curriculum.study.trial import Trial


@dataclass(frozen=True)
class Ladder:
    histories: dict[str, list[Candidate]]  # by stage
    rungs: dict[str, Candidate]  # from the bottom. One that gained nothing on dev repeats the one below
    winner: Trial
    test: Scores | None
    seeds: list[int]
    runs: dict[str, Replicates]  # by rung
    gains: dict[str, Difference]  # of each rung over the one below, and in total
    decisive: Difference | None  # the top rung against `control`

    @property
    def top(self) -> Candidate:
        return list(self.rungs.values())[-1]

    @property
    def control(self) -> str:
        return control_among(list(self.rungs))

    @property
    def dropped(self) -> list[str]:
        return [name for below, name in itertools.pairwise(self.rungs) if self.rungs[name] is self.rungs[below]]

    @property
    def verdict(self) -> str:
        return self.decisive.verdict if self.decisive else "unconfirmed"


def control_among(rungs: Sequence[str]) -> str:
    """The rung that the top one must beat: the tuned settings, if anything was searched above them."""
    return "settings" if "settings" in rungs[:-1] else "default"


@dataclass(frozen=True)
class RecipeSearch:
    task: str
    scored_by: str  # the task that trials are scored by: the same, or its folds
    recipe: Recipe
    parts: Sequence[str]  # of `search.space`
    features: Sequence[str]
    settings: SearchSettings
    seed: int

    @property
    def rung_names(self) -> list[str]:
        given, parts = self.recipe.curriculum, set(self.parts)
        present = {
            "default": True,
            "settings": parts & {"settings", "learner"},
            "text": parts & {"sampling", "sources"} or given.chooses_text,
            "order": "order" in parts or given.pacing != "shuffled",
        }
        return [name for name, there in present.items() if there]

    def workload(self, *, confirming: bool) -> tuple[int, int]:
        """At most how many trainings are scored by `scored_by`, and how many by the task itself."""
        rungs = self.rung_names
        above = rungs[-1] != "settings"
        stages = ("settings" in rungs) + above + (above and "settings" in self.parts)
        searched = (stages * self.settings.trials + 3 * above) * self.settings.repeats
        return searched, confirming * len(rungs) * self.settings.confirm_seeds

    def run(self, study: Study) -> Ladder:
        histories, rungs = self._choose(study)  # frozen here, before any test data is scored
        winner = Trial(list(rungs.values())[-1].recipe, self.seed, (self.task,), "winner", keep=True)
        tried = (each.trial for each in itertools.chain(rungs.values(), *histories.values()))
        study.discard(trial for trial in tried if study.key(trial) != study.key(winner))
        study.run([winner])
        test = study.test(winner, self.task)
        if not (test and self.settings.confirm_seeds):
            return Ladder(histories, rungs, winner, test, [], {}, {}, None)
        seeds = fresh_seeds(self.seed, self.settings.confirm_seeds)
        conditions = {(self.task, name): rung.recipe for name, rung in rungs.items()}
        runs = {name: run for (_, name), run in replicate(study, conditions, dict.fromkeys(rungs, seeds)).items()}
        top = list(runs.values())[-1]
        gains = {name: contrast(runs[name], runs[below], self.seed) for below, name in itertools.pairwise(runs)}
        gains["total"] = contrast(top, runs["default"], self.seed)
        decisive = contrast(top, runs[control_among(list(runs))], self.seed)
        return Ladder(histories, rungs, winner, test, seeds, runs, gains, decisive)

    def _choose(self, study: Study) -> tuple[dict[str, list[Candidate]], dict[str, Candidate]]:
        names, given, histories = self.rung_names, self.recipe.curriculum, dict[str, list[Candidate]]()
        default = tuned = replace(self.recipe, curriculum=Curriculum(tokens=given.tokens).control())
        if "settings" in names:
            histories |= self._stages(study, default, settings=settings_space(default, self.parts))
            tuned = winner_of(histories["settings"]).trial.recipe
        if names[-1] != "settings":
            spaces = {
                "curriculum": curriculum_space(
                    replace(tuned, curriculum=given), self.parts, self.features, study.corpus.sizes
                )
            }
            spaces |= {"rate": rate_space(tuned)} if "settings" in self.parts else {}  # the control is tuned as hard
            histories |= self._stages(study, tuned, **spaces)
        rungs = {"default": self._tried(study, default, "default")}

        def climb(name: str, candidate: Candidate | None) -> bool:
            below = list(rungs.values())[-1]
            rungs[name] = candidate if candidate and candidate.standing > below.standing else below
            return rungs[name] is not below

        if "settings" in names:
            climb("settings", winner_of([*histories["settings"], *histories.get("rate", [])]))
        if "curriculum" in histories:
            best = winner_of(histories["curriculum"]).trial.recipe
            text = self._tried(study, best.control(), "text") if best.curriculum.chooses_text else None
            if "text" in names and not climb("text", text):
                best = replace(best, curriculum=best.curriculum.even())
            if "order" in names:
                climb("order", self._tried(study, best, "order") if best.curriculum.pacing != "shuffled" else None)
        return histories, rungs

    def _stages(self, study: Study, start: Recipe, **spaces: Space[Recipe]) -> dict[str, list[Candidate]]:
        """Side by side. More trials may change where a stage starts, so its rounds are stored under that too."""
        searches = [
            Search(
                self.scored_by, space, self.settings, self.seed, f"{name} {training_key(start, 0)}", f"{name}, trial"
            )
            for name, space in spaces.items()
        ]
        return dict(zip(spaces, search_together(study, searches), strict=True))

    def _tried(self, study: Study, recipe: Recipe, label: str) -> Candidate:
        return train_and_score(study, [repeats_of(recipe, self.scored_by, self.seed, self.settings.repeats, label)])[0]
