# yaml-language-server: $schema=../schemas/plan.json
#
# A plan to copy. As it stands, the second device allocation fails once, and the program has to
# cope or give up cleanly. `cufault check starter.yaml` explains any plan.

faults:
  - call: alloc               # or pinned, handle, launch, cudaMalloc, "cufft*Plan*"; see `cufault calls`
    nth: 2                    # the first call to fail
    times: 1                  # or forever
    # min_size: 1MiB          # only large requests
    # inside: load_model      # only under this function, in C, C++ or Python
    # after: "mark:warm"      # only once the program has called cufault_mark("warm")
  # - {call: pinned, probability: 0.1}

# memory: {cap: 8GiB}         # a smaller card
# frees: {delay: 50ms}        # freed memory comes back late
# env: {OMP_NUM_THREADS: 1}
# timeout: 60s                # after which a run is a hang

expect:
  outcome: [recovered, clean-error]   # just `recovered` if it must retry
  # error_output: "(?i)out of memory" # what it must say if it gives up

# Findings that you know of, and that should not fail the build yet.
# accept:
#   - {kind: outcome, outcome: abort, inside: load_weights, reason: aborts by design}
