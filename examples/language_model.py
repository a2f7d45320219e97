"""A small causal language model, whose mix of two sources is searched against its loss on held-out text.

The sources are the built-in Wikipedia sample and the news that comes with gensim; the held-out text is other news.
Run it with `python examples/language_model.py`.
"""

import tempfile
import zlib
from collections.abc import Callable, Iterable
from pathlib import Path

import torch
from gensim.test.utils import datapath
from torch import Tensor, nn

import curriculum

WORDS, WIDTH, SPAN, BATCH = 1024, 32, 16, 32


def encoded(tokens: Iterable[str]) -> Tensor:
    return torch.tensor([zlib.crc32(token.lower().encode()) % WORDS for token in tokens])


class LanguageModel(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.words, self.out = nn.Embedding(WORDS, WIDTH), nn.Linear(WIDTH, WORDS)
        self.rnn = nn.GRU(WIDTH, WIDTH, batch_first=True)

    def forward(self, ids: Tensor) -> Tensor:
        """The mean loss of predicting each token of `ids` [texts, tokens] from those before it."""
        logits = self.out(self.rnn(self.words(ids[:, :-1]))[0])
        return nn.functional.cross_entropy(logits.flatten(0, 1), ids[:, 1:].flatten())


def learn(paragraphs: Iterable[list[str]], seed: int) -> LanguageModel:
    torch.manual_seed(seed)
    model, ids = LanguageModel(), encoded(token for paragraph in paragraphs for token in paragraph)
    optimiser = torch.optim.Adam(model.parameters(), lr=0.02)
    for batch in ids.unfold(0, SPAN + 1, SPAN).split(BATCH):
        optimiser.zero_grad()
        model(batch).backward()
        optimiser.step()
    return model


def likelihood(texts: list[Tensor]) -> Callable[[LanguageModel], list[float]]:
    """A score for each text, higher being better, so that the interval can resample the texts."""
    return torch.no_grad()(lambda model: [-float(model(ids[None])) for ids in texts])


def main() -> curriculum.Result:
    news = Path(datapath("lee_background.cor")).read_text(encoding="utf-8").splitlines()
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "news.txt")).write_text("\n".join(news[:260]), encoding="utf-8")
        corpus = curriculum.load_corpus(add=[path], workers=1)
    held_out = [encoded(corpus.tokeniser(text)[:100]) for text in news[260:]]
    return curriculum.run_job(
        corpus=corpus,
        learner=learn,
        task=likelihood(held_out[0::2]),
        test=likelihood(held_out[1::2]),
        plan={"tokens": 20_000},
        search={"name": "tpe", "space": ["sources"], "trials": 3, "confirm_seeds": 4},
        workers=1,
    )


if __name__ == "__main__":
    print(main())
