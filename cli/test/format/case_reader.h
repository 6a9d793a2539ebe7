// Turns the directives of one case into a job and its expectations.
#pragma once

#include <vector>

#include "cli/test/format/test_file.h"

namespace spvguard::runner {

// In the order of PipelineKind.
inline constexpr auto kCommands =
    std::to_array<std::string_view>({"dispatch", "draw", "draw_mesh_tasks", "trace_rays"});

bool is_command(const Directive& directive);

// A case of version 1. `job` has the file's target, shaders and kind. The result is one case for each route that the
// directives name.
std::vector<Case> read_case(const std::string& name, const Job& job, const std::vector<Directive>& directives,
                            std::optional<Route> route);

// The rest is what version 2 shares with it.

struct CaseDraft : Case {
  std::vector<Route> routes{Route::Module};
};

// Those that build the job go first, because an expectation may name a resource that is declared after it. Throws
// BadTest for a keyword that its version does not have.
bool builds_job(const Directive& directive);
void read_directive(Directive& directive, CaseDraft& draft);

// Both give its position in the job. A buffer must not be null.
size_t resource_named(const Directive& directive, const Job& job, const std::string& name);
size_t buffer_named(const Directive& directive, const Job& job, const std::string& name);

// Fails, with `advice` after the cause, if values that end at this byte do not fit the resource.
void check_end(const Directive& directive, const Resource& resource, size_t end, std::string_view advice = {});

// The counts and the topology of a command.
void read_counts(Directive& directive, Job& job, bool is_indirect);

// The resource, the place in it and the tolerance of an `expect`.
Subject read_subject(Directive& directive, const Job& job, const std::string& name, uint32_t& level);
ExpectedValues read_packed_values(Directive& directive, const Subject& subject, const Resource& resource,
                                  std::string_view advice = {});

std::vector<Case> finish_case(CaseDraft draft, const std::vector<Directive>& directives, std::optional<Route> route);

}  // namespace spvguard::runner
