# scratchlint_gate(<target> <baseline> [OPTIONS <option>...] [GATE_OPTIONS <option>...])
#
# Adds the test <target>.scratch, which fails when a kernel in the library or executable <target> is
# worse than in <baseline>, and the build target <target>.baseline, which records it anew.
# OPTIONS, such as --also lds, go to both. GATE_OPTIONS, such as --tolerance 64, go to the test.
#
# scratchlint is looked for on PATH. With -DSCRATCHLINT_WHEEL=FILE, that wheel is installed into the build instead.
if(SCRATCHLINT_WHEEL)
  find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)
  get_filename_component(SCRATCHLINT_WHEEL "${SCRATCHLINT_WHEEL}" ABSOLUTE BASE_DIR "${CMAKE_SOURCE_DIR}")
  execute_process(
    COMMAND "${Python3_EXECUTABLE}" -m pip install --quiet --no-index --upgrade
      --target "${CMAKE_BINARY_DIR}/scratchlint" "${SCRATCHLINT_WHEEL}"
    COMMAND_ERROR_IS_FATAL ANY)
  set(SCRATCHLINT "${CMAKE_BINARY_DIR}/scratchlint/bin/scratchlint")
endif()
find_program(SCRATCHLINT scratchlint REQUIRED)

function(scratchlint_gate target baseline)
  cmake_parse_arguments(PARSE_ARGV 2 given "" "" "OPTIONS;GATE_OPTIONS")
  if(given_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "scratchlint_gate: put OPTIONS or GATE_OPTIONS before ${given_UNPARSED_ARGUMENTS}")
  endif()
  get_filename_component(baseline "${baseline}" ABSOLUTE)
  add_test(NAME ${target}.scratch
    COMMAND "${SCRATCHLINT}" gate "$<TARGET_FILE:${target}>" --against "${baseline}"
      ${given_OPTIONS} ${given_GATE_OPTIONS}
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
  add_custom_target(${target}.baseline
    COMMAND "${SCRATCHLINT}" baseline "$<TARGET_FILE:${target}>" -o "${baseline}" ${given_OPTIONS}
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
    VERBATIM)
  add_dependencies(${target}.baseline ${target})
endfunction()
