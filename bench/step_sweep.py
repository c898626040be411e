"""Sweeps one step of resnet.py inside this process. sweeps.py runs it under cufault."""

import cufault
import resnet

if __name__ == "__main__":
    # With no learning, every step has the same loss.
    result = cufault.sweep(resnet.make_step(learning_rate=0), call="alloc", rtol=1e-3)
    print("swept", result.faults, result.raised, result.seconds)
