"""Retrieval, on a made-up collection in which each document has rare words of its own and shares a topic's."""

import json
import pickle
import subprocess
import sys
from unittest.mock import Mock

import bm25s
import ir_measures
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import curriculum
from curriculum import CurriculumError, TaskSettings
from curriculum.corpus.tokeniser import Tokeniser
from curriculum.learners.contrastive import learner
from curriculum.tasks.loading import load_task
from curriculum.tasks.readers.documents import Document
from curriculum.tasks.retrieval.index import Index, Part
from curriculum.tasks.retrieval.judgements import Query, in_splits, scores_of
from curriculum.tasks.retrieval.passages import passages_of
from curriculum.tasks.retrieval.ranking import asked, bm25
from curriculum.tasks.retrieval.segment import Segment
from curriculum.text.terms import Analyser
from curriculum.text.words import words_of
from tests.files.saving import SAVINGS, delimited

_SET_UP = np.random.default_rng(0)  # for the constants below alone
WORDS = ["".join(_SET_UP.choice(list("bcdfgklmnprtv"), 7)) for _ in range(460)]
TOPICS, OWN = np.reshape(WORDS[:60], (4, 15)), np.reshape(WORDS[60:], (80, 5))


def sentence(number):
    return " ".join([*_SET_UP.choice(TOPICS[number % 4], 4), *_SET_UP.choice(OWN[number], 2)]) + "."


DOCUMENTS = {f"d{number}": " ".join(sentence(number) for _ in range(5)) for number in range(80)}
ROWS = [{"id": name, "text": text} for name, text in DOCUMENTS.items()]
QUERIES = [(sentence(number), f"d{number}") for number in range(80)]


def run(out=None, job=None, task=(), **values):
    task = {"name": "retrieval", "documents": ROWS, "train": QUERIES} | dict(task)
    small = {} if "vectors" in values else {"embedding": {"dim": 32, "epochs": 10}}
    return curriculum.run_job(job, task=task, out=out, workers=1, **small | values)


def loaded(workspace, **task):
    return load_task(TaskSettings(name="retrieval", **task), Tokeniser("en"), workspace).task


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    run(out := tmp_path_factory.mktemp("retrieval"))
    return out


def test_the_measures_are_those_of_ir_measures():
    rng = np.random.default_rng(0)
    queries = [Query(str(n), "", {int(d): float(rng.integers(1, 4)) for d in rng.choice(150, 14)}) for n in range(30)]
    rankings = [rng.permutation(150)[:100].tolist() for _ in queries]
    qrels = {query.id: {str(d): int(gain) for d, gain in query.gains.items()} for query in queries}
    ranked = {str(n): {str(d): -float(rank) for rank, d in enumerate(each)} for n, each in enumerate(rankings)}
    measures = [ir_measures.nDCG @ 10, ir_measures.R @ 100, ir_measures.RR]
    expected = ir_measures.calc_aggregate(measures, qrels, ranked)
    scores = scores_of(queries, rankings)
    assert [scores.value, *scores.details.values()] == pytest.approx([100 * expected[each] for each in measures])


def test_the_indexs_bm25_is_that_of_bm25s():
    documents = [Document(name, text[: 40 + 2 * n]) for n, (name, text) in enumerate(DOCUMENTS.items())]
    segment = Segment.of(documents, Analyser())
    index = Index(Analyser(), (Part.whole(segment),))
    peer = bm25s.BM25()
    peer.index([words_of(document.text) for document in documents], show_progress=False)
    query = f"{QUERIES[3][0]} {QUERIES[3][0].split()[0]}"
    ours = bm25(segment, asked(index, Mock(has_own_row=bool), query).weights, index.mean_length)
    np.testing.assert_allclose(ours, peer.get_scores(words_of(query)), rtol=1e-5)


