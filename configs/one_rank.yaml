# Any launcher that sets RANK, or MPI's or Slurm's variable: rank 1 runs out of memory after its
# first allocation. The job may fail, but it must not hang.
faults:
  - call: alloc
    rank: 1
    nth: 2
    times: forever
expect:
  outcome: [recovered, clean-error]
