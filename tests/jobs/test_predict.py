import csv
import json
import pickle
import shutil
import subprocess
import sys
import tracemalloc
import unicodedata
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import psutil
import pytest

import curriculum
from curriculum import CurriculumError
from curriculum.corpus.tokeniser import Tokeniser
from curriculum.files.runs import read_result
from curriculum.runtime.workers import Pool
from curriculum.serving import files, workers
from curriculum.serving.predictor import Predictor
from curriculum.tasks.readers.segmenting import Segmenter, Segmenting
from curriculum.tasks.readers.tagged_input import is_tagged


def rows(path):
    with Path(path).open(newline="", encoding="utf-8") as stream:
        return list(csv.DictReader(stream, delimiter="\t"))


def tagged(toy, kind, count):
    """The toy text with answers that its words decide."""
    blocks = []
    for number, line in enumerate((toy / "corpus.txt").read_text().splitlines()[count]):
        words = line.split()
        if kind == "ner":
            blocks.append("".join(f"{word} {'B-CAT' if word[:3] == 'cat' else 'O'}\n" for word in words))
            continue
        row = "{0}\t{1}\t{1}\t{2}\t{1:.2}\t_\t{3}\t{4}\t_\t_\n"
        cells = (
            (n + 1, word, "DET" if len(word) < 4 else "NOUN", n, "dep" if n else "root") for n, word in enumerate(words)
        )
        blocks.append(f"# sent_id = {number}\n# text = {line}\n" + "".join(row.format(*each) for each in cells))
    return "\n".join(blocks) + "\n"


@pytest.fixture(scope="module")
def runs(toy, toy_corpus, tmp_path_factory):
    """A run for each kind of model, whose model folder alone has been moved, and its test file."""
    folder, embedding = tmp_path_factory.mktemp("runs"), curriculum.EmbeddingSettings(dim=16, sample=0, epochs=20)
    vectors, made = curriculum.train(toy_corpus, embedding=embedding), {}

    def run(kind, **options):
        if (name := kind + "".join(map(str, options.values()))) not in made:
            test = folder / f"{name}.{'tsv' if kind == 'sentiment' else 'conll' if kind == 'ner' else 'conllu'}"
            if kind == "sentiment":
                train = toy / "labels.tsv"
                test.write_text("".join(train.read_text().splitlines(True)[::7]))
            else:
                (train := test.with_stem(name + "-train")).write_text(tagged(toy, kind, slice(40)))
                test.write_text(tagged(toy, kind, slice(40, 60)))
            task = {"name": kind, "train": train, "test": test, **options}
            curriculum.run_job("evaluate", vectors=vectors, task=task, out=folder / name)
            made[name] = folder / name, shutil.move(folder / name / "model", folder / f"{name}-moved"), test
        return made[name]

    return run


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        ("sentiment", {}),
        ("sentiment", {"model": "ngrams"}),
        ("sentiment", {"model": "full"}),
        ("ner", {}),
        ("pos", {"fine_tune": True}),
        ("parse", {}),
        ("parse", {"model": "full", "epochs": 3}),
    ],
)
def test_a_moved_model_gives_the_runs_test_predictions(runs, cli, kind, options):
    run, model, test = runs(kind, **options)
    cli("job=predict", f"model={model}", f"input={test}", "out=new")
    ours, theirs = Path("new/predictions" + test.suffix), run / "predictions" / f"test{test.suffix}"
    if kind == "sentiment":
        assert [row["predicted"] for row in rows(ours)] == [row["predicted"] for row in rows(theirs)]
    else:
        assert ours.read_text() == theirs.read_text()
    assert read_result(run)["test"] > 80
    loaded = curriculum.load_model(model)
    assert pickle.loads(pickle.dumps(loaded)).predict(TEXTS) == loaded.predict(TEXTS)


