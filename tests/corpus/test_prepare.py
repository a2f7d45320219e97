import gzip
import itertools
import json
import pickle
import re
import unicodedata

import pytest
import spacy
from hypothesis import given
from hypothesis import strategies as st

import curriculum
from curriculum import CurriculumError
from curriculum.corpus import chunking, prepare, sources, tokeniser
from curriculum.corpus.tokeniser import Tokeniser
from curriculum.runtime.workers import Pool
from tests.files.saving import SAVINGS

TEXT = 'He said, "Don\'t go." She left (in 1984)!\n\nA well-known café.\n'


def tokens(corpus):
    return [corpus.paragraph(number) for number in range(len(corpus))]


def test_raw_text_is_tokenised_with_hyphenated_words_whole(corpus_of):
    corpus = corpus_of(TEXT)
    assert [" ".join(words) for words in tokens(corpus)] == [
        'He said , " Do n\'t go . " She left ( in 1984 ) !',
        "A well-known café .",
    ]
    assert corpus.sentence_starts.tolist() == [0, 9, 16]
    assert corpus.text(1) == "A well-known café."


def test_real_text_gets_spacys_own_tokens_on_any_number_of_workers(data, tmp_path, monkeypatch):
    monkeypatch.setattr(prepare, "_CHUNKS_PER_JOB", 2000)
    monkeypatch.setattr(prepare, "_FEW_TOKENS", 0)
    monkeypatch.setattr(prepare, "_BLOCK", 5000)
    monkeypatch.setattr(sources, "_BATCH_CHARACTERS", 9000)
    path, peer = data / "corpora/formats/wiki_00.gz", spacy.blank("en")
    one, two = (
        curriculum.load_corpus(path, hyphens="split", max_tokens=40_000, workers=n, cache_dir=tmp_path / str(n))
        for n in (1, 2)
    )
    assert tokens(one) == tokens(two) and 39_000 < len(one.tokens) <= 40_000
    expected = [[token.text for token in peer(" ".join(one.text(n).split()))] for n in range(len(one))]
    assert tokens(one) == expected


@pytest.mark.parametrize(
    ("lines", "options", "expected"),
    [(10, {}, 1), (100, {}, 2), (100, {"max_tokens": 20}, 1), (10, {"language": "fr"}, 2)],
)
def test_a_little_english_starts_no_workers(corpus_of, monkeypatch, tmp_path, lines, options, expected):
    started = []
    monkeypatch.setattr(prepare, "_FEW_TOKENS", 50)
    monkeypatch.setattr(prepare, "Pool", lambda workers, hidden: started.append(workers) or Pool(1))
    corpus_of("some more text\n" * lines, workers=2, cache_dir=tmp_path / "cache", **options)
    assert started == [expected]


def test_plain_words_and_spacys_exceptions_get_its_tokens_before_any_mark():
    peer, ours = spacy.blank("en").tokenizer, Tokeniser("en", keep_hyphens=False)
    words = [word for word in (*peer.rules, "word", "Word", "WORD", "a", "I", "mAh", "www", "km") if word.strip()]
    chunks = [word + mark for word in words for mark in ("", *',.;:)"')]
    assert [ours.tokens(chunk) for chunk in chunks] == [[token.text for token in peer(chunk)] for chunk in chunks]


@pytest.mark.parametrize("keep_hyphens", [False, True])
def test_the_short_cut_for_english_gives_what_spacy_would(monkeypatch, keep_hyphens):
    words = [
        "a",
        "A",
        "AB",
        "aB",
        "é",
        "ÉÀ",
        "Mr",
        "it",
        "8",
        "0.0",
        "1,000",
        "1990–91",
        "a-b",
        "A-B",
        "3-d",
        "1.2.3.4",
    ]
    parts = ["", "(", '"', '("'], words, ["", "'s"], *[["", *',.;:)"']] * 2, ["", ".", ")"]
    chunks, ours = list(set(map("".join, itertools.product(*parts)))), Tokeniser("en", keep_hyphens)
    short = list(map(ours.tokens, chunks))
    assert sum(bool(tokeniser.plain_tokens(chunk, (), keep_hyphens=keep_hyphens)) for chunk in chunks) > 5000
    monkeypatch.setattr(tokeniser, "plain_tokens", lambda *_, **__: None)
    assert short == list(map(ours.tokens, chunks))


SPACES = [char for char in map(chr, range(0x3001)) if char.isspace()]


