"""A finished study of any release reports its result, and any other carries on under today's code."""

import sqlite3
from contextlib import closing

import pytest

import curriculum
from curriculum.files.runs import read_result
from curriculum.learners.word2vec.learner import Word2Vec
from tests.stored.conftest import STORED

CORPUS = "corpus.path=corpus.txt corpus.tokenizer=whitespace corpus.min_count=1 embedding.dim=4 embedding.sample=0"
PAIRS = f"{CORPUS} task.dev=dev.tsv task.test=test.tsv"
LABELS = f"{CORPUS} task=sentiment task.train=labels.tsv"
SEARCH = "features.names=[types,type_token_ratio] search=tpe search.confirm_seeds=2"
LADDER = f"{LABELS} features=relevance search.space=all search=tpe search.confirm_seeds=2 task.folds=2"
KILLED = f"{PAIRS} {SEARCH} search.space=[settings,sampling,order] search.trials=8"
FINISHED = {
    "1/search": f"{PAIRS} {SEARCH} search.trials=2",
    "1/compare": f"{PAIRS} {SEARCH} search.trials=2 job=compare compare.shuffles=1",
    "1/truncate": f"{PAIRS} job=truncate truncate.k=[2,4] truncate.methods=[alpha_decay]",
    "1/weighted": f"{LABELS} {SEARCH} search.trials=2 embedding.epochs=3 embedding.weighted_loss=true",
    "1/tagger": f"{CORPUS} task=pos task.train=tags.tsv {SEARCH} search.trials=2",
    "2/ladder": f"{LADDER} search.trials=10",
    "2/contrast": f"{PAIRS} job=contrast recipes=[shuffled,short_first] search.confirm_seeds=2 embedding.epochs=4 "
    "embedding.checkpoints=2",
    "2/recipe": f"{LABELS} job=train recipe=ladder",
    "2/shipped": f"{LABELS} job=train recipe=sentiment",
    "2/shipped-contrast": f"{LABELS} job=contrast recipes=[shuffled,sentiment] search.confirm_seeds=2",
    "3/order": f"{PAIRS} {SEARCH} search.trials=4",
    "3/ladder": f"{LADDER} search.trials=5",
    "3/classifier": "task=classification task.train=labels.tsv corpus=task embedding.dim=4",
    "3/tagger": f"{CORPUS} job=train task=ner task.train=entities.conll task.model=full task.epochs=4",
    "4/classifier": "task=classification task.train=labels.tsv embedding.dim=4",
    "4/search": "task=retrieval task.documents=documents.tsv task.train=queries.tsv embedding.dim=4",
    "4/order": f"{PAIRS} {SEARCH} search.trials=2",
    "4/ladder": f"{PAIRS} {SEARCH} search.space=[settings,sampling,order] search.trials=4 embedding.checkpoints=2",
}
UNFINISHED = {
    "1/killed": f"{FINISHED['1/tagger']} search.trials=4",
    "2/killed": KILLED,
    "3/killed": KILLED,
    "4/killed": KILLED,
    "3/killed-timed": f"{PAIRS} {SEARCH} search.space=[settings,order] search.minutes=0.5 search.trials=12",
}


@pytest.fixture
def again(stored, cli):
    """Runs a stored study's command in a copy of its release's files."""

    def again(name, *arguments, out=None):
        release, folder = name.split("/")
        again.root = getattr(again, "root", None) or stored(release)
        again.printed = cli(*(FINISHED | UNFINISHED)[name].split(), "workers=1", f"out={out or folder}", *arguments)
        return again.root / (out or folder)

    return again


def runs(folder):
    with closing(sqlite3.connect(f"file:{folder}/study.sqlite?mode=ro", uri=True)) as database:
        return database.execute("SELECT * FROM runs").fetchall()


def files_of(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file() and path.name != ".lock"}


@pytest.mark.parametrize("name", FINISHED)
def test_a_finished_study_reports_its_whole_result_and_changes_nothing(again, name):
    assert files_of(again(name)) == files_of(STORED / name)
    assert again.printed.out.startswith(curriculum.load_result(STORED / name).summary)


