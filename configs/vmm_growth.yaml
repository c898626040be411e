# Five chunks of eight are in place when the next cannot be created.
faults:
  - call: cuMemCreate
    nth: 6
