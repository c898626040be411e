"""The field trial's operations for PyTorch.

Most tensors have 10 MiB or more. The pool gives each of those a block of its own, where smaller
ones would fit into what the inputs have left over.
"""

import importlib
from typing import Any

import torch
from careful import Framework, Work, floats, integers, main, operation, positive_definite
from torch.nn import functional

DEVICE = "cuda"


def upload(array: Any) -> Any:
    return torch.from_numpy(array).to(DEVICE)


def start_cublas() -> None:
    """`matmul` sweeps the handle and its workspace, so that the others need not."""
    small = upload(floats(8, 8))
    small @ small


def start_cudnn() -> None:
    """`conv_forward` sweeps the handle."""
    functional.conv2d(upload(floats(1, 4, 8, 8)), upload(floats(4, 4, 3, 3)))


def start_cusolver() -> None:
    """`solve` sweeps the handle."""
    start_cublas()
    torch.linalg.cholesky(upload(positive_definite(8)))


@operation
def startup() -> Work:
    return lambda: [upload(floats(1024)) + 1]


@operation
def matmul() -> Work:
    x = upload(floats(2048, 2048))
    return lambda: [x @ x]


@operation
def conv_forward() -> Work:
    x, weight = upload(floats(16, 64, 64, 64)), upload(floats(64, 64, 3, 3))
    return lambda: [functional.conv2d(x, weight, padding=1)]


@operation
def conv_backward() -> Work:
    start_cudnn()
    inputs = [
        upload(floats(*shape)).requires_grad_() for shape in [(16, 64, 64, 64), (64, 64, 3, 3)]
    ]
    loss = functional.conv2d(*inputs, padding=1).square().sum()
    return lambda: torch.autograd.grad(loss, inputs, retain_graph=True)


@operation
def batch_norm() -> Work:
    start_cudnn()
    x, scale, shift = upload(floats(16, 64, 64, 64)), upload(floats(64)), upload(floats(64))
    return lambda: [functional.batch_norm(x, None, None, scale, shift, training=True)]


@operation
def attention() -> Work:
    query, key, value = (upload(floats(32, 8, 256, 64, seed=seed)) for seed in range(3))
    return lambda: [functional.scaled_dot_product_attention(query, key, value)]


@operation
def lstm() -> Work:
    start_cublas()
    start_cudnn()
    torch.manual_seed(0)
    model = torch.nn.LSTM(256, 256).to(DEVICE).requires_grad_(False)
    x = upload(floats(32, 512, 256))
    return lambda: [model(x)[0]]


@operation
def fft() -> Work:
    x = upload(floats(32, 100003))  # a prime length, for which cuFFT needs a workspace
    return lambda: [torch.fft.rfft(x)]


@operation
def solve() -> Work:
    start_cublas()
    matrix, right = upload(positive_definite(1200)), upload(floats(1200, 1200).astype("float64"))
    return lambda: [torch.linalg.solve(matrix, right)]


@operation
def svd() -> Work:
    start_cusolver()
    matrix = upload(floats(16384, 96).astype("float64"))
    return lambda: [torch.linalg.svd(matrix, full_matrices=False).S]


@operation
def eigh() -> Work:
    start_cusolver()
    matrix = upload(positive_definite(1200))
    return lambda: [torch.linalg.eigh(matrix).eigenvalues]


@operation
def sort_unique() -> Work:
    x = upload(integers(1 << 20, 1 << 22))
    return lambda: [torch.unique(x, sorted=True)]


@operation
def sparse_mm() -> Work:
    sparse = torch.from_numpy(floats(1024, 1024)).sub(2).relu().to_sparse_csr().to(DEVICE)
    dense = upload(floats(1024, 4096))
    return lambda: [sparse @ dense]


@operation
def optimizer_step() -> Work:
    # The optimizer would import this after CUDA has started, and so in every forked run.
    importlib.import_module("torch._dynamo")
    start, gradient = upload(floats(1 << 22)), upload(floats(1 << 22, seed=1))

    def step() -> list[Any]:
        # A step that fails half way cannot be repeated, so each begins from a copy.
        weights = start.clone().requires_grad_()
        weights.grad = gradient
        torch.optim.Adam([weights], lr=0.5).step()
        return [weights]

    return step


@operation
def pinned_transfer() -> Work:
    x = torch.from_numpy(floats(1 << 22))
    upload(floats(8))
    return lambda: [x.pin_memory().to(DEVICE, non_blocking=True)]


if __name__ == "__main__":
    # With TF32, cuDNN's algorithms differ by more than the checksum allows.
    torch.backends.cudnn.allow_tf32 = False
    main(Framework((RuntimeError,), lambda x: x.detach().cpu().numpy(), torch.cuda.empty_cache))