def test_scoring_predicts_hits_from_outside_gives_the_reported_score(folder):
    fields = curriculum.load_result(folder).fields
    test = dict(pd.read_csv(folder / "predictions/test.tsv", sep="\t")[["query id", "query"]].values)
    answers = curriculum.load_model(folder).predict(test.values())
    qrels = {query: {dict(QUERIES)[query]: 1} for query in test.values()}
    ranked = {
        query: {hit["id"]: hit["score"] for hit in each["hits"]} for query, each in zip(qrels, answers, strict=True)
    }
    (outside,) = ir_measures.calc_aggregate([ir_measures.nDCG @ 10], qrels, ranked).values()
    assert fields["test"] == pytest.approx(100 * outside) and fields["test"] > 70
    assert fields["baselines"]["bm25"]["test"] > 70 and fields["baselines"]["lsa"]["test"] > 70
    assert all(len(each["hits"]) == 10 for each in answers)


def test_training_lowers_the_loss_and_gains_over_its_start():
    alone = {"task": {"model": "mean"}, "learner": {"pairs": 0}}
    start = run(embedding={"dim": 6, "epochs": 1, "lr": 1e-6}, **alone).fields
    trained = run(embedding={"dim": 6, "epochs": 60}, **alone).fields
    assert trained["dev"] + trained["test"] > start["dev"] + start["test"] + 10
    assert trained["loss"]["value"][-1] < trained["loss"]["value"][0] and 45 < len(trained["loss"]["tokens"]) < 55


def test_pairs_teach_words_that_no_document_has_and_only_train_is_read(monkeypatch):
    pairs = [(f"about{'abcd'[n % 4]} word{n}", f"d{n % 4}") for n in range(60)]
    seen = []
    collection_of = learner.collection_of
    monkeypatch.setattr(
        learner, "collection_of", lambda corpus, given: collection_of(corpus, seen.extend(given) or given)
    )
    task = {"train": pairs[:40], "dev": pairs[40:50], "test": pairs[50:]}
    assert run(task=task, learner={"pairs": 0}).fields["test"] == 0 and not seen
    assert run(task=task).fields["test"] > 60
    assert {query for query, _ in seen} == {query for query, _ in pairs[:40]}


def test_with_pairs_the_queries_for_other_documents_are_reported_apart():
    known = [(f"secret{n} {word}", f"d{n}") for n in range(20) for word in ("one", "two")]
    task = {
        "train": known[::2],
        "dev": QUERIES[70:],
        "test": [*known[1::2], *((f"secret{n}", f"d{n}") for n in range(20, 40))],
    }
    result = run(task=task)
    details = result.fields["details"]["test"]
    assert (details["queries_for_new_documents"], details["on_new_documents"]) == (50, 0) and result.fields["test"] > 20
    said = "0.00 on the 20 test queries whose documents no training query names. They are too few"
    assert said in " ".join(result.summary.split())


def test_a_held_out_query_is_withheld_from_other_text_but_its_document_is_not(write):
    query = DOCUMENTS["d0"]
    added = write(f"{query}\nsome other words\n")
    plan = run(task={"train": QUERIES[1:], "test": [(query, "d0")]}, corpus={"add": [added]}).fields["plan"]
    assert plan["withheld"] == 1 and plan["sources"]["file"]["tokens"] == 3 and plan["sources"]["task"]["repeats"] == 1


@given(st.lists(st.tuples(st.integers(0, 30), st.sampled_from(["train", "train", "test"])), min_size=40))
def test_splits_share_no_query_and_test_never_becomes_train(rows):
    given = {}
    for place, (number, split) in enumerate(rows):
        given.setdefault(split, []).append(Query(str(place), f"{'Qq'[place % 2]} {number}?", {0: 1}))
    try:
        splits = in_splits(given, 0)
    except CurriculumError as error:
        assert "too few to split" in str(error)
        return
    texts = [{query.text.lower() for query in each} for each in splits.values()]
    assert sum(map(len, texts)) == len(set.union(*texts)) and texts[1] and texts[2]
    assert not {query.id for query in splits["train"]} & {query.id for query in given.get("test", [])}


