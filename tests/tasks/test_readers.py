import json
from functools import partial

import pytest

from curriculum import CurriculumError, TaskSettings
from curriculum.corpus.tokeniser import Tokeniser
from curriculum.files.listing import listing_of
from curriculum.files.reading import InputFile
from curriculum.tasks.readers import brackets, conll
from curriculum.tasks.readers.labelled import read_labelled_files
from curriculum.tasks.readers.pairs import read_pairs
from tests.files.saving import SAVINGS, delimited, tables

entities, tags, trees = (
    partial(read, settings=TaskSettings()) for read in (conll.read_entities, conll.read_tags, conll.read_dependencies)
)
ROWS = [['un "café", déjà', "pos"], ["null", "NA"], ["# très bon", "pos"], ["fermé; trop tôt", "neg"], ["NA", "neg"]]
LABELLED = tables(["text", "label"], ROWS) | {
    "headless.tsv": delimited([row[::-1] for row in ROWS], "\t"),
    "extra columns.csv": delimited([["id", "Sentiment", "Review"], *([n, b, a] for n, (a, b) in enumerate(ROWS))]),
    "lines.jsonl": "".join(json.dumps({"label": label, "text": text}) + "\n" for text, label in ROWS),
    "leading.txt": "".join(f"{label} {text}\n" for text, label in ROWS),
    "fasttext.txt": "".join(f"__label__{label} {text}\n" for text, label in ROWS),
}
PAIRS = [("café", "thé", 7.5), ("null", "NA", 1.25), ("#", "été", 3.0)]
PAIR_FILES = tables(["word1", "word2", "score"], PAIRS) | {"spaces.txt": delimited(PAIRS, " ")}
CONLLU = "# text = a\n1\tcafé\t_\tNOUN\tNN\t_\t2\tnsubj\t_\t_\n2\tfermé\t_\tVERB\tVB\t_\t0\troot\t_\t_\n\n"


def labelled(path, **options):
    return read_labelled_files([path], TaskSettings(**options), Tokeniser(None))


@pytest.mark.parametrize("name", LABELLED)
def test_labelled_sentences_read_alike_however_saved(input_file, name):
    assert [[" ".join(s.words), *s.labels] for s in labelled(input_file(LABELLED[name], name))] == ROWS


@pytest.mark.parametrize("columns", [("Avis", "NOTE"), (3, 1)])
def test_columns_are_chosen_by_name_or_position(input_file, columns):
    path = input_file("note;genre;avis\n1;a;très bon\n0;b;nul\n1;a;bien\n", "avis.csv")
    sentences = labelled(path, text_column=columns[0], label_column=columns[1])
    assert [(s.words[0], *s.labels) for s in sentences] == [("très", "1"), ("nul", "0"), ("bien", "1")]


@pytest.mark.parametrize("name", PAIR_FILES)
def test_pairs_read_alike_however_saved(input_file, name):
    assert read_pairs(input_file(PAIR_FILES[name], name)) == PAIRS


@pytest.mark.parametrize("saving", SAVINGS)
@pytest.mark.parametrize("separator", [" ", "\t", ";", ","])
def test_columns_read_alike_however_saved(input_file, saving, separator):
    rows = [["#", "O"], ["été-présenté", "B-X"], [], [], ["null", "O"], [",", "O"], ["#été", "I-X"]]
    sentences = entities(input_file(SAVINGS[saving](delimited(rows, separator))))
    assert [(s.words, s.labels) for s in sentences] == [
        (["#", "été-présenté"], ["O", "B-X"]),
        (["null", ",", "#été"], ["O", "O", "I-X"]),
    ]


@pytest.mark.parametrize("saving", SAVINGS)
def test_conllu_reads_alike_however_saved_and_is_written_back(input_file, saving):
    (sentence,) = trees(input_file(SAVINGS[saving](CONLLU)))
    assert (sentence.words, sentence.heads, sentence.labels) == (["café", "fermé"], [1, -1], ["nsubj", "root"])
    assert sentence.rewritten(["2", "nsubj", "0", "root"]) == CONLLU


def test_penn_trees_lose_their_traces(input_file):
    (sentence,) = brackets.read_tagged_trees(input_file("( (S (NP (-NONE- *))\n (VP (VB Go) (RB home))) )\n"))
    assert (sentence.words, sentence.labels) == (["Go", "home"], ["VB", "RB"])
    assert sentence.rewritten("AB") == "((S (NP (-NONE- *)) (VP (A Go) (B home))))\n"


