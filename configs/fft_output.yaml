# For fft_retry: there is no memory for the output, just after a plan was made.
faults:
  - call: cudaMalloc
    after: call:cufftPlan1d
