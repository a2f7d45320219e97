"""Two pretended GPUs. Tensors compute on the CPU, but carry a device, and fail where real ones would.

Fake tensors cannot serve, since the code branches on values. The tag is on a tensor's storage, so views share it.
"""

from contextlib import contextmanager, nullcontext

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

CPU = torch.device("cpu")
aten = torch.ops.aten
# These take indices or a source from the CPU.
CROSSING = {aten.copy_, aten.index, aten.index_put_, aten.index_put, aten._index_put_impl_, aten._foreach_copy_}


def storage_of(tensor):
    with torch._C.DisableTorchFunction(), torch._C._DisableTorchDispatch():
        return (tensor._values() if tensor.is_sparse else tensor).untyped_storage()


def device_of(tensor):
    return getattr(storage_of(tensor), "pretended", CPU)


class Propagation(TorchDispatchMode):
    """Sees every kernel, those of backward passes too."""

    def __init__(self):
        super().__init__()
        self.used = set()
        self.depth = 0  # of the operations on a GPU that are under way

    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        tensors = [each for each in tree_leaves((args, kwargs)) if isinstance(each, torch.Tensor)]
        gpus = {device_of(each) for each in tensors} - {CPU}
        # What autograd itself makes, such as a gradient of zeros, has no device of its own.
        may_be_cpu = function.overloadpacket in CROSSING or torch._C._current_graph_task_id() >= 0
        on_cpu = [
            each for each in tensors if each.ndim and device_of(each) == CPU and not hasattr(storage_of(each), "inner")
        ]
        if gpus and function.overloadpacket is not aten.copy_ and (len(gpus) > 1 or (on_cpu and not may_be_cpu)):
            raise RuntimeError(f"{function} got tensors on {[str(device_of(each)) for each in tensors]}")
        result = function(*args, **kwargs or {})
        given = {id(storage_of(each)) for each in tensors}
        for each in tree_leaves(result):
            if isinstance(each, torch.Tensor) and (each.is_sparse or id(storage_of(each)) not in given):
                if gpus:
                    storage_of(each).pretended = min(gpus)
                elif self.depth and all(hasattr(storage_of(tensor), "inner") for tensor in tensors):
                    storage_of(each).inner = True  # made within an operation on a GPU, which knows the real device only
        self.used |= gpus
        return result


class Requests(TorchFunctionMode):
    """Answers questions about a tensor's device, and moves tensors when asked."""

    def __init__(self, propagation):
        super().__init__()
        self.propagation = propagation

    def __torch_function__(self, function, types, args=(), kwargs=None):
        kwargs = dict(kwargs or {})
        if function == torch.Tensor.device.__get__:
            return device_of(args[0])
        if function == torch.Tensor.is_cpu.__get__:
            return device_of(args[0]) == CPU
        if function in (torch.Tensor.numpy, torch.Tensor.__array__) and device_of(args[0]) != CPU:
            raise TypeError(f"a tensor on {device_of(args[0])} cannot go to NumPy")
        if function in (torch.Tensor.to, torch.Tensor.cpu):
            device, dtype, *_ = (
                torch._C._nn._parse_to(*args[1:], **kwargs) if function is torch.Tensor.to else (CPU, None)
            )
            device = device_of(args[1]) if args[1:] and isinstance(args[1], torch.Tensor) else device
            return self.moved(args[0].to(dtype or args[0].dtype), device)
        if kwargs.get("device") is not None:
            device = torch.device(kwargs["device"])
            return self.moved(function(*args, **kwargs | {"device": CPU}), device)
        is_on_a_gpu = any(isinstance(each, torch.Tensor) and device_of(each) != CPU for each in tree_leaves(args))
        self.propagation.depth += is_on_a_gpu
        try:
            return function(*args, **kwargs)
        finally:
            self.propagation.depth -= is_on_a_gpu

    def moved(self, tensor, device):
        if device is None or not isinstance(tensor, torch.Tensor):
            return tensor
        device = torch.device("cuda", device.index or 0) if device.type == "cuda" else device
        if device == device_of(tensor):
            return tensor
        copy = tensor.clone()
        storage_of(copy).pretended = device
        return copy


class CpuGenerator(torch.Generator):
    def __new__(cls, device=None):
        return super().__new__(cls)


@contextmanager
def pretended_gpus(patch):
    """Yields the set of those that were computed on."""
    answers = {"is_available": True, "device_count": 2, "get_device_capability": (7, 0), "is_bf16_supported": True}
    answers |= dict.fromkeys(
        ("manual_seed", "get_rng_state", "set_rng_state", "synchronize", "is_current_stream_capturing"), False
    )
    for name, answer in answers.items():
        patch.setattr(torch.cuda, name, lambda *given, answer=answer, **options: answer)
    patch.setattr(torch.cuda, "device", lambda device: nullcontext())
    patch.setattr(torch.Tensor, "pin_memory", lambda tensor: tensor)
    patch.setattr(torch, "Generator", CpuGenerator)
    propagation = Propagation()
    with propagation, Requests(propagation):
        yield propagation.used
