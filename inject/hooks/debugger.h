/* For --gdb: holds the run's first fault until the harness has attached the debugger. */
#ifndef CUFAULT_INJECT_HOOKS_DEBUGGER_H
#define CUFAULT_INJECT_HOOKS_DEBUGGER_H

void debugger_await(void);

#endif
