"""Fine-tunes a tiny Llama, with a progress bar, timings and a correct retry.

With the argument `generate` it generates a few tokens instead. Its step is bound by the host, so it
shows what each tensor costs.
"""

import gc
import sys
import time
from collections.abc import Callable
from typing import Any

import torch

# An optimizer would import this after CUDA has started, and so in every forked run.
import torch._dynamo
from tqdm import tqdm
from transformers import LlamaConfig, LlamaForCausalLM

STEPS = 4
ATTEMPTS = 3


def make_model() -> tuple[Any, torch.Tensor]:
    torch.manual_seed(0)
    sizes = {"vocab_size": 2048, "hidden_size": 256, "intermediate_size": 512}
    config = LlamaConfig(**sizes, num_hidden_layers=2, num_attention_heads=4)
    return LlamaForCausalLM(config).to("cuda"), torch.randint(0, 2048, (STEPS, 8, 128))


def accumulate_gradients(model: Any, tokens: torch.Tensor) -> float:
    tokens = tokens.to("cuda")
    loss = model(tokens, labels=tokens).loss
    loss.backward()
    return float(loss.item())


def make_step() -> Callable[..., float]:
    """A function that trains on one batch, and returns its loss."""
    model, batches = make_model()
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-3)

    def step(number: int = 0) -> float:
        for attempt in range(1, ATTEMPTS + 1):
            optimizer.zero_grad()
            try:
                loss = accumulate_gradients(model, batches[number])
                break
            except torch.OutOfMemoryError:
                print("RETRY", file=sys.stderr)
                if attempt == ATTEMPTS:
                    raise
            gc.collect()
            torch.cuda.empty_cache()
        optimizer.step()
        return loss

    return step


def train() -> None:
    step = make_step()
    for number in tqdm(range(STEPS)):
        started = time.time()
        print(f"step {number} loss {step(number):.4f} time {time.time() - started:.2f}s")


def generate() -> None:
    model, batches = make_model()
    prompts = batches[0, :2, :16].to("cuda")
    tokens = model.generate(prompts, max_new_tokens=8, do_sample=False, pad_token_id=0)
    print("tokens", tokens[0, 16:].tolist())


if __name__ == "__main__":
    generate() if sys.argv[1:] == ["generate"] else train()
