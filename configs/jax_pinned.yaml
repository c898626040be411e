# The pinned memory through which XLA copies an array to the card. It tries for 10 s.
faults:
  - {call: pinned, inside: batched_device_put, times: forever}
expect: {outcome: [recovered, clean-error]}
