# For hoarding_pool: room for two contexts, and for one process's working set at a time.
memory: {cap: 4GiB}
