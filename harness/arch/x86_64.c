#include "harness/arch/x86_64.h"

#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>

bool arch_step_back(pid_t thread, arch_registers *saved)
{
    if (ptrace(PTRACE_GETREGS, thread, NULL, saved) != 0)
        return false;

    arch_registers before = *saved;
    before.rip = (unsigned long)ptrace(PTRACE_PEEKDATA, thread, saved->rsp, NULL) - 1;
    before.rsp += sizeof(void *);
    arch_restore(thread, &before);
    return true;
}

void arch_restore(pid_t thread, const arch_registers *saved)
{
    ptrace(PTRACE_SETREGS, thread, NULL, saved);
}

int arch_exit_code(pid_t thread)
{
    arch_registers registers = {0};

    ptrace(PTRACE_GETREGS, thread, NULL, &registers);
    return registers.orig_rax == SYS_exit_group ? (uint8_t)registers.rdi : 0;
}

/* If the code is `opcode` and a 32-bit displacement, returns the address that this refers to. */
static uint64_t operand(const unsigned char *code, size_t size, uint64_t address,
                        const char *opcode)
{
    int32_t displacement;
    size_t length = strlen(opcode);

    if (size < length + sizeof displacement || memcmp(code, opcode, length) != 0)
        return 0;
    memcpy(&displacement, code + length, sizeof displacement);
    return address + length + sizeof displacement + (uint64_t)(int64_t)displacement;
}

uint64_t arch_call_target(const unsigned char *code, size_t size, uint64_t address, bool *is_slot)
{
    uint64_t slot = operand(code, size, address, "\xff\x15");

    *is_slot = slot != 0;
    return slot ? slot : operand(code, size, address, "\xe8");
}

/* The jump stands alone, or follows endbr64, or follows endbr64 and has the prefix bnd. */
uint64_t arch_stub_slot(const unsigned char *code, size_t size, uint64_t address)
{
    return operand(code, size, address, "\xff\x25") |
           operand(code, size, address, "\xf3\x0f\x1e\xfa\xff\x25") |
           operand(code, size, address, "\xf3\x0f\x1e\xfa\xf2\xff\x25");
}
