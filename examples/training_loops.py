"""A plan in three training loops: a plain `DataLoader`, Hugging Face's `Trainer`, and Lightning.

Each function trains `model`, whose output is a dict with its `loss`, on `dataset`, which has an item for each line of
the corpus. `sampler` makes a `PlanSampler`, as `functools.partial(curriculum.PlanSampler, corpus, order, plan)` does.
They run alone, or under `torchrun`.
"""

from collections.abc import Callable
from typing import Any

import torch
import torch.distributed as distributed
from torch import nn
from torch.utils.data import DataLoader

from curriculum import PlanSampler

Sampler = Callable[..., PlanSampler]
BATCH = 4


def plain(model: nn.Module, dataset: Any, sampler: Sampler, epochs: int) -> None:
    if distributed.is_initialized():
        positions = sampler(rank=distributed.get_rank(), world_size=distributed.get_world_size())
        model = nn.parallel.DistributedDataParallel(model)
    else:
        positions = sampler()
    optimiser = torch.optim.AdamW(model.parameters())
    for epoch in range(epochs):
        positions.set_epoch(epoch)
        for batch in DataLoader(dataset, BATCH, sampler=positions):
            optimiser.zero_grad()
            model(**batch)["loss"].backward()
            optimiser.step()


def with_trainer(model: nn.Module, dataset: Any, sampler: Sampler, epochs: int, **arguments: Any) -> None:
    from transformers import Trainer, TrainingArguments

    class PlannedTrainer(Trainer):
        def _get_train_sampler(self, *_: Any) -> PlanSampler:
            # Without ranks, since accelerate deals the batches out. All the passes are one of Trainer's epochs,
            # since on several ranks accelerate does not pass `set_epoch` on to an epoch that it resumes.
            return sampler(epochs=epochs)

    options = TrainingArguments(num_train_epochs=1, per_device_train_batch_size=BATCH, **arguments)
    PlannedTrainer(model, options, train_dataset=dataset).train()


def with_lightning(model: nn.Module, dataset: Any, sampler: Sampler, epochs: int, **arguments: Any) -> None:
    import lightning

    class Planned(lightning.LightningModule):
        def __init__(self) -> None:
            super().__init__()
            self.model = model

        def train_dataloader(self) -> DataLoader[Any]:
            positions = sampler(rank=self.global_rank, world_size=self.trainer.world_size)
            return DataLoader(dataset, BATCH, sampler=positions)  # Lightning calls `set_epoch`

        def training_step(self, batch: dict[str, Any]) -> Any:
            return self.model(**batch)["loss"]

        def configure_optimizers(self) -> torch.optim.Optimizer:
            return torch.optim.AdamW(self.parameters())

    lightning.Trainer(max_epochs=epochs, **arguments).fit(Planned())
