// Generates a program's types and global variables.
#include "tests/property/generator.h"

namespace spvguard::property {
namespace {

// A driver's compiler takes long over large copies.
constexpr Word kMaxWords = 24;
// Promotion splits an array of more than 16 in a loop.
constexpr Word kLongArrayLength = 17;

const Type* add(Program& program, Type type) { return &program.types.emplace_back(std::move(type)); }

const Type* array_of(Program& program, const Type* element, Word length, Sizing sizing = Sizing::Literal) {
  return add(program, {Shape::Array, "", {element}, length, sizing});
}

const Type* block_of(Program& program, std::vector<const Type*> members) {
  return add(program, {Shape::Struct, "", std::move(members)});
}

const Type* pick_part(const Program& program, Random& random, Word most_words) {
  const Type* composite = program.types.empty() ? &kUint : pick_composite(program, random);
  return composite->words() <= most_words && random.percent(70) ? composite : random.pick({&kUint, &kUint, &kInt});
}

void add_composite(Program& program, Random& random) {
  if (random.percent(55)) {
    const Word length = random.pick({1U, 2U, 2U, 3U, 3U, 4U, 4U, 5U, 7U, 8U, kLongArrayLength});
    array_of(program, pick_part(program, random, kMaxWords / length), length);
    return;
  }
  Type type{Shape::Struct, "S" + std::to_string(program.types.size())};
  for (Word left = random.between(2, 3); left > 0; --left) {
    type.parts.push_back(pick_part(program, random, kMaxWords - type.words() - left));
  }
  add(program, type);
}

// The scalars between the other members are canaries: the model says what each must hold.
const Type* block_ending_in(Program& program, Random& random, const Type* last) {
  std::vector<const Type*> members{&kUint};
  for (Word left = random.between(1, 2); left > 0; --left) {
    members.insert(members.end(), {pick_composite(program, random), &kUint});
  }
  if (last) members.push_back(last);
  return block_of(program, members);
}

const Type* runtime_array_of(Program& program, const Type* element) {
  return array_of(program, element, 0, Sizing::Runtime);
}

Variable* add_resource(Program& program, Random& random, const Type* type, Space space, const std::string& name,
                       bool is_array = false) {
  if (is_array) type = add(program, {Shape::Descriptors, "", {type}, random.between(2, 3)});
  Variable* variable = add_variable(program, type, space, name);
  variable->is_constant = program.traits.has(Trait::Crowd);
  variable->is_non_uniform = is_array && program.traits.has(Trait::NonUniform);
  variable->is_unsized = variable->is_non_uniform && (program.traits.has(Trait::CountConstants) || random.percent(50));
  return variable;
}

const Variable* add_image(Program& program, Random& random) {
  const bool is_array = program.traits.has(Trait::ImageArray);
  const Space space = !is_array && random.percent(40)
                          ? Space::TexelBuffer
                          : random.pick({Space::Image, Space::Image, Space::LayeredImage, Space::SampledImage});
  const Type* type = &kUint;
  if (space != Space::TexelBuffer) type = array_of(program, type, random.between(1, 6));
  if (space == Space::LayeredImage) type = array_of(program, type, random.between(1, 3));
  type = runtime_array_of(program, type);
  if (space == Space::SampledImage) type = array_of(program, type, 1);
  return add_resource(program, random, type, space, "image", is_array);
}

std::vector<const Variable*> add_buffers(Program& program, Random& random) {
  const bool is_robust = program.traits.has(Trait::Robust);
  std::vector<const Variable*> buffers;
  const auto add_buffer = [&](const std::string& name, const Type* block, Space space, bool is_array = false) {
    return buffers.emplace_back(add_resource(program, random, block, space, name, is_array));
  };
  const auto ending_in_elements = [&](const Type* element) {
    return block_ending_in(program, random, runtime_array_of(program, element));
  };
  add_buffer("numbers", ending_in_elements(&kUint), Space::Storage);
  // Robustness keeps the part of an element that is in range, so the elements must have parts.
  const Type* item = is_robust ? pick_composite(program, random) : pick_part(program, random, kMaxWords);
  add_buffer("items", ending_in_elements(item), Space::Storage);
  if (is_robust) {
    const Type* tail = array_of(program, &kUint, random.between(1, 5));
    program.constants = add_buffer("constants", block_ending_in(program, random, tail), Space::Uniform);
  } else if (random.percent(30)) {
    add_buffer("constants", block_ending_in(program, random, nullptr), Space::Uniform);
  }
  // Nothing comes before this array, and often nothing writes to it.
  const Type* flat = block_of(program, {runtime_array_of(program, pick_part(program, random, 4))});
  Variable* stream = add_resource(program, random, flat, Space::Storage, "stream");
  stream->is_constant |= random.percent(50);
  buffers.push_back(stream);
  if (program.traits.has(Trait::BufferArray)) {
    program.bank = add_buffer("bank", ending_in_elements(pick_part(program, random, 4)), Space::Storage, true);
  }
  if (program.traits.has(Trait::LongCopy)) {
    program.long_array = array_of(program, &kUint, kLongArrayLength);
    add_buffer("rows", block_of(program, {&kUint, array_of(program, program.long_array, 2), &kUint}), Space::Storage);
  }
  return buffers;
}

void pick_specialization(Program& program, Random& random) {
  const auto pick = [&](SpecId id, Word default_value, Word value) {
    program.spec_constants[id] = {nullptr, random.percent(25) ? value : default_value, value};
  };
  const auto signed_value = [&] { return random.percent(70) ? random.near(0, 8) : random.edge(); };
  pick(kLengthId, random.between(1, 8), random.between(1, 8));
  pick(kSmallId, random.below(10), random.below(10));
  pick(kSignedId, signed_value(), signed_value());
  pick(kWidthId, random.between(1, 6), program.workgroup_size[0]);
}

void add_fixtures(Program& program) {
  const Type* arguments = block_of(program, {&kUint, &kUint, &kUint, &kUint, &kUint, &kInt, &kInt});
  const Type* margin = array_of(program, &kUint, 4);
  const Type* table = block_of(program, {margin, array_of(program, &kUint, kTableLength), margin});
  const Type* id = add(program, {Shape::Vector, "uvec3", {&kUint}, 3});
  program.table = add_variable(program, table, Space::Storage, "table");
  program.arguments = add_variable(program, arguments, Space::PushConstant, "args");
  program.invocation_id = add_variable(program, id, Space::BuiltIn, "gl_LocalInvocationID");
  program.invocation_index = add_variable(program, &kUint, Space::BuiltIn, "gl_LocalInvocationIndex");
  program.spec_constants[kLengthId].variable = add_variable(program, &kUint, Space::SpecConstant, "spec_length");
  program.spec_constants[kSmallId].variable = add_variable(program, &kUint, Space::SpecConstant, "spec_small");
  program.spec_constants[kSignedId].variable = add_variable(program, &kInt, Space::SpecConstant, "spec_signed");
  program.checksum = add_variable(program, &kUint, Space::Private, "checksum");
  if (program.traits.has(Trait::NarrowIndices)) {
    const Type* bytes = block_of(program, {margin, array_of(program, &kUint, 252), margin});
    program.bytes = add_variable(program, bytes, Space::Storage, "bytes");
  }
  if (program.traits.has(Trait::Crowd)) {
    const Type* checksums = array_of(program, &kUint, program.invocations());
    const Type* outputs = block_of(program, {checksums, array_of(program, &kUint, 6), margin});
    program.outputs = add_variable(program, outputs, Space::Storage, "outputs");
  }
}

}  // namespace

const Type* pick_composite(const Program& program, Random& random) {
  std::vector<const Type*> types;
  for (const Type& type : program.types) {
    const bool is_block = type.is_struct() && type.name.empty();
    if (is_block || type.sizing != Sizing::Literal) break;
    // Later types are the more deeply nested.
    types.insert(types.end(), types.size() / 3 + 1, &type);
  }
  return random.pick(types);
}

Variable* add_variable(Program& program, const Type* type, Space space, const std::string& name,
                       const std::string& qualifier) {
  const size_t number = program.variables.size();
  return &program.variables.emplace_back(
      Variable{number, name.empty() ? "v" + std::to_string(number) : name, type, space, qualifier});
}

std::vector<const Variable*> generate_globals(Program& program, Random& random) {
  // Nothing orders a crowd's accesses, so it has no workgroup memory. It is larger than a subgroup of lavapipe's.
  const bool is_crowd = program.traits.has(Trait::Crowd);
  program.workgroup_size = {random.between(1, 5), random.between(1, 3), random.between(1, 2)};
  if (is_crowd) program.workgroup_size = {random.between(5, 6), 2, 1};
  pick_specialization(program, random);

  const Word components = random.between(2, 4);
  add(program, {Shape::Vector, "uvec" + std::to_string(components), {&kUint}, components});
  for (Word left = random.between(3, 5); left > 0; --left) add_composite(program, random);

  std::vector<const Variable*> globals = add_buffers(program, random);
  if (program.traits.has(Trait::Image)) program.image = add_image(program, random);
  add_fixtures(program);
  const Space shared = is_crowd ? Space::Private : Space::Workgroup;
  for (const Space space : {shared, Space::Private}) {
    if (random.percent(60)) globals.push_back(add_variable(program, pick_composite(program, random), space));
  }
  if (random.percent(40)) {
    const Type* type =
        array_of(program, pick_part(program, random, 3), program.spec_constants[kLengthId].value, Sizing::SpecConstant);
    globals.push_back(add_variable(program, type, random.pick({shared, Space::Private})));
  }
  if (random.percent(30)) globals.push_back(add_variable(program, &kUint, Space::Private));
  return globals;
}

}  // namespace spvguard::property
