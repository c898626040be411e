# The device runs out of memory after one allocation, and stays that way. Fits any program:
# it may cope or give up with an error, but it must not hang, crash or leak.
faults:
  - call: alloc
    nth: 2
    times: forever
expect:
  outcome: [recovered, clean-error]