TEXTS = ["cata catb, catc", "", "=suna sunb; sunc", "lawa lawb lawc"]
FORMS = {
    "a.txt": "\n".join(TEXTS) + "\n",
    "b.csv": pd.DataFrame({"id": range(4), "Text": TEXTS}).to_csv(index=False),
    "c.csv": "My texts\n" + pd.DataFrame({"Review": TEXTS, "n": range(4)}).to_csv(index=False, sep=";"),
    "d.csv": "text\r\n" + "\r\n".join(TEXTS),
    "e.jsonl": "".join(json.dumps({"id": 1, "text": text}) + "\n" for text in TEXTS),
    "f.parquet": pd.DataFrame({"text": TEXTS}).to_parquet(),
    "g.txt": "".join(f"__label__topic1 {text}\n" for text in TEXTS),
    "h.txt": "".join(f"topic1\t{text}\n" for text in TEXTS),
    "k.tsv": "remarks\n" + "\n".join(TEXTS),
    "j.csv": pd.DataFrame({"text": TEXTS}).to_csv(index=False, header=False),
    "i.csv": "\n".join(TEXTS),
    "l.csv": "```csv\n" + pd.DataFrame({"id": range(4), "text": TEXTS}).to_csv(index=False) + "```\n\n",
    "m.csv": "\n```\ntext\n" + "\n".join(TEXTS) + "\n```",
}


@pytest.mark.parametrize("name", FORMS)
def test_texts_in_any_form_get_a_row_each(runs, write, tmp_path, name):
    curriculum.run_job("predict", model=runs("sentiment")[1], input=write(FORMS[name], name), out=tmp_path / "new")
    found = rows(tmp_path / "new/predictions.tsv")
    assert [row["predicted"] for row in found] == ["topic0", "", "topic2", "topic3"]
    assert [row["text"] for row in found] == [TEXTS[0], "", "'" + TEXTS[2], TEXTS[3]]
    assert sum(float(found[0][f"p(topic{n})"]) for n in range(4)) == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize("around", ["{}", "```csv\n{}```\n"])
def test_a_fence_among_the_texts_is_a_text(runs, write, tmp_path, around):
    given = write(around.format('id,text\n1,"cata\n```\n\ncatb\n```\n"\n2,suna\n'), "a.csv")
    found = rows(predicted(runs("sentiment")[1], given, tmp_path / "new"))
    assert [row["text"].split() for row in found] == [["cata", "```", "catb", "```"], ["suna"]]


def predicted(model, given, out):
    result = curriculum.run_job("predict", model=model, input=given, out=out)
    return out / result.fields["predictions"]["file"]


def test_answers_keep_their_rows_other_columns_or_their_file_and_line(runs, write, tmp_path):
    model = runs("sentiment")[1]
    table = rows(predicted(model, write("id,text,predicted\n007,cata,=1\n\n9,suna,\n", "a.csv"), tmp_path / "a"))
    assert list(table[0])[:2] == ["predicted", "probability"] and list(table[0])[6:] == [
        "text",
        "id",
        "input.predicted",
        "sure",
    ]
    assert [(row["predicted"], row["id"], row["input.predicted"]) for row in table] == [
        ("topic0", "007", "'=1"),
        ("", "", ""),
        ("topic2", "9", ""),
    ]
    lines = rows(predicted(model, write("cata\n\nsuna\n", "b.txt"), tmp_path / "b"))
    assert [(row["file"], row["line"]) for row in lines] == [("b.txt", str(line)) for line in (1, 2, 3)]
    for name in ("LICENCE.txt", "letter.txt", "more/a.txt"):
        write("cata\ncatb\n", f"folder/{name}")
    assert [row["file"] for row in rows(predicted(model, tmp_path / "folder", tmp_path / "c"))] == [
        "letter.txt",
        "more/a.txt",
    ]
    given = write('{"id": 7, "weight": 0.5, "tokens": ["the", "cata"]}\n', "d.jsonl")
    record = json.loads(predicted(runs("ner")[1], given, tmp_path / "d").read_text())
    assert (record["id"], record["weight"], record["entities"][0]["text"]) == (7, 0.5, "cata")


@pytest.mark.parametrize(
    ("name", "texts"),
    [
        ("a.txt", ["topic0 cata catb", "topic1 cara carb"]),
        ("b.csv", ['"cata catb and more', "suna sunb of the", 'lawa "lawb" the of']),
        ("c.tsv", ["cata,catb of the", "suna sunb of the", "lawa; lawb the of"]),
    ],
)
def test_no_part_of_a_text_is_taken_for_a_label_or_a_column(runs, write, tmp_path, name, texts):
    found = rows(predicted(runs("sentiment")[1], write("\n".join(texts), name), tmp_path / "new"))
    assert [row["text"] for row in found] == texts