@pytest.mark.parametrize("name", UNFINISHED)
def test_an_unfinished_study_keeps_its_rows_and_its_defaults_and_finishes(again, name):
    folder = again(name)
    earlier, found = runs(STORED / name), read_result(folder)
    assert "its trials are run again" in again.printed.err and runs(folder)[: len(earlier)] == earlier
    assert found["settings"]["embedding.epochs"] == (20 if name[0] in "34" else 1)
    assert found["settings"]["corpus.digits"] == ("rare" if name[0] == "4" else "fold")
    assert found["verdict"] != "unconfirmed"
    rows = runs(folder)
    assert runs(again(name)) == rows and "another version" not in again.printed.err


def test_no_score_of_an_earlier_version_is_mixed_with_todays(again):
    resumed = read_result(again("1/killed"))
    fresh = read_result(again("1/killed", "search.confirm_seeds=0", "embedding.epochs=1", out="fresh"))
    assert resumed["trials"] == fresh["trials"]


@pytest.mark.parametrize(("name", "trials"), [("1/search", 3), ("2/ladder", 11), ("3/order", 5)])
def test_an_extended_study_keeps_its_rows_and_its_earlier_result(again, name, trials):
    folder = again(name, f"search.trials={trials}")
    earlier, found = runs(STORED / name), read_result(folder)
    assert (
        runs(folder)[: len(earlier)] == earlier and found["trials"][trials - 1]["stage"] == found["trials"][0]["stage"]
    )
    assert read_result(folder / "result.earlier1.json") == read_result(STORED / name)


@pytest.mark.parametrize(
    ("name", "override", "message"),
    [
        ("1/search", "embedding.lr=0.1", r"embedding\.lr was"),
        ("3/order", "embedding.add_outputs=true", r"add_outputs was null"),
        ("2/contrast", "recipes=[shuffled,long_first]", "recipes was"),
    ],
)
def test_a_refused_run_leaves_a_stored_study_as_it_was(again, name, override, message):
    with pytest.raises(SystemExit, match=message):
        again(name, override)
    assert files_of(again.root / name[2:]) == files_of(STORED / name)


def test_a_study_is_left_as_it_was_until_the_run_is_sure_to_go_ahead(stored, again):
    again.root = stored(1)
    (again.root / "killed/vectors.txt").write_text("mine")
    with pytest.raises(SystemExit, match=r"already holds vectors\.txt"):
        again("1/killed")
    assert files_of(again.root / "killed") == files_of(STORED / "1/killed") | {"vectors.txt": b"mine"}


def test_an_edited_file_of_a_study_that_kept_no_record_is_set_aside(stored, again):
    again.root = stored(1)
    (again.root / "search/vectors.txt").write_text("my own")
    assert (again("1/search", "search.trials=3") / "vectors.earlier1.txt").read_text() == "my own"


def test_a_python_search_of_release_1_gives_its_winner_again_and_extends(stored):
    def find(trials):
        corpus = curriculum.load_corpus(root / "corpus.txt", tokenizer="whitespace", min_count=1, workers=1)
        return curriculum.find_curriculum(
            corpus,
            curriculum.compute_features(corpus, ["types"], workers=1),
            curriculum.TaskSettings(name="ner", train=STORED / "2/entities.conll"),
            search=curriculum.SearchSettings(name="tpe", trials=trials, confirm_seeds=2),
            embedding=curriculum.EmbeddingSettings(dim=4, sample=0, epochs=50),
            workers=1,
            out=root / "api-tagger",
        )

    root = stored(1)
    trained = runs(root / "api-tagger")
    found = find(2)
    assert (found.dev, found.test, runs(root / "api-tagger")) == (100, 0, trained)
    for vectors in (found.vectors, curriculum.load_result(root / "api-tagger").vectors):
        assert vectors.matrix[0] == pytest.approx([-0.05414785, 0.64538765, -0.0904673, 0.17905395])
    assert len(find(3).trials) == 3 and runs(root / "api-tagger")[: len(trained)] == trained


def test_a_study_keeps_a_default_that_changes_but_not_a_value_that_is_no_longer_given(job, monkeypatch):
    before = job("job=train", "embedding.lr=0.04")
    monkeypatch.setattr(Word2Vec, "train", None)
    monkeypatch.setattr(curriculum.Corpus, "epochs", 7)
    assert job("job=train", "embedding.lr=0.04")["settings"] == before["settings"]
    with pytest.raises(SystemExit, match=r"embedding\.lr was 0\.04"):
        job("job=train")
