"""A search as a site uses it: what people type, what a hit shows, and changes while it is being read."""

import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import curriculum
from curriculum import CurriculumError
from curriculum.tasks.retrieval import ranking
from curriculum.tasks.saving import saved
from tests.tasks.test_retrieval import DOCUMENTS, QUERIES, ROWS, run

PAGES = {
    "in": "How to sign in to your account.",
    "out": "How to sign out of your account.",
    "up": "How to sign up for your account.",
    "who": "Advice from the WHO on travel.",
    "cpp": "A library for C++ users.",
    "c": "A library for C users.",
    "new": "Notes on version 2.10 of the tool.",
    "old": "Notes on version 2.1 of the tool.",
    "cafe": "Le café ferme à midi.",
    "soft": "Your sub\u00adscription renews yearly.",
}
TYPED = {"sign in": "in", "sign out": "out", "Sign up": "up", "WHO": "who", "c++ library": "cpp", "version 2.1": "old"}
TYPED |= {"cafe": "cafe", "subscription": "soft", "subscirption": "soft"}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    rows = [row | {"title": f"Page {n}", "shelf": f"shelf{n % 3}", "price": n} for n, row in enumerate(ROWS)]
    pages = [{"id": name, "text": text} for name, text in PAGES.items()]
    run(out := tmp_path_factory.mktemp("help"), task={"documents": rows + pages})
    return out


@pytest.fixture
def search(folder):
    return curriculum.load_model(folder)


def ids(search, query, k=10, **options):
    return [hit["id"] for hit in search.predict([query], k, **options)[0]["hits"]]


def test_people_find_what_they_type(search):
    assert {query: ids(search, query)[0] for query in TYPED} == TYPED


def test_a_hit_can_be_shown_filtered_and_removed(search):
    (hit,) = search.predict([DOCUMENTS["d4"]], 1)[0]["hits"]
    assert (hit["title"], hit["passage"], hit["fields"]) == ("Page 4", DOCUMENTS["d4"], {"shelf": "shelf1", "price": 4})
    everything = ids(search, DOCUMENTS["d4"], 90)
    on_shelves = [name for name in everything if name in DOCUMENTS and int(name[1:]) % 3 != 1]
    assert set(ids(search, DOCUMENTS["d4"], 5, where={"shelf": ["shelf0", "shelf2"]})) <= set(on_shelves[:8])
    assert ids(search, DOCUMENTS["d4"], where={"price": 7}) == ["d7"]
    search.remove(["d4"])
    assert "d4" not in ids(search, DOCUMENTS["d4"], 90)
    with pytest.raises(CurriculumError, match="no document has the field 'colour'"):
        ids(search, "a", where={"colour": "red"})


def test_pages_are_read_without_their_markup(write, tmp_path):
    write("<title>Caf&eacute; hours</title><script>secretword</script><p class='blue'>Open daily</p>", "site/a.html")
    write("---\ntitle: Returns\nlayout: frontword\n---\nSend it [back](http://x/linkword).", "site/b.md")
    run(tmp_path / "run", task={"documents": tmp_path / "site", "train": None})
    search = curriculum.load_model(tmp_path / "run")
    assert [each["hits"][0]["title"] for each in search.predict(["daily", "send"])] == ["Café hours", "Returns"]
    assert not ids(search, "secretword blue eacute frontword linkword")


def test_readers_see_whole_indexes_while_two_writers_lose_nothing(search, monkeypatch):
    def write(prefix):
        for number in range(25):
            search.add({"d3": DOCUMENTS["d3"], f"{prefix}{number}": f"{prefix}word{number} filler"})

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(3) as threads:
            writers = [threads.submit(write, prefix) for prefix in ("x", "y")]
            found = threads.submit(lambda: {ids(search, DOCUMENTS[name], 1)[0] == name for name in ["d3", "d60"] * 60})
    finally:
        sys.setswitchinterval(interval)
    assert found.result() == {True} and not any(each.result() for each in writers)
    assert len(search.answerer.index) == 90 + 50


@pytest.mark.parametrize("writes", range(4))
def test_a_save_that_is_cut_short_leaves_the_old_model(search, tmp_path, monkeypatch, writes):
    search.save(tmp_path)
    search.add({"id": "late", "text": "zebras"})
    left = iter(range(writes))
    with monkeypatch.context() as patch, pytest.raises(StopIteration):
        for name in ("write_arrays", "write_text", "write_json"):
            write = getattr(saved, name)
            patch.setattr(saved, name, lambda *given, write=write: (next(left), write(*given)))
        search.save(tmp_path)
    assert not ids(curriculum.load_model(tmp_path), "zebras")
    search.save(tmp_path)
    assert ids(curriculum.load_model(tmp_path), "zebras") == ["late"]


def test_two_processes_that_save_to_one_folder_keep_each_others_documents(search, tmp_path, write):
    search.save(tmp_path / "live")
    first, second = (curriculum.load_model(tmp_path / "live") for _ in range(2))
    for each, word in ((first, "zebras"), (second, "okapis")):
        each.add({word: word})
        each.save(tmp_path / "live")
    assert set(ids(curriculum.load_model(tmp_path / "live"), "zebras okapis")) == {"zebras", "okapis"}
    with pytest.raises(CurriculumError, match="holds other files"):
        search.save(write('{"layers": 3}', "other/model.json").parent)


def test_a_shortlist_gives_the_hits_of_a_full_scan(search, monkeypatch):
    whole = [ids(search, query, 3) for query, _ in QUERIES]
    monkeypatch.setattr(ranking, "SCANNED", 10)
    monkeypatch.setattr(ranking, "_SHORTLIST", 15)
    assert np.mean([ids(search, query, 3) == each for (query, _), each in zip(QUERIES, whole, strict=True)]) > 0.9


def test_a_search_is_not_scored_on_queries_that_its_vectors_learned(folder):
    with pytest.raises(CurriculumError, match="learned from every one"):
        trained = set(dict(QUERIES)) - set(held_out_queries(folder))
        run(vectors=folder, task={"train": None, "test": [each for each in QUERIES if each[0] in trained]})


def held_out_queries(folder):
    files = (folder / f"predictions/{split}.tsv" for split in ("dev", "test"))
    return [line.split("\t")[-1] for file in files for line in file.read_text().splitlines()]
