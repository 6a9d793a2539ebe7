// Decides what each index of each access chain needs: nothing, a check or a clamp. Nothing here changes the module's
// code.
#pragma once

#include <unordered_map>
#include <vector>

#include "core/analysis/integer_ranges.h"
#include "core/analysis/pointer_paths.h"
#include "core/passes/bounds/access_status.h"
#include "core/passes/bounds/buffer_lengths.h"
#include "core/passes/bounds/device_stop.h"
#include "core/passes/context.h"

namespace spvguard::bounds {

// Where the limit of an index comes from.
struct Length {
  enum class Source : uint8_t { None, Literal, SpecConstant, RuntimeArray, CooperativeMatrix };

  Source source = Source::None;
  Word value = 0;  // The literal, the id of the constant or of the matrix type, or the width of a runtime length.
};

// What happens to an index that is not below its length. With reporting on, each of these counts as a finding.
enum class Overrun : uint8_t {
  Stopped,         // The policy skips the access or clamps the index.
  PartialElement,  // An index equal to the length is left to the device, as the range may hold part of that element.
  UpToLimit,       // An index below `limit` is let through, and the policy stops the others.
  Capped,          // It is left to the device, but clamped to `limit` so that its byte offset cannot wrap.
};

// What to do about one index.
struct IndexPlan {
  Length length;  // None if the index gets no check.
  uint64_t limit = 0;
  ValueNumbering::Number index_number = 0;
  MemoryClass memory = MemoryClass::Local;
  Policy policy = Policy::Off;  // Driver means that the check only counts.
  bool verifies_proof = false;  // The index is proven, and has a check only for Options::verify_proofs.
  Overrun overrun = Overrun::Stopped;
  bool is_planned = false;
  DeviceStop device;    // What an access may do in place of the check.
  AccessStatus status;  // Of this step and those before it.
};

// For an OpRawAccessChainNV, which reaches `index * stride + offset` bytes into a block.
struct RawChainPlan {
  const Path* base;
  Policy policy = Policy::Off;  // Driver means that the check only counts.
  uint32_t length_width = 0;    // Zero if there is no check.
  bool rounds_up = false;       // The buffer may end anywhere in the element after its array's last whole one.
  bool caps_index = false;
  AccessStatus status;  // Of the base too.
};

class IndexPlanner {
 public:
  IndexPlanner(PassContext& context, PointerPaths& paths)
      : context_(context),
        paths_(paths),
        specialized_(context.module, context.options.specialization),
        ranges_(context.module, specialized_),
        buffers_(context) {}

  // Call this for each function, and plan all its indices before changing any of its code.
  void enter(const Function& function);
  void plan_chain(Id pointer, BlockNumber block);
  // A fast path for the commonest chain: an OpAccessChain whose indices are all constants in range. Gives nothing for
  // any other chain.
  std::optional<AccessStatus::Level> level_of_constant_chain(const Instruction& chain) const;
  // For an index into a vector that is a value.
  IndexPlan plan_component(Type vector, Id index, BlockNumber block);

  const IndexPlan& plan_of(const Step& step) const { return plans_[step.number]; }
  // Null unless the path is a raw access chain into a block.
  const RawChainPlan* raw_plan_of(const Path& path) const;
  AccessStatus status_of(const Path& path) const;
  // The same for a load, store or atomic through it.
  AccessStatus status_of(const Path& path, const Instruction& access) const;

  // The same for a pointer that is used where no guard can go. `why` is as for `when_clamped`.
  AccessStatus status_when_passed_on(const Path& path, Remark why) const;

  // Whether the step's cap would serve several accesses, or several iterations of a loop.
  bool shares_its_cap(const Path& path, const Step& step);
  // For Rewritten::specialization_ids, once every function is planned.
  std::vector<uint32_t> specialization_ids() const;

  // The range analysis runs when an index first needs it. So it has run for every function that has a check.
  bool has_ranges() const { return analyzed_; }
  IntegerRanges& ranges();
  const ControlFlow& flow() { return ranges().values().flow(); }

 private:
  IndexPlan plan_step(const Path& path, const Step& step, BlockNumber block);
  MemoryClass classify(const Path& path, const Step& step, const IndexPlan* previous) const;
  Remark find_length(const Path& path, const Step& step, IndexPlan& plan);
  Remark find_descriptor_count(const Path& path, IndexPlan& plan);
  Id count_constant(const DescriptorBinding& binding);
  Remark find_runtime_length(const Path& path, const Step& step, IndexPlan& plan);
  bool is_provably_in_bounds(const Length& length, Id index, ValueNumbering::Number runtime_length, BlockNumber block);
  void finish_plan(IndexPlan& plan, Id index, bool proven);

  // In raw_chains.cpp.
  void plan_raw_chain(const Instruction& chain, BlockNumber block);

  // In robustness.cpp: what the device's robustness covers, and what it leaves for the shader to check.
  AccessStatus without_bound(const Path& path, Remark why) const;
  bool is_last_member(const Step& step);
  bool ends_its_block(const Path& path, const Step& step);
  bool is_flexible_array_member(const Path& path, const Step& step, MemoryClass memory);
  bool is_robust_uniform_tail(const Path& path, const Step& step, const IndexPlan& plan);
  std::optional<uint64_t> offset_in_block(const Step& step) const;
  void plan_without_length(const Path& path, const Step& step, IndexPlan& plan, Remark why, BlockNumber block);
  void plan_unproven(const Path& path, const Step& step, IndexPlan& plan, BlockNumber block);
  void plan_device_stop(const Path& path, const Step& step, IndexPlan& plan, BlockNumber block);
  void allow_up_to(uint64_t limit, AccessStatus::Level level, const Step& step, IndexPlan& plan, BlockNumber block);
  void cap_byte_offset(const Step& step, IndexPlan& plan, BlockNumber block);

  PassContext& context_;
  PointerPaths& paths_;
  SpecializedValues specialized_;
  IntegerRanges ranges_;
  BufferLengths buffers_;
  const Function* function_ = nullptr;
  bool analyzed_ = false;
  std::vector<IndexPlan> plans_;  // By step.
  std::vector<const Step*> unplanned_;
  std::unordered_map<Id, Word> last_members_;
  std::unordered_map<Id, RawChainPlan> raw_plans_;
  WordMap indices_with_base_;                     // How many there are, by buffer, base, and whether they add terms.
  std::unordered_map<Word, Id> count_constants_;  // By SpecId. Zero if the module has its own use for that one.
  bool has_checks_ = false;
};

// Whether a descriptor's range can end inside an element of the array, and still hold something of it.
bool element_has_parts(const Module& module, Type array);

}  // namespace spvguard::bounds
