/* Holds all that the harness knows about the processor: its registers and its machine code. */
#ifndef CUFAULT_HARNESS_ARCH_X86_64_H
#define CUFAULT_HARNESS_ARCH_X86_64_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>
#include <sys/user.h>

/* The first three act on a thread that the calling thread has stopped with ptrace. */
typedef struct user_regs_struct arch_registers;

/* Moves a thread that has just made a call back to that call, and saves its real registers. */
bool arch_step_back(pid_t thread, arch_registers *saved);
void arch_restore(pid_t thread, const arch_registers *saved);

/* Returns the exit code with which the thread is ending its process, or 0 if it is not. */
int arch_exit_code(pid_t thread);

/*
 * Decodes `code`, which lies at `address`, as a call. Returns the address that it calls, or that of
 * the slot through which it calls, or 0 if it is no call.
 */
uint64_t arch_call_target(const unsigned char *code, size_t size, uint64_t address, bool *is_slot);

/* Decodes `code` as a stub of the PLT. Returns the slot through which it jumps, or 0. */
uint64_t arch_stub_slot(const unsigned char *code, size_t size, uint64_t address);

#endif
