# For eager_retry: the large buffer only fits once the cached one is really gone.
memory: {cap: 2560MiB}
frees: {delay: 200ms}
