// Checks each access through a device address against the buffer that its root pointer lies in.
//
//     x = p.a[i];    becomes    buffer = find_buffer(p);
//                               offset = address of p.a[i] - buffer.begin;
//                               ok = offset fits in buffer.size && the address is aligned;
//                               x = ok ? p.a[i] : 0;
//
// The address that is compared is the one that the driver worked out, so no wrapping in its arithmetic gets past.
// A search serves every later access from the same root that it dominates. Each source of roots also remembers its last
// search in variables, which spares a loop, and code that loads one pointer again and again.
#include "core/passes/checks/addresses.h"

#include <map>
#include <set>

#include "core/analysis/value_numbering.h"
#include "core/passes/bounds/guard.h"
#include "core/passes/bounds/site_names.h"
#include "core/passes/checks/address_accesses.h"
#include "core/passes/checks/buffer_search.h"

namespace spvguard {
namespace checks {
namespace {

class AddressChecker {
 public:
  explicit AddressChecker(PassContext& context) : context_(context), module_(context.module) {}

  void run() {
    for (const Function& function : module_.functions()) check_function(function);
    if (search_) define_buffer_search(module_, search_, context_.addresses.table);
  }

 private:
  using RootKey = std::pair<ValueNumbering::Number, bool>;  // With AddressRoot::has_arithmetic.

  struct Plan {
    AddressAccess access;
    RootKey root, source;  // The source is where the root was loaded from, or else the root.
  };

  // A root's address, and what the search gave for it.
  struct Buffer {
    Id root, begin, size, reach_back;
    BlockNumber block;
  };

  struct LastSearch {
    Id root = 0, range = 0;  // Function variables.
  };

  void check_function(const Function& function) {
    const AddressAccesses::Found found = finder_.find(function);
    if (found.accesses.empty()) return;

    values_.analyze(function);
    std::vector<Plan> plans;
    for (const AddressAccess& access : found.accesses) {
      const auto [pointer, has_arithmetic] = access.root;
      const Instruction& root = module_.definition(pointer);
      plans.push_back({access,
                       {values_.number(pointer), has_arithmetic},
                       {values_.number(root.is(spv::OpLoad) ? root.operand(0) : pointer), has_arithmetic}});
    }
    buffers_.clear();
    last_searches_.clear();
    for (const Plan& plan : plans) check(function, plan);
  }

  // The bounds pass may have copied an access with its loop, and it still counts once.
  bool is_first_copy(const Instruction& access) { return counted_.emplace(access.offset(), access.op()).second; }

  Buffer buffer_of(Builder& b, const Function& function, const Plan& plan) {
    const auto known = buffers_.find(plan.root);
    if (known != buffers_.end() && values_.flow().dominates(known->second.block, plan.access.block))
      return known->second;

    const Type wide = b.uint_type(64), range_type = b.vector_type(wide, 3);
    LastSearch& last = last_searches_[plan.source];
    // They start as a search for null would leave them.
    if (!last.root)
      last = {b.local_variable(function, wide, b.null(wide)),
              b.local_variable(function, range_type, b.null(range_type))};
    if (!search_) search_ = module_.new_id();
    const Id root = b.emit(spv::OpConvertPtrToU, wide, {plan.access.root.pointer});
    b.emit_if(b.compare(spv::OpINotEqual, root, b.load(last.root)), [&] {
      b.store(last.range, b.emit(spv::OpFunctionCall, range_type, {search_, root, b.boolean(plan.root.second)}));
      b.store(last.root, root);
    });
    const Id range = b.load(last.range);
    return buffers_[plan.root] = {root, b.extract(range, 0), b.extract(range, 1), b.extract(range, 2),
                                  plan.access.block};
  }

  static Id is_aligned(Builder& b, Id address, uint32_t alignment) {
    if (alignment == 1) return 0;
    const Id low_bits = b.binary(spv::OpBitwiseAnd, b.convert(b.uint_type(), address), b.u32(alignment - 1));
    return b.compare(spv::OpIEqual, low_bits, b.u32(0));
  }

