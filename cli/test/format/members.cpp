// Walks a block's types by their offsets and strides.
#include "cli/test/format/members.h"

#include <algorithm>

#include "layer/os/text.h"

namespace spvguard::runner {
namespace {

using Kind = BlockType::Kind;

// Types may nest deeply, and share their parts so that there are exponentially many, even with no number in them.
constexpr size_t kMostNesting = 64, kMostVisits = size_t{1} << 24;

// The first name or index of a path, which is then taken off it.
std::string_view take_step(std::string_view& path) {
  const size_t end = std::min(path.find_first_of(".[", 1), path.size());
  std::string_view step = path.substr(1, end - 1);
  if (path.front() == '[' && step.ends_with(']')) step.remove_suffix(1);
  path.remove_prefix(end);
  return step;
}

}  // namespace

Member::Member(std::shared_ptr<const Blocks> blocks, uint32_t type, std::string name)
    : blocks_(std::move(blocks)), type_(type), name_(std::move(name)) {}

Member Member::named(std::string name) const {
  Member copy = *this;
  copy.name_ = std::move(name);
  return copy;
}

uint64_t Member::length() const { return type().kind == Kind::Struct ? type().members.size() : type().length; }

Member Member::part(uint64_t index, bool with_name) const {
  const BlockType& whole = type();
  Member inner = *this;
  inner.type_ = whole.element;
  std::string step = with_name ? "[" + std::to_string(index) + "]" : "";
  const auto scalar_size = [&](uint32_t vector) {
    return static_cast<uint32_t>(
        size_of(type_named(blocks_->types.at(blocks_->types.at(vector).element).scalar).value_or(Type::U32)));
  };
  if (whole.kind == Kind::Struct) {
    const BlockMember& member = whole.members[index];
    inner.type_ = member.type;
    inner.offset_ += member.offset;
    inner.matrix_stride_ = member.matrix_stride;
    inner.row_major_ = member.row_major;
    if (with_name) step = "." + (member.name.empty() ? std::to_string(index) : member.name);
  } else if (whole.kind == Kind::Matrix && blocks_->types.at(whole.element).kind == Kind::Vector) {
    inner.offset_ += index * (row_major_ ? scalar_size(whole.element) : matrix_stride_);
    inner.component_stride_ = row_major_ ? matrix_stride_ : 0;
  } else if (whole.kind == Kind::Vector) {
    inner.offset_ += index * (component_stride_ != 0 ? component_stride_ : scalar_size(type_));
  } else {
    inner.offset_ += index * whole.stride;
  }
  inner.name_ += step;
  return inner;
}

std::optional<uint64_t> Member::index_of(std::string_view name) const {
  const std::vector<BlockMember>& members = type().members;
  if (const auto found = std::ranges::find(members, name, &BlockMember::name); !name.empty() && found != members.end())
    return found - members.begin();
  const size_t letter = name.size() == 1 && type().kind == Kind::Vector ? std::string_view("xyzwrgba").find(name)
                                                                        : std::string_view::npos;
  const std::optional<uint64_t> index = letter != std::string_view::npos ? letter % 4 : parse_number(name);
  const uint64_t limit = type().kind == Kind::Array && length() == 0 ? kMostResourceBytes : length();
  return index && *index < limit ? index : std::nullopt;
}

bool Member::has(std::string_view path) const { return index_of(take_step(path)).has_value(); }

Member Member::at(const Directive& directive, std::string_view path) const {
  Member found = *this;
  while (!path.empty()) {
    // HLSL and Slang wrap a structured buffer's array, and others, in a struct of one member.
    while (path.front() == '[' && found.type().members.size() == 1) found = found.part(0, false);
    const bool is_index = path.front() == '[';
    const std::string_view step = take_step(path);
    const std::optional<uint64_t> index =
        is_index && found.type().kind == Kind::Struct ? std::nullopt : found.index_of(step);
    if (!index) {
      std::vector<std::string> names;
      for (const BlockMember& member : found.type().members)
        names.push_back(member.name.empty() ? std::to_string(names.size()) : member.name);
      const std::vector<std::string_view> choices(names.begin(), names.end());
      directive.fail(
          found.name_ + ": " +
          (names.empty() ? "it has no element '" + std::string(step) + "'" : unknown_name("member", step, choices)));
    }
    found = found.part(*index, true);
  }
  return found;
}

bool Member::walk(bool with_names, size_t depth, size_t& steps_left,
                  const std::function<bool(const Member&)>& visit) const {
  if (depth > kMostNesting || steps_left == 0) return false;
  --steps_left;
  if (type().kind == Kind::Scalar) return visit(*this);
  for (uint64_t i = 0; i < length() || (length() == 0 && type().kind == Kind::Array); ++i) {
    if (!part(i, with_names).walk(with_names, depth + 1, steps_left, visit)) return false;
  }
  return true;
}

Member::Filled Member::fill(Directive& directive, bool are_expected) const {
  Filled filled;
  filled.values = read_typed(directive, are_expected, [&](size_t count) {
    std::vector<Type> types;
    size_t steps_left = kMostVisits;
    walk(false, 0, steps_left, [&](const Member& scalar) {
      const std::optional<Type> known = type_named(scalar.type().scalar);
      if (!known)
        directive.fail(name_ + " has a number of type " + scalar.type().scalar + ", which a test cannot give");
      if (scalar.offset_ >= kMostResourceBytes)
        directive.fail("a resource holds at most " + std::to_string(kMostResourceBytes) + " bytes");
      types.push_back(*known);
      filled.offsets.push_back(scalar.offset_);
      return types.size() < count;
    });
    if (types.size() < count)
      directive.fail("there are " + std::to_string(count) + " values, and " + name_ + " holds " +
                     std::to_string(types.size()));
    return types;
  });
  return filled;
}

std::string Member::name_of(size_t position) const {
  std::string name;
  size_t steps_left = kMostVisits;
  walk(true, 0, steps_left, [&](const Member& scalar) {
    name = scalar.name_;
    return position-- != 0;
  });
  return name;
}

std::optional<Type> Member::type_at(uint64_t offset) const {
  const BlockType* inner = &type();
  while (inner->kind != Kind::Scalar) {
    if (inner->kind != Kind::Struct) {
      if (inner->stride != 0) offset %= inner->stride;
      inner = &blocks_->types.at(inner->element);
      continue;
    }
    const BlockMember* last = nullptr;
    for (const BlockMember& member : inner->members) {
      if (member.offset <= offset && (last == nullptr || member.offset > last->offset)) last = &member;
    }
    if (last == nullptr) return std::nullopt;
    offset -= last->offset;
    inner = &blocks_->types.at(last->type);
  }
  return type_named(inner->scalar);
}

std::vector<Patch> Member::Filled::patches() const {
  std::vector<Patch> all;
  for (size_t i = 0; i < values.size(); ++i) {
    if (i == 0 || offsets[i] != offsets[i - 1] + size_of(values[i - 1].type)) all.push_back({offsets[i]});
    all.back().values.push_back(values[i]);
  }
  return all;
}

size_t Member::Filled::end() const {
  size_t last = 0;
  for (size_t i = 0; i < values.size(); ++i) last = std::max(last, offsets[i] + size_of(values[i].type));
  return last;
}

}  // namespace spvguard::runner
