/* Embeds each NAME.py of this folder as the text NAME_script. */
    .macro script name
    .globl \name\()_script
    .hidden \name\()_script
\name\()_script:
    .incbin "inject/python/\name\().py"
    .byte 0
    .endm

    .section .rodata
    script collect
    script exception_hold
    script random_states
    script values

    .section .note.GNU-stack, "", @progbits
