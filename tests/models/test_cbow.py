import numpy as np
import pytest
import torch
from scipy.special import expit

from curriculum.models.word2vec import schedules
from curriculum.models.word2vec.cbow import CBOW
from curriculum.models.word2vec.sampling import Batch


def filled(schedule=None):
    model = CBOW(8, 6, schedule=schedule)
    for seed, matrix in enumerate(model.parameters()):
        matrix.data[:] = torch.randn(8, 6, generator=torch.Generator().manual_seed(seed))
    return model


def test_start_is_word2vecs():
    model = CBOW(1000, 10)
    assert 0.049 < model.inputs.abs().max() <= 0.05
    assert not model.outputs.any()


def test_step_is_word2vecs_update_worked_by_hand():
    model = filled()
    inputs, outputs = (matrix.detach().numpy().copy() for matrix in model.parameters())
    model.step(Batch(torch.tensor([[1, 2, 2, -1]]), torch.tensor([3]), torch.tensor([[4, 3, 4]])), 0.1)
    hidden = (inputs[1] + 2 * inputs[2]) / 3
    right, wrong = 0.1 * (1 - expit(hidden @ outputs[3])), -0.1 * expit(hidden @ outputs[4])
    error = right * outputs[3] + 2 * wrong * outputs[4]  # not divided among the context words
    inputs[1] += error
    inputs[2] += 2 * error
    outputs[3] += right * hidden
    outputs[4] += 2 * wrong * hidden
    np.testing.assert_allclose(model.inputs.detach(), inputs, atol=1e-6)
    np.testing.assert_allclose(model.outputs.detach(), outputs, atol=1e-6)


@pytest.mark.parametrize("schedule", [schedules.plain, schedules.nested_dropout, schedules.alpha_decay])
def test_a_batch_with_shared_negatives_sums_its_examples_gradients(schedule):
    context, target = torch.tensor([[1, 2], [3, -1], [0, 1], [5, 6]]), torch.tensor([3, 4, 7, 2])
    negatives, stage = torch.tensor([[4, 5], [0, 7]]), torch.tensor([0, 5, 2, 3]) * (len(schedule(6).rates) > 1)
    together, apart = filled(schedule(6)), filled(schedule(6))
    together(Batch(context, target, negatives, stage)).backward()
    for n in range(4):
        apart(Batch(context[[n]], target[[n]], negatives[[n // 2]], stage[[n]])).backward()
    for ours, theirs in zip(together.parameters(), apart.parameters(), strict=True):
        assert ours.grad.is_sparse
        torch.testing.assert_close(ours.grad.to_dense(), theirs.grad.to_dense())


def test_nested_dropout_draws_a_geometric_k_for_each_example():
    stages = filled(schedules.nested_dropout(6, beta=0.5)).stages(torch.zeros(50_000), torch.Generator().manual_seed(0))
    np.testing.assert_allclose(np.bincount(stages) / 50_000, np.array([32, 16, 8, 4, 2, 1]) / 63, atol=0.01)


def test_schedules_leave_the_forward_pass_alone():
    batch = Batch(torch.tensor([[1, 2]]), torch.tensor([3]), torch.tensor([[4]]), torch.tensor([0]))
    assert filled(schedules.nested_dropout(6))(batch) == filled()(batch)
    with pytest.raises(ValueError, match="needs `Batch"):
        filled(schedules.nested_dropout(6))(batch._replace(stage=None))


def test_a_row_used_too_often_moves_by_the_cap_times_its_mean_update():
    one = Batch(torch.tensor([[1]]), torch.tensor([3]), torch.tensor([[4]]))
    capped, outputs, inputs = (filled(schedules.lambda_growth(6, gamma=1)) for _ in range(3))
    capped.step(Batch(*(ids.repeat_interleave(64, 0) for ids in one[:3])), 0.01, max_uses=32)
    outputs.step(one, 0.32)
    inputs.step(one, 0.32 * (12 / 32) ** 2)  # every context word is over the cap
    torch.testing.assert_close([capped.inputs, capped.outputs], [inputs.inputs, outputs.outputs])


@pytest.mark.parametrize("schedule", [schedules.plain, schedules.nested_dropout, schedules.lambda_growth])
def test_a_step_never_waits_for_the_host(schedule):
    model = CBOW(8, 6, schedule=schedule(6)).to("meta")  # any read of a value raises there
    ids = torch.zeros(32, 3, dtype=torch.long, device="meta")
    model.step(Batch(ids, ids[:, 0], ids[:2], model.stages(ids[:, 0].float())), ids[0, 0].float(), max_uses=4)
    with pytest.raises(RuntimeError):
        model.inputs.sum().item()
