"""Your own trainer as the learner: a small GPT-2 on bytes, under Hugging Face's `Trainer`.

curriculum task=language_model task.train=SAMPLE corpus.path=POOL learner.custom=examples/language_model.py:learn
"""

import tempfile
from collections.abc import Callable
from typing import Any

import torch
from transformers import GPT2Config, GPT2LMHeadModel, Trainer, TrainingArguments, set_seed

END, CONTEXT = 256, 128


def encoded(text: str) -> list[int]:
    return [*text.encode(), END]


class InOrder(Trainer):
    def _get_train_sampler(self, *_: Any) -> Any:  # Trainer's own would shuffle the curriculum away
        return torch.utils.data.SequentialSampler(self.train_dataset)


def learn(paragraphs: Any, seed: int, lr: float = 3e-3) -> Callable[[list[str]], list[float]]:
    set_seed(seed)
    shape = {"n_positions": CONTEXT, "n_embd": 64, "n_layer": 2, "n_head": 2}
    model = GPT2LMHeadModel(GPT2Config(vocab_size=END + 1, bos_token_id=END, eos_token_id=END, **shape))
    ids = torch.tensor([END, *(each for text in paragraphs.texts() for each in encoded(text))])
    rows = [{"input_ids": row, "labels": row} for row in ids.unfold(0, CONTEXT, CONTEXT)]
    with tempfile.TemporaryDirectory() as folder:
        quiet = {"save_strategy": "no", "report_to": "none", "disable_tqdm": True}
        options = TrainingArguments(folder, num_train_epochs=1, learning_rate=lr, seed=seed, **quiet)
        InOrder(model, options, train_dataset=rows).train()
    model.eval()

    @torch.no_grad()
    def nats(text: str) -> float:
        ids = torch.tensor([END, *encoded(text)], device=model.device)
        windows = (ids[None, start : start + CONTEXT] for start in range(0, len(ids) - 1, CONTEXT - 1))
        return sum(float(model(window, labels=window).loss) * (window.shape[1] - 1) for window in windows)

    return lambda texts: list(map(nats, texts))
