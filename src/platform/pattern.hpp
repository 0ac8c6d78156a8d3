#pragma once

// Test data as a pure function of position. GPU kernels and their CPU twins both compile this file, so it is
// all constexpr. docs/verification.md explains why reductions of these patterns are exact.

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "base/units.hpp"

namespace shakedown {

/// Eight bytes of a buffer, little-endian. Each element is a lane of it, and all lanes are computed at once:
/// the masks of a Pattern are chosen so that no sum carries from one lane into the next.
using Word = std::uint64_t;
inline constexpr Count word_bytes = sizeof(Word);

/// A bijection in which every output bit depends on every input bit.
constexpr Word scramble(Word value) {
  value *= 0x9e3779b97f4a7c15;
  value = (value ^ (value >> 32)) * 0xd6e8feb86659fd93;
  return value ^ (value >> 32);
}

/// A word made of random fields: (first & first_mask) + (second & second_mask) + base, where `first` and
/// `second` are the two random words of a position.
struct Blend {
  Word first_mask = 0;
  Word second_mask = 0;
  Word base = 0;
};

/// Who contributes to which word: one rank leads, the next `active` - 1 help, and the rest hold zero.
struct Rota {
  std::uint32_t rank = 0;
  std::uint32_t ranks = 1;
  std::uint32_t active = 1;
  /// The lead goes round the ranks as phase + index * step goes round 2^32, which needs no division.
  std::uint32_t phase = 0;
  std::uint32_t step = 0;

  /// 0 for the lead, 1 for the first helper, and so on.
  [[nodiscard]] constexpr std::uint32_t turn(Count index) const {
    const std::uint32_t angle = phase + static_cast<std::uint32_t>(index) * step;
    const auto lead = static_cast<std::uint32_t>(Word{angle} * ranks >> 32);
    return rank >= lead ? rank - lead : rank + ranks - lead;
  }
};

/// Multiplies every integer lane by `factor`, then negates those chosen by their top bit.
struct SignedMultiple {
  std::uint32_t factor = 1;
  Word random_signs = 0;
  Word fixed_signs = 0;

  [[nodiscard]] constexpr bool applies() const {
    return factor != 1 || random_signs != 0 || fixed_signs != 0;
  }
};

enum class Form : std::uint8_t {
  plain,   ///< the lead's word everywhere
  dealt,   ///< one rank's input: the lead's word, a helper's or zero, by the rota
  summed,  ///< the lead's word plus those of all helpers
};

struct Pattern {
  Form form = Form::plain;
  int lane_bits = 8;
  Word first_key = 0;
  Word second_key = 1;  ///< odd
  Blend lead;           ///< uses the first random word only
  Blend helper;
  Rota rota;
  int helper_shift = 0;  ///< summed: moves a helper's random field to the lead's last place
  SignedMultiple multiple;
  Word flip = 0;       ///< inverted last, in all but the zeros of idle ranks
  Word lane_tops = 0;  ///< the top bit of every lane
  /// In every lane, by how much its bits as a number may fall short of the pattern's or exceed them.
  Word slack_below = 0;
  Word slack_above = 0;

  /// The same data, from word `index` on.
  [[nodiscard]] constexpr Pattern from(Count index) const {
    Pattern rest = *this;
    rest.first_key += index;
    rest.rota.phase += static_cast<std::uint32_t>(index) * rota.step;
    return rest;
  }

  /// Data that is wrong in every bit.
  [[nodiscard]] constexpr Pattern inverted() const {
    Pattern opposite = *this;
    opposite.flip = ~flip;
    return opposite;
  }
};

/// Computes the words of patterns of one form; hot loops are compiled once for each.
template <Form Kind, bool Multiplied>
struct Weaver {
  /// Only plain patterns are given slack.
  static constexpr bool exact = Kind != Form::plain;

