#include "backend/cpu/pattern_kernels.hpp"

#include <bit>
#include <cstring>

namespace shakedown::cpu {

static_assert(std::endian::native == std::endian::little);

void fill_region(const Region& region) {
  const Count words = region.bytes / word_bytes;
  // The region is copied, or every store might change it and it would be loaded again.
  with_weaver(region.pattern, [words, own = region](auto weaver) {
    for (Count index = 0; index < words; ++index) {
      const Word word = decltype(weaver)::word(own.pattern, index);
      std::memcpy(own.data + index * word_bytes, &word, word_bytes);
    }
  });
  write_word(region, words, word_at(region.pattern, words));
}

Tally check_region(const Region& region) {
  Tally tally;
  const auto judge = [&](Count index, Word expected, Word actual) {
    if (deviation(region.pattern, expected, actual) == 0) return;
    const auto address = std::bit_cast<std::uintptr_t>(region.data) + index * word_bytes;
    tally.add(tally_word(region.pattern, expected, actual, address));
  };
  const Count words = region.bytes / word_bytes;
  with_weaver(region.pattern, [&](auto weaver) {
    for (Count index = 0; index < words; ++index) {
      Word actual = 0;
      std::memcpy(&actual, region.data + index * word_bytes, word_bytes);
      judge(index, decltype(weaver)::word(region.pattern, index), actual);
    }
  });
  const Word last = word_at(region.pattern, words);
  judge(words, last, read_word(region, words, last));
  return tally;
}

}  // namespace shakedown::cpu
