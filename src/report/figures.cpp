#include "report/figures.hpp"

#include <algorithm>
#include <cmath>

#include "report/overview.hpp"
#include "report/words.hpp"

namespace shakedown::report {
namespace {

/// A log prints 0.00 GB/s for small messages. Their time tells more, by the ratio that holds at the largest.
class BusBandwidth {
 public:
  explicit BusBandwidth(const record::CollectiveResult& result) {
    double best = 0;
    for (const record::CollectiveRow& row : result.rows) {
      const auto& figures = row.out_of_place ? row.out_of_place : row.in_place;
      if (!figures || !(figures->busbw > best) || row.bytes <= 0) continue;
      best = figures->busbw;
      per_byte_per_us_ = best * figures->time_us / static_cast<double>(row.bytes);
    }
  }

  double operator()(Count bytes, const record::Placement& figures) const {
    constexpr double rounding = 0.006;
    const double derived = per_byte_per_us_ * static_cast<double>(bytes) / figures.time_us;
    return figures.busbw < 1 && std::abs(derived - figures.busbw) < rounding ? derived : figures.busbw;
  }

 private:
  double per_byte_per_us_ = 0;
};

class FamilySorter {
 public:
  explicit FamilySorter(const record::Document& document) : document_{document} {}

  std::vector<Family> sort() && {
    for (const record::Result& result : document_.results) {
      hosts_ = static_cast<int>(hosts_of(result, document_).size());
      place_ = place_of(result, document_);
      std::visit([this](const auto& any) { take(any); }, result);
    }
    return std::move(families_);
  }

 private:
  void take(const record::CollectiveResult& result) {
    // One rank has no bus bandwidth in most collectives.
    const bool alone = result.ranks == 1;
    const BusBandwidth bus_bandwidth{result};
    for (const record::CollectiveRow& row : result.rows) {
      const Family kind{
          {result.test, joined({row.type, row.op.value_or("")}, " "), 0, result.ranks, hosts_}, "GB/s", true};
      for (const auto* placement : {&row.out_of_place, &row.in_place}) {
        const bool in_place = placement == &row.in_place;
        // And in place it moves nothing.
        if (!*placement || row.bytes <= 0 || (alone && in_place && row.out_of_place)) continue;
        const record::Placement& figures = **placement;
        add(kind, {place_}, row.bytes,
            {alone ? figures.algbw : bus_bandwidth(row.bytes, figures), figures.time_us, in_place,
             figures.wrong > 0},
            result.expected);
      }
    }
  }

  void take(const record::LinpackResult& result) {
    if (!result.gflops) return;
    // The solves of a sweep are no repeats of each other.
    const std::string shape = result.nb > 0 ? text("NB={} {}x{}", result.nb, result.p, result.q) : "";
    add({{"linpack", shape, result.n, result.ranks, hosts_}, "GFLOP/s"}, {place_}, 0,
        {.value = *result.gflops, .wrong = result.status == record::Status::fail}, result.expected);
  }

  void take(const record::ProbeResult& result) {
    for (const record::Reading& reading : result.readings) {
      const Subject subject = subject_of(reading, document_);
      Family kind{{.test = result.test, .hosts = 1}, result.unit};
      if (reading.peer) {
        kind.hosts = subject.peer_host == subject.host ? 1 : 2;
        kind.test = kind.hosts == 1 ? "device_link" : "rail";
      }
      add(kind, subject, 0, {.value = reading.value, .wrong = reading.wrong > 0}, result.expected);
    }
  }

  void add(const Family& kind, const Subject& subject, Count bytes, Sample sample,
           std::optional<double> expected) {
    if (!std::isfinite(sample.value)) {
      if (!sample.wrong) return;
      sample.value = 0;
    }
    const auto [place, is_new] = places_.try_emplace(kind, families_.size());
    if (is_new) families_.push_back(kind);
    Family& family = families_[place->second];
    Track& track = family.tracks[subject];
    if (track.empty() && expected > 0) family.expected.push_back(*expected);
    track[bytes].push_back(sample);
  }

  const record::Document& document_;
  std::vector<Family> families_;
  std::map<Shape, std::size_t> places_;
  // Of the result in hand.
  int hosts_ = 0;
  std::string place_;
};

}  // namespace

std::string describe(const Subject& subject) {
  std::string from = joined({subject.host, subject.device}, " ");
  if (subject.peer_device.empty()) return from;
  return text("{} to {}", from,
              joined({subject.peer_host == subject.host ? "" : subject.peer_host, subject.peer_device}, " "));
}

Subject subject_of(const record::Reading& reading, const record::Document& document) {
  const record::RankInfo& rank = document.run.ranks.at(reading.rank);
  if (!reading.peer) return {rank.host, device_of(rank)};
  const record::RankInfo& peer = document.run.ranks.at(*reading.peer);
  return {rank.host, device_of(rank), peer.host, device_of(peer)};
}

std::string device_of(const record::RankInfo& rank) {
  return rank.pci_address.empty() ? text("rank {}", rank.rank) : rank.pci_address;
}

std::string Shape::title() const {
  const std::string spread = ranks > 1 && hosts > 0 ? " on " + counted(hosts, "host") : "";
  return joined({test, ranks > 0 ? counted(ranks, "rank") + spread : "", variant,
                 order > 0 ? text("N={}", order) : ""});
}

std::vector<Family> families_of(const record::Document& document) { return FamilySorter{document}.sort(); }

Track pooled(const Family& family) {
  Track all;
  for (const auto& [subject, track] : family.tracks) {
    for (const auto& [bytes, samples] : track)
      all[bytes].insert(all[bytes].end(), samples.begin(), samples.end());
  }
  return all;
}

double median_of(const std::vector<Sample>& samples) {
  std::vector<double> values(samples.size());
  std::ranges::transform(samples, values.begin(), &Sample::value);
  return median_of(std::move(values));
}

}  // namespace shakedown::report
