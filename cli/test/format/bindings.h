// Decides which of a case's resources one step gets, and as what.
#pragma once

#include "cli/test/format/interface.h"

namespace spvguard::runner {

// A `bind` directive. It holds until a later one names the same place.
struct Bind {
  Bind(Directive own_directive, const Job& job);

  Directive directive;
  std::vector<size_t> resources;
  std::string variable;  // One of these three says where.
  std::optional<uint32_t> binding, location;
  uint32_t set = 0;
  std::optional<Format> format;  // Of vertices.
  std::string subject;
  bool is_used = false;
};

// The block that a step sees in one of its buffers.
struct BoundBlock {
  size_t resource;
  const NeededBinding* needed;
};

class StepBinder {
 public:
  StepBinder(Directive& command, const Job& job, const Interface& interface, std::vector<Bind>& binds, Step& step)
      : command_(command), job_(job), interface_(interface), binds_(binds), step_(step) {}

  // Fills in the step's resources and sources, and takes the command's options that name some. Throws BadTest.
  std::vector<BoundBlock> bind_all();

  // Gives the step a resource that the command names.
  Resource& add(const std::string& name, ResourceKind kind);

 private:
  Resource& add(size_t resource, ResourceKind kind);
  std::vector<size_t> resources_for(const NeededBinding& needed);
  void bind_descriptor(const NeededBinding& needed, std::vector<BoundBlock>& blocks);
  void bind_vertices(uint32_t location);
  void bind_targets();

  Directive& command_;
  const Job& job_;
  const Interface& interface_;
  std::vector<Bind>& binds_;
  Step& step_;
};

}  // namespace spvguard::runner
