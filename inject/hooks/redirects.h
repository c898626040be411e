/*
 * Points the references that the loader binds past the hooks at the hooks, as each object is
 * loaded. There are two sorts:
 *
 * - Code that was built without linking one of NVIDIA's libraries refers to its functions with no
 *   symbol version. The hooks are only exported with a version, so that a probe does not find them.
 * - An object that is opened with RTLD_DEEPBIND prefers its own dependencies to any preload.
 *
 * A weak reference that the loader left null stays null.
 */
#ifndef CUFAULT_INJECT_HOOKS_REDIRECTS_H
#define CUFAULT_INJECT_HOOKS_REDIRECTS_H

/*
 * The start-up code of every program and library calls this profiling function if it exists, after
 * the object is relocated and before its constructors run.
 */
void __gmon_start__(void); // NOLINT(bugprone-reserved-identifier)

#endif
