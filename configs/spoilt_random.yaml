# The state of a cuRAND generator.
faults:
  - {call: alloc, origin: library, inside: attempt}
