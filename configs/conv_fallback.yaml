# The first algorithm gets no workspace, and the second fails to run.
faults:
  - call: cudaMalloc
    inside: try_algorithm
  - call: cudnnConvolutionForward
    error: CUDNN_STATUS_EXECUTION_FAILED