def test_documents_alone_give_a_model_and_no_score(cli, write):
    documents = write(pd.DataFrame(ROWS).to_csv(index=False), "documents.csv")
    printed = cli("task=retrieval", f"task.documents={documents}", "embedding.epochs=3", "workers=1", "out=index").out
    assert "has no score" in printed and curriculum.load_result("index").fields["test"] is None
    cli("job=predict", "model=index", f"input={write(f'{QUERIES[7][0]}{chr(10)}zzzz{chr(10)}')}", "k=3", "out=found")
    first, second = pd.read_json("found/predictions.jsonl", lines=True)["hits"]
    assert len(first) == 3 and first[0]["id"] == "d7" and second == []
    with pytest.raises(SystemExit, match="no judged queries"):
        cli("task=retrieval", f"task.documents={documents}", "search.trials=2")


@pytest.mark.parametrize("model", ["mean", "full"])
def test_added_documents_are_found_by_their_new_words_and_saved(model, tmp_path):
    run(tmp_path / "run", task={"model": model})
    search = curriculum.load_model(tmp_path / "run")
    assert search.predict(["zebras", "the", ""]) == [{"hits": []}] * 3
    search.add({"new": "A zebra grazes.", "d1": f"{'Filler text. ' * 900} An okapi hides. {'More filler. ' * 900}"})
    search.save(tmp_path / "larger")
    for each in (search, pickle.loads(pickle.dumps(search)), curriculum.load_model(tmp_path / "larger")):
        found = each.predict(["zebras", "okapi", DOCUMENTS["d2"], DOCUMENTS["d1"]], k=1)
        assert [answer["hits"][0]["id"] for answer in found[:3]] == ["new", "d1", "d2"]
        assert found[3]["hits"][0]["id"] != "d1"
    with pytest.raises(CurriculumError, match="belongs to a run"):
        search.save(tmp_path / "run/model")
    with pytest.raises(CurriculumError, match="need ids"):
        search.add(["a text without one"])


def test_encode_ranks_as_the_vectors_alone_do_and_the_vector_file_is_the_same(tmp_path):
    run(tmp_path, task={"model": "mean"})
    search = curriculum.load_model(tmp_path)
    cosines = search.encode(DOCUMENTS.values()) @ search.encode([QUERIES[0][0]])[0]
    (answer,) = search.predict([QUERIES[0][0]], k=200)
    assert [hit["score"] for hit in answer["hits"]] == pytest.approx(sorted(cosines, reverse=True), abs=1e-5)
    assert (
        run(vectors=tmp_path, task={"model": "mean"}).fields["test"] == curriculum.load_result(tmp_path).fields["test"]
    )


