// Checks dominators against their definition, on random graphs.
#include "core/analysis/control_flow.h"

#include <random>

#include "tests/core/shaders.h"

namespace spvguard::test {
namespace {

using Graph = std::vector<std::vector<BlockNumber>>;  // Each block's successors, from block 1.

// Most edges go forward, as a compiler's do.
Graph random_graph(std::mt19937& random) {
  const BlockNumber blocks = 2 + random() % 24;
  Graph graph(blocks + 1);
  for (BlockNumber block = 1; block < blocks; ++block) {
    graph[block].push_back(std::min<BlockNumber>(blocks, block + 1 + (random() % 6 == 0)));
    if (random() % 3 != 0) continue;
    graph[block].push_back(random() % 4 == 0 ? 1 + random() % block
                                             : block + 1 + random() % std::min(blocks - block, 6U));
  }
  return graph;
}

Words module_of(const Graph& graph) {
  const auto label = [](size_t block) { return block == 1 ? std::string(" %entry") : " %b" + std::to_string(block); };
  std::string body;
  for (size_t block = 1; block + 1 < graph.size(); ++block) {
    body += graph[block].size() == 1 ? "OpBranch" : "OpBranchConditional %c";
    for (const BlockNumber successor : graph[block]) body += label(successor);
    body += "\n" + label(block + 1) + " = OpLabel\n";
  }
  return Spirv{.body = body};
}

std::vector<bool> reached_without(const Graph& graph, BlockNumber avoided) {
  std::vector<bool> reached(graph.size());
  for (std::vector<BlockNumber> pending{1}; !pending.empty();) {
    const BlockNumber block = pending.back();
    pending.pop_back();
    if (block == avoided || reached[block]) continue;
    reached[block] = true;
    pending.insert(pending.end(), graph[block].begin(), graph[block].end());
  }
  return reached;
}

TEST(ControlFlow, ABlockDominatesThoseThatCannotBeReachedWithoutIt) {
  constexpr int kGraphs = 500;
  int ordered = 0;
  for (int seed = 0; seed < kGraphs; ++seed) {
    std::mt19937 random(seed);
    const Graph graph = random_graph(random);
    const Words words = module_of(graph);
    const Module module(words);
    ControlFlow flow(module);
    flow.analyze(module.functions().front());
    ordered += flow.is_ordered();

    const std::vector<bool> reachable = reached_without(graph, 0);
    for (BlockNumber above = 1; above < flow.end(); ++above) {
      const std::vector<bool> reached = reached_without(graph, above);
      for (BlockNumber below = 1; below < flow.end(); ++below) {
        if (!reachable[below]) continue;
        ASSERT_EQ(flow.dominates(above, below), flow.is_ordered() ? !reached[below] : above == below)
            << "seed " << seed << ", blocks " << above << " and " << below;
      }
    }
  }
  EXPECT_GT(ordered, kGraphs / 4);
  EXPECT_LT(ordered, kGraphs);
}

}  // namespace
}  // namespace spvguard::test
