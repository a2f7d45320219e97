"""What a study's results depend on, as flat names and values with file contents in the place of paths."""

from collections.abc import Mapping
from dataclasses import asdict

from curriculum.cache import fingerprint
from curriculum.corpus.corpus import Corpus
from curriculum.features.matrix import Features
from curriculum.training import train
from curriculum.training.settings import EmbeddingSettings

Identity = dict[str, object]


def named(prefix: str, values: Mapping[str, object]) -> Identity:
    return {prefix + name: value for name, value in values.items()}


def training_identity(corpus: Corpus, embedding: EmbeddingSettings) -> Identity:
    settings = asdict(embedding)
    return {
        "corpus (contents)": fingerprint([checksum for _, checksum in corpus.checksums]),
        "corpus (tokens and vocabulary)": corpus.key,
        "trainer version": train.VERSION,
        "device": settings.pop("device"),
        **named("dimensions.", settings.pop("dimensions")),
        **named("embedding.", settings),
    }


def features_identity(features: Features) -> Identity:
    return {"features": features.names} | {
        f"feature {name} (values)": fingerprint(v) for name, v in features.values.items()
    }
