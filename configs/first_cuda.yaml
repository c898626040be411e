# For first_cuda.py: shows the host memory that starting CUDA takes apart from growth.
iteration: mark:step
profile: true
baseline: {run: false}