@given(st.lists(st.text(["a", "b", "é", "\u200b", "\u180e", *SPACES], min_size=1), min_size=1), st.booleans())
def test_arrow_splits_texts_into_the_chunks_that_python_would(texts, has_language):
    ours = Tokeniser("en" if has_language else None)
    chunks, ids, lengths = chunking.chunked(texts, ours)
    expected = [chunk for text in texts for chunk in ours.chunks(text)]
    assert [chunks[number] for number in ids] == expected and chunks == list(dict.fromkeys(expected))
    assert lengths.tolist() == [len(ours.chunks(text)) for text in texts]


@pytest.mark.parametrize("saving", SAVINGS)
@pytest.mark.parametrize("name", ["corpus.txt", "corpus.jsonl"])
def test_any_saving_gives_the_same_corpus(corpus_of, saving, name):
    lines = ["Le café était fermé", "null NA # déjà"]
    saved = (
        lines if name.endswith("txt") else [json.dumps({"id": 1, "Text": line}, ensure_ascii=False) for line in lines]
    )
    corpus = corpus_of(SAVINGS[saving]("\n\n".join(saved) + "\n"), name, tokenizer="whitespace")
    assert tokens(corpus) == [line.split() for line in lines]
    assert unicodedata.normalize("NFC", corpus.text(0)) == lines[0]


def test_the_vocabulary_folds_digits_and_rare_words_without_reading_the_text_again(write, monkeypatch):
    path = write("The the 19 84 rare\nthe The x1 x2\n")
    cased = curriculum.load_corpus(path, tokenizer="whitespace", min_count=2).vocabulary
    assert dict(zip(cased.words, cased.counts, strict=True)) == {"DGDG": 2, "The": 2, "the": 2, "xDG": 2, "UNK": 1}
    monkeypatch.setattr(prepare, "paragraph_batches", None)
    lower = curriculum.load_corpus(path, tokenizer="whitespace", min_count=2, lowercase=True, digits="keep").vocabulary
    assert dict(zip(lower.words, lower.counts, strict=True)) == {"UNK": 5, "the": 4}


def test_changed_text_is_read_again(corpus_of):
    assert [tokens(corpus_of(text, tokenizer="whitespace")) for text in ("a b", "c d")] == [[["a", "b"]], [["c", "d"]]]


def test_a_corpus_crosses_processes_as_its_paths(toy_corpus):
    before = tokens(toy_corpus)
    assert len(pickle.dumps(toy_corpus)) < 3000 and tokens(pickle.loads(pickle.dumps(toy_corpus))) == before


def test_the_samples_presets_do_not_leak_into_own_text(write):
    own = curriculum.load_corpus(write("Word " * 10), tokenizer="whitespace")
    assert (own.vocabulary.words, own.min_count, own.is_sample) == (["Word"], 10, False)


@pytest.mark.parametrize(
    ("name", "paragraphs", "words"),
    [("text8-prefix.gz", 2140, 2_139_748), ("formats/wikitext-2-valid.txt.gz", 2461, 213_886)],
)
def test_real_corpora_lose_no_word(data, name, paragraphs, words):
    corpus = curriculum.load_corpus(data / "corpora" / name, tokenizer="whitespace")
    assert (len(corpus), len(corpus.tokens)) == (paragraphs, words)


def test_wiki_formats_lose_their_markup(data):
    extracted, dump = (
        curriculum.load_corpus(data / "corpora/formats" / name, tokenizer="whitespace")
        for name in ("wiki_00.gz", "enwiki-pages-articles-shortened.xml.bz2")
    )
    tags = re.findall(rb"<doc .*\n.*|</doc>", gzip.decompress((data / "corpora/formats/wiki_00.gz").read_bytes()))
    assert len(extracted.tokens) == 161_118 - len(b" ".join(tags).split())
    for corpus in (extracted, dump):
        text = "\n".join(map(corpus.text, range(len(corpus))))
        assert "Anarchism is a political philosophy" in text
        assert not any(markup in text for markup in ("<doc", "<page>", "#REDIRECT", "{{cite"))


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (" \n\n", {}, r"corpus\.txt is empty"),
        (gzip.compress(b"", mtime=0), {}, r"corpus\.txt is empty"),
        ("a b", {"min_count": 5}, "min_count=5 leaves no words"),
        ("a b c", {"max_tokens": 2}, "max_tokens=2"),
        ("a b", {"language": "klingon"}, "language=klingon"),
        ('{"body": "a"}', {}, "line 1.*text_field"),
        ('{"text": "a"}\n{"text"', {}, "line 2.*JSON"),
    ],
)
def test_bad_input_is_named(corpus_of, content, options, message):
    with pytest.raises(CurriculumError, match=message):
        corpus_of(content, **options)
