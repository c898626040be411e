# The first stream that XLA makes as it starts.
faults:
  - {call: cuStreamCreate, inside: "xla::Backend::Backend"}
expect: {outcome: [recovered, clean-error]}
