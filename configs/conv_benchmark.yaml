# For conv_benchmark.py: fails on a peak that would not fit an 8 GB card, and shows its line.
profile: true
baseline: {run: false}
expect: {max_peak: 7GiB}
