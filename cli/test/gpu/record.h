// Each of these functions creates a job's pipeline or shader objects, and records its dispatch, draw or trace.
#pragma once

#include "cli/test/gpu/descriptors.h"

namespace spvguard::runner {

void record_dispatch(Device& device, const Job& job, const Layout& layout, const Objects& objects = {});
void record_draw(Device& device, const Job& job, const Layout& layout, const Objects& objects);
void record_trace(Device& device, const Job& job, const Layout& layout);

}  // namespace spvguard::runner