def test_it_serves_without_the_heavy_libraries(folder):
    program = (
        f"import sys, curriculum; print(curriculum.load_model({str(folder)!r}).predict([{DOCUMENTS['d5']!r}])[0]"
        "['hits'][0]['id'], *{'torch', 'spacy', 'numba', 'sklearn', 'pandas', 'bm25s'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).split() == ["d5"]


@given(st.text("ab .\n", max_size=60), st.integers(1, 300))
def test_passages_hold_every_letter_once_and_none_is_long(text, times):
    passages = passages_of(Document("", text * times))
    assert "".join("".join(passages).split()) == "".join((text * times).split()) and max(map(len, passages)) <= 3100


@pytest.mark.parametrize(
    ("language", "documents", "query"),
    [
        ("fr", ["Les chevaux courent.", "La maison est grande."], "cheval"),
        ("zh", ["我的银行卡丢了。", "今天天气很好。"], "银行卡"),
        ("hi", ["किताब मेज़ पर है।", "कुत्ता बाहर सोता है।"], "किताब"),
    ],
)
def test_other_languages_and_scripts(language, documents, query, tmp_path):
    run(tmp_path, task={"documents": documents, "train": None}, corpus={"language": language})
    assert curriculum.load_model(tmp_path).predict([query])[0]["hits"][0]["id"] == "1"


@pytest.mark.parametrize("saving", SAVINGS)
@pytest.mark.parametrize("separator", ",;\t")
def test_tables_read_alike_however_saved(workspace, write, saving, separator):
    documents = [
        ["My notes"],
        ["Title", "Doc ID", "Text"],
        ["Référence", "007", "été présenté, ici"],
        [],
        ["", "8", "b c"],
    ]
    queries = [["Query", "Doc ID", "Relevance"], *([f"query {n}", "007", 2] for n in range(9)), ["query 0", "8", 0]]
    files = {
        name: write(SAVINGS[saving](delimited(rows, separator)), f"{name}.csv")
        for name, rows in (("documents", documents), ("test", queries))
    }
    task = loaded(workspace, **files)
    assert [each[:3] for each in task.documents] == [("007", "été présenté, ici", "Référence"), ("8", "b c", "")]
    assert [query.gains for split in ("train", "dev", "test") for query in task.queries[split]] == [{0: 2}] * 9


def test_a_folder_of_texts_and_beirs_layout(workspace, write, tmp_path):
    for name, text in DOCUMENTS.items():
        write(text, f"texts/{name}.txt")
    task = loaded(workspace, documents=tmp_path / "texts", train=[(query, f"{name}.txt") for query, name in QUERIES])
    assert {each.id[:-4]: each.text for each in task.documents} == DOCUMENTS
    assert list(map(len, task.queries.values())) == [48, 16, 16]
    write(
        "".join(json.dumps({"_id": row["id"], "title": "", "text": row["text"]}) + "\n" for row in ROWS),
        "b/corpus.jsonl",
    )
    write("".join(json.dumps({"_id": str(n), "text": q}) + "\n" for n, (q, _) in enumerate(QUERIES)), "b/queries.jsonl")
    for split, numbers in (("train", range(50)), ("test", range(50, 80))):
        write("query-id\tcorpus-id\tscore\n" + "".join(f"{n}\td{n}\t1\n" for n in numbers), f"b/qrels/{split}.tsv")
    test = loaded(workspace, documents=tmp_path / "b").queries["test"]
    assert test == [(str(n), QUERIES[n][0], {n: 1}, None) for n in range(50, 80)]


@pytest.mark.parametrize(
    ("task", "said"),
    [
        ({"documents": None}, "needs task.documents"),
        ({"documents": [*ROWS, {"id": "d3", "text": "another text"}]}, "line 81: another document has the id 'd3'"),
        ({"train": [*QUERIES, ("a query", "d99")]}, "line 81: no document has the id 'd99'"),
        ({"train": [(query, name[1:]) for query, name in QUERIES]}, "no column holds ids of task.documents"),
        ({"train": [{"doc_id": name, "relevance": 1} for name in DOCUMENTS]}, "no column of texts"),
        ({"train": QUERIES[:2]}, "too few to split"),
    ],
)
def test_bad_input_is_refused_with_its_cause(task, said):
    with pytest.raises(CurriculumError, match=said):
        run(task=task)


def test_truncation_compares_the_nested_loss_the_turn_and_the_papers_schedules():
    methods = ["nested_loss", "prefix_task", "nested_dropout", "lambda_growth"]
    options = {"task": {"model": "mean"}, "embedding": {"dim": 32, "epochs": 40}}
    curves = run(job="truncate", truncate={"k": [4, 32], "methods": methods}, **options).fields["curves"]
    assert len(curves) == 7 and len({curves[method][4] for method in ("plain", *methods)}) >= 4
    assert curves["nested_loss"][4] > curves["plain"][4] + 10 and min(curve[32] for curve in curves.values()) > 85
    assert curves["prefix_task"][32] == pytest.approx(curves["plain"][32])


def test_a_search_tunes_the_learner_and_then_the_text_and_the_order(tmp_path):
    fields = run(tmp_path, search={"name": "random", "trials": 2, "confirm_seeds": 2}).fields
    assert list(fields["rungs_dev"]) == ["default", "settings", "text", "order"]
    assert {"learner.scale", "embedding.lr"} <= fields["settings"]["searched"].keys()
    assert (
        run(recipe=tmp_path).fields["dev"] > 70 and curriculum.load_model(tmp_path).predict([QUERIES[0][0]])[0]["hits"]
    )
