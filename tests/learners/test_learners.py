from pathlib import Path

import numpy as np
import pytest
from gensim.models.fasttext import load_facebook_vectors
from sklearn.preprocessing import normalize, scale

import curriculum
from curriculum import CurriculumError, EmbeddingSettings, TaskSettings, load_vectors
from curriculum.learners.word2vec.fused import train_fused
from curriculum.learners.word2vec.learner import Word2Vec
from curriculum.vectors.lookup import unit_rows
from curriculum.vectors.subwords import affixes
from tests.conftest import plan_of

EXAMPLES = Path(__file__).parents[2] / "examples"
COUNTING = """
def learn(paragraphs, seed):
    assert len(paragraphs) == len(list(paragraphs)) and list(paragraphs) == list(paragraphs)
    vectors = {}
    for place, tokens in enumerate(paragraphs):
        for word in tokens:
            vectors.setdefault(word, [place % 7, seed % 5, *(word[:3] == topic for topic in ("cat", "car", "sun"))])
    return vectors
"""


@pytest.mark.parametrize("backend", ["fused", "torch"])
@pytest.mark.parametrize(
    ("learner", "options"),
    [("skipgram", {}), ("cbow", {"subwords": "ngrams"}), ("cbow", {"subwords": "affixes", "positions": True})],
)
def test_each_learner_finds_the_topics(toy_corpus, toy, learner, options, backend):
    options = options | ({"batch_size": 128} if backend == "torch" else {})
    settings = EmbeddingSettings(dim=16, sample=0, epochs=4, backend=backend, **options)
    vectors = curriculum.train(toy_corpus, embedding=settings, learner=learner)
    assert curriculum.evaluate(vectors, TaskSettings(dev=toy / "dev.tsv")).dev > 45  # perfect topics give about 53


def test_affixes_suit_any_script():
    assert affixes("Straße") == ("shape Xxx", "ending aße", "lower straße")
    assert affixes("Москва")[0] == "shape Xxx" and affixes("DGDGDGDG-A")[0] == affixes("٣٤-B")[0] == "shape 00-X"
    assert affixes("東京都")[1] == "ending 都" and len({affixes(word)[0] for word in ("東京", "とう", "كتاب")}) == 3


@pytest.mark.parametrize("dimensions", ["plain", "pca"])
def test_ngrams_are_saved_so_that_gensim_composes_the_same_vectors(job, tmp_path, dimensions):
    job("job=train", "embedding.subwords=ngrams", f"dimensions={dimensions}")
    assert "n-gram table" in job.printed.err
    ours, theirs = load_vectors(tmp_path / "run/vectors.txt"), load_facebook_vectors(str(tmp_path / "run/vectors.bin"))
    words = [*ours.words, "catz", "ünknown", "x"]
    assert theirs.index_to_key == ours.words and np.abs(ours["catz"]).max() > 1e-3
    np.testing.assert_allclose(ours.embed(words), [theirs[word] for word in words], atol=1e-5)
    np.testing.assert_allclose(load_vectors(tmp_path / "run/vectors.bin").embed(words), ours.embed(words), atol=1e-5)


def test_unknown_words_are_composed_in_tasks_and_after_an_export(job, cli, tmp_path, write):
    job("job=train", "embedding.subwords=affixes", "embedding.epochs=5")
    cli("job=export", "vectors=run/vectors.txt", "task=none", "export.dim=8", "export.format=array", "out=small")
    whole, small = load_vectors(tmp_path / "run/vectors.txt"), load_vectors(tmp_path / "small/vectors.npz")
    assert whole.row("CATA") == -1 and np.array_equal(small["CATA"], whole["CATA"][:8])
    labels = write(
        "".join(f"{topic}\t{topic.upper()}{letter}\n" for topic in ("cat", "law") for letter in "ABCDEFGHIJKL")
    )
    assert curriculum.evaluate(whole, TaskSettings(name="sentiment", train=labels)).test == 100


@pytest.mark.parametrize("subwords", ["none", "affixes"])
def test_training_continues_from_a_file_and_keeps_its_other_words(job, write, tmp_path, subwords):
    start = write("cata " + "0.5 " * 16 + "\nelsewhere " + "2 " * 16 + "\n", "start.txt")
    arguments = "job=train", f"embedding.init={start}", "embedding.lr=1e-6", f"embedding.subwords={subwords}"
    job(*arguments)
    vectors = load_vectors(tmp_path / "run/vectors.txt")
    np.testing.assert_allclose(vectors.embed(["cata", "elsewhere", "lawa"])[:, 0], [0.5, 2, 0], atol=0.04)
    assert len(vectors) == 51
    start.write_text(start.read_text().replace("0.5", "0.6"))
    with pytest.raises(SystemExit, match=r"embedding\.init changed"):
        job(*arguments)
    with pytest.raises(SystemExit, match=r"has 16 dimensions\. Set embedding\.dim=16"):
        job(*arguments, "embedding.dim=8", out="other")