@pytest.mark.parametrize(
    ("task", "tags", "content", "expected"),
    [
        ("pos", [".", "NN"], "The cat sat on the mat .\n" * 5, False),
        ("pos", [".", "NN"], "cat NN\n. .\n\nmat NN\n", True),
        ("ner", [], "I sat\nI ran\nI slept\n", False),
        ("ner", [], "I O\nsaw O\nOslo B-LOC\n", True),
        ("parse", [], "id,text\n0,The cat sat\n1,A dog ran\n2,It fell\n", False),
        ("parse", [], "Cats\tN\t2\nsat\tV\t0\n", True),
    ],
)
def test_input_is_tagged_only_where_it_plainly_is(input_file, task, tags, content, expected):
    assert is_tagged(input_file(content), task, tags) == expected


DOCUMENT = "  the cafe\u0301 of cata.\r\n\r\ncatb of the " + "suna catc . " * 900 + "\r\ncatd\r\n"


@pytest.mark.parametrize("form", ["folder", "csv", "jsonl"])
def test_a_long_document_is_tagged_to_its_end_with_offsets_into_it(runs, write, tmp_path, form):
    if form == "folder":
        write(DOCUMENT, "folder/a.txt")
        given = write("catb", "folder/b.txt").parent
    else:
        frame = pd.DataFrame({"id": [1], "text": [DOCUMENT]})
        given = write(
            frame.to_csv(index=False) if form == "csv" else frame.to_json(orient="records", lines=True), f"a.{form}"
        )
    record = json.loads(predicted(runs("ner")[1], given, tmp_path / "new").read_text().splitlines()[0])
    found = [DOCUMENT[entity["start"] : entity["end"]] for entity in record["entities"]]
    assert record["text"] == DOCUMENT and found == [entity["text"] for entity in record["entities"]]
    assert found.count("catc") == 900 and found[-1] == "catd"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('He said "go." She left! Why?', ['He said " go . "', "She left !", "Why ?"]),
        ("Mr. Lee weighs approx. five tons.", ["Mr. Lee weighs approx . five tons ."]),
        ("A title\r\n\r\nand a wrapped\r\nline", ["A title", "and a wrapped line"]),
    ],
)
def test_texts_are_split_into_sentences(runs, text, expected):
    saved = curriculum.load_model(runs("parse")[1]).saved
    (answer,) = Predictor(replace(saved, tokeniser=Tokeniser("en"))).predict([text])
    assert [" ".join(answer["tokens"][start:stop]) for start, stop in answer["sentences"]] == expected
    for start, stop in answer["sentences"]:
        heads = answer["heads"][start:stop]
        assert heads.count(0) == 1 and all(start < head <= stop for head in heads if head)


def test_predict_takes_what_programs_pass(runs):
    for kind in ("sentiment", "ner"):
        model = curriculum.load_model(runs(kind)[1])
        assert model.predict([iter(["cata", "catb"])]) == model.predict([["cata", "catb"]])
        assert model.predict(["cata \ud83d"]) == model.predict(["cata \ufffd"])
        for given in ({"text": "cata"}, [{"text": "cata"}]):
            with pytest.raises(CurriculumError, match=r"not a dict with the keys \['text'\]"):
                model.predict(given)


def test_entities_have_offsets_into_the_text_as_it_was_given(runs, write, tmp_path):
    text, model = "  the e\u0301\u0301 cata\tof  catb the", runs("ner")[1]
    empty, answer = curriculum.load_model(model).predict([None, text])
    assert empty["entities"] == [] and [(e["start"], e["end"]) for e in answer["entities"]] == [(10, 14), (19, 23)]
    curriculum.run_job("predict", model=model, input=write(f"\n{text.replace(chr(9), ' ')}\n"), out=tmp_path / "new")
    lines = [json.loads(line) for line in (tmp_path / "new/predictions.jsonl").read_text().splitlines()]
    assert [line["entities"] for line in lines] == [[], answer["entities"]]
    loose = unicodedata.normalize("NFD", "(café) né")
    (passage,) = Segmenter(Segmenting(), Tokeniser("en")).passages(loose)
    assert passage.places == [(0, 1), (1, 6), (6, 7), (8, 11)]


