# The third handle cannot get its workspace. The real cuBLAS chooses the status.
faults:
  - call: alloc
    inside: cublasCreate
    min_size: 1MiB
    nth: 3
