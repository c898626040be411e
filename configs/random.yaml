# One allocation in five fails, on the device or in pinned memory. Vary it with --seed.
seed: 1
faults:
  - call: [alloc, pinned]
    probability: 0.2
expect:
  outcome: [recovered, clean-error]
