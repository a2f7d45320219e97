import numpy as np
import pytest
import spacy

import curriculum

TEXT = "The p53 gene and CD4 cells of 2010 , the well-known p21 in 1990-2000 .\n" * 4 + "A rarity .\n"
OPTIONS = {"task": "none", "workers": 1}


@pytest.mark.parametrize("lowercase", [False, True])
@pytest.mark.parametrize("from_run", [False, True])
def test_every_form_of_the_corpus_finds_its_row_in_spacy(write, tmp_path, lowercase, from_run):
    source = {"corpus": {"path": write(TEXT), "min_count": 2, "lowercase": lowercase}, "embedding": {"dim": 8}}
    if from_run:
        curriculum.run_job("train", **source, **OPTIONS, out=tmp_path / "run")
        source = {"vectors": tmp_path / "run"}
    result = curriculum.run_job("export", **source, **OPTIONS, export={"format": "spacy"}, out=tmp_path / "out")
    pipeline, line = spacy.load(tmp_path / "out/spacy"), TEXT.splitlines()[0]
    tokens = pipeline(line)
    assert [token.text for token in tokens] == result.vectors.tokeniser(line)
    np.testing.assert_array_equal([token.vector for token in tokens], result.vectors.embed(t.text for t in tokens))
    assert all(token.vector.any() for token in tokens)
    assert not pipeline("rarity")[0].has_vector and "has no vector there" in " ".join(result.page.summary)


def test_what_other_programs_will_not_find_is_pointed_out(corpus_of, caplog):
    vectors = curriculum.train(corpus_of(TEXT, digits="fold"), embedding=curriculum.EmbeddingSettings(dim=8))
    curriculum.run_job("export", vectors=vectors, **OPTIONS)
    assert "Each digit is stored as DG" in caplog.text
    curriculum.run_job("export", vectors=vectors, **OPTIONS, export={"format": "spacy"})
    assert "spaCy will find only the stored forms" in caplog.text
