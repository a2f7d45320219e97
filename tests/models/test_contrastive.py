import numpy as np
import pytest
import torch
import torch.nn.functional as F
from scipy import sparse

from curriculum.models.contrastive.encoder import AnchoredAdagrad, BagEncoder, Batch
from curriculum.models.word2vec.schedules import alpha_decay, plain

TEXTS = sparse.csr_array(sparse.random(8, 30, 0.2, dtype=np.float32, random_state=0))


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
@pytest.mark.parametrize(("schedule", "widths"), [(plain(6), [6]), (plain(6), [2, 6]), (alpha_decay(6, beta=0.5), [6])])
def test_two_steps_are_those_of_dense_autograd(schedule, widths, device):
    start = torch.randn(30, 6, generator=torch.Generator().manual_seed(0))
    rates, weights = torch.linspace(0.1, 0.4, 30), np.array([1, 2, 0.5, 1], np.float32)
    encoder = BagEncoder(start.clone(), 5.0, widths).to(device)
    optimiser = AnchoredAdagrad(encoder, rates.to(device), 0.1, schedule)
    rows, squares = start.clone(), torch.zeros(30)
    for _ in range(2):
        optimiser.step(
            Batch.of(TEXTS, np.array([7, 8, 7, 9]), weights, device), torch.zeros(4, dtype=int, device=device)
        )
        vectors = torch.tensor(TEXTS.toarray()) @ rows.requires_grad_()
        loss = 0
        for k in widths:
            for example, others in enumerate([[0, 1, 3], [0, 1, 2, 3], [1, 2, 3], [0, 1, 2, 3]]):  # 0 and 2 are copies
                logits = 5 * F.cosine_similarity(vectors[example, None, :k], vectors[4:][others, :k])
                loss -= float(weights[example]) * logits.log_softmax(0)[others.index(example)] / 4
        gradient = torch.autograd.grad(loss, rows)[0] * torch.tensor(schedule.rates).float()
        squares += gradient.square().mean(1)
        rows = (rows.detach() - (rates / (squares.sqrt() + 1e-12))[:, None] * gradient).lerp(start, 0.1)
    assert (rows - start).abs().max() > 0.1
    torch.testing.assert_close(encoder.bag.weight.detach().cpu(), rows, atol=1e-4, rtol=0)
