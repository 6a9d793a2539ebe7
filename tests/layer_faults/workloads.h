// Short programs that together go through every hook of a device.
#pragma once

#include <ostream>

#include "tests/layer_faults/client.h"

namespace spvguard::test {

struct Shaders {
  Shaders();

  // The same code under other hashes.
  Shaders variant(Word number) const;

  // Whether this is one of the shaders below, unchanged.
  bool is_original(WordSpan words) const;

  Words plain;         // It has one site.
  Words needs_layout;  // It is rewritten again for a pipeline.
  Words has_constant;  // It is rewritten again for a pipeline's constants.
};

struct Workload {
  const char* name;
  void (*run)(Client& client, const Shaders& shaders);
  bool takes_binaries = false;

  friend std::ostream& operator<<(std::ostream& stream, const Workload& workload) { return stream << workload.name; }
};

std::span<const Workload> workloads();

// Submits work in which the plain shader overruns, and waits for it. Says whether the shader counted that.
bool submit_overrun(Client& client, const Shaders& shaders);

}  // namespace spvguard::test
