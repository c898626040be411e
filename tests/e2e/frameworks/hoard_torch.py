"""Keeps every step's result by mistake."""

import ctypes

import torch

history = []
for _ in range(8):
    history.append(torch.ones(64 << 20, dtype=torch.uint8, device="cuda"))  # line: kept
    ctypes.CDLL(None).cufault_mark(b"step")
