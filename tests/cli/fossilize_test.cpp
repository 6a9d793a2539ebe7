// Reading Fossilize archives, whole and damaged.
#include <zlib.h>

#include "tests/cli/fixture.h"

namespace spvguard::test {
namespace {

using namespace std::string_literals;

const std::string kHeader = "\201FOSSILIZEDB\0\0\0\6"s;

struct Entry {
  uint64_t key;
  std::string payload;
  bool deflate = false;
  uint64_t tag = 4;
  std::optional<Word> checksum, decoded_size;

  std::string bytes() const {
    std::string stored = payload;
    if (deflate) {
      uLongf size = compressBound(payload.size());
      stored.resize(size);
      compress(reinterpret_cast<Bytef*>(stored.data()), &size, reinterpret_cast<const Bytef*>(payload.data()),
               payload.size());
      stored.resize(size);
    }
    const auto crc = static_cast<Word>(crc32_z(0, reinterpret_cast<const Bytef*>(stored.data()), stored.size()));
    const Words fields{static_cast<Word>(stored.size()), deflate ? 2U : 1U, checksum.value_or(crc),
                       decoded_size.value_or(payload.size())};
    return "00000000" + hash_text(tag) + hash_text(key) + std::string(as_bytes(fields)) + stored;
  }
};

std::string module_json(const Json& fields) { return Json{{"version", 6}, {"shaderModules", {{"0", fields}}}}.dump(); }

std::string varint_payload(const Words& module, const Json& overrides = Json::object()) {
  std::string varints;
  for (Word word : module) {
    for (; word >= 0x80; word >>= 7) varints += static_cast<char>(word | 0x80);
    varints += static_cast<char>(word);
  }
  Json fields{{"flags", 0}, {"codeSize", module.size() * 4}, {"varintOffset", 2}, {"varintSize", varints.size()}};
  fields.update(overrides);
  return module_json(fields) + "\0.."s + varints;
}

class Fossilize : public CommandTest {
 protected:
  std::vector<std::string> hashes_in(const std::string& archive) {
    put("cache.foz", archive);
    std::vector<std::string> hashes;
    const Json result = json_of("check cache.foz");
    for (const Json& module : result["modules"]) hashes.push_back(module["hash"]);
    return hashes;
  }

