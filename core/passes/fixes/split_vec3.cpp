// Loads and stores a buffer's three-component vectors one component at a time, so that no driver can widen the access
// to four and touch the next member.
//
//     b.v = x;    becomes    b.v.x = x.x; b.v.y = x.y; b.v.z = x.z;
//
// The parts of a composite that hold no such vector stay whole, and no layout changes.
#include <algorithm>
#include <unordered_set>

#include "core/ir/memory_operands.h"
#include "core/passes/context.h"
#include "core/passes/fixes/support/memory.h"
#include "core/passes/lowering.h"

namespace spvguard::fixes {
namespace {

// An array that has more vectors and scalars than this is walked by a loop.
constexpr uint64_t kMaxUnrolled = 32;

bool is_in_buffer(const Module& module, Id pointer) {
  const Word storage = module.type_of(pointer).storage_class();
  return storage == spv::StorageClassStorageBuffer || storage == spv::StorageClassUniform ||
         storage == spv::StorageClassPhysicalStorageBuffer || storage == spv::StorageClassShaderRecordBufferKHR;
}

// The row-major matrix types with three columns. In memory, each of their rows is a vector of three.
std::unordered_set<Id> matrices_with_rows_of_three(const Module& module) {
  std::unordered_set<Id> found;
  for (const Instruction& decoration : module.section(Section::Annotations)) {
    if (!decoration.is(spv::OpMemberDecorate) || decoration.operand(2) != spv::DecorationRowMajor) continue;
    const Type member = module.type(decoration.operand(0)).member(decoration.operand(1)).innermost();
    if (member.is(spv::OpTypeMatrix) && member.length() == 3) found.insert(member);
  }
  return found;
}

class Vec3Splitter {
 public:
  explicit Vec3Splitter(PassContext& context)
      : context_(context), module_(context.module), rows_of_three_(matrices_with_rows_of_three(module_)) {}

  void run() {
    for (const Function& function : module_.functions()) {
      function_ = &function;
      for (Instruction& access : function.body()) {
        if (access.is(spv::OpLoad)) split_load(access);
        if (access.is(spv::OpCopyMemory) && copies_vec3(access)) split_load(lower_copy(module_, access).load);
        if (access.is(spv::OpStore)) split_store(access);
        if (stores_second_result(module_, access) &&
            should_split(access.operand(3), module_.type_of(access.operand(3)).pointee())) {
          split_store(lower_second_result(module_, access));
        }
      }
    }
  }

 private:
  struct Extent {
    uint64_t parts = 1;       // Saturates just above kMaxUnrolled.
    Word largest_scalar = 1;  // In bytes.
  };

  bool copies_vec3(const Instruction& copy) {
    const Type target = module_.type_of(copy.operand(0));
    const Type type = (target.is(spv::OpTypePointer) ? target : module_.type_of(copy.operand(1))).pointee();
    return should_split(copy.operand(0), type) || should_split(copy.operand(1), type);
  }

  bool should_split(Id pointer, Type type) {
    if (!has_vec3_(type) || !is_in_buffer(module_, pointer)) return false;
    if (module_.definition(pointer).is(newer::OpRawAccessChainNV)) {
      context_.skip("no pointer can be derived from a raw access chain");
    } else if (has_runtime_array_(type) || (!type.is_vector() && has_storage_only_(type))) {
      context_.skip("a shader cannot take apart a whole runtime array, or a storage-only matrix, array or struct");
    } else {
      return true;
    }
    return false;
  }

  void split_load(Instruction& access) {
    const Type type = module_.type(access.type());
    if (!should_split(access.operand(0), type)) return;
    Builder b{module_, before(access)};
    memory_operands_ = access.operands(1);
    b.replace(access, load_parts(b, {access.operand(0), type}));
    context_.count_changes();
  }

  void split_store(Instruction& access) {
    const Type type = module_.type_of(access.operand(1));
    if (!should_split(access.operand(0), type)) return;
    Builder b{module_, before(access)};
    memory_operands_ = access.operands(2);
    store_parts(b, {access.operand(0), type}, access.operand(1));
    module_.remove(access);
    context_.count_changes();
  }

  // All columns of a matrix with rows of three are split, whatever their length.
  bool splits(const MemoryView& whole, const MemoryView& part) {
    return has_vec3_(part.type()) || rows_of_three_.contains(whole.type());
  }

  Id load_part(Builder& b, const MemoryView& whole, Id index) {
    const MemoryView part = whole.part(module_, index);
    if (splits(whole, part)) return load_parts(b, part);
    const Id pointer = part.pointer(b);
    return b.emit(spv::OpLoad, part.type(), {pointer}, memory_operands_for(part.type()));
  }