  static Id fits(Builder& b, const Buffer& buffer, Id address, const AddressAccess& access) {
    const Type wide = b.uint_type(64);
    const auto at_least_zero = [&](Id value) { return b.glsl(GLSLstd450SMax, wide, {value, b.constant(wide, 0)}); };
    Id begin = buffer.begin, size = buffer.size;
    if (access.root.has_arithmetic) {
      begin = b.binary(spv::OpISub, begin, buffer.reach_back);
      size = b.binary(spv::OpIAdd, at_least_zero(size), buffer.reach_back);
    }
    // How many offsets the access may have. There are none in a buffer that is too small or destroyed.
    Id after_first = b.constant(wide, access.extent.bytes - 1);
    if (access.matrix) {
      const Id further = b.convert(wide, access.matrix->further_elements(b));
      after_first =
          b.binary(spv::OpIAdd, after_first, b.binary(spv::OpIMul, further, b.constant(wide, access.extent.bytes)));
    }
    const Id room = at_least_zero(b.binary(spv::OpISub, size, after_first));
    return b.compare(spv::OpULessThan, b.binary(spv::OpISub, address, begin), room);
  }

  void check(const Function& function, const Plan& plan) {
    Instruction& access = *plan.access.instruction;
    const Extent extent = plan.access.extent;
    context_.result.summary.addresses += is_first_copy(access);
    Builder b{module_, before(access)};
    const Buffer buffer = buffer_of(b, function, plan);
    const Type wide = b.uint_type(64);
    const Id address = b.emit(spv::OpConvertPtrToU, wide, {access.operand(0)});
    const Id is_inside = fits(b, buffer, address, plan.access);

    // Programs keep to less alignment than their shaders promise, and work on many devices. So an access is stopped
    // only if it is not even aligned to its scalars, and a broken promise is only reported.
    const uint32_t promised = plan.access.promised_alignment, needed = std::min(extent.alignment, promised);
    const Id may_run = b.logical_and(is_inside, is_aligned(b, address, needed));
    if (context_.reporter.enabled()) {
      Id keeps_promise = needed == promised ? 0 : is_aligned(b, address, promised);
      // glslang may give a member the alignment of its whole block. That is not the program's fault.
      if (keeps_promise && !plan.access.root.has_arithmetic)
        keeps_promise = b.logical_or(keeps_promise, is_aligned(b, buffer.root, promised));
      const Id failed = b.unary(spv::OpLogicalNot, b.logical_and(may_run, keeps_promise));
      b.emit_if(failed, [&] { report(b, plan.access, buffer, address, is_inside); });
    }
    if (!context_.addresses.stop) return;
    bounds::Guard guard(context_, b, access, bounds::operation_of(module_, access));
    guard.require(may_run);
    if (!access.is(spv::OpLoad) || extent.bytes > kAddressHeaderBytes)
      return bounds::replace_access(b, access, guard.branch(access.type(), [&] { return b.copy(access); }));

    // A branch would not do for a load. lavapipe runs a load from a uniform address even if no invocation is active.
    const Id to_header = b.binary(spv::OpISub, b.constant(wide, context_.addresses.table), address);
    const Id pointer = shifted(b, plan.access, b.select(may_run, b.constant(wide, 0), to_header));
    bounds::replace_access(b, access, guard.select(b.copy_with(access, 0, pointer)));
  }

  // The access's pointer, `bytes` further on. It is the base of the chain that moves, since a pointer made straight
  // from an integer would lose its member's decorations, such as RowMajor and Coherent.
  Id shifted(Builder& b, const AddressAccess& access, Id bytes) {
    const Path& path = finder_.path_of(access);
    Words operands(path.chain_prefix().begin(), path.chain_prefix().end());
    Id& base = operands[chain_operands(*path.root).base];
    const Id address = b.emit(spv::OpConvertPtrToU, b.uint_type(64), {base});
    base = b.emit(spv::OpConvertUToPtr, b.type_of(base), {b.binary(spv::OpIAdd, address, bytes)});
    const Id original = access.instruction->operand(0);
    Id pointer = base;
    if (path.last || chain_operands(*path.root).first_index) {
      path.gather_steps(steps_);
      for (const Step* step : steps_) operands.push_back(step->index);
      pointer = b.emit(path.chain_op(), b.type_of(original), operands);
    }
    if (path.non_uniform) module_.annotations().add(pointer, spv::DecorationNonUniform);
    return pointer;
  }

