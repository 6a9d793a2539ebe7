// Builds the calls that count a finding, and describes their sites.
#include "core/passes/report/reporting.h"

#include "core/passes/report/counter.h"

namespace spvguard {
namespace {

constexpr Word kSlotWords = sizeof(FindingSlot) / sizeof(Word);

// The high word of an integer that is extended by its signedness.
Id high_word(Builder& b, Id value) {
  const Type type = b.type_of(value);
  if (type.width() == 64) return b.convert(b.uint_type(), b.binary(spv::OpShiftRightLogical, value, b.u32(32)));
  return type.is_signed() ? b.emit(spv::OpShiftRightArithmetic, b.uint_type(), {value, b.u32(31)}) : b.u32(0);
}

}  // namespace

void Reporter::add_site(Site site, Id call) {
  module_.budget().spend(site.variable.size() + site.member.size());
  // The ordinal tells an access's image from its sampler.
  if (!checks_an_index(site.kind))
    site.emitted_ordinal = site.ordinal =
        ordinal_of(site.kind, site.axis) + (site.memory == MemoryClass::Descriptor ? site.ordinal : 0);
  calls_.push_back(call);
  sites_.push_back(std::move(site));
}

// With a `choice`, the slot is that many places after the next free one.
Id Reporter::call_counter(Builder& b, Id failed, Id choice, Id index, Id length) {
  // The function's body comes last, when the slots' address is known and no pass is left to add checks to it.
  if (!counter_) counter_ = module_.new_id();
  const Type word = b.uint_type();
  Id recorded = b.u32(1);
  if (b.type_of(length).width() == 64) {
    recorded = b.binary(spv::OpBitwiseOr, b.binary(spv::OpShiftLeftLogical, high_word(b, length), recorded), recorded);
  }
  const auto slot_start = [&] {
    const Id first = b.u32(static_cast<Word>(sites_.size()) * kSlotWords);
    return choice ? b.binary(spv::OpIAdd, first, b.binary(spv::OpIMul, choice, b.u32(kSlotWords))) : first;
  };
  return b.emit(spv::OpFunctionCall, b.void_type(),
                {counter_, failed ? failed : b.boolean(true), slot_start(), b.convert(word, index), high_word(b, index),
                 b.convert(word, length), recorded});
}

// Gives zero if the site's length does not come from a descriptor, or none can be null. A null descriptor has no
// elements or texels. A buffer whose range ends before its array has none either, and only its ticket tells the two
// apart.
Id Reporter::is_of_null_descriptor(Builder& b, const Site& site, Id length) {
  const bool is_of_a_descriptor =
      site.memory == MemoryClass::Image || (site.memory == MemoryClass::Storage && site.binding);
  if (!options_.null_descriptors || !is_of_a_descriptor || site.kind != FindingKind::Bounds ||
      module_.definition(length).kind() == Kind::Constant)
    return 0;
  const Id is_empty = b.compare(spv::OpIEqual, length, b.splat(length, 0));
  if (site.memory == MemoryClass::Image || !options_.bound_state) return is_empty;
  const Id resource = state_.resource(b), ticket = b.extract(resource, 2);
  const Id key = b.u32(descriptor_key(site.set.value_or(0), site.binding.value_or(0)));
  Id may_be_null =
      b.compare(spv::OpINotEqual, b.binary(spv::OpBitwiseAnd, b.extract(resource, 0), b.u32(~kArrayKeyBit)), key);
  for (const Word each : {kNullTicket, kUntrackedTicket})
    may_be_null = b.logical_or(may_be_null, b.compare(spv::OpIEqual, ticket, b.u32(each)));
  return b.logical_and(is_empty, may_be_null);
}

void Reporter::count(Builder& b, Site site, Id failed, Id index, Id length) {
  site.signed_index = b.type_of(index).is_signed();
  if (checks_an_index(site.kind)) site.emitted_ordinal = sites_at_offset_[site.offset]++;
  const Id is_null = is_of_null_descriptor(b, site, length);
  const Id call = call_counter(b, failed, is_null ? b.select(is_null, b.u32(1), b.u32(0)) : 0, index, length);
  add_site(site, call);
  if (!is_null) return;
  site.kind = FindingKind::NullDescriptor;
  add_site(std::move(site), call);
}

void Reporter::count_one_of(Builder& b, std::vector<Site> sites, Id choice, Id index, Id length) {
  const Id call = call_counter(b, 0, choice, index, length);
  for (Site& site : sites) add_site(std::move(site), call);
}

SourceText& Reporter::source_text() { return text_ ? *text_ : text_.emplace(module_); }

void Reporter::find_lines(std::span<Site> sites) {
  for (Site& site : sites) {
    const SourceLine location = lines_->at(site.offset);
    module_.budget().spend(location.file.size());
    site.file = location.file;
    site.line = location.line;
    site.source = source_text().of(location);
  }
}

void Reporter::locate_places(const CallPaths& paths, Rewritten& result) {
  for (Place& place : pending_.places()) {
    const SourceLine location = lines_->at(place.offset);
    const auto row = paths.rows.find(place.function);
    place.function = row != paths.rows.end() ? row->second : Call::kUnknown;
    place.file = pending_.add_text(location.file);
    place.line = location.line;
    place.source = pending_.add_text(source_text().of(location));
  }
  result.places = pending_.take_places();
}

void Reporter::locate_sites(const CallGraph& graph, Rewritten& result) {
  std::unordered_map<Id, Id> function_of_call;
  std::unordered_set<Id> with_sites = pending_.functions();
  for (const Id function : graph.callees_first()) {
    for (const Instruction* call : graph[function].calls) {
      if (call->operand(0) != counter_) continue;
      function_of_call[call->id()] = function;
      with_sites.insert(function);
    }
  }
  CallPaths paths = options_.state_block ? track_call_paths(module_, graph, with_sites, *lines_, state_) : CallPaths{};
  result.calls = std::move(paths.table);
  std::unordered_map<Id, std::vector<EntryPointName>> reached_by;
  for (const EntryPoint& entry_point : module_.entry_points()) {
    for (const Id function : graph.reached_from(entry_point.function())) {
      module_.budget().spend(sizeof(EntryPointName) + entry_point.name().size());
      reached_by[function].push_back({std::string(entry_point.name()), entry_point.stage()});
    }
  }
  if (pending_.slot_count() != 0) locate_places(paths, result);
  for (size_t number = 0; number < sites_.size(); ++number) {
    Site& site = sites_[number];
    const Id function = function_of_call[calls_[number]];
    site.entry_points = reached_by[function];
    site.function = paths.rows[function];
    for (const EntryPointName& each : site.entry_points) module_.budget().spend(sizeof each + each.name.size());
  }
  find_lines(sites_);
}

bool Reporter::finish(Rewritten& result) {
  const auto own_slots = static_cast<uint32_t>(sites_.size()), shared_slots = pending_.slot_count();
  if (own_slots + shared_slots == 0) return true;
  const std::optional<uint64_t> address = options_.allocate_slots(own_slots + shared_slots);
  if (!address) return false;
  if (shared_slots != 0) {
    if (!counter_) counter_ = module_.new_id();
    calls_.resize(own_slots + shared_slots, pending_.count_at_exits(counter_, *address, own_slots));
    sites_.resize(calls_.size(), {.kind = FindingKind::Race});
  }
  const CallGraph graph(module_);
  define_counter(module_, graph, counter_, options_, *address, state_);
  locate_sites(graph, result);
  result.sites = std::move(sites_);
  return true;
}

}  // namespace spvguard
