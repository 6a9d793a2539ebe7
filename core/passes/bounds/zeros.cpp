#include "core/passes/bounds/zeros.h"

#include <algorithm>

namespace spvguard::bounds {

Zeros::Form Zeros::form_of(Type type) {
  if (type.is_scalar() || type.is(spv::OpTypeVector, spv::OpTypeMatrix)) {
    return type.is_storage_only() ? Form::NoZero : Form::Nullable;
  }
  if (type.is_pointer()) return Form::NoZero;
  if (!type.is(spv::OpTypeStruct, spv::OpTypeArray)) return Form::Collective;
  if (const auto known = forms_.find(type); known != forms_.end()) return known->second;

  Form form = Form::Nullable;
  for (size_t part = 0; part < (type.is_struct() ? *type.length() : 1); ++part) {
    form = std::max(form, form_of(type.member(part)));
  }
  return forms_[type] = form;
}

}  // namespace spvguard::bounds
