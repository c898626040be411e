"""Trains a small model, with a smaller batch if the large one does not fit."""

import torch

torch.manual_seed(0)
model = torch.nn.Sequential(torch.nn.Linear(1024, 1024), torch.nn.ReLU(), torch.nn.Linear(1024, 1))
optimiser = torch.optim.SGD(model.cuda().parameters(), lr=0.01)


def step(rows):
    optimiser.zero_grad()
    loss = model(torch.ones(rows, 1024, device="cuda")).square().mean()
    loss.backward()
    optimiser.step()
    return loss.item()


try:
    first = step(1 << 18)
except torch.OutOfMemoryError:
    print("caught out of memory")
    first = step(1 << 10)
print("loss fell:", step(1 << 10) < first)
