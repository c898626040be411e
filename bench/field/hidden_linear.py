"""Computes a linear layer once, and says how its result is wrong.

With --fill it first takes all of the card's free memory, and needs no cufault.
"""

import contextlib
import sys

import torch


def fill_card() -> list[torch.Tensor]:
    """The cache keeps room for the layer's own tensors and work areas."""
    spare = [torch.empty(size, dtype=torch.uint8, device="cuda") for size in (128 << 20, 1 << 20)]
    blocks = []
    for size in 1 << 30, 16 << 20, 2 << 20:
        with contextlib.suppress(torch.OutOfMemoryError):
            while True:
                blocks.append(torch.empty(size, dtype=torch.uint8, device="cuda"))
    del spare
    return blocks


def main() -> None:
    torch.manual_seed(0)
    for inputs, outputs in (64, 256), (256, 1):
        layer, batch = torch.nn.Linear(inputs, outputs), torch.randn(64, inputs)
        expected = layer(batch).detach()
        layer, batch = layer.cuda(), batch.cuda()
        torch.cuda.current_blas_handle()
        filler = fill_card() if sys.argv[1:] == ["--fill"] else []
        result = layer(batch).detach().cpu()
        error = (result - expected).abs().max()
        zeros = (result == 0).float().mean()
        print(
            f"{inputs} to {outputs}: off by {error:.3f}, {zeros:.0%} zeros, first {result[:2, 0]}"
        )
        del filler


if __name__ == "__main__":
    main()
