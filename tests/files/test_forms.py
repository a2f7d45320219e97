"""Files in the shapes that people publish give the right values, or an error that names the cause."""

import io
import json
import pickle

import numpy as np
import openpyxl
import pandas as pd
import pytest

import curriculum
from curriculum import CurriculumError, TaskSettings, load_vectors
from curriculum.corpus.tokeniser import Tokeniser
from curriculum.features.norms import CONCRETENESS, read_norm
from curriculum.features.own import read_table
from curriculum.files.text import read_lines
from curriculum.plans.own_order import read_order
from curriculum.tasks.loading import load_task
from curriculum.tasks.readers import conll
from curriculum.tasks.readers.labelled import read_labelled_files
from curriculum.tasks.readers.pairs import read_pairs
from curriculum.tasks.readers.schemes import to_spans
from tests.files.saving import delimited, workbook

TEXTS = [
    (f"The film {n} was {word}; truly; {word} .", label)
    for n in range(12)
    for word, label in (("fine", "good"), ("dull", "bad"))
]
TOKENS = [["Ada", "King", "Lee", "sang", ",", "then"], ["in", "Oslo"]]
TAGS = [["B-P", "I-P", "I-P", "O", "O", "O"], ["O", "B-L"]]


def parquet(rows, columns):
    return pd.DataFrame(rows, columns=columns).to_parquet()


def sheets(*tables):
    book, stream = openpyxl.Workbook(), io.BytesIO()
    for rows in tables:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(stream)
    return stream.getvalue()


def rows_of(template, tags=TAGS, between="\n"):
    return between.join(
        "".join(
            template.format(word=word, tag=tag, n=n + 1, s=s + 1, first=f"S{s}" * (not n)) + "\n"
            for n, (word, tag) in enumerate(zip(*pair, strict=True))
        )
        for s, pair in enumerate(zip(TOKENS, tags, strict=True))
    )


def labelled(path, **options):
    return [
        (" ".join(s.words), *s.labels) for s in read_labelled_files([path], TaskSettings(**options), Tokeniser(None))
    ]


@pytest.mark.parametrize(
    ("name", "content"),
    {
        "a.parquet": parquet(TEXTS, ["text", "label"]),
        "array.json": json.dumps([{"Label": b, "Text": a} for a, b in TEXTS], indent=1),
        "sheets.xlsx": sheets([("text", "label"), *TEXTS[:5]], [("text", "label"), *TEXTS[5:]]),
        "semicolons.csv": delimited([("text", "label"), *TEXTS]),
        "questions.csv": delimited([("What did you think of it all?", "And how would you rate it?"), *TEXTS]),
        "at.txt": "".join(f"{a}@{b}\n" for a, b in TEXTS),
        "last.txt": "".join(f"{a} {b}\n" for a, b in TEXTS),
    }.items(),
    ids=lambda value: value[:14] if isinstance(value, str) else "",
)
def test_labelled_texts(input_file, name, content):
    assert labelled(input_file(content, name)) == TEXTS


@pytest.mark.parametrize(
    ("name", "content"),
    {
        "first.txt": rows_of("{tag}\t{word}"),
        "chunks.txt": rows_of("{word} NN {tag} B-NP"),
        "header.tsv": "Our data\nToken\tTag\n" + rows_of("{word}\t{tag}"),
        "bmes.txt": rows_of("{word} {tag}", [["B-P", "M-P", "E-P", "O", "O", "O"], ["O", "S-L"]]),
        "lower.txt": rows_of("{word} {tag}", [["b_P", "i_P", "i_P", "o", "o", "o"], ["o", "b_L"]]),
        "ids.csv": "Sentence #,Word,Tag\n" + rows_of('{first},"{word}",{tag}', between=""),
        "ids.tsv": rows_of("{s}\t{word}\t{tag}", between=""),
        "lists.jsonl": "".join(
            json.dumps({"id": 1, "tokens": a, "ner_tags": b}) + "\n" for a, b in zip(TOKENS, TAGS, strict=True)
        ),
        "lists.parquet": parquet(zip(TAGS, TOKENS, strict=True), ["labels", "words"]),
    }.items(),
    ids=lambda value: value[:14] if isinstance(value, str) else "",
)
def test_entities(input_file, name, content):
    sentences = conll.read_entities(input_file(content, name), TaskSettings())
    assert [s.words for s in sentences] == TOKENS
    assert [to_spans(s.labels) for s in sentences] == [[(0, 3, "P")], [(1, 2, "L")]]


