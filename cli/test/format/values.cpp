// Parses, packs, compares and prints the lists of numbers in a test file.
#include "cli/test/format/values.h"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstring>

#include "layer/os/text.h"

namespace spvguard::runner {
namespace {

static_assert(std::endian::native == std::endian::little, "values are packed by copying their low bytes");

constexpr auto kTypeNames =
    std::to_array<std::string_view>({"u8", "u16", "u32", "u64", "i8", "i16", "i32", "i64", "f16", "f32", "f64"});
constexpr auto kRelations = std::to_array<std::string_view>({"", "<=", ">=", "<", ">"});
constexpr size_t kMostValues = size_t{1} << 20;

bool is_signed(Type type) { return type >= Type::I8 && type <= Type::I64; }
uint64_t mask_of(Type type) { return ~uint64_t{0} >> (64 - 8 * size_of(type)); }

Type unsigned_like(Type type) { return static_cast<Type>(std::countr_zero(size_of(type))); }

int64_t sign_extended(Type type, uint64_t bits) {
  const size_t unused = 64 - 8 * size_of(type);
  return static_cast<int64_t>(bits << unused) >> unused;
}

double half_number(uint64_t bits) {
  const int exponent = static_cast<int>(bits >> 10 & 31);
  const auto fraction = static_cast<double>(bits & 1023);
  const double sign = (bits & 0x8000) != 0 ? -1 : 1;
  if (exponent == 31) return fraction == 0 ? sign * HUGE_VAL : std::nan("");
  return sign * (exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(fraction + 1024, exponent - 25));
}

template <class Number, class... Base>
bool parse_all(std::string_view text, Number& number, Base... base) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number, base...);
  return error == std::errc{} && end == text.data() + text.size();
}

Type inferred_type(std::string_view token) {
  if (token.find("0x") != std::string_view::npos) return Type::U32;
  if (token.find("..") == std::string_view::npos && token.find_first_of(".eEn") != std::string_view::npos) {
    return Type::F32;
  }
  return token.find('-') != std::string_view::npos ? Type::I32 : Type::U32;
}

// One value as it is written, once ranges and repeats are spelt out.
struct Item {
  Type type;
  std::string text;
  bool is_inferred = false;

  bool operator==(const Item&) const = default;
};

class ListExpander {
 public:
  ListExpander(const Directive& directive, Type type) : directive_(directive), type_(type) {}

  std::vector<Item> read(std::string_view text) {
    for (const std::string& token : split(text, " \t")) read_token(token);
    if (!groups_.empty()) directive_.fail("a '(' is never closed");
    return std::move(items_);
  }

 private:
  // A token is a value with any number of "(" before it, and of ")" and "*N" after it.
  void read_token(std::string_view token) {
    for (; token.starts_with('('); token.remove_prefix(1)) groups_.push_back(items_.size());
    size_t start = items_.size();
    const std::string_view item = token.substr(0, token.find_first_of(")*"));
    if (!item.empty()) read_item(item);
    for (token.remove_prefix(item.size()); !token.empty();) {
      const std::string_view suffix = token.substr(0, token.find_first_of(")*", 1));
      token.remove_prefix(suffix.size());
      if (suffix.front() == '*') {
        repeat(start, directive_.number(suffix.substr(1), 1));
      } else if (suffix.size() > 1 || groups_.empty()) {
        directive_.fail("unexpected '" + std::string(suffix) + "'");
      } else {
        start = groups_.back();
        groups_.pop_back();
      }
    }
  }

  void read_item(std::string_view item) {
    if (const auto* name = std::ranges::find(kTypeNames, item); name != kTypeNames.end()) {
      type_ = static_cast<Type>(name - kTypeNames.begin());
      return;
    }
    const Type type = type_ == Type::Inferred ? inferred_type(item) : type_;
    const size_t dots = item.front() == '@' ? std::string_view::npos : item.find("..");
    if (dots == std::string_view::npos) return add({type, std::string(item), type_ == Type::Inferred});
    int32_t first = 0, last = 0;
    if (!parse_all(item.substr(0, dots), first) || !parse_all(item.substr(dots + 2), last) || last < first) {
      directive_.fail("a range is two whole numbers in rising order, as in 1..4");
    }
    for (int64_t number = first; number <= last; ++number) add({type, std::to_string(number), type_ == Type::Inferred});
  }

  void repeat(size_t start, uint32_t times) {
    const size_t end = items_.size();
    if (start == end) directive_.fail("'*' has nothing before it to repeat");
    for (uint32_t i = 1; i < times; ++i) {
      for (size_t j = start; j < end; ++j) add(items_[j]);
    }
  }

  void add(Item item) {
    if (items_.size() == kMostValues) directive_.fail("more than " + std::to_string(kMostValues) + " values");
    items_.push_back(std::move(item));
  }

  const Directive& directive_;
  Type type_;
  std::vector<Item> items_;
  std::vector<size_t> groups_;  // Where each open parenthesis started.
};

class ValueReader {
 public:
  ValueReader(const Directive& directive, bool expected) : directive_(directive), expected_(expected) {}

