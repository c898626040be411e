# The runtime's loading of a kernel.
faults:
  - {call: cuLibraryLoadData, inside: attempt}
