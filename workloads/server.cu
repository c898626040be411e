/*
 * A server on the loopback interface. It warms up, prints its port, and answers each line with the
 * sum of a block of squares. A request that gets no memory is tried once more. It has no handler
 * for SIGTERM, so it never frees its model: that is no leak.
 */
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include "squares.cuh"

enum form {
    CORRECT,
    LEAK,  /* of the input, when there is no room for the output */
    ABORT, /* one failed request takes the server down */
};

static enum form form;

static cudaError_t handle_request(uint64_t *sum)
{
    static uint32_t results[SQUARES];
    uint32_t *input = NULL;
    uint32_t *output = NULL;
    cudaError_t status = cudaMalloc(&input, 8 * MIB); // reported: leak

    if (status == cudaSuccess)
        status = cudaMalloc(&output, 16 * MIB); // reported: abort
    if (status == cudaSuccess && !compute_squares(output, results))
        status = cudaErrorUnknown;
    *sum = 0;
    for (size_t i = 0; i < SQUARES; i++)
        *sum += results[i];
    cudaFree(output);
    if (status == cudaSuccess || form != LEAK)
        cudaFree(input);
    cudaGetLastError();
    return status;
}

static void serve(FILE *client)
{
    char line[64];
    uint64_t sum;

    while (fgets(line, sizeof line, client)) {
        cudaError_t status = handle_request(&sum);

        if (status != cudaSuccess && form == ABORT)
            abort();
        if (status == cudaErrorMemoryAllocation)
            status = handle_request(&sum);
        if (succeeded(status))
            dprintf(fileno(client), "ok %llu\n", (unsigned long long)sum);
        else
            dprintf(fileno(client), "error: %s\n", cudaGetErrorString(status));
    }
}

/* On a port that the system chooses, so that several can run at once. -1 on failure. */
static int start_listening(void)
{
    struct sockaddr_in address = {};
    socklen_t size = sizeof address;
    int listener = socket(AF_INET, SOCK_STREAM, 0);

    address.sin_family = AF_INET;
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    if (listener < 0 || bind(listener, (struct sockaddr *)&address, size) != 0 ||
        listen(listener, 8) != 0 ||
        getsockname(listener, (struct sockaddr *)&address, &size) != 0) {
        perror("error: cannot listen");
        return -1;
    }
    fprintf(stderr, "listening on port %d\n", ntohs(address.sin_port));
    return listener;
}

int main(int argc, char **argv)
{
    uint32_t *model;

    form = (enum form)choose_form(argc, argv, "correct leak abort");
    if (!succeeded(cudaMalloc(&model, 64 * MIB)) || !compute_squares(model))
        return 1;
    for (int listener = start_listening(); listener >= 0;) {
        FILE *client = fdopen(accept(listener, NULL, NULL), "r");

        if (!client)
            break;
        serve(client);
        fclose(client);
    }
    return 1;
}
