// Compares the bytes that an access touches with the range that its buffer is bound with.
//
//     x = block.a[i];    gives    offset = offset of a + i * stride;  fits = offset + sizeof x <= range
#pragma once

#include <optional>

#include "core/analysis/access_extents.h"
#include "core/passes/checks/descriptor_uses.h"
#include "core/passes/context.h"

namespace spvguard::checks {

struct RangePlan {
  const Path* path;
  const Step* element;  // The step into the array of descriptors, which adds no bytes.
  Extent extent;
  MemoryClass memory;
  bool stops;                            // Otherwise a failure is only counted.
  bool keeps_partial_vector;             // A load that starts inside the range is counted, but runs.
  bool has_runtime_array;                // The bounds pass checks it, so only kShortenedRange is left.
  std::optional<uint64_t> constant_end;  // Set if no index is chosen at run time.
};

struct RangeCheck {
  Id offset, range;        // In bytes.
  Id overruns, must_stop;  // The second is zero if the access runs anyway.
};

class RangeChecker {
 public:
  RangeChecker(PassContext& context, PointerPaths& paths) : context_(context), module_(context.module), paths_(paths) {}

  // Nothing if the access needs no check. If it needs one that cannot be built, `is_unchecked` is set too.
  std::optional<RangePlan> plan(const DescriptorUse& use, const BoundBinding& binding, bool& is_unchecked);

  // `bound` is BoundDescriptor::range_or_sampler.
  RangeCheck build(Builder& b, const RangePlan& plan, Id bound);

 private:
  std::optional<uint64_t> constant_bytes(const Step& step) const;

  PassContext& context_;
  Module& module_;
  PointerPaths& paths_;
  AccessExtents extents_{module_};
};

}  // namespace spvguard::checks
