/*
 * Usage: host-raw-exec NAME=value PROGRAM ARGUMENT...
 *
 * Sets a variable and becomes the program by a bare system call, as Go does. No preload can wrap
 * that, so the program gets exactly this environment.
 */
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    if (argc > 2 && putenv(argv[1]) == 0)
        syscall(SYS_execve, argv[2], argv + 2, environ);
    return 127;
}
