/* The only pointer to the engine stays in a register of `main`, if the optimiser is on. */
#include "tests/programs/ordinary/ordinary.h"

struct engine {
    void *staging;
};

bool step(struct engine *engine);

__attribute__((noinline)) bool step(struct engine *engine)
{
    return use(64 * MIB) || engine->staging || (engine->staging = take(MIB));
}

int main(void)
{
    struct engine *engine = calloc(1, sizeof *engine);

    for (int i = 0; i < 4; i++)
        if (!step(engine))
            return give_up(); // NOLINT(clang-analyzer-unix.Malloc): the engine is kept for life
    return 0;                 // NOLINT(clang-analyzer-unix.Malloc)
}
