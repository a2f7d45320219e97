import re
from dataclasses import replace

import numpy as np
import pytest

from curriculum import CurriculumError, compute_features, load_corpus
from curriculum.features import norms, prototypicality
from curriculum.features.settings import GROUPS
from curriculum.features.wordnet import WordNet
from curriculum.files.reading import InputFile
from tests.files.saving import tables

SENSES = """cat%1:05:00:: 001 1 9
dog%1:05:00:: 002 1 9
dog%2:38:00:: 009 1 1
hound%1:05:00:: 002 1 1
mouse%1:05:00:: 003 1 1
run%2:38:00:: 004 1 5
"""
RATINGS = [["été-présenté", 4.5], ["null", 2.25], ["NA", 3], ["#", 1]]
LEXICONS = tables(["Word", "Conc.M"], RATINGS)


@pytest.fixture
def lexicons(write):
    for part in ("noun", "verb", "adj", "adv"):
        write("mice mouse\n" * (part == "noun"), f"wordnet/{part}.exc")
    return {
        "wordnet": write(SENSES, "wordnet/index.sense").parent,
        "aoa": write("Word,Nsyll,AoA_Kup_lem\ndog,1,3\nmouse,1,5\nrun,1,4\nCat,2,9\ncat,1,2\n", "aoa.csv"),
        "concreteness": write("dog\t5\nmouse\t4\nrun\t3\n", "concreteness.tsv"),
        "titles": write("page_title\nDog\nDog_runs_(film)\nNew_York\nNew_York,_New_York\nAbsent_dog\n", "titles"),
    }


def test_features_match_a_worked_example(corpus_of, lexicons):
    corpus = corpus_of("Dog runs, mice xyzzy.\nCat cat hound dog\n42!\nNew York, New York\n")
    features = compute_features(
        corpus, [name for name in GROUPS["prototypicality"] if name != "imageability"], **lexicons
    )
    values = features.values
    assert values["age_of_acquisition"] == pytest.approx([(3 + 4 + 5 + 25) / 4, (9 + 2 + 25 + 3) / 4, 25, 25])
    assert values["syllables"] == pytest.approx([2, 9 / 4, 5, 5])
    assert values["concreteness"] == pytest.approx([4, 5, 17 / 4, 17 / 4])
    assert values["conventionalisation"].tolist() == [2, 1, 0, 3]
    # Animals: dog 2, cat 2, hound 1, mouse 1. The synset of dog and hound: 3.
    assert values["supersense_frequency"][:2] == pytest.approx([(2 / 6 + 1 + 1 / 6) / 3, 7 / 24])
    assert values["synset_frequency"][:2] == pytest.approx([(2 / 3 + 1 + 1) / 3, (1 + 1 + 1 / 3 + 2 / 3) / 4])
    assert features.facts["age_of_acquisition"]["coverage"] == pytest.approx(50)


def test_imageability_spreads_from_the_seeds_to_their_neighbours(write, monkeypatch):
    rng, topics = np.random.default_rng(0), [[f"{topic}{letter}" for letter in "abcdefghijklmnop"] for topic in "xy"]
    text = "".join(" ".join(rng.choice(topics[n % 2], 200)) + "\n" for n in range(2000))
    corpus = load_corpus(write(text + "xo xp\nyo yp\n"), tokenizer="whitespace")
    seeds = "".join(f"{word},{rating}\n" for topic, rating in zip(topics, (6, 2), strict=True) for word in topic[:10])
    features = compute_features(corpus, ["imageability"], mrc=write("WORD,IMAG\n" + seeds, "mrc.csv"))
    assert features.values["imageability"][-2] > 0.8 and features.values["imageability"][-1] < 0.2
    assert features.facts["imageability"]["held_out_accuracy"] == 100


def test_a_change_recomputes_just_the_features_that_depend_on_it(write, lexicons, tmp_path, caplog):
    caplog.set_level("INFO", "curriculum")
    names = ["types", "word_lm", "char_lm", "age_of_acquisition", "concreteness"]

    def recomputed(text="dog runs\ncat runs far\n", min_count=1, **options):
        corpus = load_corpus(write(text), min_count=min_count, cache_dir=tmp_path / "cache")
        caplog.clear()
        compute_features(corpus, names, **lexicons | options)
        return set(re.findall(r"Computing (\w+)", caplog.text))

    assert recomputed() == set(names)
    assert recomputed() == recomputed(aoa=write(lexicons["aoa"].read_text(), "moved.csv")) == set()
    assert recomputed(char_lm_order=2) == {"char_lm"}
    assert recomputed(min_count=2) == {"types", "word_lm"}
    lexicons["concreteness"].write_text("dog\t1\n")
    assert recomputed() == {"concreteness"}
    assert recomputed("other text\n") == set(names)


