"""The first .cuda() raises host memory a lot, which is often taken for a leak. It happens once."""

import torch
from marks import mark

for _ in range(20):
    total = torch.ones(1024, 1024).cuda().sum().item()
    mark("step")
print("sum:", total)
