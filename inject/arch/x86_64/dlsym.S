/*
 * The exported dlsym. The C library finds out who called it from the return address, which decides
 * what RTLD_NEXT and RTLD_DEFAULT mean. So this has to jump, not call, and C cannot promise that.
 */
#include <cet.h>

    .text
    .globl  dlsym
    .type   dlsym, @function
dlsym:
    .cfi_startproc
    _CET_ENDBR
    subq    $24, %rsp
    .cfi_adjust_cfa_offset 24
    movq    %rdi, (%rsp)
    movq    %rsi, 8(%rsp)
    call    routes_choose_dlsym
    movq    (%rsp), %rdi
    movq    8(%rsp), %rsi
    addq    $24, %rsp
    .cfi_adjust_cfa_offset -24
    jmp     *%rax
    .cfi_endproc
    .size   dlsym, . - dlsym

    .section .note.GNU-stack, "", @progbits
