memory: {mode: occupy}
baseline: {run: false}
