/*
 * A launcher and its three ranks, which meet at a barrier after each step. If one of them gets no
 * memory, the others have to be told: otherwise they wait for it for ever.
 */
#include <pthread.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "squares.cuh"

static const int RANKS = 3;
static const int STEPS = 2;

struct team {
    pthread_barrier_t barrier;
    bool failed[STEPS];
};

/* True if every rank has done the step. */
static bool all_agree(struct team *team, int step, bool ok)
{
    if (!ok)
        team->failed[step] = true;
    pthread_barrier_wait(&team->barrier); // reported: waiting
    return !team->failed[step];
}

static bool work(struct team *team, bool leaves_silently)
{
    for (int step = 0; step < STEPS; step++) {
        uint32_t *values = NULL;
        bool ok = succeeded(cudaMalloc(&values, 32 * MIB)); // reported: silent-exit

        ok = ok && compute_squares(values);
        cudaFree(values);
        if ((!ok && leaves_silently) || !all_agree(team, step, ok))
            return false;
    }
    return true;
}

static struct team *new_team(void)
{
    void *shared =
        mmap(NULL, sizeof(team), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pthread_barrierattr_t attributes;

    if (shared == MAP_FAILED)
        return NULL;
    pthread_barrierattr_init(&attributes);
    pthread_barrierattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_barrier_init(&((struct team *)shared)->barrier, &attributes, RANKS);
    return (struct team *)shared;
}

int main(int argc, char **argv)
{
    bool leaves_silently = choose_form(argc, argv, "correct silent-exit");
    struct team *team = new_team();
    int finished = 0;

    for (int rank = 0; team && rank < RANKS; rank++) {
        const char number[] = {(char)('0' + rank), '\0'};

        if (fork() == 0)
            return setenv("RANK", number, 1) == 0 && work(team, leaves_silently) ? 0 : 1;
    }
    for (int status; wait(&status) > 0;)
        finished += status == 0;
    if (finished == RANKS)
        printf("%d ranks have finished\n", finished);
    return finished == RANKS ? 0 : 1;
}
