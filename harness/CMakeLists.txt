add_library(harness STATIC
    campaign/caps.c campaign/causes.c campaign/checkpoint.c campaign/jobs.c campaign/progress.c
    campaign/runner.c campaign/series.c campaign/shortcuts.c campaign/shrink.c campaign/single.c
    campaign/squeeze.c campaign/stress.c campaign/subsets.c campaign/sweep.c campaign/targets.c
    campaign/workers.c
    plan/expect.c plan/explain.c plan/match.c plan/memory.c plan/node.c plan/node_parse.c
    plan/node_write.c plan/pattern.c plan/plan.c plan/rule.c plan/selector.c plan/status.c
    plan/trigger.c plan/values.c
    process/capture.c process/deadline.c process/debugger.c process/environment.c process/execute.c process/execution.c
    process/input.c process/keeper.c process/origin.c process/products.c process/signals.c
    process/tenant.c
    report/json.c report/json_memory.c report/json_series.c report/json_values.c report/page.c
    report/replay.c report/report.c report/rows.c report/series.c report/sites.c report/squeeze.c
    report/summary.c report/terminal.c
    state/answers.c state/collect.c state/journal.c state/requests.c state/shortages.c state/state.c
    symbols/debug_info.c symbols/demangle.c symbols/owners.c symbols/python.c symbols/site_name.c
    symbols/stack.c symbols/stack_text.c symbols/symbolizer.c symbols/symtab.c
    util/files.c util/memory.c util/spelling.c util/table.c util/text.c
    verdict/balance.c verdict/doubts.c verdict/expectations.c verdict/faults.c verdict/growth.c
    verdict/holders.c verdict/last_error.c verdict/leaks.c verdict/likeness.c verdict/limits.c
    verdict/message.c verdict/misuse.c verdict/outcome.c verdict/output.c verdict/poison.c
    verdict/portions.c verdict/profile.c verdict/ranges.c verdict/remarks.c verdict/run.c
    verdict/signs.c verdict/verdict.c)
target_compile_definitions(harness PUBLIC
    CUFAULT_LIBRARIES="${CUFAULT_LIBRARIES}" CUFAULT_VERSION="${PROJECT_VERSION}")
target_link_libraries(harness PUBLIC common third_party sanitizers)

add_executable(cufault
    cli/calls.c cli/check.c cli/main.c cli/options.c cli/run.c cli/series.c cli/squeeze.c)
target_link_libraries(cufault PRIVATE harness)
set_target_properties(cufault PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

install(TARGETS cufault DESTINATION bin)
