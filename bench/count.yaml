memory: {mode: count}
baseline: {run: false}
