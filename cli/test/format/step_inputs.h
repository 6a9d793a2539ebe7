// The directives of version 2 that give later steps their inputs, and which of them wins.
#pragma once

#include "cli/test/format/directive.h"

namespace spvguard::runner {

// `bind`, `push`, `push_constants` or `specialization`.
bool sets_state(const Directive& directive);

// What one of those, or a `write`, sets: its keyword, and then its member, constant or variable.
std::string subject_of(Directive directive);

// A case with no command of its own changes the inputs of the file's commands. So its inputs go before the first
// command, and again after each later line of the file that would undo them.
std::vector<Directive> with_case_inputs_in_place(const std::vector<Directive>& directives, size_t first_own);

}  // namespace spvguard::runner
