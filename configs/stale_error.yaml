# The large buffer is refused.
faults:
  - call: cudaMalloc
