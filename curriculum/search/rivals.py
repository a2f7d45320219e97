"""What a careful person would try in the place of a search for text. Each has its learner and its budget."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from curriculum.corpus.corpus import Corpus
from curriculum.plans.curriculum import Curriculum
from curriculum.search.loop import Candidate, Scorer
from curriculum.search.proxy import Proxy
from curriculum.study.recipe import Recipe
from curriculum.study.study import Study

DSIR = "dsir"
SINGLE_STRENGTH = 4.0  # of sampling by a single feature

_LENGTH_FILTERS = (0, 25, 50, 100)  # tokens. The last is the default of the `data-selection` library
_TRIED = {DSIR: 2}  # how many of the proxy's best the learner decides among, if more than one


def rival_options(corpus: Corpus, given: Curriculum, features: Sequence[str]) -> dict[str, dict[str, Curriculum]]:
    """Each baseline's variants, by a description. Dev chooses among them."""
    uniform = Curriculum(tokens=given.tokens, pacing="shuffled", pooled=given.pooled, max_repeats=given.max_repeats)
    single = replace(uniform, sources=given.sources, sampling=given.sampling or SINGLE_STRENGTH)
    sources = corpus.sizes if len(corpus.sizes) > 1 else {}
    lengths = corpus.lengths * corpus.readable
    filters = [least for least in _LENGTH_FILTERS if lengths[lengths >= least].sum() >= (given.tokens or 0)]
    options = {
        "uniform": {"": uniform},
        "best_source": {name: replace(uniform, sources={name: 1.0}) for name, size in sources.items() if size},
        "best_feature": {
            f"{name} {sign:+.0f}": replace(single, order={name: sign}) for name in features for sign in (1.0, -1.0)
        },
        DSIR: {
            f"at least {least} tokens": replace(uniform, order={DSIR: 1.0}, shortest=least) for least in filters or [0]
        },
    }
    return {name: variants for name, variants in options.items() if variants}


def chosen_rivals(
    study: Study, options: Mapping[str, Mapping[str, Curriculum]], base: Recipe, scorer: Scorer, proxy: Proxy | None
) -> dict[str, tuple[str, Candidate]]:
    """Each baseline's best variant on dev, with its description. Any proxy leaves the learner only its best to try."""
    scorer = replace(scorer, keeps=False)
    trials = {}
    for name, variants in options.items():
        recipes = {label: replace(base, curriculum=curriculum) for label, curriculum in variants.items()}
        labels = list(recipes)
        if proxy:
            standings = {label: proxy.scored(study, recipe).standing for label, recipe in recipes.items()}
            labels = sorted(labels, key=standings.__getitem__, reverse=True)[: _TRIED.get(name, 1)]
        trials[name] = {label: scorer.repeats(recipes[label], f"{name} {label}".strip()) for label in labels}
    study.run([trial for each in trials.values() for repeats in each.values() for trial in repeats], may_fail=True)
    chosen = {}
    for name, each in trials.items():
        scored = [(label, scorer.candidate(study, repeats)) for label, repeats in each.items()]
        label, best = max(scored, key=lambda pair: pair[1].standing)
        if best.dev is not None:
            chosen[name] = label, best
    return chosen
