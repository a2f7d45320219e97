import pytest
import torch
import torch.nn.functional as F

from curriculum.models.encoder import EncoderShape, WordEncoder

WORDS = ["a", "Paris", "paris", "2010", "", "antidisestablishmentarianism"]
IDS = torch.tensor([[0, 1, 2, 5], [3, 4, -1, -1]])


def test_characters_are_a_convolution_with_max_pooling_whatever_the_other_words():
    encoder = WordEncoder(2, EncoderShape(filters=5)).eval()
    found = encoder.word_features(torch.zeros(len(WORDS), 2), encoder.spell(WORDS))[:, 2:]
    for word, row in zip(WORDS, found, strict=True):
        letters, kinds = encoder.spell([word])[0, : min(len(word), 18) + 2].T
        characters = (encoder.letters(letters) + encoder.kinds(kinds)).T[None]
        weight = encoder.filters.weight.view(5, 3, -1).transpose(1, 2)
        expected = F.conv1d(characters, weight, encoder.filters.bias).relu().amax(2)[0] if word else torch.zeros(5)
        torch.testing.assert_close(row, expected)
    assert not torch.equal(found[1], found[2])  # case counts


@pytest.mark.parametrize("shape", [EncoderShape(), EncoderShape(filters=5, context=3)])
def test_the_passes_for_training_and_for_use_agree(shape):
    encoder, vectors = WordEncoder(4, shape, dropout=0.5, word_dropout=0.5).eval(), torch.randn(len(WORDS), 4)
    single, double = (
        encoder.to(kind)(encoder.word_features(vectors.to(kind), encoder.spell(WORDS)), IDS)[IDS >= 0]
        for kind in (torch.float32, torch.float64)
    )
    assert single.shape[1] == shape.width(4)
    torch.testing.assert_close(single, double.float())
