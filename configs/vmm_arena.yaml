# The second chunk is created, but cannot be mapped.
faults:
  - call: cuMemMap
    nth: 2