  const Words one = plain_module(1), two = plain_module(1000);
};

TEST_F(Fossilize, ReadsRawDeflatedAndBase64ModulesAndNothingElse) {
  const Words three = plain_module(3);
  put("three.spv", three);
  const std::string base64 = module_json({{"codeSize", three.size() * 4}, {"code", shell("base64 -w0 three.spv").out}});
  const std::string archive = kHeader + Entry{1, "{}", false, 6}.bytes() + Entry{1, varint_payload(one)}.bytes() +
                              Entry{2, varint_payload(two), true, 4, 0}.bytes() +
                              Entry{1, varint_payload(two)}.bytes() + Entry{3, base64}.bytes();
  EXPECT_THAT(hashes_in(archive), testing::ElementsAre(hash_of(one), hash_of(two), hash_of(three)));
  EXPECT_EQ(json_of("check - < cache.foz")["modules"][1]["entry"], "0000000000000002");
}

TEST_F(Fossilize, AnEntryThatThereIsNoMemoryForStopsNoOther) {
  put("cache.foz", kHeader + Entry{1, std::string(60 << 20, ' ')}.bytes() + Entry{2, varint_payload(one)}.bytes());
  const Finished done = shell("ulimit -d 50000 && spvguard check cache.foz");
  EXPECT_EQ(done.status, 2);
  EXPECT_THAT(done.err, HasSubstr("cache.foz:0000000000000001: there is not enough memory"));
  EXPECT_THAT(done.out, HasSubstr(hash_of(one)));
}

TEST_F(Fossilize, RewriteNamesEachModuleByItsHash) {
  put("in/game/cache.foz", kHeader + Entry{1, varint_payload(one), true}.bytes());
  EXPECT_EQ(shell("spvguard rewrite in/game/cache.foz -o flat && spvguard rewrite in -o tree").status, 0);
  EXPECT_EQ(get("flat/" + hash_of(one) + ".spv"), as_bytes(one));
  EXPECT_EQ(get("tree/game/cache/" + hash_of(one) + ".spv"), as_bytes(one));
  expect_refusal("rewrite in/game/cache.foz -o new.foz", "must be a folder");
}

TEST_F(Fossilize, ACutOffLastEntryIsNormal) {
  const std::string whole = kHeader + Entry{1, varint_payload(one)}.bytes();
  for (const uint64_t tag : {4, 6}) {
    const std::string last = Entry{2, varint_payload(two), true, tag}.bytes();
    for (const size_t size : {size_t{1}, size_t{55}, size_t{56}, last.size() - 1}) {
      EXPECT_THAT(hashes_in(whole + last.substr(0, size)), testing::ElementsAre(hash_of(one)));
    }
  }
  EXPECT_THAT(spvguard("check cache.foz").err, HasSubstr("cut off"));
}

TEST_F(Fossilize, ADamagedEntryIsNamedAndTheNextIsStillRead) {
  const std::vector<std::pair<Entry, std::string>> cases{
      {{1, varint_payload(one), false, 4, 1}, "checksum"},
      {{1, varint_payload(one), true, 4, 0, 10}, "decompress"},
      {{1, varint_payload(one), true, 4, 0, UINT32_MAX}, "limit of 64 MiB"},
      {{1, varint_payload(one, {{"codeSize", 1ULL << 40}})}, "impossible size"},
      {{1, varint_payload(one, {{"codeSize", 8}})}, "stated size"},
      {{1, varint_payload(one, {{"varintOffset", -1}})}, "outside"},
      {{1, varint_payload(one, {{"codeSize", 1e300}})}, "codeSize is not a whole number"},
      {{1, varint_payload(one, {{"varintOffset", 2.5}})}, "varintOffset is not a whole number"},
      {{1, varint_payload(one, {{"varintSize", -1e300}})}, "varintSize is not a whole number"},
      {{1, module_json({{"codeSize", 4}, {"varintOffset", 0}, {"varintSize", 5}}) + "\0\xff\xff\xff\xff\x7f"s},
       "32 bits"},
      {{1, module_json({{"codeSize", 4}, {"code", "AA?AAAA=="}})}, "not base64"},
      {{1, module_json({{"codeSize", 4}, {"code", "AAAAAAA="}})}, "stated size"},
      {{1, module_json({{"codeSize", 4}, {"code", ""}})}, "stated size"},
      {{1, std::string(100000, '['), true}, "too complex"},
      {{1, "{\"shaderModules\":"}, "JSON"}};
  for (const auto& [entry, message] : cases) {
    put("cache.foz", kHeader + entry.bytes() + Entry{2, varint_payload(two)}.bytes());
    const Finished done = spvguard("check cache.foz");
    EXPECT_EQ(done.status, 2);
    EXPECT_THAT(done.err, testing::AllOf(HasSubstr("cache.foz:0000000000000001: "), HasSubstr(message)));
    EXPECT_THAT(done.out, HasSubstr(hash_of(two)));
  }
}

TEST_F(Fossilize, EntriesPastALimitAreRefusedUnderACapOnMemoryAndTime) {
  constexpr Word kLimit = 64 << 20;
  std::string archive = kHeader + Entry{1, std::string(kLimit + 1, ' '), true}.bytes() +
                        Entry{2, std::string(kLimit / 16, '['), true}.bytes();
  for (uint64_t key = 3; key < 5000; ++key) archive += Entry{key, "{}", true, 4, 0, kLimit}.bytes();
  put("cache.foz", archive + Entry{0, varint_payload(two)}.bytes());
  const Finished done = shell("ulimit -d 50000 && ulimit -t 20 && spvguard check cache.foz");
  EXPECT_EQ(done.status, 2);
  EXPECT_THAT(done.err, testing::AllOf(HasSubstr("0001: the entry is over the limit of 64 MiB"),
                                       HasSubstr("0002: the entry's JSON is too complex"),
                                       HasSubstr("1387: the entry does not decompress to its stated size")));
  EXPECT_THAT(done.out, HasSubstr(hash_of(two)));
}

TEST_F(Fossilize, TheMostCompressibleEntryIsRead) {
  put("cache.foz", kHeader + Entry{1, varint_payload(one) + std::string(16 << 20, '\0'), true}.bytes());
  EXPECT_EQ(json_of("check cache.foz")["modules"][0]["hash"], hash_of(one));
}

TEST_F(Fossilize, ADamagedArchiveIsRefused) {
  for (const auto& [bytes, message] : {std::pair{kHeader.substr(0, 15) + "\7", "version 7"},
                                       {kHeader.substr(0, 9), "truncated"},
                                       {kHeader + std::string(100, '?'), "no entry starts at byte 16"}}) {
    put("cache.foz", bytes);
    expect_refusal("check cache.foz", message);
  }
}

}  // namespace
}  // namespace spvguard::test
