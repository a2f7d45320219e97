"""The common forms are read exactly. The rest stop, or warn, with what was found."""

import io
import json
import zipfile

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from curriculum import CurriculumError, TaskSettings
from curriculum.corpus.tokeniser import Tokeniser
from curriculum.tasks.loading import load_task
from curriculum.tasks.readers import conll
from curriculum.tasks.readers.pairs import read_pairs
from curriculum.tasks.readers.spans import holds_spans, read_spans
from tests.files.saving import delimited, workbook
from tests.files.test_forms import TAGS, TEXTS, TOKENS, labelled, rows_of

NOTES = "Reviews of films\nExported on 3 May, by the shop, for research\nSource: survey, 2020\n\n"


def json_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def hub_parquet(columns, features):
    table = pa.table(columns).replace_schema_metadata({"huggingface": json.dumps({"info": {"features": features}})})
    pq.write_table(table, stream := io.BytesIO())
    return stream.getvalue()


@pytest.mark.parametrize(
    ("name", "content"),
    {
        "notes.csv": NOTES + delimited([("text", "label"), *TEXTS]),
        "notes over odd names.csv": NOTES + delimited([("avis", "note"), *TEXTS]),
        "a note with a usual name.csv": "Rating,good or bad\n" + delimited([("text", "label"), *TEXTS]),
        "notes.txt": NOTES + delimited([("avis", "note"), *TEXTS], "\t"),
        "apostrophes.csv": delimited(TEXTS, ";", quotechar="'"),
        "listed.jsonl": json_lines({"text": text, "label": [label]} for text, label in TEXTS),
        "listed.csv": delimited([("text", "label"), *((text, [label]) for text, label in TEXTS)]),
        "escaped.xlsx": workbook([(text.replace(" was", "_x000D_\nwas"), label) for text, label in TEXTS]),
        "hub.parquet": hub_parquet(
            {"text": [text for text, _ in TEXTS], "label": [1, 0] * 12},
            {"label": {"_type": "ClassLabel", "names": ["bad", "good"]}},
        ),
    }.items(),
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_labelled_texts(input_file, name, content):
    assert labelled(input_file(content, name)) == TEXTS


def test_a_rare_label_with_a_usual_name_is_no_header(input_file):
    rows = [*TEXTS[:6], ("one of a kind", "topic"), *TEXTS[6:]]
    assert labelled(input_file(delimited(rows), "a.csv")) == rows


def test_notes_above_the_header_of_pairs(input_file):
    rows = [(f"a{n}", f"b{n}", n + 0.5) for n in range(9)]
    assert read_pairs(input_file(NOTES + delimited([("mot", "autre", "note"), *rows]), "a.csv")) == rows


@pytest.mark.parametrize("header", [("2024", "0"), ("Q1.1", "Q11"), ("#", "good")])
def test_a_column_that_is_named_is_found(input_file, header):
    found = labelled(input_file(delimited([header, *TEXTS]), "a.csv"), text_column=header[0], label_column=header[1])
    assert found == TEXTS
    tagged = input_file("\t".join(header) + "\n" + rows_of("{word}\t{tag}"))
    sentences = conll.read_entities(tagged, TaskSettings(text_column=header[0], label_column=header[1]))
    assert [sentence.words for sentence in sentences] == TOKENS


def test_labels_are_text_unless_the_file_has_numbers_of_its_own(input_file):
    names = ["1.1", "1.10", "007", "7"]
    rows = [(f"text number {n}", names[n % 4]) for n in range(12)]
    assert labelled(input_file(delimited([("text", "label"), *rows]), "a.csv")) == rows
    lines = "".join(f'{{"text": "a b", "label": {name}}}\n' for name in names[:2])
    assert [label for _, label in labelled(input_file(lines, "a.jsonl"))] == names[:2]
    book = workbook([("text", "label"), ("a b", 1.0), ("c d", 2)])
    assert [label for _, label in labelled(input_file(book, "a.xlsx"))] == ["1", "2"]


@pytest.mark.parametrize("header", ["text", "0", "sentence"])
def test_a_corpus_in_one_column(corpus_of, header):
    texts = ["One, two and three", 'She said "no"; he left; it rained', "Then; at last; the end", "text"]
    corpus = corpus_of(pd.DataFrame({header: texts}).to_csv(index=False), "c.csv", tokenizer="whitespace")
    assert list(map(corpus.text, range(len(corpus)))) == texts


@pytest.mark.parametrize("feature", ["feature", "list"])
def test_tags_take_the_names_in_a_hub_parquet(input_file, feature):
    names = {"_type": "ClassLabel", "names": ["O", "B-P", "I-P", "B-L"]}
    columns = {"tokens": TOKENS, "ner_tags": [list(map(names["names"].index, tags)) for tags in TAGS]}
    content = hub_parquet(columns, {"ner_tags": {"feature": names} if feature == "feature" else [names]})
    assert [s.labels for s in conll.read_entities(input_file(content, "a.parquet"), TaskSettings())] == TAGS


SPAN_TEXT = "  Ada King's song, in Oslo"
SPANS = [(2, 10, "P"), (22, 26, "L")]


@pytest.mark.parametrize(
    "record",
    [
        {"text": SPAN_TEXT, "label": SPANS},
        {"text": SPAN_TEXT, "entities": [{"start_offset": a, "end_offset": b, "label": c} for a, b, c in SPANS]},
        {"text": SPAN_TEXT, "tokens": [{"id": 0}], "spans": [{"start": a, "end": b, "label": c} for a, b, c in SPANS]},
        [SPAN_TEXT, {"entities": SPANS[::-1]}],
    ],
)
def test_entities_as_character_spans(input_file, record):
    rejected = {"text": "no", "spans": [], "answer": "reject"}
    file = input_file(json_lines([{"text": "none here"}, record, rejected]), "a.jsonl")
    assert holds_spans(file, TaskSettings())
    empty, sentence = read_spans(file, TaskSettings())
    assert not empty.spans and sentence.text == SPAN_TEXT and list(map(list, sentence.spans)) == list(map(list, SPANS))


def spans(file):
    return read_spans(file, TaskSettings())


def entities(file):
    return conll.read_entities(file, TaskSettings())


@pytest.mark.parametrize(
    ("read", "name", "content", "message"),
    [
        (labelled, "a.jsonl", json_lines({"text": a, "cats": {b: 1}} for a, b in TEXTS), "nested object"),
        (labelled, "a.jsonl", json_lines({"data": {"text": a}, "label": b} for a, b in TEXTS), "nested objects"),
        (labelled, "a.csv", delimited((a, [b, "other"]) for a, b in TEXTS), "several labels"),
        (labelled, "a.txt", "".join(f"__label__{b},{a}\n" for a, b in TEXTS), "a space after the label"),
        (labelled, "a.csv", "good film\nbad film\ngood plot\n", "a label and a text, with a tab or a comma"),
        (entities, "a.txt", "Ada B-P\nKing I\n", "line 2: the tag I has no type"),
        (entities, "a.jsonl", json_lines([{"tokens": [{"text": "a"}], "tags": ["O"]}]), "nested lists|no sentences"),
        (spans, "a.jsonl", json_lines([{"text": "abc d", "label": [[0, 3, "A"], [2, 5, "B"]]}]), "line 1: two spans"),
        (spans, "a.jsonl", json_lines([{"text": "abc", "label": [[0, 4, "A"]]}]), "outside the text's 3 characters"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_what_cannot_be_read_is_refused_by_its_cause(input_file, read, name, content, message):
    with pytest.raises(CurriculumError, match=message):
        read(input_file(content, name))


def with_labels(labels):
    return delimited([("text", "label"), *((f"text number {n}", label) for n, label in enumerate(labels))])


@pytest.mark.parametrize(
    ("read", "content", "warning"),
    [
        (labelled, with_labels([n % 15 / 4 for n in range(60)]), "continuous ratings"),
        (labelled, with_labels(["Question 1", *"ab" * 10]), "line 2 occurs only once"),
        (
            labelled,
            delimited([("text", "topic", "verdict"), *((a, n % 3, b) for n, (a, b) in enumerate(TEXTS))]),
            "column 3 (verdict) holds categories too",
        ),
        (entities, "a B-X\nb I-X\n\nc B-X\nd E-X\n", "mix schemes"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_what_makes_no_sense_is_pointed_out(input_file, caplog, read, content, warning):
    labelled(input_file(with_labels("ab" * 10), "clean.csv"))
    assert not caplog.text
    read(input_file(content, "a.csv" if read is labelled else "a.txt"))
    assert warning in caplog.text


@pytest.mark.parametrize(
    "names",
    [
        ("train.tsv", "validation.tsv", "test.tsv"),
        ("data/train-00000-of-00001.tsv", "data/dev-00000-of-00001.tsv", "data/test-00000-of-00001.tsv"),
        ("Train/a.tsv", "Val/a.tsv", "Test/a.tsv"),
    ],
)
def test_a_folder_or_archive_keeps_the_split_that_its_names_give(write, tmp_path, workspace, names):
    parts = TEXTS[:10], TEXTS[10:16], TEXTS[16:]
    with zipfile.ZipFile(tmp_path / "tests.zip", "w") as archive:
        for name, rows in zip(names, parts, strict=True):
            archive.write(write(delimited(rows, "\t"), f"test set/{name}"), name)
    for train in ("test set", "tests.zip"):
        data = load_task(TaskSettings(name="sentiment", train=tmp_path / train), Tokeniser(None), workspace).task.data
        assert tuple([(s.text, *s.labels) for s in data[split]] for split in ("train", "dev", "test")) == parts


def test_labels_in_a_file_of_their_own_are_refused(write, tmp_path, workspace):
    for name, column in zip(("data/a.txt", "data/b.txt"), zip(*TEXTS, strict=True), strict=True):
        write("\n".join(column), name)
    with pytest.raises(CurriculumError, match=r"b\.txt holds only labels"):
        load_task(TaskSettings(name="sentiment", train=tmp_path / "data"), Tokeniser(None), workspace)


def test_indented_trees(write, workspace):
    path = write("".join(f"(ROOT\n  (S\n    (NP (DT The) (NN {noun}))))\n" for noun in ("cat", "dog", "cow")), "a.ptb")
    task = load_task(TaskSettings(name="pos", train=path), Tokeniser(None), workspace).task
    assert task.data.train[0].labels == ["DT", "NN"]


def test_other_scripts(corpus_of):
    emoji = ["🇹🇷", "🇩🇪", "👍🏽", "👩\u200d👩\u200d👧", "❤️"]
    assert corpus_of("good" + "".join(emoji) + "!").paragraph(0) == ["good", *emoji, "!"]
    assert corpus_of("हिन्दी-भाषी लोग", language="xx").paragraph(0) == ["हिन्दी-भाषी", "लोग"]
    turkish = corpus_of("IŞIK ışık İZ iz", language="tr", lowercase=True, tokenizer="whitespace")
    assert turkish.vocabulary.words == ["iz", "ışık"]
    assert len(Tokeniser("en")("👍🏽")) == 2  # stored models that lack the emoji rule need their own tokens


@pytest.mark.parametrize(
    ("read", "content", "said"),
    [
        (entities, "101 O\n57 B-X\n3 O\n", "numbers where its words should be"),
        (spans, json_lines([{"text": "Ada King sang", "label": [[0, 7, "P"]]}]), "ends lie inside words"),
        (spans, json_lines([{"text": "Ada King", "label": [[0, 70, "P"]]}]), "line 1"),
        (labelled, with_labels(["#N/A", *"ab" * 10]), "line 2"),
        (labelled, with_labels(["-1", *"012" * 10]), "line 2"),
    ],
    ids=range(5),
)
def test_what_cannot_be_a_word_a_span_or_a_label_is_refused(input_file, read, content, said):
    with pytest.raises(CurriculumError, match=said):
        read(input_file(content, "a.csv" if read is labelled else "a.txt"))


def test_offsets_in_utf_16_units_find_their_words(input_file):
    (sentence,) = spans(input_file(json_lines([{"text": "Wow 😀😀 Obama visits", "label": [[9, 14, "P"]]}])))
    assert [sentence.text[start:stop] for start, stop, _ in sentence.spans] == ["Obama"]


def test_an_invisible_character_makes_no_class(input_file):
    found = labelled(input_file(with_labels(["a\u200b", "\ufeffb", *"ab" * 9]), "a.csv"))
    assert {label for _, label in found} == {"a", "b"}
