# Writes PAGE from spvguard.1.in and what the command SPVGUARD says to --help, so that the two cannot differ.
cmake_minimum_required(VERSION 3.25)

function(help_of result)
  execute_process(COMMAND "${SPVGUARD}" ${ARGN} --help OUTPUT_VARIABLE text COMMAND_ERROR_IS_FATAL ANY)
  set(${result} "${text}" PARENT_SCOPE)
endfunction()

function(to_roff result text)
  string(REPLACE "\\" "\\e" text "\n${text}")
  string(REPLACE "-" "\\-" text "${text}")
  string(REPLACE "'" "\\(aq" text "${text}")
  string(REPLACE "`" "\\(ga" text "${text}")
  string(REPLACE "~" "\\(ti" text "${text}")
  string(REGEX REPLACE "(\n *|  )\\." "\\1\\\\&." text "${text}")
  string(REPLACE "  (default: " " (default: " text "${text}")
  # A term, and its meaning beside it or deeper on the next lines.
  string(REGEX REPLACE "\n  ([^ \n]+( [^ \n]+)*)( *\n    +|  +)" "\n.TP\n\\\\fB\\1\\\\fR\n" text "${text}")
  # A long list of choices may be broken after any of them.
  string(REPLACE "|" "|\\:" text "${text}")
  string(REGEX REPLACE "\n    +" "\n" text "${text}")
  # What is still indented is an example.
  string(REGEX REPLACE "\n  ([^\n]+)" "\n.RS 4\n.EX\n\\1\n.EE\n.RE" text "${text}")
  string(REPLACE "\n.EE\n.RE\n.RS 4\n.EX" "" text "${text}")
  string(REPLACE "\nUsage: " "\n\nUsage: " text "${text}")
  string(STRIP "${text}" text)
  string(REGEX REPLACE "\n\n+" "\n.PP\n" text "${text}")
  set(${result} "${text}" PARENT_SCOPE)
endfunction()

help_of(overview)
string(REGEX MATCH "\nSubcommands:(\n  [^\n]+)+" listed "${overview}")
string(REGEX MATCHALL "\n  [a-z][a-z_-]*" names "${listed}")
list(TRANSFORM names STRIP)
to_roff(OVERVIEW "${overview}")

# Several commands end with the same list of settings, which the page gives once.
foreach(name IN LISTS names)
  help_of(help ${name})
  if(help MATCHES "^(.*)\nSettings:\n(.*)$")
    set(help "${CMAKE_MATCH_1}")
    to_roff(SETTINGS "${CMAKE_MATCH_2}")
  endif()
  to_roff(section "${help}")
  string(APPEND COMMANDS "\n.SS ${name}\n${section}")
endforeach()
string(STRIP "${COMMANDS}" COMMANDS)

file(READ "${CMAKE_CURRENT_LIST_DIR}/spvguard.1.in" page)
string(CONFIGURE "${page}" page @ONLY)
file(WRITE "${PAGE}" "${page}")
