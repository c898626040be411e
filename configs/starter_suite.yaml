# yaml-language-server: $schema=../schemas/suite.json
#
# A suite to copy: put your program in the place of the workload. Paths count from this file, and
# ${NAME} is taken from the environment.

# cwd: ${BUILD:-../build}     # where the cases run; by default this file's folder

options: {timeout: 2m}        # for every case, as on the command line

cases:
  - name: every allocation may fail
    mode: sweep               # run (the default), sweep, squeeze or stress
    command: &app ["${CUFAULT_WORKLOADS}/multi_buffer", correct]

  - name: a retry works
    command: *app
    plan: first_failure.yaml  # or the plan itself

  - name: a small card gives a clear error
    mode: squeeze
    command: *app
    options: {from: 1GiB, to: 640MiB, step: 128MiB}
    plan:
      expect: {error_output: "(?i)out of memory"}

  - name: random faults
    mode: stress
    command: *app
    options: {runs: 8}

# Known findings of any case. An entry that matches nothing is reported.
# accept:
#   - {kind: leak, inside: solver_init, max_bytes: 64MiB, reason: "bug 1234"}