def test_bare_tags_and_tokens_that_are_spaces(input_file):
    (sentence,) = conll.read_entities(input_file("a\tB\n \tO\nb\tB\n\tI\nc\tO\n"), TaskSettings())
    assert sentence.words == ["a", "", "b", "", "c"] and to_spans(sentence.labels) == [(0, 1, ""), (2, 4, "")]


@pytest.mark.parametrize(
    "template", ["{word} {word}x {tag}", "{word} {tag} {word}", "{tag} {word}", "{n} {word} {tag}"]
)
def test_a_lemma_is_not_a_tag(input_file, template):
    tags = [["N", "N", "N", "V", "X", "X"], ["X", "N"]]
    found = conll.read_tags(input_file(rows_of(template, tags)), TaskSettings())
    assert [(s.words, s.labels) for s in found] == list(zip(TOKENS, tags, strict=True))


def test_numbered_pairs_have_one_rating_but_several_raters_are_refused(input_file):
    rows = [f"{n},a{n},b{n},{1.5 * n + 0.5}" for n in range(9)]
    assert [pair.rating for pair in read_pairs(input_file("\n".join(rows)))] == [1.5 * n + 0.5 for n in range(9)]
    with pytest.raises(CurriculumError, match=r"it could be column 3.* or 4.*task.label_column"):
        read_pairs(input_file("\n".join(f"a{n},b{n},{n}.5,{2 * n}.5" for n in range(9))))


@pytest.mark.parametrize("content", ['a,b\n"1,037",0.5\n987,1\n', "a;b\n1.037;0,5\n987;1\n"])
def test_thousands_are_not_decimals(input_file, content):
    assert {name: column.tolist() for name, column in read_table(input_file(content), 2).items()} == {
        "a": [1037, 987],
        "b": [0.5, 1],
    }


def vectors(file):
    return load_vectors(file.path)


def tagged(read):
    return lambda path: read(path, TaskSettings())


