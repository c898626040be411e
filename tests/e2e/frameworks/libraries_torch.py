"""Uses cuFFT, cuDNN and cuBLAS through PyTorch, and prints the first line of each error."""

import torch

x = torch.ones(2, 8, 32, 32, device="cuda")
convolution = torch.nn.Conv2d(8, 8, 3).cuda()
OPERATIONS = {
    "fft": lambda: torch.fft.fft(x),
    "convolution": lambda: convolution(x),
    "product": lambda: x[0, 0] @ x[0, 0],
}

for name, operation in OPERATIONS.items():
    for _ in range(4):
        try:
            operation().cpu()
        except RuntimeError as error:
            print(f"{name} failed:", str(error).splitlines()[0])
        else:
            print(name, "worked")
            break