def test_parses_pass_uds_validator(runs, write, tmp_path):
    from udtools import Validator

    _, model, test = runs("parse")
    for number, given in enumerate((test, write(" the cata, of catb . suna\u00a0cafe\u0301\n\nsuna\n"))):
        curriculum.run_job("predict", model=model, input=given, out=tmp_path / str(number))
    made, raw = (tmp_path / f"{number}/predictions.conllu" for number in range(2))
    broken = write(test.read_text().replace("\t0\troot", "\t0\tdep"), "broken.conllu")
    passed = [
        Validator(lang="en", level=3, output=None).validate_files([str(path)]).passed() for path in (test, made, broken)
    ]
    assert passed == [True, True, False]
    assert Validator(lang="en", level=2, output=None).validate_files([str(raw)]).passed()


@pytest.fixture
def many_batches(monkeypatch):
    """All but the first go to workers, and come back with the last first."""
    monkeypatch.setattr(files, "BATCH_CHARACTERS", 300)
    monkeypatch.setattr(workers, "_SECONDS_ALONE", 0)
    monkeypatch.setattr(workers, "_room_for_workers", lambda: 2)
    run = Pool.run
    monkeypatch.setattr(Pool, "run", lambda *given: sorted(run(*given), reverse=True))


@pytest.mark.parametrize("kind", ["sentiment", "pos"])
def test_workers_write_what_one_process_writes(runs, kind, tmp_path, request):
    _, model, test = runs(kind)
    alone = curriculum.run_job("predict", model=model, input=test, workers=1, out=tmp_path / "alone")
    request.getfixturevalue("many_batches")
    curriculum.run_job("predict", model=model, input=test, workers=2, out=tmp_path / "shared")
    name = alone.fields["predictions"]["file"]
    assert (tmp_path / "shared" / name).read_text() == (tmp_path / "alone" / name).read_text()


def test_workers_never_answer_with_a_model_that_replaced_the_runs(runs, tmp_path, request, monkeypatch):
    (_, first, test), (_, second, _) = runs("sentiment"), runs("sentiment", model="full")
    model = shutil.copytree(first, tmp_path / "model")
    request.getfixturevalue("many_batches")
    monkeypatch.setattr(workers, "_room_for_workers", lambda: shutil.copytree(second, model, dirs_exist_ok=True) and 2)
    with pytest.raises(CurriculumError, match="was replaced while it was predicting"):
        curriculum.run_job("predict", model=model, input=test, workers=2, out=tmp_path / "run")
    assert not (tmp_path / "run/predictions.tsv").exists()


def test_a_classifiers_workers_start_without_torch():
    script = "import sys, curriculum.serving.workers; assert 'torch' not in sys.modules"
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize(("copies", "expected"), [(1, 1), (7, 3), (100, 8)])
def test_workers_leave_half_of_the_free_memory(monkeypatch, copies, expected):
    free = SimpleNamespace(available=copies * psutil.Process().memory_info().rss)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: free)
    assert workers._room_for_workers() == expected


def test_memory_does_not_follow_the_input(runs, write, tmp_path, monkeypatch):
    monkeypatch.setattr(files, "BATCH_CHARACTERS", 20_000)
    peaks = []
    for number, count in enumerate((1, 4000, 16_000)):
        given = write("id,text\n" + f"1,{'cata' * 200} catb\n" * count, "big.csv")
        tracemalloc.start()
        curriculum.run_job("predict", model=runs("sentiment")[1], input=given, out=tmp_path / str(number))
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < peaks[1] + 3e6  # the file grew by 10 MB


@pytest.mark.parametrize("name", ["model.json", "vectors.npz", "weights.npz"])
def test_a_missing_or_damaged_file_is_named(runs, tmp_path, name):
    model = shutil.copytree(runs("sentiment")[1], tmp_path / "run/model")
    (model / name).write_bytes((model / name).read_bytes()[:-9])
    with pytest.raises(CurriculumError, match=f"{name} is damaged"):
        curriculum.load_model(tmp_path / "run")
    (model / name).unlink()
    with pytest.raises(CurriculumError, match=f"{name} is missing"):
        curriculum.load_model(tmp_path / "run")


def test_settings_without_effect_are_refused(runs, cli):
    _, model, test = runs("sentiment")
    for extra in ("embedding.dim=5", "task=ner", "task.epochs=2", "corpus.path=a.txt"):
        with pytest.raises(SystemExit, match=extra.split("=")[0]):
            cli("job=predict", f"model={model}", f"input={test}", extra)
    with pytest.raises(CurriculumError, match="several texts"):
        curriculum.load_model(model).predict("one text")