  void report(Builder& b, const AddressAccess& access, const Buffer& buffer, Id address, Id is_inside) {
    const Type wide = b.uint_type(64);
    const Id zero = b.constant(wide, 0), size = b.glsl(GLSLstd450SAbs, wide, {buffer.size});
    const Id offset = b.binary(spv::OpISub, address, buffer.begin);
    const Id is_in_no_buffer =
        b.logical_or(b.compare(spv::OpIEqual, size, zero),
                     b.compare(spv::OpUGreaterThan, b.binary(spv::OpISub, buffer.root, buffer.begin), size));
    const Id is_null = b.compare(spv::OpULessThan, buffer.root, b.constant(wide, kNullAddresses));
    // Of those whose condition holds, the last one is reported.
    const struct {
      FindingKind kind;
      Id condition, index, length;
    } causes[] = {{FindingKind::AddressRange, 0, offset, size},
                  {FindingKind::DestroyedBuffer, b.compare(spv::OpSLessThan, buffer.size, zero), offset, size},
                  {FindingKind::UnknownAddress, is_in_no_buffer, buffer.root, zero},
                  {FindingKind::NullAddress, is_null, address, zero},
                  {FindingKind::MisalignedAddress, is_inside, address, b.constant(wide, access.promised_alignment)}};

    Site site = bounds::site_at_end(module_, finder_.path_of(access));
    site.operation = bounds::operation_of(module_, *access.instruction);
    site.memory = MemoryClass::Storage;
    site.offset = access.instruction->offset();
    std::vector<Site> sites;
    Id choice = b.u32(0), index = offset, length = size;
    for (const auto& cause : causes) {
      if (cause.condition) {
        choice = b.select(cause.condition, b.u32(static_cast<Word>(sites.size())), choice);
        if (cause.index != index) index = b.select(cause.condition, cause.index, index);
        if (cause.length != length) length = b.select(cause.condition, cause.length, length);
      }
      site.kind = cause.kind;
      site.signed_index = cause.index == offset;
      sites.push_back(site);
    }
    if (context_.options.state_block) {
      const Id halves = b.bitcast(b.vector_type(b.uint_type(), 2), buffer.begin);
      context_.state.set_resource(b, b.u32(kAddressKey), b.extract(halves, 0), b.extract(halves, 1));
    }
    context_.reporter.count_one_of(b, std::move(sites), choice, index, length);
  }

  PassContext& context_;
  Module& module_;
  AddressAccesses finder_{module_};
  ValueNumbering values_{module_};
  std::map<RootKey, Buffer> buffers_;
  std::map<RootKey, LastSearch> last_searches_;
  std::set<std::pair<uint32_t, Op>> counted_;
  std::vector<const Step*> steps_;
  Id search_ = 0;
};

}  // namespace
}  // namespace checks

void plan_address_checks(PassContext& context) {
  Module& module = context.module;
  const Policy policy = context.options.bounds[MemoryClass::Storage];
  const bool stops = policy == Policy::Zero || policy == Policy::Clamp;
  const bool only_counts = policy == Policy::Driver && context.reporter.enabled();
  if (!context.options.address_table || !(stops || only_counts) ||
      !module.has_capability(spv::CapabilityPhysicalStorageBufferAddresses)) {
    return;
  }
  checks::AddressAccesses finder(module);
  finder.lower_copies();
  bool has_accesses = false, has_unchecked = false;
  for (const Function& function : module.functions()) {
    const checks::AddressAccesses::Found found = finder.find(function);
    has_accesses |= !found.accesses.empty();
    has_unchecked |= !found.unchecked.empty();
    // The bounds pass has reasons of its own for the others, such as a cooperative matrix's.
    for (const Instruction* access : found.unchecked) {
      if (access->is(spv::OpLoad, spv::OpStore)) context.remarks.add(Remark::UncheckedAddress);
    }
  }
  const std::optional<uint64_t> table = has_accesses ? context.options.address_table() : std::nullopt;
  if (!table || !context.use_feature(Feature::Int64)) return;
  module.require_capability(spv::CapabilityInt64);
  context.addresses = {*table, stops, stops && !has_unchecked};
}

void check_addresses(PassContext& context) {
  if (!context.addresses.table) return;
  checks::AddressChecker(context).run();
  context.module.repair_blocks();
}

}  // namespace spvguard