  void store_part(Builder& b, const MemoryView& whole, Id index, Id value) {
    const MemoryView part = whole.part(module_, index);
    if (splits(whole, part)) return store_parts(b, part, value);
    const Id pointer = part.pointer(b);
    b.store(pointer, converted(b, part.type(), value), memory_operands_for(part.type()));
  }

  Id load_parts(Builder& b, const MemoryView& whole) {
    const Budget::DepthGuard depth_guard(module_.budget());
    const Type type = whole.type();
    if (needs_loop(type)) {
      const Id array = scratch(b, type);
      for_each_element(b, type, [&](Id index) {
        const Id element = b.access_chain(array, {index});
        b.store(element, converted(b, b.type_of(element).pointee(), load_part(b, whole, index)));
      });
      return converted(b, type, b.load(array));
    }
    const Type workable = type.is_storage_only() ? b.widened_type(type) : type;
    Words parts;
    for (Word index = 0; index < type.length(); ++index) {
      parts.push_back(converted(b, workable.child(index), load_part(b, whole, b.u32(index))));
    }
    return converted(b, type, b.construct(workable, parts));
  }

  void store_parts(Builder& b, const MemoryView& whole, Id value) {
    const Budget::DepthGuard depth_guard(module_.budget());
    const Type type = whole.type();
    if (needs_loop(type)) {
      const Id array = scratch(b, type);
      b.store(array, converted(b, b.type_of(array).pointee(), value));
      for_each_element(b, type, [&](Id index) { store_part(b, whole, index, b.load(b.access_chain(array, {index}))); });
      return;
    }
    if (type.is_storage_only()) value = b.convert(b.widened_type(type), value);
    for (Word index = 0; index < type.length(); ++index) {
      const Id part = b.extract(value, index);
      store_part(b, whole, b.u32(index), part);
    }
  }

  static void for_each_element(Builder& b, Type array, const auto& body) {
    const Id length = length_of(b, array);
    b.loop(b.u32(0), length, b.u32(1), body);
  }

  // A function variable to copy the array through, since an array value cannot be indexed at run time.
  Id scratch(Builder& b, Type array) {
    Id& type = scratch_types_[array];
    if (!type) type = b.variable_type(array);
    return b.local_variable(*function_, type);
  }

  bool needs_loop(Type type) { return type.is_array() && extent(type).parts > kMaxUnrolled; }

  Extent extent(Type type) {
    if (type.is_pointer()) return {1, sizeof(uint64_t)};
    if (!type.is(spv::OpTypeStruct, spv::OpTypeArray, spv::OpTypeMatrix, newer::OpTypeVectorIdEXT)) {
      return {1, type.scalar().is(spv::OpTypeInt, spv::OpTypeFloat) ? type.width() / 8 : 1};
    }
    if (const auto known = extents_.find(type); known != extents_.end()) return known->second;
    const Budget::DepthGuard depth_guard(module_.budget());
    constexpr uint64_t kMany = kMaxUnrolled + 1;
    const uint64_t length = type.length().value_or(kMany);
    Extent total{0, 1};
    for (size_t index = 0; index < (type.is_struct() ? length : std::min(length, kMany)); ++index) {
      const Extent part = extent(type.child(index));
      total = {std::min(total.parts + std::max<uint64_t>(part.parts, 1), kMany),
               std::max(total.largest_scalar, part.largest_scalar)};
    }
    return extents_[type] = total;
  }

  // A part may be less aligned than the whole, so Aligned is lowered to the size of the part's largest scalar.
  Words memory_operands_for(Type part) {
    Words operands(memory_operands_.begin(), memory_operands_.end());
    if (MemoryOperands(operands).has(spv::MemoryAccessAlignedMask) && operands.size() > 1) {
      operands[1] = std::min(operands[1], extent(part).largest_scalar);
    }
    return operands;
  }

  PassContext& context_;
  Module& module_;
  const std::unordered_set<Id> rows_of_three_;
  TypeContains has_vec3_{[this](Type type) { return type.components() == 3 || rows_of_three_.contains(type); }};
  TypeContains has_runtime_array_{[](Type type) { return type.is(spv::OpTypeRuntimeArray); }};
  TypeContains has_storage_only_{[](Type type) { return type.is_storage_only(); }};
  std::unordered_map<Id, Extent> extents_;
  std::unordered_map<Id, Id> scratch_types_;

  // Of the access that is being split.
  const Function* function_ = nullptr;
  WordSpan memory_operands_;
};

}  // namespace

void fix_split_vec3(PassContext& context) { Vec3Splitter(context).run(); }

}  // namespace spvguard::fixes
