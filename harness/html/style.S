/* Embeds style.css as html_style. */
    .section .rodata
    .globl html_style
html_style:
    .incbin "harness/html/style.css"
    .byte 0

    .section .note.GNU-stack, "", @progbits
