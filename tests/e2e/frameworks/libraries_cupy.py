"""Uses cuFFT through CuPy, and prints each error."""

import cupy

for _ in range(4):
    try:
        print("sum", cupy.fft.fft(cupy.ones(1024, dtype="complex64")).get().real.sum())
        break
    except cupy.cuda.cufft.CuFFTError as error:
        print("fft failed:", error)
