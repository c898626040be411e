/* Programs that do something before they start CUDA, which a fork has to keep or to refuse. */
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "include/cufault.h"
#include "tests/programs/scenario.h"

static int work(void)
{
    bool is_short = is_short_of_memory();

    cudaGetLastError();
    return is_short;
}

static int leaky(void)
{
    void *block = NULL;

    return cudaMalloc(&block, MIB) || work() || cudaFree(block); // line: leaky
}

static int counts_starts(void)
{
    count_calls("start");
    return leaky();
}

static void echo_line(const char *label, int file)
{
    char byte;

    printf("%s: ", label);
    while (read(file, &byte, 1) == 1 && byte != '\n')
        putchar(byte);
    putchar('\n');
}

static int streams_and_files(void)
{
    int data = open("data", O_RDONLY);
    int twin = dup(data);
    int saved = dup(STDOUT_FILENO);
    int result = open("result", O_WRONLY | O_CREAT | O_TRUNC, 0600);
    FILE *scratch = tmpfile();

    MUST(flock(data, LOCK_EX | LOCK_NB));
    dprintf(saved, "written early\n");
    dprintf(result, "header\n");
    dprintf(fileno(scratch), "a");
    echo_line("input", STDIN_FILENO);
    echo_line("data", data);

    int status = work();
    echo_line("input", STDIN_FILENO);
    echo_line("data", data);
    echo_line("data", twin);
    dprintf(fileno(scratch), "b\n");
    rewind(scratch);
    echo_line("scratch", fileno(scratch));
    dprintf(result, status ? "failed\n" : "a longer line for success\n");
    printf("size: %ld\n", lseek(result, 0, SEEK_END));
    dprintf(saved, "written late\n");
    return status;
}

static void *idle(void *unused)
{
    pause();
    return unused;
}

static int with_a_thread(void)
{
    pthread_t thread;
    return pthread_create(&thread, NULL, idle, NULL) || leaky();
}

static void *run_leaky(void *status)
{
    *(int *)status = leaky();
    return NULL;
}

static int on_a_thread(void)
{
    pthread_t thread;
    int status = 0;

    return pthread_create(&thread, NULL, run_leaky, &status) || pthread_join(thread, NULL) ||
           status;
}

static int with_a_child(void)
{
    if (fork() == 0)
        _exit(0);

    int status = leaky();
    return wait(NULL) < 0 || status;
}

static int with_a_pipe(void)
{
    int ends[2];
    return pipe(ends) || leaky();
}

static int with_a_database(void)
{
    return open("database", O_RDWR | O_CREAT, 0600) < 0 || leaky();
}

static int with_shared_memory(void)
{
    return mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0) == MAP_FAILED ||
           leaky();
}

static int with_a_timer(void)
{
    alarm(100);
    return leaky();
}

static int minds_its_pid(void)
{
    pid_t first = getpid();
    int status = leaky();

    puts(getpid() == first ? "same process" : "another process");
    return status;
}

/* cufault cannot put a named pipe back. */
static int removes_a_pipe(void)
{
    int status = mkfifo("draft", 0600) || leaky();
    return unlink("draft") || status;
}

static int renames_a_file(void)
{
    int status = close(creat("draft", 0600)) || leaky();
    return rename("draft", "final") || status;
}

/* In a forked run, a fault would keep every later one from getting as far as its own. */
static int removes_it_on_failure(void)
{
    is_first_time("draft");
    MUST(cudaFree(NULL));
    if (access("draft", F_OK) != 0)
        return 1;
    return work() ? unlink("draft") + 1 : leaky();
}

/* Only the fallback, which leaks, needs the folder. A second copy of the program cannot start. */
static int needs_its_folder(void)
{
    void *block = NULL;

    MUST(mkdir("work", 0700));
    if (cudaMalloc(&block, MIB)) // line: fallback
        return rmdir("work") + 1;

    bool falls_back = work() && access("work", F_OK) == 0;
    return (!falls_back && cudaFree(block)) || rmdir("work");
}

static int needs_its_folder_and_a_pipe(void)
{
    int ends[2];
    return pipe(ends) || needs_its_folder();
}

static int runs_only_once(void)
{
    return mkdir("work", 0700) || leaky();
}

static int crashes_only_when_forked(void)
{
    pid_t first = getpid();
    return work() && (getpid() == first || raise(SIGSEGV));
}

static int children_seen;

static void count_child(void)
{
    children_seen++;
}

static int forks_for_itself(void)
{
    void *library = dlopen(getenv("FORK_MARKER"), RTLD_NOW);
    const int *is_unfit = library ? dlsym(library, "is_marked_unfit") : NULL;
    int ending = 0;

    MUST(!is_unfit || pthread_atfork(NULL, NULL, count_child));

    int status = work();
    int before = children_seen;
    if (fork() == 0)
        _exit(*is_unfit + 2 * (children_seen - before));
    wait(&ending);
    printf("unfit: %d\nchild: %d\n", *is_unfit, WEXITSTATUS(ending));
    return status;
}

/* As Python does, with its own copy of the environment. */
static int starts_a_program(void)
{
    static char *copy[1024];
    int ending = 0;

    for (size_t i = 0; environ[i] && i + 1 < COUNT_OF(copy); i++)
        copy[i] = strdup(environ[i]);
    MUST(cudaFree(NULL));
    if (fork() == 0)
        _exit(execle("/proc/self/exe", "origins", "leaky", NULL, copy));
    wait(&ending);
    return ending != 0;
}

static int marks_early(void)
{
    cufault_mark("ready");
    return leaky();
}

static int takes_a_lock(void)
{
    MUST(cudaFree(NULL));
    return flock(open("lock", O_WRONLY | O_CREAT, 0600), LOCK_EX | LOCK_NB) || usleep(300000) ||
           work();
}

static int shows_its_devices(void)
{
    MUST(cudaFree(NULL));
    fprintf(stderr, "devices %s\n", getenv("CUDA_VISIBLE_DEVICES"));
    return usleep(100000) || work() || work();
}

SCENARIOS(SCENARIO(leaky), SCENARIO(counts_starts), SCENARIO(streams_and_files),
          SCENARIO(with_a_thread), SCENARIO(on_a_thread), SCENARIO(with_a_child),
          SCENARIO(with_a_pipe), SCENARIO(with_a_database), SCENARIO(with_shared_memory),
          SCENARIO(with_a_timer), SCENARIO(minds_its_pid), SCENARIO(renames_a_file),
          SCENARIO(removes_a_pipe), SCENARIO(needs_its_folder),
          SCENARIO(needs_its_folder_and_a_pipe), SCENARIO(runs_only_once),
          SCENARIO(removes_it_on_failure), SCENARIO(crashes_only_when_forked),
          SCENARIO(forks_for_itself), SCENARIO(starts_a_program), SCENARIO(marks_early),
          SCENARIO(takes_a_lock), SCENARIO(shows_its_devices))