  Values read(const std::vector<Item>& items) const {
    Values values;
    values.reserve(items.size());
    for (size_t i = 0; i < items.size(); ++i)
      values.push_back(i != 0 && items[i] == items[i - 1] ? values.back() : read_item(items[i]));
    return values;
  }

 private:
  Value read_item(const Item& item) const {
    std::string_view text = item.text;
    if (text.front() == '@') return read_address(text.substr(1));
    Value value{item.type};
    value.looks_whole = item.is_inferred && !is_float(item.type) && text.find("0x") == std::string_view::npos;
    const auto* sign = std::ranges::find_if(kRelations.begin() + 1, kRelations.end(),
                                            [&](auto each) { return text.starts_with(each); });
    if (sign != kRelations.end()) {
      value.relation = static_cast<Relation>(sign - kRelations.begin());
      value.choices = {bits_of(item.type, text.substr(sign->size()))};
    } else if (text != "_") {
      for (const std::string& choice : split(text, "|")) value.choices.push_back(bits_of(item.type, choice));
      if (value.choices.empty()) directive_.fail("'|' stands between two numbers");
    }
    if (!expected_ && (value.choices.size() != 1 || value.relation != Relation::Equal))
      directive_.fail("'" + item.text + "' is only for 'expect'");
    return value;
  }

  Value read_address(std::string_view text) const {
    if (expected_) directive_.fail("an address cannot be expected; write 'u64 _' to pass over one");
    const size_t plus = text.find('+');
    if (plus == 0 || text.empty()) directive_.fail("'@' needs the name of a buffer");
    const uint32_t offset = plus == std::string_view::npos ? 0 : directive_.number(text.substr(plus + 1));
    return {Type::U64, {offset}, std::string(text.substr(0, plus))};
  }

  uint64_t bits_of(Type type, std::string_view text) const {
    const uint64_t mask = mask_of(type);
    uint64_t whole = 0;
    float single = 0;
    double real = 0;
    if (text.starts_with("0x")) {
      if (parse_all(text.substr(2), whole, 16) && whole <= mask) return whole;
    } else if (type == Type::F32) {
      if (parse_all(text, single)) return std::bit_cast<uint32_t>(single);
    } else if (is_float(type)) {
      if (parse_all(text, real)) return type == Type::F16 ? half_bits(real) : std::bit_cast<uint64_t>(real);
    } else if (text.starts_with('-')) {
      if (parse_all(text.substr(1), whole) && whole <= mask / 2 + 1) return (0 - whole) & mask;
    } else if (parse_all(text, whole) && whole <= mask) {
      return whole;
    }
    directive_.fail("'" + std::string(text) + "' is not a value of type " +
                    std::string(kTypeNames[static_cast<size_t>(type)]));
  }

  const Directive& directive_;
  bool expected_;
};

// Numbers the type's values in their order, with both zeros as one. The result is unsigned so that 64 bits fit.
uint64_t rank_of(Type type, uint64_t bits) {
  const uint64_t sign = mask_of(type) / 2 + 1;
  if (is_float(type)) return (bits & sign) != 0 ? sign - (bits ^ sign) : sign + bits;
  return is_signed(type) ? bits ^ sign : bits;
}

bool is_close(Type type, uint64_t wanted_bits, uint64_t found_bits, const Tolerance& tolerance) {
  const double wanted = to_number(type, wanted_bits), found = to_number(type, found_bits);
  if (std::isnan(wanted) || std::isnan(found)) return std::isnan(wanted) && std::isnan(found);
  if (std::isinf(wanted) || std::isinf(found)) return wanted == found;
  const uint64_t wanted_rank = rank_of(type, wanted_bits), found_rank = rank_of(type, found_bits);
  const uint64_t steps = std::max(wanted_rank, found_rank) - std::min(wanted_rank, found_rank);
  const double distance = is_float(type) ? std::fabs(wanted - found) : static_cast<double>(steps);
  return steps <= tolerance.ulps || distance <= std::max(tolerance.absolute, tolerance.relative * std::fabs(wanted));
}

template <class Float>
std::string float_text(Float number) {
  std::array<char, 32> buffer{};
  const std::string text(buffer.data(), std::to_chars(buffer.data(), buffer.data() + buffer.size(), number).ptr);
  return text.find_first_of(".en") == std::string::npos ? text + ".0" : text;
}

}  // namespace

size_t size_of(Type type) {
  return std::to_array<size_t>({1, 2, 4, 8, 1, 2, 4, 8, 2, 4, 8, 4})[static_cast<size_t>(type)];
}

bool is_float(Type type) { return type >= Type::F16 && type <= Type::F64; }

uint64_t half_bits(double number) {
  const uint64_t sign = std::signbit(number) ? 0x8000 : 0;
  const double size = std::fabs(number);
  if (std::isnan(number)) return 0x7e00;
  if (size >= 65520) return sign | 0x7c00;
  // A significand that rounds up to 2048 carries into the exponent by itself.
  const int exponent = size < 0x1p-14 ? -14 : std::ilogb(size);
  const auto significand = static_cast<uint64_t>(std::nearbyint(std::ldexp(size, 10 - exponent)));
  return sign | ((static_cast<uint64_t>(exponent + 14) << 10) + significand);
}

