# The workspace that cusolverDnCreate allocates for itself, after its cuBLAS handle. It has this
# size on Hopper.
faults:
  - {call: alloc, origin: library, inside: attempt, min_size: 32MiB, max_size: 32MiB}
