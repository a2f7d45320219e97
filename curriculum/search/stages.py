"""Chooses a ladder's rungs on dev, in a fixed number of trials a stage. The result does not depend on the workers."""

from dataclasses import dataclass, replace

from curriculum.plans.curriculum import Curriculum
from curriculum.runtime.ranges import Space
from curriculum.search.ladder import Choices, add_rung
from curriculum.search.loop import Candidate, Search, repeats_of, search_together, train_and_score, winner_of
from curriculum.search.settings import SearchSettings
from curriculum.search.spaces import Spaces
from curriculum.study.keys import training_key
from curriculum.study.recipe import Recipe
from curriculum.study.study import Study


@dataclass(frozen=True)
class RecipeSearch:
    scored_by: str  # the task, or its folds
    curriculum: Curriculum  # as the user gave it
    spaces: Spaces
    settings: SearchSettings
    seed: int

    @property
    def rung_names(self) -> list[str]:
        parts = set(self.spaces.parts)
        names = ["default"]
        if self.spaces.settings:
            names.append("settings")
        if parts & {"sampling", "sources"} or self.curriculum.chooses_text:
            names.append("text")
        if "order" in parts or self.curriculum.pacing != "shuffled":
            names.append("order")
        return names

    def trainings(self, *, confirming: bool) -> tuple[int, int]:
        """At most how many trainings are scored by `scored_by`, and how many by the task itself."""
        names = self.rung_names
        trials = 0
        if "settings" in names:
            trials += self.settings.trials
        if self._has_curriculum:
            trials += self.settings.trials + 3  # the default, and the winner's text and order, are scored alone too
        if self._has_curriculum and self.spaces.tunes_rate:
            trials += self.settings.trials
        confirmations = len(names) * self.settings.confirm_seeds if confirming else 0
        return trials * self.settings.repeats, confirmations

    def stage(self, name: str, space: Space[Recipe], start: Recipe) -> Search:
        """More trials may change where a stage starts, so its rounds are stored under that too."""
        stored_as = f"{name} {training_key(start, 0)}"
        return Search(self.scored_by, space, self.settings, self.seed, stored_as, f"{name}, trial")

    def scored(self, study: Study, recipe: Recipe, label: str) -> Candidate:
        return train_and_score(study, [repeats_of(recipe, self.scored_by, self.seed, self.settings.repeats, label)])[0]

    def choose(self, study: Study) -> Choices:
        histories = self._search(study)
        names = self.rung_names
        rungs = {"default": self.scored(study, self.spaces.first_step, "default")}
        if "settings" in names:
            add_rung(rungs, "settings", winner_of([*histories["settings"], *histories.get("rate", [])]))
        if not self._has_curriculum:
            return Choices(histories, rungs)
        best = winner_of(histories["curriculum"]).recipe if histories["curriculum"] else self.spaces.default
        if "text" in names:
            text = self.scored(study, best.control(), "text") if best.curriculum.chooses_text else None
            if not add_rung(rungs, "text", text):
                best = replace(best, curriculum=best.curriculum.even())
        if "order" in names:
            ordered = self.scored(study, best, "order") if best.curriculum.pacing != "shuffled" else None
            add_rung(rungs, "order", ordered)
        return Choices(histories, rungs)

    @property
    def _has_curriculum(self) -> bool:
        return bool({"text", "order"} & set(self.rung_names))

    def _search(self, study: Study) -> dict[str, list[Candidate]]:
        """Tunes the settings, and then the curriculum. Beside that, the control's rate is tuned as hard."""
        spaces = self.spaces
        tuned = self.spaces.default
        seen: set[str] | None = set() if study.conventions.wide_search else None
        histories = {}
        if spaces.settings:
            (histories["settings"],) = search_together(study, [self.stage("settings", spaces.settings, tuned)], seen)
            tuned = winner_of(histories["settings"]).recipe.control()
        if self._has_curriculum:
            parts = [*spaces.parts, "rate"] if spaces.tunes_rate else spaces.parts
            stages = {"curriculum": spaces.curriculum(replace(tuned, curriculum=self.curriculum), parts)}
            if spaces.tunes_rate:
                stages["rate"] = spaces.rate(tuned)
            searches = [self.stage(name, space, tuned) for name, space in stages.items()]
            histories |= dict(zip(stages, search_together(study, searches, seen), strict=True))
        return histories
