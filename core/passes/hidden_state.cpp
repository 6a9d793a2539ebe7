// Declares those variables, and fills them at the start of each entry point.
#include "core/passes/hidden_state.h"

#include <algorithm>
#include <map>

#include "core/passes/built_ins.h"
#include "core/passes/push_constants.h"

namespace spvguard {
namespace {

// Reads the built-ins that tell one invocation from another.
class InvocationIds {
 public:
  explicit InvocationIds(Module& module) : module_(module) {}

  std::array<Id, 3> of(Builder& b, const EntryFunction& entry) {
    const Type word = b.uint_type();
    const auto read = [&](Word built_in, Id type) {
      BuiltInInput& input = inputs_.try_emplace(built_in, module_, built_in).first->second;
      return b.load(input.pointer(b, entry, type));
    };
    const auto scalar = [&](Word built_in) { return b.convert(word, read(built_in, word)); };
    const auto vector = [&](Word built_in) {
      const Id id = b.convert(b.vector_type(word, 3), read(built_in, b.vector_type(word, 3)));
      return std::array{b.extract(id, 0), b.extract(id, 1), b.extract(id, 2)};
    };
    switch (entry.entry_points.front().stage()) {
      case Stage::Vertex: return {scalar(spv::BuiltInVertexIndex), scalar(spv::BuiltInInstanceIndex), b.u32(0)};
      case Stage::TessellationControl:
      case Stage::Geometry: return {scalar(spv::BuiltInPrimitiveId), scalar(spv::BuiltInInvocationId), b.u32(0)};
      case Stage::TessellationEvaluation: {
        // Once this stage reads the patch's number, lavapipe no longer gives it to the fragment shader.
        const bool reads_it = BuiltInInput(module_, spv::BuiltInPrimitiveId).listed_by(module_, entry) != nullptr;
        return {reads_it ? scalar(spv::BuiltInPrimitiveId) : b.u32(0), b.u32(0), b.u32(0)};
      }
      case Stage::Fragment: {
        const Id position = read(spv::BuiltInFragCoord, b.vector_type(b.float_type(), 4));
        const auto pixel = [&](Word axis) { return b.emit(spv::OpConvertFToU, word, {b.extract(position, axis)}); };
        return {pixel(0), pixel(1), b.u32(0)};
      }
      case Stage::Compute:
      case Stage::Task:
      case Stage::Mesh: return vector(spv::BuiltInGlobalInvocationId);
      default: return vector(spv::BuiltInLaunchIdKHR);
    }
  }

 private:
  Module& module_;
  std::map<Word, BuiltInInput> inputs_;
};

}  // namespace

Id HiddenState::add_variable(Word count) {
  Declarations declare(module_);
  return add_variable_with(declare.null(declare.vector_type(declare.uint_type(), count)));
}

Id HiddenState::add_variable_with(Id initializer) {
  const Id added = Declarations(module_).global_variable(spv::StorageClassPrivate, module_.type_of(initializer));
  module_.append_operands(module_.definition(added), {initializer});
  return variables_.emplace_back(added);
}

Id HiddenState::variable(Id& known, Word count, std::string_view name) {
  if (known) return known;
  known = add_variable(count);
  module_.annotations().set_name(known, name);
  return known;
}

void HiddenState::set_resource(Builder& b, Id key, Id element, Id ticket) {
  b.store(resource_variable(), b.construct(b.vector_type(b.uint_type(), 3), {key, element, ticket}));
}

void HiddenState::store_invocations() {
  InvocationIds ids(module_);
  for (const EntryFunction& entry : entry_functions(module_)) {
    const Stage stage = entry.entry_points.front().stage();
    const bool is_known =
        stage != Stage::Other &&
        std::ranges::all_of(entry.entry_points, [&](const EntryPoint& other) { return other.stage() == stage; });
    Builder b{module_, start_of(entry.function)};
    const auto [x, y, z] = is_known ? ids.of(b, entry) : std::array{b.u32(0), b.u32(0), b.u32(0)};
    const Id last = b.emit(spv::OpBitFieldInsert, b.uint_type(),
                           {z, b.u32(static_cast<Word>(is_known ? stage : Stage::Other)), b.u32(24), b.u32(8)});
    b.store(invocation_, b.construct(b.vector_type(b.uint_type(), 3), {x, y, last}));
  }
}

bool HiddenState::store_commands(uint32_t offset) {
  PushConstantExtender extender(module_, offset);
  bool has_room = true;
  for (const EntryFunction& entry : entry_functions(module_)) {
    Builder b{module_, start_of(entry.function)};
    const Id constants = extender.load_two_words(b, entry);
    if (constants) b.store(command_, constants);
    has_room &= constants != 0;
  }
  return has_room;
}

bool HiddenState::finish() {
  if (variables_.empty()) return true;
  if (invocation_) store_invocations();
  const std::optional<uint32_t> offset = options_.bound_state ? options_.bound_state->push_offset : std::nullopt;
  const bool has_room = !command_ || !offset || store_commands(*offset);
  if (module_.version() >= spirv_version(1, 4)) {
    for (const EntryPoint& entry_point : module_.entry_points())
      module_.append_operands(*entry_point.declaration, variables_);
  }
  return has_room;
}

}  // namespace spvguard