@pytest.mark.parametrize(
    ("read", "content", "message"),
    [
        (entities, "a O\nb O\nc O extra\n", "line 3: expected 2 columns"),
        (entities, "a O\nb O\nc PERSON\n", "line 3: the tag 'PERSON' is in no known scheme"),
        (trees, CONLLU.replace("\t0\t", "\t1\t"), "line 2: .*cycle"),
        (trees, CONLLU.replace("\t2\tn", "\t3\tn"), "line 2: the head '3' is out of range"),
        (trees, CONLLU.replace("\t2\tn", "\t0\tn"), "line 3: .*second root"),
        (brackets.read_tagged_trees, "(A a)\n(S (A a)\n", "line 2: .*never closed"),
        (labelled, "text,label\ngood,1\nbad,\nfine,1\n", "line 3: the label is empty"),
        (labelled, "text,label\ngood,1\nbad, very,0\nfine,1\n", "line 3: expected 2 cells"),
        (labelled, 'text,label\ngood,1\n"bad,0\nfine,1\n', "line 3: the quoting is broken"),
        (read_pairs, "a,b,1.5\nc,d,high\ne,f,2.5\n", "line 2: expected two words and a rating"),
        (read_pairs, "a,b,1,5\nc,d,2,5\n", "decimal comma"),
    ],
)
def test_a_fault_is_reported_with_file_and_line(input_file, read, content, message):
    with pytest.raises(CurriculumError, match=f"file.txt.*{message}"):
        read(input_file(content))


upos = partial(conll.read_tags, settings=TaskSettings(name="pos", tags="upos"))
REAL = [
    ([entities], "ner/conll2003/*", [(3250, 51_362), (3453, 46_435), (14_041, 203_621)]),
    ([entities], "ner/wnut17/*", [(1009, 15_733), (1287, 23_394), (3394, 62_730)]),
    ([entities], "ner/wikigold/*", [(1696, 39_007)]),
    ([entities], "ner/uner-en-ewt/*", [(2001, 25_149), (2077, 25_097)]),
    ([trees, tags], "treebanks/en-ewt-v1.1/*", [(2002, 25_148), (2077, 25_096)]),
    ([trees], "treebanks/en-ewt-r1.3/*", [(2002, 25_148), (2077, 25_096), (12_543, 204_586)]),
    ([trees], "treebanks/en-ewt-r2.16/*", [(2001, 25_147), (2077, 25_094), (12_544, 204_577)]),
    ([trees, upos], "treebanks/fr-partut-r2.16/*", [(107, 1870), (110, 2603), (803, 24_103)]),
    ([trees, upos], "treebanks/fi-pud-r2.16/*", [(1000, 15_813)]),
]


@pytest.mark.parametrize(("readers", "pattern", "counts"), REAL, ids=[case[1] for case in REAL])
def test_real_columns_load_with_their_published_counts(data, readers, pattern, counts):
    for read in readers:
        files = map(read, map(InputFile, listing_of(f"{data}/{pattern}").files))
        assert [(len(file), sum(len(sentence.words) for sentence in file)) for file in files] == counts


def test_the_penn_sample_has_the_same_words_as_trees_and_as_dependencies(data):
    folder = data / "treebanks/ptb-sample"
    parsed = [s for path in listing_of(f"{folder}/dependency_treebank.zip/*.dp").files for s in trees(InputFile(path))]
    tagged = [
        s
        for path in listing_of(f"{folder}/treebank.zip/*.mrg").files
        for s in brackets.read_tagged_trees(InputFile(path))
    ]
    assert (len(parsed), sum(len(sentence.words) for sentence in parsed)) == (3914, 94_084)
    assert [sentence.words for sentence in tagged] == [sentence.words for sentence in parsed]


@pytest.mark.parametrize("pattern", ["sst2/*", "trainDevTestTrees_PTB.zip"])
def test_real_sentiment_files_load_with_their_published_counts(data, pattern):
    files = [labelled(InputFile(path)) for path in listing_of(f"{data}/sentiment/{pattern}").files]
    counts = [(len(file), sum(s.labels[0] in ("1", "positive") for s in file)) for file in files]
    assert counts == [(872, 444), (1821, 909), (6920, 3610)]


def test_real_pairs_load_with_their_published_counts_and_agree_across_layouts(data):
    folder = data / "similarity"
    plain = {path.stem[3:]: read_pairs(InputFile(path)) for path in listing_of(f"{folder}/three-column").files}
    assert [len(pairs) for pairs in plain.values()] == [3000, 287, 771, 2034, 999, 353, 252, 203]
    for name, twin in {
        "wordsim353/combined.csv": "WS-353-ALL",
        "wordsim353/combined.tab": "WS-353-ALL",
        "SimLex-999.zip/SimLex-999/SimLex-999.txt": "SIMLEX-999",
        "MEN_dataset_natural_form_full": "MEN-TR-3k",
        "rw.txt": "RW-STANFORD",
    }.items():
        assert sorted(pair.rating for pair in read_pairs(InputFile(folder / name))) == sorted(
            pair.rating for pair in plain[twin]
        )


@pytest.mark.parametrize("header", ["", "word1,word2,score\n"])
@pytest.mark.parametrize("rating", ["NaN", "n/a", "#DIV/0!", "about 1.5"])
def test_a_first_pair_with_a_bad_rating_is_not_taken_as_a_header(input_file, header, rating):
    with pytest.raises(CurriculumError, match=f"line {1 + bool(header)}: expected two words and a rating"):
        read_pairs(input_file(f"{header}old,new,{rating}\na,b,1.5\nc,d,2.5\ne,f,3.5\n", "pairs.csv"))


def test_a_missing_label_from_pandas_is_not_a_class(input_file):
    with pytest.raises(CurriculumError, match="line 1: the label is empty"):
        read_labelled_files([input_file('{"text": "a", "label": NaN}\n', "a.jsonl")], TaskSettings(), Tokeniser(None))
