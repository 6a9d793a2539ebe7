// Finds a block's member by its path, such as `lights[2].colour`, and lists the numbers in it.
#pragma once

#include <spvguard/blocks.h>

#include <memory>

#include "cli/test/format/resource.h"

namespace spvguard::runner {

// A block, or a part of one.
class Member {
 public:
  Member(std::shared_ptr<const Blocks> blocks, uint32_t type, std::string name);

  // `path` starts with a dot or a bracket. A number stands for a member without a name. Throws BadTest.
  Member at(const Directive& directive, std::string_view path) const;
  Member named(std::string name) const;
  // Whether it has the member that the path starts with.
  bool has(std::string_view path) const;

  struct Filled {
    Values values;
    std::vector<size_t> offsets;

    std::vector<Patch> patches() const;
    size_t end() const;
  };

  // Takes the directive's values for its numbers, in the order of their declarations. A matrix goes column by column.
  Filled fill(Directive& directive, bool are_expected) const;
  // The name of one of those numbers.
  std::string name_of(size_t position) const;

  // The type of the number at that byte, or of the last before it.
  std::optional<Type> type_at(uint64_t offset) const;

 private:
  const BlockType& type() const { return blocks_->types.at(type_); }
  // Zero for a runtime array, and for a scalar.
  uint64_t length() const;
  Member part(uint64_t index, bool with_name) const;
  std::optional<uint64_t> index_of(std::string_view name) const;
  // Visits the scalars until `visit` returns false, and says whether it got through them all.
  bool walk(bool with_names, size_t depth, size_t& steps_left, const std::function<bool(const Member&)>& visit) const;

  std::shared_ptr<const Blocks> blocks_;
  uint32_t type_;
  std::string name_;
  uint64_t offset_ = 0;
  uint32_t matrix_stride_ = 0;
  bool row_major_ = false;
  uint32_t component_stride_ = 0;  // Of a column in a row-major matrix.
};

}  // namespace spvguard::runner
