add_library(harness STATIC
    campaign/caps.c campaign/causes.c campaign/checkpoint.c campaign/checkup.c campaign/claim.c
    campaign/fingerprint.c campaign/groups.c campaign/jobs.c campaign/merge.c campaign/progress.c
    campaign/runner.c campaign/series.c campaign/shortcuts.c campaign/shrink.c campaign/single.c
    campaign/squeeze.c campaign/stress.c campaign/subsets.c campaign/sweep.c campaign/targets.c
    campaign/workers.c
    html/html.c html/run.c html/series.c html/squeeze.c html/style.S html/timeline.c
    plan/accept.c plan/expect.c plan/explain.c plan/extent.c plan/faults.c plan/lookalikes.c
    plan/match.c plan/memory.c plan/node.c plan/node_parse.c plan/node_write.c plan/pattern.c
    plan/plan.c plan/rule.c plan/selector.c plan/server.c plan/status.c plan/suite.c plan/trigger.c
    plan/values.c plan/variables.c
    process/capture.c process/deadline.c process/debugger.c process/drive.c process/environment.c
    process/execute.c process/execution.c process/input.c process/keeper.c process/origin.c
    process/products.c process/remote_python.c process/service.c process/signals.c
    process/snapshot.c process/stop.c process/tenant.c
    report/json.c report/json_memory.c report/json_root.c report/json_series.c report/json_values.c
    report/junit.c report/page.c report/replay.c report/report.c report/rows.c report/series.c
    report/series_shard.c report/series_sum.c report/shard.c report/sites.c report/squeeze.c
    report/suite.c report/suite_cases.c report/summary.c report/summary_json.c report/terminal.c
    state/answers.c state/audit.c state/collect.c state/folder.c state/journal.c
    state/known_sites.c state/records.c state/requests.c state/shortages.c state/soundness.c
    state/state.c
    symbols/debug_info.c symbols/demangle.c symbols/frame.c symbols/owners.c symbols/python.c
    symbols/site_name.c symbols/stack.c symbols/stack_text.c symbols/symbolizer.c symbols/symtab.c
    util/escape.c util/files.c util/memory.c util/spelling.c util/table.c util/text.c
    verdict/accept.c verdict/balance.c verdict/casualties.c verdict/doubts.c verdict/expectations.c
    verdict/faults.c verdict/growth.c verdict/hangs.c verdict/history.c verdict/holders.c
    verdict/judge.c verdict/last_error.c verdict/leaks.c verdict/likeness.c verdict/limits.c
    verdict/message.c verdict/misuse.c verdict/outcome.c verdict/output.c verdict/poison.c
    verdict/portions.c verdict/profile.c verdict/ranges.c verdict/remarks.c verdict/run.c
    verdict/signs.c verdict/verdict.c)
target_compile_definitions(harness PUBLIC
    CUFAULT_LIBRARIES="${CUFAULT_LIBRARIES}" CUFAULT_PROGRAMS="${CUFAULT_PROGRAMS}"
    CUFAULT_VERSION="${PROJECT_VERSION}")
set_source_files_properties(html/style.S PROPERTIES
    OBJECT_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/html/style.css)
target_link_libraries(harness PUBLIC common third_party sanitizers)

add_library(commands STATIC
    cli/calls.c cli/cases.c cli/check.c cli/doctor.c cli/merge.c cli/modes.c cli/options.c
    cli/outputs.c cli/run.c cli/series.c cli/squeeze.c cli/suite.c cli/usage.c)
target_link_libraries(commands PUBLIC harness)

add_executable(cufault cli/main.c)
target_link_libraries(cufault PRIVATE commands)
set_target_properties(cufault PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

install(TARGETS cufault DESTINATION bin)
install(FILES cli/cufault.1 DESTINATION share/man/man1)
install(FILES cli/completion.bash DESTINATION share/bash-completion/completions RENAME cufault)
