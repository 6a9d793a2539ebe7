// Works out how many bytes of a buffer a load, store or atomic touches.
#pragma once

#include <optional>
#include <unordered_map>

#include "core/analysis/pointer_paths.h"

namespace spvguard {

struct Extent {
  uint64_t bytes;      // From the first byte to the last, with no padding at the end.
  uint32_t alignment;  // The size of its smallest scalar.
};

class AccessExtents {
 public:
  explicit AccessExtents(const Module& module) : module_(module) {}

  // Of a value of `type` at the path's end. Nothing if its layout is not declared, or depends on specialization.
  std::optional<Extent> of(const Path& path, Type type);

  // How many bytes apart the elements, columns or components are that the step indexes. Zero if that is not declared.
  Word stride_of(const Step& step) const;

 private:
  // The decorations of the struct member that holds a matrix.
  struct MatrixLayout {
    Word stride = 0;
    bool row_major = false;
  };

  MatrixLayout layout_of(Type structure, Word member) const;
  MatrixLayout layout_at(const Step* step) const;
  std::optional<Extent> of_type(Type type, MatrixLayout layout);
  std::optional<Extent> of_struct(Type type);

  const Module& module_;
  std::unordered_map<Id, std::optional<Extent>> structs_;
};

}  // namespace spvguard
