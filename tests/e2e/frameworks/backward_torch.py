"""Retries a backward pass, and keeps the exception if it is told to."""

import sys

import torch

errors = []
weight = torch.ones(1024, 1024, device="cuda", requires_grad=True)


def step():
    loss = (weight * 2).sin().sum()  # line: forward
    loss.backward()  # line: backward


for _ in range(4):
    weight.grad = None
    try:
        step()
    except torch.OutOfMemoryError as error:
        errors += [error] if sys.argv[1:] == ["keep"] else []
print("done")
