"""Fills the card through a framework, and prints in MiB what it and nvidia-smi saw."""

import subprocess


def fill(total_bytes, allocate, error):
    blocks = []
    try:
        while len(blocks) < 48:
            blocks.append(allocate(256 << 20))
    except error as failure:
        print(str(failure)[:200])
    query = ["nvidia-smi", "--query-gpu=memory.total,memory.used", "--format=csv,noheader,nounits"]
    total, used = subprocess.check_output(query, text=True).splitlines()[0].split(", ")
    print(f"total: {total_bytes >> 20}\nobtained: {256 * len(blocks)}")
    print(f"nvidia_smi_total: {total}\nnvidia_smi_used: {used}")
