# The first device allocation fails once. Fits any program that should retry.
faults:
  - call: alloc
