# A batch's second buffer cannot be had, after its first one could.
faults:
  - call: cudaMallocAsync
    nth: 2