def test_a_search_chooses_among_the_learners(job):
    trials = job("search.space=[learner]", "search.trials=3", "search.confirm_seeds=0")["trials"]
    assert [trial["changes"] for trial in trials] == [{}, {"learner": "skipgram"}, {"embedding.subwords": "affixes"}]
    assert len({trial["dev"] for trial in trials}) == 3


@pytest.fixture
def own(cli, toy, write):
    def own(code, *arguments):
        files = (
            f"corpus.path={toy}/corpus.txt task.dev={toy}/dev.tsv task.test={toy}/test.tsv corpus.tokenizer=whitespace"
        )
        return cli(*files.split(), f"learner.custom={write(code, 'mine.py')}:learn", "out=run", "workers=1", *arguments)

    return own


def test_a_users_learner_climbs_the_ladder_resumes_and_is_noticed_when_changed(own, tmp_path):
    search = "search=random", "search.space=all", "search.trials=2", "search.confirm_seeds=2", "workers=2"
    assert "Choosing the text" in own(COUNTING, *search).out
    assert "trial 1" not in own(COUNTING + "# a comment\n", *search).err
    with pytest.raises(SystemExit, match=r"learner\.custom \(code\) changed"):
        own(COUNTING.replace("% 7", "% 8"), *search)
    own(COUNTING, "job=train", "recipe=run", "out=again")
    assert (tmp_path / "again/vectors.txt").read_bytes() == (tmp_path / "run/vectors.txt").read_bytes()


@pytest.mark.parametrize(
    ("code", "arguments", "message"),
    [
        ("def learn(paragraphs, seed):\n    return 1 / 0\n", [], r'(?s)mine\.py", line 2, in learn.*ZeroDivisionError'),
        ("def learn(paragraphs, seed):\n    return 3\n", [], "returned a int"),
        (COUNTING, ["embedding.lr=0.1"], "only to learner=cbow"),
        (COUNTING, ["search.space=[settings]"], "its settings are its own"),
    ],
)
def test_a_users_learners_faults_are_named(own, code, arguments, message):
    with pytest.raises(SystemExit, match=message):
        own(code, *arguments)


def test_a_function_in_python_reads_the_plan_and_its_changed_values_are_noticed(toy_corpus, tmp_path):
    def run(width):
        def learn(paragraphs, seed):
            return [len(tokens) for tokens in paragraphs][:width]

        return curriculum.run_job("train", corpus=toy_corpus, learner=learn, task=sum, order="long_first", out=tmp_path)

    assert run(5).vectors == sorted(toy_corpus.lengths)[::-1][:5] == run(5).vectors
    with pytest.raises(CurriculumError, match="code"):
        run(6)


def test_the_sampler_gives_documents_by_position_split_among_ranks_and_resumes(corpus_of):
    corpus = corpus_of('{"text": "a b\\nc"}\n{"text": ""}\n{"text": "a b c d e"}\n{"text": "a"}\n', "c.jsonl")
    assert list(curriculum.PlanSampler(corpus, [1, 1, 3, 2], epochs=2)) == [2, 3, 0] * 2
    lines = corpus_of("\n" + "a b\n\n" * 20)
    whole = list(curriculum.PlanSampler(lines, epochs=2, seed=3))
    assert sorted(whole[:20]) == list(range(1, 41, 2)) and whole[:20] != whole[20:]
    for rank in range(3):
        part = curriculum.PlanSampler(lines, epochs=2, seed=3, rank=rank, world_size=3, start=5)
        assert list(part) == whole[rank:39:3][5:] and len(part) == 13
    sampled = list(curriculum.PlanSampler(lines, np.arange(20), {"sampling": 9, "max_repeats": 4, "pacing": "folds"}))
    assert len(sampled) == 20 and sampled.count(39) == 4 and 1 not in sampled


def test_the_fasttext_example_runs_on_the_sample(cli, tmp_path):
    cli(
        "job=train",
        f"learner.custom={EXAMPLES}/fasttext_learner.py:learn",
        "corpus.max_tokens=60000",
        "out=run",
        "workers=1",
    )
    vectors = load_vectors(tmp_path / "run/vectors.txt")
    unseen, related, unrelated = unit_rows(
        vectors.embed(["anarchisticalness", "anarchist", "1990"]) - vectors.matrix.mean(0)
    )
    assert "anarchisticalness" not in vectors.words and unseen @ related > unseen @ unrelated + 0.1


def test_added_outputs_are_centred_and_at_unit_length_like_the_inputs(toy_corpus):
    plan = plan_of(toy_corpus, np.arange(len(toy_corpus)), np.ones(len(toy_corpus), np.float32))
    settings = EmbeddingSettings(dim=8, sample=0, epochs=2, add_outputs=True).resolved(1)
    network, _ = Word2Vec(settings).network(plan, 0)
    list(train_fused(network, plan, settings, 0))
    expected = sum(
        normalize(scale(each.detach().double().numpy(), with_std=False)) for each in (network.inputs, network.outputs)
    )
    np.testing.assert_allclose(Word2Vec(settings).train(plan, 0).model.matrix, expected, atol=1e-5)
