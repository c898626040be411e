# For pinned_requests.py: no faults, but whatever grows with every request is a leak.
iteration: mark:request
profile: true
baseline: {run: false}
