# Keeps the schemas and the manual in step with findings.def.
#
#   cmake -P harness/plan/finding_kinds.cmake    writes the kinds of finding into the schemas
#
# The build runs it with -DCHECK=ON. It then writes nothing, and fails if a schema is out of date.
set(root ${CMAKE_CURRENT_LIST_DIR}/../..)

# Sets `names` to the names in the rows of one type, and checks that the page has each of them.
function(read_rows type page before)
    file(STRINGS ${root}/harness/plan/findings.def rows REGEX "^${type}[(]")
    file(READ ${root}/docs/${page} manual)
    list(TRANSFORM rows REPLACE "^[^\"]*\"([^\"]*)\".*" "\\1")
    foreach(name IN LISTS rows)
        if(NOT manual MATCHES "${before}`${name}`")
            message(SEND_ERROR "findings.def has '${name}', which docs/${page} lacks")
        endif()
    endforeach()
    set(names ${rows} PARENT_SCOPE)
endfunction()

read_rows(NOTE reports.md "The kinds of note are[^.]*")
read_rows(FINDING verdicts.md "\n[|] ")
list(JOIN names "\", \"" kinds)

foreach(schema schemas/plan.json schemas/report.json)
    set(line "\n    \"kind\": {\"enum\": \\[[^\n]*\\]}")
    file(READ ${root}/${schema} old)
    string(REGEX REPLACE "${line}" "\n    \"kind\": {\"enum\": [\"${kinds}\"]}" new "${old}")
    if(NOT old MATCHES "${line}")
        message(SEND_ERROR "${schema} has no line that defines \"kind\"")
    elseif(CHECK AND NOT new STREQUAL old)
        message(SEND_ERROR "${schema} is out of date; run cmake -P ${CMAKE_CURRENT_LIST_FILE}")
    elseif(NOT new STREQUAL old)
        file(WRITE ${root}/${schema} "${new}")
    endif()
endforeach()
