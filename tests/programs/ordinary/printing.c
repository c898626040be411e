/* It halves its batch until that fits, and then prints something that is no result. */
#include "tests/programs/ordinary/ordinary.h"

static void print_time(const char *layout)
{
    time_t now = time(NULL);
    char text[32];

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
    strftime(text, sizeof text, layout, localtime(&now));
#pragma GCC diagnostic pop
    printf("%s INFO step\n", text);
}

static void print_memory(bool is_total)
{
    size_t available = 0;
    size_t total = 0;

    MUST(cudaMemGetInfo(&available, &total));
    if (is_total)
        printf("card 0 has %zu\n", total / MIB);
    else
        printf("free memory: %zu MiB\n", available / MIB);
}

int main(int argc, char **argv)
{
    double start = seconds();
    int batch = 64;
    int retries = 0;
    void *block = NULL;

    MUST(argc != 2);
    for (; !(block = take((size_t)batch * MIB)); retries++) {
        if ((batch /= 2) < 8)
            return give_up();
        usleep(IS("seconds") || IS("column") ? 100000 : 0);
    }
    if (IS("batch"))
        printf("using batch size %d\n", batch);
    if (IS("free") || IS("card"))
        print_memory(IS("card"));
    if (IS("address"))
        printf("buffer from %p to %p\n", block, (void *)((char *)block + (size_t)batch * MIB));
    if (IS("pid"))
        printf("[%d] started\n", getpid());
    if (IS("stamp") || IS("date"))
        print_time(IS("stamp") ? "%F %T" : "%a %b %e %T %Y");
    if (IS("seconds"))
        printf("took %.1f s\n", seconds() - start);
    if (IS("rate"))
        printf("%.1f items/s\n", 256 / (seconds() - start));
    if (IS("column"))
        printf("step,seconds\n1,%.1f\n", seconds() - start);
    if (IS("chance"))
        printf("lot %d\n", count_calls("lot") / 3 % 2);
    for (int done = batch; IS("bar") && done <= 256; done += batch)
        printf("\r%3d%%%s", 100 * done / 256, done == 256 ? "\n" : "");
    if (IS("retries"))
        printf("retries: %d\n", retries);
    puts("result 42");
    return (int)cudaFree(block);
}
