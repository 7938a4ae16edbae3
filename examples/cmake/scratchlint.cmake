# scratchlint_gate(<target> <baseline> [<option>...])
#
# Adds the test <target>.scratch, which fails when a kernel in the library or executable <target> is
# worse than in <baseline>, and the build target <target>.baseline, which records it anew.
find_program(SCRATCHLINT scratchlint REQUIRED)

function(scratchlint_gate target baseline)
  get_filename_component(baseline "${baseline}" ABSOLUTE)
  add_test(NAME ${target}.scratch
    COMMAND "${SCRATCHLINT}" gate "$<TARGET_FILE:${target}>" --against "${baseline}" ${ARGN}
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
  add_custom_target(${target}.baseline
    COMMAND "${SCRATCHLINT}" baseline "$<TARGET_FILE:${target}>" -o "${baseline}"
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
    VERBATIM)
  add_dependencies(${target}.baseline ${target})
endfunction()
