#include "diagnosis/thresholds/hardware.hpp"

#include <algorithm>
#include <cmath>

#include "base/format.hpp"
#include "diagnosis/thresholds/interconnect.hpp"

namespace shakedown::diagnosis {
namespace {

using catalog::Limit;
using catalog::Reference;

std::optional<Reference> reference_in(const catalog::Entry* entry, std::string_view test) {
  const Reference* found = entry ? entry->reference(test) : nullptr;
  if (!found) return std::nullopt;
  return Reference{found->value, found->tolerance, found->is_derived,
                   text("{} for {}", found->is_derived ? "an estimate" : "the reference", entry->name),
                   found->sustained};
}

void scale(Reference& reference, double share, const std::string& reason) {
  // The further a reference is scaled, the less sure it is.
  constexpr double scaled_tolerance = 0.25;
  if (!(share > 0) || share >= 0.995) return;
  reference.value *= share;
  reference.tolerance = std::max(reference.tolerance, std::min(1 - share, scaled_tolerance));
  reference.source += ", scaled for " + reason;
}

/// Of a GPU's SMs or its memory channels, by a name such as "H100 80GB HBM3 MIG 3g.40gb".
std::optional<double> mig_share(const record::RankInfo& info, Limit limit) {
  constexpr std::string_view mark = " MIG ";
  const std::string_view name = info.device_name;
  const std::size_t at = name.find(mark);
  const std::string_view profile = at == std::string_view::npos ? "" : name.substr(at + mark.size());
  // There are seven compute slices, each of an eighth of the SMs or a little less, and eight memory slices.
  const std::optional<Count> slices = to_count(profile.substr(0, profile.find_first_of("gc")));
  if (!(slices > 0)) return std::nullopt;
  return static_cast<double>(*slices) * (limit == Limit::memory ? 0.125 : 0.12);
}

/// For a GPU that the data lacks: 1.7 of 2.04 TB/s on an A100 is the lowest share that is published.
std::optional<Reference> memory_bus_reference(const record::GpuFacts* gpu) {
  if (gpu == nullptr || !(gpu->memory_bus_bits > 0) || !(gpu->memory_clock_mhz > 0)) return std::nullopt;
  const double peak = *gpu->memory_clock_mhz / 1000 * 2 * *gpu->memory_bus_bits / 8;
  return Reference{0.83 * peak, 0.25, true,
                   text("83% of a {}-bit bus at {:g} MHz", *gpu->memory_bus_bits, *gpu->memory_clock_mhz)};
}

std::optional<Reference> estimated_reference(const catalog::Entry* product,
                                             const catalog::Estimate& estimate) {
  const std::optional<Reference> other = reference_in(product, estimate.from);
  if (!other) return std::nullopt;
  return Reference{other->value * estimate.ratio, 1 - (1 - other->tolerance) * (1 - estimate.tolerance), true,
                   text("an estimate from {} of {}", estimate.from, product->name)};
}

std::optional<Reference> on_device_reference(const Fleet& fleet, const catalog::TestSpec& test, int rank) {
  const Fleet::Rank& gpu = fleet.rank(rank);
  std::optional<Reference> reference = reference_in(gpu.product, test.name);
  if (!reference) reference = estimated_reference(gpu.product, test.estimate);
  if (!reference && test.limit == Limit::memory) reference = memory_bus_reference(gpu.facts);
  if (!reference) return reference;
  if (const auto& check = fleet.document().check; !check || check->level != "quick")
    reference->value = reference->sustained.value_or(reference->value);
  if (gpu.is_partitioned) {
    const std::optional<double> share = mig_share(fleet.document().run.ranks[rank], test.limit);
    if (!share) return std::nullopt;
    scale(*reference, *share, "its MIG slice");
  }
  if (gpu.product && gpu.product->power_watts > 0 && gpu.facts && gpu.facts->power_limit_watts) {
    // Speed falls more slowly than power does, and a copy draws about half of what a GEMM does.
    const double share = *gpu.facts->power_limit_watts / gpu.product->power_watts;
    scale(*reference, test.limit == Limit::memory ? 2 * share : share,
          text("a power limit of {:g} W", *gpu.facts->power_limit_watts));
  }
  return reference;
}

std::optional<Reference> host_link_reference(const Fleet& fleet, const catalog::TestSpec& test, int rank) {
  const Fleet::Rank& gpu = fleet.rank(rank);
  const Fleet::Host& host = fleet.hosts()[gpu.host];
  std::optional<Reference> reference = reference_in(host.platform, test.probe.workload);
  if (!reference) reference = reference_in(gpu.product, test.probe.workload);
  if (const std::optional<record::PcieLink> link = gpu.expected_pcie(); !reference && link) {
    reference = {pcie_payload_share * catalog::pcie_rate(*link), 0.30, true,
                 text("{:.0f}% of PCIe {} x{}", 100 * pcie_payload_share, link->generation, link->width)};
  }
  if (reference && test.probe.all_at_once) {
    // Servers hang up to half of their GPUs on one uplink.
    scale(*reference, 2.0 / static_cast<double>(host.ranks.size()), "two uplinks that all GPUs share");
    reference->tolerance = 0.6;
  }
  return reference;
}

/// How a Linpack's rate follows from its reference.
struct SolveModel {
  std::string_view test;
  double full_order = 0;  ///< of one GPU's share, at which the reference holds
  double half_order = 0;  ///< at which the rate would be half of its limit
  double tolerance_on_many = 0;
};

// With cuBLAS alone, an H100 gives 48.8 TFLOP/s at N = 46,080 and 52.2 at 89,088.
constexpr SolveModel fp64_model{"linpack", 90'000, 6000, 0.45};
// An H200 gives 594 TFLOP/s at N = 141,312 and 30 at 8,000. Published runs on eight give half as much a GPU.
constexpr SolveModel mixed_model{record::LinpackResult::mixed_test, 141'000, 90'000, 0.7};

Threshold from_reference(const Reference& reference) {
  return {{.basis = record::Basis::hardware,
           .expected = reference.value,
           .tolerance = reference.tolerance,
           .source = reference.source}};
}

}  // namespace

// The model is HPL's own: every column needs one search for its pivot, and every rank moves N^2 (3P + Q) /
// 2PQ numbers. Without pivots and their row exchanges, it moves N^2 (P + Q) / 2PQ.
double communication_seconds(const Fleet& fleet, std::span<const int> ranks, const Solve& solve) {
  if (ranks.size() == 1) return 0;
  constexpr double slowest_rank_link = 0.4;  // GB/s: eight ranks on 25 Gb/s
  constexpr double pcie_rank_link = 5;
  const bool spans_hosts = fleet.hosts_of(ranks).size() > 1;
  double link = ring_reference(fleet, ranks.front()).value_or(Reference{pcie_rank_link}).value;
  if (spans_hosts)
    link = network_of(fleet, ranks).value_or(Network{.each_rank = slowest_rank_link}).each_rank;
  const double pivot_seconds = spans_hosts ? 30e-6 : 15e-6;
  const double numbers =
      solve.n * solve.n * ((solve.is_mixed ? 1 : 3) * solve.p + solve.q) / (2 * solve.p * solve.q);
  return (solve.p > 1 && !solve.is_mixed ? solve.n * pivot_seconds : 0) +
         Solve::entry_bytes(solve.is_mixed) * numbers / (link * 1e9);
}

std::optional<Threshold> device_threshold(const Fleet& fleet, const catalog::TestSpec& test, int rank) {
  if (fleet.is_noisy() || test.limit == Limit::none) return std::nullopt;
  const std::optional<Reference> reference =
      (test.crosses_pcie() ? host_link_reference : on_device_reference)(fleet, test, rank);
  if (!reference || !(reference->value > 0)) return std::nullopt;
  Threshold threshold = from_reference(*reference);
  if (test.crosses_pcie() && fleet.hosts()[fleet.rank(rank).host].may_be_virtual()) {
    threshold.severity = record::Severity::warning;
    threshold.advice =
        "In a virtual machine the path to the GPU is hidden and shared, so this need not be a fault. On bare "
        "metal, check the slot and the host's memory.";
  }
  return threshold;
}

std::optional<Threshold> linpack_threshold(const Fleet& fleet, std::span<const int> ranks,
                                           const Solve& solve) {
  const auto count = static_cast<double>(ranks.size());
  const double bytes_each = Solve::entry_bytes(solve.is_mixed) * solve.n * solve.n / count;
  const bool is_tiny = bytes_each < gibibyte;
  if (fleet.is_noisy() || ranks.empty() || (is_tiny && !solve.rank_rate)) return std::nullopt;

  // All wait for the GPU with the lowest power limit.
  const int slowest = std::ranges::min(ranks, {}, [&](int rank) { return fleet.rank(rank).power_limit(); });
  const SolveModel& model = solve.is_mixed ? mixed_model : fp64_model;
  std::optional<Reference> one = on_device_reference(fleet, catalog::spec_of(model.test), slowest);
  if (one) {
    const auto ramp = [&](double order) { return 1 / (1 + model.half_order / order); };
    one->value *= std::min(1.0, ramp(solve.n / std::sqrt(count)) / ramp(model.full_order));
  }
  if (solve.rank_rate) one = {*solve.rank_rate, 0, true, "the rate of its slowest host alone"};
  if (!one) return std::nullopt;
  if (bytes_each < 12.0 * gibibyte)
    one->tolerance = std::max(one->tolerance, is_tiny ? 0.9 : 0.7);  // the panels set the pace

  const double operations = record::linpack_operations(std::llround(solve.n)) / 1e9;
  one->value = operations / (operations / (one->value * count) + communication_seconds(fleet, ranks, solve));
  if (ranks.size() > 1) {
    one->tolerance = std::max(one->tolerance, model.tolerance_on_many);
    one->source += text(", on {} ranks with their communication", ranks.size());
  }
  return from_reference(*one);
}

double possible_rate(const Fleet& fleet, const catalog::TestSpec& test, std::string_view unit, int rank,
                     int ranks) {
  const bool is_communication = test.model.share > 0;
  const catalog::Product* product = rank < 0 ? nullptr : fleet.rank(rank).product;
  const Reference* reference = product && !test.crosses_pcie()
                                   ? product->reference(is_communication ? "all_reduce" : test.name)
                                   : nullptr;
  if (reference && test.scope == Scope::device) return (reference->is_derived ? 4 : 2) * reference->value;
  if (reference && test.limit == Limit::arithmetic) return 4 * reference->value * std::max(ranks, 1);
  if (product && product->pcie && test.crosses_pcie()) return 3 * catalog::pcie_rate(*product->pcie);
  // Ranks that share a GPU copy within its memory.
  if (reference && is_communication && !fleet.is_noisy()) return 4 * reference->value;
  // Several times what any device of today can do.
  if (unit == "GFLOP/s") return 5e7 * (ranks > 0 ? ranks : 1e6);
  return unit == "GB/s" ? 5e4 : HUGE_VAL;
}

}  // namespace shakedown::diagnosis
