# The third cudaMalloc fails once, when the allocator has two blocks in its cache to give back.
faults:
  - call: cudaMalloc
    nth: 3
