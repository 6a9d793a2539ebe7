// The pass that checks accesses through device addresses against the buffers that exist.
#pragma once

namespace spvguard {

struct PassContext;

// Sets PassContext::addresses. Call it before the bounds pass, which relies on these checks.
void plan_address_checks(PassContext& context);

void check_addresses(PassContext& context);

}  // namespace spvguard
