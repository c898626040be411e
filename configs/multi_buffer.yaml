# The constructor fails halfway, with a stream and one buffer already acquired.
faults:
  - call: cudaMalloc
    nth: 2
    inside: solver_init
