# The job first runs out of memory, which is worth a retry. Then its kernel faults, which is not.
faults:
  - call: cudaMalloc
  - call: cudaDeviceSynchronize
    error: cudaErrorIllegalAddress
expect:
  outcome: clean-error
  error_output: "(?i)illegal"
