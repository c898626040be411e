/* What the injector has to know about the processor. Each processor has a folder like this one. */
#ifndef CUFAULT_INJECT_ARCH_X86_64_ARCH_H
#define CUFAULT_INJECT_ARCH_X86_64_ARCH_H

#include <stdint.h>

/* The symbol version of the functions that the C library has had from its first release here. */
#define ARCH_GLIBC_VERSION "GLIBC_2.2.5"

/* In DWARF's numbering: rbx, rbp and r12 to r15, whose values outlast a call. */
#define ARCH_KEPT_REGISTERS 3, 6, 12, 13, 14, 15

/* The relocations that fill in a slot for calls, a slot for an address, and a word of data. */
#define ARCH_CALL_RELOCATION R_X86_64_JUMP_SLOT
#define ARCH_ADDRESS_RELOCATION R_X86_64_GLOB_DAT
#define ARCH_WORD_RELOCATION R_X86_64_64

enum {
    ARCH_KEPT_REGISTER_COUNT = 6,
    ARCH_FRAME_POINTER = 6,
    ARCH_FRAME_RECORD_WORDS = 2, /* From where the frame pointer points to the top of its frame. */
};

/* Where the return address lies of the frame that ends at `top`. A call pushes it last. */
static inline const uintptr_t *arch_return_slot(const uintptr_t *top)
{
    return top - 1;
}

/* Tells the processor that the thread is spinning. */
static inline void arch_pause(void)
{
    __builtin_ia32_pause();
}

#endif