  static constexpr Word word(const Pattern& pattern, Count index) {
    const Word first = scramble(pattern.first_key + index);
    const Word mixed = first * pattern.second_key;
    const Word second = (mixed ^ (mixed >> 32)) & pattern.helper.second_mask;

    // NOLINTBEGIN(misc-const-correctness): only some forms change them
    Word value = (first & pattern.lead.first_mask) + pattern.lead.base;
    bool idle = false;
    // NOLINTEND(misc-const-correctness)
    if constexpr (Kind == Form::summed) value += (second >> pattern.helper_shift) * (pattern.rota.active - 1);
    if constexpr (Kind == Form::dealt) {
      const std::uint32_t turn = pattern.rota.turn(index);
      const Word help = ((first & pattern.helper.first_mask) | second) + pattern.helper.base;
      value = turn == 0 ? value : help;
      idle = turn >= pattern.rota.active;
    }
    if constexpr (Multiplied) {
      const Word signs = (first & pattern.multiple.random_signs) ^ pattern.multiple.fixed_signs;
      const Word ones = signs >> (pattern.lane_bits - 1);
      value =
          (value * pattern.multiple.factor ^ (signs | (signs - ones))) + ones;  // -x = ~x + 1; x is never 0
    }
    return idle ? 0 : value ^ pattern.flip;
  }
};

/// Calls `use` with the Weaver for `pattern`.
template <class Use>
constexpr auto with_weaver(const Pattern& pattern, Use use) {
  const bool multiplied = pattern.multiple.applies();
  if (pattern.form == Form::plain) return use(Weaver<Form::plain, false>{});
  if (pattern.form == Form::dealt) {
    return multiplied ? use(Weaver<Form::dealt, true>{}) : use(Weaver<Form::dealt, false>{});
  }
  return multiplied ? use(Weaver<Form::summed, true>{}) : use(Weaver<Form::summed, false>{});
}

constexpr Word word_at(const Pattern& pattern, Count index) {
  return with_weaver(pattern, [&](auto weaver) { return decltype(weaver)::word(pattern, index); });
}

/// Zero if and only if every lane of `actual` is within the slack of `expected`.
constexpr Word deviation(const Pattern& pattern, Word expected, Word actual) {
  const Word excess = actual - expected + pattern.slack_below;
  const Word headroom = ~pattern.lane_tops - pattern.slack_below - pattern.slack_above;
  return (excess | (excess + headroom)) & pattern.lane_tops;
}

/// Device memory, aligned to its elements, and what belongs in it.
struct Region {
  std::byte* data = nullptr;
  Count bytes = 0;
  Pattern pattern;
};

/// What checks have found. It starts as all zeros, so it keeps the lowest address as the highest complement.
struct Tally {
  unsigned long long wrong = 0;  // NOLINT(google-runtime-int): the type of the GPU's atomics
  unsigned long long first_address_complement = 0;  // NOLINT(google-runtime-int)

  constexpr void add(const Tally& other) {
    wrong += other.wrong;
    first_address_complement = std::max(first_address_complement, other.first_address_complement);
  }
};

// The slow ways, byte by byte: for ragged ends, unaligned regions and words that hold a fault.

constexpr void write_word(const Region& region, Count index, Word word) {
  for (Count at = index * word_bytes; at < region.bytes && at < (index + 1) * word_bytes; ++at, word >>= 8) {
    region.data[at] = static_cast<std::byte>(word);
  }
}

/// Bytes past the end of the region are taken from `padding`.
constexpr Word read_word(const Region& region, Count index, Word padding) {
  Word word = padding;
  for (Count byte = 0; byte < word_bytes && index * word_bytes + byte < region.bytes; ++byte) {
    word &= ~(Word{0xff} << 8 * byte);
    word |= static_cast<Word>(region.data[index * word_bytes + byte]) << 8 * byte;
  }
  return word;
}

/// The wrong lanes of the word at `address`.
constexpr Tally tally_word(const Pattern& pattern, Word expected, Word actual, std::uintptr_t address) {
  const Word lane_mask = ~Word{0} >> (64 - pattern.lane_bits);
  const Word width = (pattern.slack_below + pattern.slack_above) & lane_mask;
  Tally tally;
  for (int bit = 0; bit < 64; bit += pattern.lane_bits) {
    const Word lowest = (expected - pattern.slack_below) >> bit & lane_mask;
    if ((actual >> bit & lane_mask) - lowest > width) tally.add({1, ~(address + bit / 8)});
  }
  return tally;
}

}  // namespace shakedown
