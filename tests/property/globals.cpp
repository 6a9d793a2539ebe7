#include "tests/property/generator.h"

namespace spvguard::property {
namespace {

// A driver's compiler takes long over large copies.
constexpr Word kMaxWords = 24;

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
    // Promotion splits an array of more than 16 in a loop.
    const Word length = random.pick({1U, 2U, 2U, 3U, 3U, 4U, 4U, 5U, 7U, 8U, 17U});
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
const Variable* add_buffer(Program& program, Random& random, const std::string& name, const Type* element) {
  std::vector<const Type*> members{&kUint};
  for (Word left = random.between(1, 2); left > 0; --left) {
    members.insert(members.end(), {pick_composite(program, random), &kUint});
  }
  if (element) members.push_back(array_of(program, element, 0, Sizing::Runtime));
  return add_variable(program, block_of(program, members), element ? Space::Storage : Space::Uniform, name);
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
  program.spec_length = add_variable(program, &kUint, Space::SpecConstant, "spec_length");
  program.checksum = add_variable(program, &kUint, Space::Private, "checksum");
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

const Variable* add_variable(Program& program, const Type* type, Space space, const std::string& name,
                             const std::string& qualifier) {
  const size_t number = program.variables.size();
  return &program.variables.emplace_back(
      Variable{number, name.empty() ? "v" + std::to_string(number) : name, type, space, qualifier});
}

std::vector<const Variable*> generate_globals(Program& program, Random& random) {
  program.workgroup_size = {random.between(1, 5), random.between(1, 3), random.between(1, 2)};
  program.default_length = random.between(1, 8);
  program.specialized_length = random.between(1, 8);

  const Word components = random.between(2, 4);
  add(program, {Shape::Vector, "uvec" + std::to_string(components), {&kUint}, components});
  for (Word left = random.between(3, 5); left > 0; --left) add_composite(program, random);

  std::vector<const Variable*> globals{add_buffer(program, random, "numbers", &kUint),
                                       add_buffer(program, random, "items", pick_part(program, random, kMaxWords))};
  if (random.percent(30)) globals.push_back(add_buffer(program, random, "constants", nullptr));
  add_fixtures(program);
  for (const Space space : {Space::Workgroup, Space::Private}) {
    if (random.percent(60)) globals.push_back(add_variable(program, pick_composite(program, random), space));
  }
  if (random.percent(40)) {
    const Type* type =
        array_of(program, pick_part(program, random, 3), program.specialized_length, Sizing::SpecConstant);
    globals.push_back(add_variable(program, type, random.pick({Space::Workgroup, Space::Private})));
  }
  if (random.percent(30)) globals.push_back(add_variable(program, &kUint, Space::Private));
  return globals;
}

}  // namespace spvguard::property
