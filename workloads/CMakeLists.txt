foreach(name eager_retry flush_retry halve_batch hoarding_pool multi_buffer vmm_arena)
    add_cuda_program(${name} ${name}.cu workloads)
endforeach()
target_link_libraries(vmm_arena PRIVATE sim_driver)
target_link_libraries(vmm_arena-static PRIVATE sim_driver)

add_cuda_library(pinned_requests pinned_requests.cu workloads)
place_scripts(workloads conv_benchmark.py first_cuda.py marks.py pinned_requests.py)
