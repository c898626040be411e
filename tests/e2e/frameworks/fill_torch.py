import torch
from filling import fill

total = torch.cuda.get_device_properties(0).total_memory
assert total == torch.cuda.mem_get_info()[1]
fill(total, lambda size: torch.ones(size, dtype=torch.uint8, device="cuda"), torch.OutOfMemoryError)