Values read_inputs(Directive& directive, Type type) {
  return ValueReader(directive, false).read(ListExpander(directive, type).read(directive.take_values()));
}

Values read_expected(Directive& directive, Type type) {
  return ValueReader(directive, true).read(ListExpander(directive, type).read(directive.take_values()));
}

Values read_typed(Directive& directive, bool are_expected, const std::function<std::vector<Type>(size_t)>& types_for) {
  std::vector<Item> items = ListExpander(directive, Type::Inferred).read(directive.take_values());
  if (items.empty()) directive.fail("'" + directive.keyword() + "' needs values after a colon");
  const std::vector<Type> types = types_for(items.size());
  for (size_t i = 0; i < items.size(); ++i) {
    if (!items[i].is_inferred && items[i].type != types.at(i))
      directive.fail("the member's type is " + std::string(kTypeNames[static_cast<size_t>(types[i])]));
    const bool compares_bits = are_expected && is_float(types.at(i)) && items[i].text.starts_with("0x");
    items[i].type = compares_bits ? unsigned_like(types[i]) : types[i];
    items[i].is_inferred = false;
    if (items[i].text == "true" || items[i].text == "false") items[i].text = items[i].text == "true" ? "1" : "0";
    if (items[i].text.front() == '@' && size_of(types[i]) != sizeof(uint64_t))
      directive.fail("an address needs a member of 64 bits");
  }
  return ValueReader(directive, are_expected).read(items);
}

void make_float(Value& value) {
  for (uint64_t& choice : value.choices)
    choice = std::bit_cast<uint32_t>(static_cast<float>(to_number(value.type, choice)));
  value.type = Type::F32;
}

Tolerance read_tolerance(Directive& directive) {
  return {directive.real(directive.take_option("tolerance").value_or("0")),
          directive.real(directive.take_option("relative").value_or("0")), directive.take_number("ulps").value_or(0)};
}

Type read_type(Directive& directive, Type fallback) { return directive.take_choice("type", kTypeNames, fallback); }

std::optional<Type> type_named(std::string_view scalar) {
  if (scalar == "bool") return Type::U32;
  const size_t digits = scalar.find_first_of("0123456789");
  if (digits == std::string_view::npos) return std::nullopt;
  const auto* found = std::ranges::find(kTypeNames, scalar.front() + std::string(scalar.substr(digits)));
  return found != kTypeNames.end() ? std::optional(static_cast<Type>(found - kTypeNames.begin())) : std::nullopt;
}

size_t size_of(const Values& values) {
  size_t size = 0;
  for (const Value& value : values) size += size_of(value.type);
  return size;
}

Bytes to_bytes(const Values& values) {
  Bytes bytes;
  for (const Value& value : values) {
    bytes.append(reinterpret_cast<const char*>(value.choices.data()), size_of(value.type));
  }
  return bytes;
}

uint64_t bits_at(std::string_view bytes, Type type) {
  uint64_t bits = 0;
  std::memcpy(&bits, bytes.data(), std::min(bytes.size(), size_of(type)));
  return bits;
}

double to_number(Type type, uint64_t bits) {
  switch (type) {
    case Type::F16: return half_number(bits);
    case Type::F32: return std::bit_cast<float>(static_cast<uint32_t>(bits));
    case Type::F64: return std::bit_cast<double>(bits);
    default: return is_signed(type) ? static_cast<double>(sign_extended(type, bits)) : static_cast<double>(bits);
  }
}

bool allows(const Value& expected, uint64_t bits, const Tolerance& tolerance) {
  const Type type = expected.type;
  const auto is_near = [&](uint64_t choice) { return is_close(type, choice, bits, tolerance); };
  if (expected.relation == Relation::Equal)
    return expected.choices.empty() || std::ranges::any_of(expected.choices, is_near);
  const uint64_t limit = expected.choices.front();
  if (std::isnan(to_number(type, bits)) || std::isnan(to_number(type, limit))) return false;
  const bool wants_less = expected.relation == Relation::Less || expected.relation == Relation::AtMost;
  const bool is_beyond =
      wants_less ? rank_of(type, bits) < rank_of(type, limit) : rank_of(type, bits) > rank_of(type, limit);
  return is_beyond || (expected.relation < Relation::Less && is_near(limit));
}

std::string to_text(Type type, uint64_t bits) {
  if (type == Type::F64) return float_text(to_number(type, bits));
  if (is_float(type)) return float_text(static_cast<float>(to_number(type, bits)));
  return is_signed(type) ? std::to_string(sign_extended(type, bits)) : std::to_string(bits);
}

std::string to_text(const Value& expected) {
  std::string text;
  for (const uint64_t choice : expected.choices) text += (text.empty() ? "" : "|") + to_text(expected.type, choice);
  return text.empty() ? "_" : std::string(kRelations[static_cast<size_t>(expected.relation)]) + text;
}

}  // namespace spvguard::runner
