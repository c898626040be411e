"""Trains ResNet-18 on random images for a few steps: the program that sweeps.py sweeps."""

from collections.abc import Callable

import torch

# An optimizer would import this after CUDA has started, and so in every forked run. A script that
# takes its model from torchvision has imported it by now too.
import torch._dynamo
from torch import nn

BATCH = 32
STEPS = 3


def convolution(inputs: int, outputs: int, size: int, stride: int) -> nn.Module:
    layer = nn.Conv2d(inputs, outputs, size, stride, size // 2, bias=False)
    return nn.Sequential(layer, nn.BatchNorm2d(outputs))


class Block(nn.Module):  # type: ignore[misc]
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        stride = outputs // inputs
        self.first = convolution(inputs, outputs, 3, stride)
        self.second = convolution(outputs, outputs, 3, 1)
        self.shortcut = convolution(inputs, outputs, 1, stride) if stride > 1 else nn.Identity()

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return torch.relu(self.second(torch.relu(self.first(x))) + self.shortcut(x))


def resnet18() -> nn.Module:
    widths = [64, 64, 64, 128, 128, 256, 256, 512, 512]
    stem = [convolution(3, 64, 7, 2), nn.ReLU(), nn.MaxPool2d(3, 2, 1)]
    head = [nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(512, 1000)]
    return nn.Sequential(*stem, *map(Block, widths, widths[1:]), *head)


def make_step(learning_rate: float) -> Callable[[], float]:
    """A function that does one step of training, and returns its loss."""
    if not torch.cuda.is_available():
        raise SystemExit("no GPU")
    torch.manual_seed(0)
    with torch.device("cuda"):
        model = resnet18()
        images = torch.randn(BATCH, 3, 224, 224)
        labels = torch.randint(1000, (BATCH,))
    optimizer = torch.optim.SGD(model.parameters(), learning_rate, momentum=0.9)

    def step() -> float:
        try:
            loss = nn.functional.cross_entropy(model(images), labels)
            loss.backward()
            optimizer.step()
        finally:
            optimizer.zero_grad()
        return float(loss.detach())

    return step


if __name__ == "__main__":
    train = make_step(0.01)
    for number in range(1, STEPS + 1):
        train()
        print(f"step {number} done")
