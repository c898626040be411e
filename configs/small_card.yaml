# Any program: an 8 GB card. It may give up, but only by saying so.
memory: {cap: 8GiB}
expect:
  outcome: [recovered, clean-error]
  error_output: "(?i)out of memory"
