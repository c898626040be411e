"""Serves requests through a CUDA library. Usage: pinned_requests.py correct|leak"""

import ctypes
import sys
from pathlib import Path

from marks import mark


def serve(requests: int, forgets: bool) -> None:
    library = ctypes.CDLL(str(Path(__file__).with_name("libpinned_requests.so")))
    library.handle_request.argtypes = [ctypes.c_bool]
    library.handle_request.restype = ctypes.c_bool
    for _ in range(requests):
        if not library.handle_request(forgets):  # reported: leak
            sys.exit("a request failed")
        mark("request")
    print(f"served {requests} requests")


if sys.argv[1:] not in (["correct"], ["leak"]):
    sys.exit(__doc__)
serve(20, forgets=sys.argv[1] == "leak")
