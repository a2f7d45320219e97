"""Folders, shards and tables as they are exported."""

import gzip
import json

import pyarrow as pa
import pytest

import curriculum
from curriculum import CurriculumError, TaskSettings
from curriculum.corpus.tokeniser import Tokeniser
from curriculum.files.listing import data_files
from curriculum.files.reading import InputFile
from curriculum.tasks.readers.conll import read_entities
from curriculum.tasks.readers.labelled import read_labelled_files
from tests.tasks.test_full_classifier import NOISE, WORDS, evaluated

RECORDS = "".join(json.dumps({"id": n, "text": f"text number {n}"}) + "\n" for n in range(3))
TEXTS = [f"text number {n}" for n in range(3)]
ROWS = [(f"the {WORDS[n]} is {WORDS[n + 100]}", "ab"[n % 2] * 3) for n in range(40)]


def texts(path, **options):
    corpus = curriculum.load_corpus(path, tokenizer="whitespace", min_count=1, workers=1, **options)
    return list(map(corpus.text, range(len(corpus))))


def labelled(path):
    sentences = read_labelled_files([InputFile(path)], TaskSettings(name="classification"), Tokeniser(None))
    return [(each.text, *each.labels) for each in sentences]


def test_only_a_folders_data_is_listed_under_any_compression(write, tmp_path):
    for name in ("README.md", "LICENSE", "_SUCCESS", ".cache/x.jsonl", "dataset_info.json"):
        write("not data", f"set/{name}")
    write(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "set/logo.png")
    write(gzip.compress(RECORDS.encode()), "set/a.jsonl.gz")
    write(pa.compress(RECORDS.encode(), "zstd", asbytes=True), "set/b.jsonl.zst")
    assert texts(tmp_path / "set") == TEXTS * 2 and len(data_files(str(tmp_path / "set")).passed_over) == 6


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("b.csv", "text\nhello\n", r"several formats.*a\.jsonl.*b\.csv"),
        ("b.jsonl", '{"id": 1, "quality": 0.5}\n', "several sets of fields"),
        ("b.jsonl", f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 9\n", "LFS"),
    ],
)
def test_a_folder_with_two_readings_or_a_missing_shard_is_refused(write, name, content, said):
    write(RECORDS, "set/a.jsonl")
    with pytest.raises(CurriculumError, match=said):
        texts(write(content, f"set/{name}").parent)


def test_an_odd_record_is_kept_and_a_broken_one_is_skipped_only_if_asked(write):
    path = write(RECORDS + '{"text": "a\\u0000b \\ud83d"}\n{"text": "cut\n', "a.jsonl")
    assert texts(path, skip_bad_rows=True) == [*TEXTS, "a b \ufffd"]
    with pytest.raises(CurriculumError, match="line 5"):
        texts(path)


def test_sources_have_their_given_names_or_their_folders(write, tmp_path):
    main, *others = (write(RECORDS, f"{name}/part-0.jsonl") for name in ("web", "news", "code"))
    assert list(
        curriculum.load_corpus(f"{main.parent}/*.jsonl", add=[f"{others[0].parent}/*.jsonl"], min_count=1).sources
    ) == ["web", "news"]
    assert list(curriculum.load_corpus(main.parent, add={"mine": others[1]}, min_count=1).sources) == ["web", "mine"]


@pytest.mark.parametrize(
    "content",
    [
        "Our survey, second round\nTyped in May, checked in June\nRemark,Mood\n{rows}",
        "text,intent,\n{first},see the other sheet\n{rest}",
    ],
)
def test_notes_and_remarks_are_no_data(write, content):
    lines = list(map(",".join, ROWS))
    assert (
        labelled(write(content.format(rows="\n".join(lines), first=lines[0], rest="\n".join(lines[1:])), "a.csv"))
        == ROWS
    )


@pytest.mark.parametrize(
    ("name", "head", "line", "said"),
    [
        ("nlu.md", "## intent:greet\n", "- {0}\n", "Markdown or YAML"),
        ("a.arff", "@relation x\n@attribute text string\n@data\n", "'{0}',{1}\n", "ARFF"),
        ("a.csv", "text,label\nsome text,-1\n", "{0},{1}\n", "has no label"),
        ("a.tsv", "Target\tTweet\tStance\n", "t{2}\t{0}\t{1}\n", r"Target.*Stance"),
    ],
)
def test_what_is_no_table_of_classes_is_refused_by_its_cause(write, name, head, line, said):
    with pytest.raises(CurriculumError, match=said):
        labelled(write(head + "".join(line.format(*row, n % 3) for n, row in enumerate(ROWS)), name))


def test_tags_may_be_lists_that_python_printed(input_file):
    file = input_file("tokens,tags\n" + """"['Ada', ',', ""it's""]","['B-PER', 'O', 'O']"\n""" * 3, "a.csv")
    first, *_ = read_entities(file, TaskSettings(name="ner"))
    assert (first.words, first.labels) == (
        ["Ada", ",", "it's"],
        ["B-PER", "O", "O"],
    )


def test_vectors_without_words_are_refused(write):
    with pytest.raises(CurriculumError, match="only numbers"):
        curriculum.load_vectors(write("0.5\t0.25\t1.5\n-0.5\t0.75\t2.5\n", "tensor.tsv"))


def test_subject_and_body_are_both_read_and_pandas_floats_are_whole_numbers(tmp_path):
    def rows(start, ending):
        return [
            {"subject": f"about {WORDS[n % 2]}", "body": " ".join(WORDS[n : n + 2]), "label": f"{n % 2}{ending}"}
            for n in range(start, start + 200, 3)
        ]

    assert evaluated(NOISE, tmp_path, train=rows(10, ""), test=rows(300, ".0")).fields["test"] == 100
    assert curriculum.run_job("evaluate", model=tmp_path, task={"test": rows(350, "")}).fields["test"] == 100
    with pytest.raises(CurriculumError, match="longer than the limit"):
        curriculum.load_model(tmp_path).predict(["word " * 300_000])
