# The stream on which XLA would learn that a copy to the host has ended.
faults:
  - {call: cuStreamCreate, inside: "xla::LocalDeviceState::ThenExecuteCallback", after: "mark:loaded"}
expect: {outcome: [recovered, clean-error]}