@pytest.mark.parametrize("name", LEXICONS)
def test_a_lexicon_reads_alike_however_saved(input_file, name):
    assert norms.read_norm(input_file(LEXICONS[name], name), norms.CONCRETENESS) == dict(RATINGS)


def test_mrcs_fixed_width_file_is_read_and_a_bad_rating_is_named(input_file):
    lines = "".join(
        f"{'0' * 31}{rating}{'0' * 9}{' ' * 8}{word}|x||\n" for rating, word in (("617", "CAT"), ("000", "OF"))
    )
    assert norms.read_norm(input_file(lines, "mrc2.dct"), norms.IMAGEABILITY) == {"cat": 6.17}
    with pytest.raises(CurriculumError, match="line 3: 'old' is not a number"):
        norms.read_norm(input_file("word,aoa\ncat,3\ndog,old\n"), norms.AGE)


AGES, CONCRETE = {"run": 4.47, "flee": 8.33, "abscond": 13.36}, {"cookie": 5, "spirituality": 1.07}


@pytest.mark.parametrize(
    ("name", "norm", "count", "known"),
    [
        ("AoA_51715_words.csv", norms.AGE, 51_715 - 20, AGES),
        ("AoA_51715_words.csv", norms.SYLLABLES, 51_715, {"abscond": 2}),
        ("AoA_51715_words.xlsx", norms.AGE, 51_715 - 20, AGES),
        ("AoA_ratings_Kuperman_et_al_BRM.xlsx", norms.AGE, 31_124 - 19, AGES),
        ("Concreteness_ratings_Brysbaert_et_al_BRM.txt", norms.CONCRETENESS, 39_954, CONCRETE),
        ("Concreteness_ratings_Brysbaert_et_al_BRM.xlsx", norms.CONCRETENESS, 39_954, CONCRETE),
        ("mrc.csv", norms.IMAGEABILITY, 4828, {}),
        ("tsvetkov2014/imageability.train.labels", norms.IMAGEABILITY, 1143, {}),
        ("tsvetkov2014/imageability.test.labels", norms.IMAGEABILITY, 50, {}),
        ("tsvetkov2014/abstractness.train.labels", norms.IMAGEABILITY, 2333, {}),
        ("tsvetkov2014/abstractness.test.labels", norms.IMAGEABILITY, 49, {}),
    ],
)
def test_real_norms_have_their_published_counts_and_the_papers_values(data, name, norm, count, known):
    ratings = norms.read_norm(InputFile(data / "lexicons" / name), norm)
    assert {word: round(ratings[word], 2) for word in known} == known
    assert len(ratings) == count


def test_dog_ranks_far_above_bumblebee_among_animals(data):
    corpus = load_corpus(data / "corpora/text8-prefix.gz", tokenizer="whitespace")
    words, wordnet = [*corpus.words, "bumblebees"], WordNet(InputFile(data / "lexicons/wordnet-3.0.tar.gz"))
    shares = prototypicality.relative_frequencies(
        words, np.append(corpus.word_counts, 1), wordnet, prototypicality.supersense
    )
    assert wordnet.first_sense("dog").supersense == wordnet.first_sense("bumblebees").supersense == 5  # noun.animal
    assert shares[words.index("dog")] > 10 * shares[-1] > 0


def test_all_21_are_finite_on_odd_paragraphs_and_foreign_text_is_warned_of(data, corpus_of, caplog):
    corpus = corpus_of(
        "Kissa istuu matolla ja nukkuu.\nx\n!!!\nqqq zzz\n\xa0\n7\nKissa nukkuu\n", min_count=2, data_dir=data
    )
    features = compute_features(corpus, "all", workers=1)
    assert len(features.names) == 21 and all(np.isfinite(column).all() for column in features.values.values())
    assert "lexicons are English" in caplog.text
    assert "is not UTF-8" not in caplog.text  # the user did not choose the published norms' encoding


def test_a_title_list_in_the_data_folder_is_read_in_the_given_encoding(corpus_of, write, tmp_path, caplog):
    write("page_title\nČeská_řeč\n".encode("cp1250"), "data/lexicons/enwiki-latest-all-titles-in-ns0")
    corpus = corpus_of("Česká řeč\nother words\n", data_dir=tmp_path / "data")
    corpus = replace(corpus, workspace=replace(corpus.workspace, encoding="cp1250"))  # as in a job with encoding=
    assert compute_features(corpus, ["conventionalisation"], workers=1).values["conventionalisation"].tolist() == [1, 0]
    assert "is not UTF-8" not in caplog.text