@pytest.mark.parametrize(
    ("read", "content", "message"),
    [
        (labelled, "".join(f"{text}\n" for text, _ in TEXTS), "no labels"),
        (labelled, "".join(f"Wort{n} steht am Anfang, oder nicht.\n" for n in range(40)), "no labels"),
        (labelled, "a\tone text\nb\ttwo texts\na\tmore of it\na|b\tboth of them\n", "line 4: 'a|b' is several labels"),
        (
            labelled,
            "".join(f"{n % 2}\t{n % 3}\tsome text {n}\n" for n in range(12)),
            "column 1, .* or 2, .*task.label_column",
        ),
        (tagged(conll.read_entities), "a B-X O\nb I-X B-Y\n", "column 2, .* or 3, .*task.label_column"),
        (tagged(conll.read_entities), '{"tokens": ["a", "b"], "ner_tags": [0, 3]}', "is a number"),
        (tagged(conll.read_tags), "cats NOUN NNS\nsat VERB VBD\n", "column 2, .* or 3, "),
        (read_pairs, "a b 1.5 0.2\nc d 2.5 0.7\n", "column 3, .* or 4, "),
        (lambda path: read_table(path, 2), "a;b\n1,037;2\n987;1\n", "a thousands comma"),
        (vectors, pickle.dumps({"a": np.ones(3)}), "a pickle, which is never opened"),
        (vectors, b"\x93NUMPY\x01\x00", "a NumPy array"),
        (vectors, workbook([["a", 1]]), "a workbook"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_the_true_cause_is_named(input_file, read, content, message):
    with pytest.raises(CurriculumError, match=message):
        read(input_file(content))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("c.parquet", parquet([(1, "a b, c"), (2, None), (3, "d\ne")], ["id", "text"])),
        ("c.csv", 'id,Text\n1,"a b, c"\n2,\n3,"d\ne"\n'),
        ("c.json", json.dumps([{"text": "a b, c"}, {"text": ""}, {"text": "d\ne"}], indent=2)),
        ("c.xlsx", workbook([["id", "text"], [1, "a b, c"], [2], [3, "d\ne"]])),
        (None, ["a b, c", "", "d\ne"]),
        (None, pd.DataFrame({"id": [1, 2, 3], "text": ["a b, c", None, "d\ne"]})),
    ],
    ids=["parquet", "csv", "array", "workbook", "list", "frame"],
)
def test_corpora(write, name, content):
    corpus = curriculum.load_corpus(write(content, name) if name else content, tokenizer="whitespace", min_count=1)
    assert list(map(corpus.text, range(len(corpus)))) == ["a b, c", "d", "e"] and corpus.documents.tolist() == [0, 2, 2]


def test_wiki_text_loses_entities_and_local_file_links(corpus_of):
    extracted = corpus_of('<doc id="1">\nTitle\nR&amp;D &lt; x?a&para=1\n</doc>\n', tokenizer="whitespace")
    assert extracted.text(0) == "R&D < x?a&para=1"
    page = "Ein [[Haus|Heim]] [[Datei:a.xyz|mini|links]][[Bild:b.png|200px]] steht.\n[[Kategorie:Bau]]"
    spaces = '<namespace key="6">Datei</namespace>\n<namespace key="14">Kategorie</namespace>'
    dump = corpus_of(f'<mediawiki xml:lang="de">\n{spaces}\n<page><text>{page}</text></page>\n', tokenizer="whitespace")
    words = {word for number in range(len(dump)) for word in dump.paragraph(number)}
    assert {"Ein", "Heim", "steht."} <= words and not any(part in " ".join(words) for part in (":", "mini"))


def test_segmented_chinese_is_not_split_again(corpus_of):
    assert corpus_of("我们 喜欢 电影\n这 很 好看\n", language="zh").paragraph(0) == ["我们", "喜欢", "电影"]
    assert len(corpus_of("我们喜欢电影\n这个很好看\n", language="zh").paragraph(0)) == 6


@pytest.mark.parametrize(
    ("text", "encoding"), [("Zítra děti přijdou do školy v pět.\nČeská řeč", "cp1250"), ("Привет, как дела", "cp1251")]
)
def test_other_encodings_are_read_with_a_warning(input_file, caplog, text, encoding):
    assert "\n".join(line for _, line in read_lines(input_file(text.encode(encoding)))) == text
    assert "is not UTF-8" in caplog.text


def test_the_encoding_key_overrules(corpus_of):
    assert corpus_of("þú ert".encode("cp861"), encoding="cp861", tokenizer="whitespace").text(0) == "þú ert"
    with pytest.raises(CurriculumError, match="encoding=klingon is not known"):
        corpus_of("a", encoding="klingon")


def test_vector_words_that_are_or_hold_spaces_or_are_cut(write, caplog):
    vectors = load_vectors(write("4 2\n  1.5 2.5\nApollo 11 3.5 4.5\ncafé 1 1\nth".encode() + b"\xc3 2 2\n"))
    assert vectors.words == [" ", "Apollo 11", "café", "th\ufffd"] and "cut inside" in caplog.text


def test_tasks_take_class_folders_lists_and_frames(write, tmp_path, workspace):
    for number, (text, label) in enumerate(TEXTS):
        write(text.replace("; ", ";\n"), f"classes/{label}/{number:02d}.txt")
    held_out = [("a text of its own", "good"), ("and another one", "bad")]
    for data in (tmp_path / "classes", TEXTS, pd.DataFrame(TEXTS, columns=["review", "stars"])):
        task = load_task(
            TaskSettings(name="sentiment", train=data, dev=held_out, test=held_out), Tokeniser(None), workspace
        ).task
        assert sorted((" ".join(s.words), *s.labels) for s in task.data.train) == sorted(TEXTS)
    pairs = list(zip(TOKENS, TAGS, strict=True))
    other = [(["Oslo", "lies"], ["B-LOC", "O"])]
    task = load_task(TaskSettings(name="ner", train=pairs, dev=other, test=other), Tokeniser(None), workspace).task
    assert [(s.words, s.labels) for s in task.data.train] == pairs


def test_a_run_says_what_it_read_and_counts_skipped_rows(job, write, tmp_path):
    rows = [(n, *row) for n, row in enumerate(TEXTS)]
    train = write(delimited([("id", "text", "label"), *rows, (98, "", "good")]) + '99,"broken,good\n', "t.csv")
    test = write('-2\t"=1+1" cata\u2028x\n-2\t=cata x y z\n', "test.tsv")
    dev = write("good\tcata of its own\nbad\tcatb of its own\n", "dev.tsv")
    arguments = "job=train", "task=sentiment", f"task.train={train}", f"task.dev={dev}", f"task.test={test}"
    with pytest.raises(SystemExit, match="line 27: the quoting is broken"):
        job(*arguments)
    read = job(*arguments, "task.skip_bad_rows=true")["inputs"]["task.train"]
    assert (read["form"], read["encoding"], read["skipped_rows"]) == ("a table with commas", "utf-8", 2)
    assert read["columns"] == {"text": "2 (text)", "label": "3 (label)"} and read["left_out"] == ["1 (id)"]
    assert read["labels"] == {"good": 0.5, "bad": 0.5} and read["counts"]["items"] == 24
    assert "'good' 50%" in job.printed.err and "100% of the labels of test are not in train" in job.printed.err
    assert "a table with commas" in (tmp_path / "run/report.html").read_text()
    written = (tmp_path / "run/predictions/test.tsv").read_text().splitlines()
    assert [line.split("\t")[1:] for line in written[1:]] == [["-2", '"""=1+1"" cata x"'], ["-2", "'=cata x y z"]]


def test_doubtful_inputs_get_warnings(input_file, corpus_of, toy_corpus, caplog):
    for act, warning in (
        (lambda: corpus_of("a\nb\nc\n", tokenizer="whitespace"), "one word a line"),
        (lambda: corpus_of("我们都很喜欢这部电影\n", tokenizer="whitespace"), "no spaces between its words"),
        (lambda: read_pairs(input_file("a b 1\nc d 1\n")), "all ratings in column 3 are equal"),
        (lambda: labelled(input_file(sheets(TEXTS, [("notes", "here")]), "a.xlsx")), "and not 'Sheet2'"),
        (lambda: curriculum.compute_features(toy_corpus, ["types"], functions={"entropy": len}), "hides the built-in"),
        (lambda: curriculum.train(toy_corpus, np.arange(len(toy_corpus))), "looks like a permutation"),
    ):
        assert warning not in caplog.text
        act()
        assert warning in caplog.text


def test_a_huge_weight_and_an_out_folder_inside_the_corpus_do_no_harm(job, toy, write, tmp_path):
    corpus = f"corpus.path={write((toy / 'corpus.txt').read_text(), 'texts/a.txt').parent}"
    huge = job("job=train", corpus, "weights={types:1e200}", "embedding.weighted_loss=true", out="texts/run")
    plain = job("job=train", corpus, "weights={types:1}", "embedding.weighted_loss=true")
    assert huge["dev"] == pytest.approx(plain["dev"], abs=0.01) and huge["plan"]["tokens"] == plain["plan"]["tokens"]


def test_ids_are_not_taken_for_a_missing_text_column(input_file):
    path = input_file("id,label\n" + "".join(f"{n},{label}\n" for n, (_, label) in enumerate(TEXTS)), "labels.csv")
    with pytest.raises(CurriculumError, match=r"no column of texts, but only ids"):
        labelled(path)


def test_a_json_array_is_read_under_the_name_of_json_lines(input_file):
    records = [{"text": text, "label": label} for text, label in TEXTS]
    assert labelled(input_file(json.dumps(records, indent=1), "labels.jsonl")) == TEXTS


@pytest.mark.parametrize(("last", "word"), [("Total,12", {}), ("total,2.5", {"total": 2.5})])
def test_a_row_of_totals_is_not_a_rated_word(input_file, last, word):
    path = input_file(f"word,concreteness\nant,5\nbee,4\nidea,3\n{last}\n", "norm.csv")
    assert read_norm(path, CONCRETENESS) == {"ant": 5, "bee": 4, "idea": 3} | word


def test_a_column_of_remarks_is_left_out_of_an_order_and_named_in_a_table_of_features(input_file):
    path = input_file("remark,score,paragraph\nfine,0.5,3\nodd,0.25,1\nfine,2,2\n", "table.csv")
    assert read_order(path, 3).tolist() == [0.25, 2, 0.5]
    with pytest.raises(CurriculumError, match=r"column 1 \(remark\) holds no numbers"):
        read_table(path, 3)
    with pytest.raises(CurriculumError, match=r"column 2 \(ease\) could be paragraph or score"):
        read_order(input_file("paragraph,ease\n1,0.5\n2,0.25\n3,2\n", "ease.csv"), 3)
