# What healthy GPUs, boards, NICs and cloud platforms are, and what they measure. This file is built into the
# program. A file of the same form, given with --references, adds entries and changes those of the same name.
#
# products   match             parts of the device's name. A PCI id decides first, then the longest match
#            sms, memory_clock_mhz, pcie, links, boards    a part that has less is a finding
#            power_watts       the limit at which the figures hold; a lower one scales them
#            chip_to_chip      NVLink-C2C or Infinity Fabric joins it to its CPU, so its PCIe link is not judged
#            slow_fp64         FP64 Linpack hardly loads it, so a check runs linpack_mxp in its place
#            links             NVLink or xGMI: their count, and the GB/s of one in one direction
#            figures           by test, of one device, in GB/s or GFLOP/s. all_reduce is the bus bandwidth by ring
#                              at several GiB on the first board; the other collectives follow from it
#            sustained         a product's value for anything but a quick check, if a longer load heats and slows it
#            tolerance         the share of the value that may be missing
#            derived           no such measurement is published, so the value is an estimate
# Without a figure for gemm_fp32, gemm_fp16, gemm_fp8, gemm_int8 or linpack_mxp, a wide one follows from gemm_bf16.
# A product without facts only keeps a look-alike from being taken for another.
#
# In a source, rates of arithmetic are TFLOP/s. Names and PCI ids are from [driver] and [ids], links from [ml-eng].
# Where a product's source shows no machine of it, its PCIe generation is that of its family.

sources:
  aic: "ai-dynamo/aiconfigurator, systems/: GEMMs of order 8192 and NCCL by product"
  aicr: "mghpcc/aicr-benchmarks, Dell/ and Benchmark_WG/"
  amdgpu: "libdrm's amdgpu.ids"
  aws: "aws-samples/awsome-distributed-training, micro-benchmarks/nccl-tests/"
  azure: "Azure/AI-benchmarking-guide, Azure_Results/; the MI300X's are in the fork samuel-bohman/AI-benchmarking-guide"
  b300-efa: "terrificdm/p6b300-efa-deepep-nccl-testkit, examples/report-sample.md"
  captures: "nvidia-smi -q -x of healthy machines, in NVIDIA/k8s-test-infra"
  clouds: "SpareCores/sc-inspector-data: nvidia-smi, dmidecode and nvbandwidth of cloud instances"
  dcgm: "NVIDIA/DCGM, nvvs/diag-skus.yaml.in"
  desktop: "binbinsh/gpu-bench, README.md: 120 s at order 8192; its 5090 is a 5090 D"
  driver: "NVIDIA/open-gpu-kernel-modules, README.md"
  flagperf: "FlagOpen/FlagPerf, base/benchmarks/"
  fluid: "ProjectPhysX/FluidX3D, README.md: peaks, and a solver bound by memory"
  fryer: "huggingface/gpu-fryer, README.md: sustained GEMMs of order 8192"
  health: "Azure/azurehpc-health-checks, conf/"
  ids: "pciutils/pciids"
  instinct: "hisohara/ai-scripts, training/01_rccl-smoketest/README.md"
  ml-eng: "stas00/ml-engineering, compute/accelerator/README.md and network/README.md"
  oci: "oracle-quickstart/oci-hpc, its health checks"
  ofi: "aws/aws-ofi-nccl, src/platform-aws.cpp and topology/"
  opencl: "ProjectPhysX/OpenCL-Benchmark, README.md"
  rocm: "ROCm/system-acceptance-docs, docs/gpus/; ROCm/ROCm, docs/reference/gpu-arch-specs.rst"
  rrze: "RRZE-HPC/gpu-benches, gpu-stream/"
  rvs: "ROCm/ROCmValidationSuite, rvs/conf/*/gst_single.conf"
  sichek: "scitix/sichek, components/hca/config/default_spec.yaml"
  simllm: "openfabric-systems/simllm, examples/a100_hardware_envelope_v1 and gh200_hardware_envelope_v1"
  smol: "Hugging Face, The Smol Training Playbook; its data as kept in max1ab/smol-training-playbook-zh"
  torch: "zzc0721/torch-performance-test-data: short GEMMs on random data, which give an H100 12% more than our probe"

boards:
  - {name: hgx8, gpus: 8, topology: switch, source: "[captures] [oci]"}
  - {name: hgx16, gpus: 16, topology: switch, source: "[clouds] a2-megagpu-16g"}
  - {name: hgx4, gpus: 4, topology: mesh, source: "[simllm] a pair has a third of the links"}
  - {name: nvl72-tray, gpus: 4, topology: switch, source: "[captures] [oci]"}
  - {name: ubb8, gpus: 8, topology: mesh, source: "[rocm] [ml-eng] one link joins each pair"}
  - {name: mi250x4, gpus: 8, topology: mesh, source: "[rocm] four modules of two dies; the pairs' links differ"}
  - {name: mi250x8, gpus: 16, topology: mesh, source: "[rocm] [health] eight modules of two dies"}

products:
  # Ampere
  - name: A100 SXM 40GB
    match: [A100-SXM4-40GB]
    pci_ids: ["10de:20b0"]
    sms: 108
    memory_clock_mhz: 1215
    power_watts: 400
    pcie: &gen4 {generation: 4, width: 16}
    links: {count: 12, rate: 25}
    boards: [hgx8, hgx4, hgx16]
    source: "[captures] [clouds] [rrze]"
    figures:
      memory_bandwidth: &a100_40_memory {value: 1360, tolerance: 0.12, source: "1382 [rrze], 1328 [flagperf]"}
      gemm_fp64: &a100_fp64 {value: 18000, tolerance: 0.15, source: "17.8 and 19.4 [flagperf]"}
      gemm_bf16: &a100_bf16 {value: 250000, tolerance: 0.15, source: "254 in FP16 [azure], 263 [aic], 246 [torch]"}
      gemm_tf32: &a100_tf32 {value: 125000, tolerance: 0.25, source: "130 with 80 GB [fryer]"}
      linpack: &a100_linpack {value: 16500, tolerance: 0.25, derived: true, source: "0.92 of gemm_fp64, as on an H100"}
      all_reduce: &a100_ring {value: 232, tolerance: 0.12, source: "232 [azure]; the threshold is 228 [health]"}

  - name: A100 SXM 80GB
    match: [A100-SXM4-80GB]
    pci_ids: ["10de:20b2"]
    sms: 108
    memory_clock_mhz: 1593
    power_watts: 400
    pcie: *gen4
    links: {count: 12, rate: 25}
    boards: [hgx8, hgx4]
    source: "[clouds] [simllm]; subsystem 147f has 275 W [dcgm]"
    figures:
      memory_bandwidth: {value: 1700, tolerance: 0.13, source: "1610 [azure], 1680 [simllm], 1737 [rrze]"}
      gemm_fp64: *a100_fp64
      gemm_bf16: *a100_bf16
      gemm_tf32: *a100_tf32
      linpack: *a100_linpack
      all_reduce: *a100_ring

  - name: A100 PCIe 40GB
    match: [A100-PCIE-40GB]
    pci_ids: ["10de:20f1", "10de:20b1"]
    sms: 108
    pcie: *gen4
    links: {count: 12, rate: 25, optional: true}
    source: "[fluid] the SXM module's peaks"
    figures:
      memory_bandwidth: *a100_40_memory
      gemm_fp64: &a100_card_fp64 {value: 15500, tolerance: 0.35, derived: true, source: "the module's, by BF16's ratio"}
      gemm_bf16: &a100_card_bf16 {value: 215000, tolerance: 0.25, source: "224 with 40 GB [fryer], 234 [torch]"}
      gemm_tf32: &a100_card_tf32 {value: 103000, tolerance: 0.25, source: "106 with 40 GB [fryer], 108 [torch]"}
      linpack: &a100_card_linpack {value: 14000, tolerance: 0.38, derived: true, source: "0.9 of gemm_fp64"}

  - name: A100 PCIe 80GB
    match: [A100 80GB PCIe]
    pci_ids: ["10de:20b5"]
    sms: 108
    memory_clock_mhz: 1512
    power_watts: 300
    pcie: *gen4
    links: {count: 12, rate: 25, optional: true}
    source: "[clouds] [fluid]; a bridged pair copies 277 GB/s"
    figures:
      memory_bandwidth: {value: 1610, tolerance: 0.15, derived: true, source: "the module's, by 1512 of 1593 MHz"}
      gemm_fp64: *a100_card_fp64
      gemm_bf16: *a100_card_bf16
      gemm_tf32: *a100_card_tf32
      linpack: *a100_card_linpack

  # Hopper
  - name: H100 SXM
    match: [H100 80GB HBM3, H100 SXM]
    pci_ids: ["10de:2330"]
    sms: 132
    memory_clock_mhz: 2619
    power_watts: 700
    pcie: &gen5 {generation: 5, width: 16}
    links: &nvlink4 {count: 18, rate: 25}
    boards: [hgx8, hgx4]
    source: "[captures] [clouds]; Google's A3 High and Mega run it at PCIe 4"
    figures:
      memory_bandwidth: {value: 3018, tolerance: 0.07, source: "measured with these probes"}
      gemm_fp64: &hopper_fp64 {value: 55000, sustained: 53800, tolerance: 0.08, source: "these probes: 54.8 to 57.1 at quick, 53.0 and 53.8 at standard"}
      gemm_bf16: &hopper_bf16 {value: 700000, tolerance: 0.10, source: "measured with these probes"}
      gemm_tf32: &hopper_tf32 {value: 380000, tolerance: 0.12, source: "392 with these probes; 373 [fryer], 368 [aicr]"}
      gemm_fp32: &hopper_fp32 {value: 50000, tolerance: 0.12, source: "measured with these probes"}
      gemm_fp16: &hopper_fp16 {value: 670000, tolerance: 0.12, source: "measured with these probes"}
      gemm_fp8: &hopper_fp8 {value: 1270000, tolerance: 0.15, source: "measured with these probes"}
      gemm_int8: &hopper_int8 {value: 1260000, tolerance: 0.25, source: "measured with these probes and cuBLAS 13.1"}
      linpack: &hopper_linpack {value: 51000, tolerance: 0.12, source: "measured with cuBLAS alone: 52.2 at N=89088, 48.8 at N=46080"}
      all_reduce: &hopper_ring {value: 366, tolerance: 0.12, source: "367 with NVLS off [ml-eng]; 337 on hgx4 [simllm]"}

  - name: H100 PCIe
    match: [H100 PCIe]
    pci_ids: ["10de:2331"]
    sms: 114
    memory_clock_mhz: 1593
    power_watts: 310
    pcie: *gen5
    source: "[clouds] [rrze]"
    figures:
      memory_bandwidth: {value: 1780, tolerance: 0.15, source: "1704 to scale, 1832 for a triad [rrze]"}
      gemm_fp64: &hopper_card_fp64 {value: 35000, tolerance: 0.35, derived: true, source: "the module's, by BF16's ratio"}
      gemm_bf16: &hopper_card_bf16 {value: 440000, tolerance: 0.30, source: "496 on an H100 PCIe [torch]"}
      gemm_tf32: &hopper_card_tf32 {value: 215000, tolerance: 0.30, source: "240 on an H100 PCIe [torch]"}
      linpack: &hopper_card_linpack {value: 32000, tolerance: 0.35, derived: true, source: "0.92 of gemm_fp64"}

  - name: H100 NVL
    match: [H100 NVL]
    pci_ids: ["10de:2321"]
    sms: 132
    memory_clock_mhz: 2619
    power_watts: 310
    pcie: *gen5
    source: "[clouds] [fluid]; 310 W on Azure, 400 W elsewhere [dcgm]"
    figures:
      memory_bandwidth: {value: 3300, tolerance: 0.20, derived: true, source: "the GH200's, as their solvers tie [fluid]"}
      gemm_fp64: *hopper_card_fp64
      gemm_bf16: {value: 440000, tolerance: 0.35, derived: true, source: "the H100 PCIe's, at the same power"}
      gemm_tf32: {value: 215000, tolerance: 0.35, derived: true, source: "the H100 PCIe's, at the same power"}
      linpack: *hopper_card_linpack

  - name: H200
    match: [H200]
    pci_ids: ["10de:2335"]
    sms: 132
    memory_clock_mhz: 3201
    power_watts: 700
    pcie: *gen5
    links: *nvlink4
    boards: [hgx8, hgx4]
    source: "measured; [clouds]"
    figures:
      memory_bandwidth: {value: 4245, tolerance: 0.07, source: "measured with these probes"}
      gemm_fp64: *hopper_fp64
      gemm_bf16: *hopper_bf16
      gemm_tf32: *hopper_tf32
      gemm_fp32: *hopper_fp32
      gemm_fp16: *hopper_fp16
      gemm_fp8: *hopper_fp8
      gemm_int8: *hopper_int8
      linpack: *hopper_linpack
      all_reduce: *hopper_ring

  - name: H200 NVL
    match: [H200 NVL]
    pci_ids: ["10de:233b"]
    sms: 132
    power_watts: 600
    pcie: *gen5
    source: "[dcgm] [ml-eng] [fluid]"
    figures:
      memory_bandwidth: {value: 4000, tolerance: 0.18, derived: true, source: "0.94 of the H200's [fluid] [dcgm]"}
      gemm_fp64: {value: 47000, tolerance: 0.25, derived: true, source: "0.86 of the H200's, as in FP32 [dcgm]"}
      gemm_bf16: {value: 600000, tolerance: 0.25, derived: true, source: "0.86 of the H200's, as in FP32 [dcgm]"}
      gemm_tf32: {value: 310000, tolerance: 0.30, derived: true, source: "0.86 of the H200's, as in FP32 [dcgm]"}
      linpack: {value: 44000, tolerance: 0.28, derived: true, source: "0.86 of the H200's, as in FP32 [dcgm]"}

  - name: H800
    match: [H800]
    pci_ids: ["10de:2324"]
    power_watts: 700
    pcie: *gen5
    links: {count: 8, rate: 25}
    boards: [hgx8]
    slow_fp64: true
    source: "[dcgm]; 200 GB/s of NVLink (deepseek-ai/DeepEP issue 16)"
    figures:
      memory_bandwidth: {value: 3000, tolerance: 0.12, derived: true, source: "the H100's, which it equals in [dcgm]"}
      gemm_bf16: {value: 690000, tolerance: 0.20, derived: true, source: "the H100's, at the same power"}
      gemm_tf32: {value: 355000, tolerance: 0.25, derived: true, source: "the H100's, at the same power"}
      all_reduce: {value: 160, tolerance: 0.15, derived: true, source: "0.81 of its links, as on an H100"}

  - name: H20
    match: [H20]
    pci_ids: ["10de:2329"]
    power_watts: 500
    pcie: *gen5
    links: *nvlink4
    boards: [hgx8]
    slow_fp64: true
    source: "[dcgm]; 18 links (openucx/ucx issue 10936)"
    figures: &h20
      memory_bandwidth: {value: 2900, tolerance: 0.35, derived: true, source: "2010 to 2180 [dcgm], by the H200's ratio"}
      gemm_bf16: {value: 140000, tolerance: 0.15, source: "142 on two machines [torch]"}
      gemm_tf32: {value: 70000, tolerance: 0.20, source: "71.8 [torch]"}
      all_reduce: {value: 350, tolerance: 0.20, derived: true, source: "the H100's links; 337 in DeepEP's issue 16"}

  - name: H20 HBM3e
    match: [H20-3e]
    pci_ids: ["10de:232c"]
    power_watts: 500
    pcie: *gen5
    links: *nvlink4
    boards: [hgx8]
    slow_fp64: true
    source: "[dcgm]; links and figures as the H20's"
    figures: *h20

  # The GPU shares its power limit with the CPU, and a lone module has no NVLink peer.
  - name: GH200 96GB
    match: [GH200 120GB, GH200 480GB]
    pci_ids: ["10de:2342"]
    chip_to_chip: true
    sms: 132
    memory_clock_mhz: 2619
    links: &grace_hopper_links {count: 18, rate: 25, optional: true}
    boards: [hgx4]
    source: "[simllm] [rrze]"
    figures:
      memory_bandwidth: {value: 3450, tolerance: 0.15, source: "3410 [simllm]; 3174 to scale, 3783 for a triad [rrze]"}
      gemm_fp64: &gh200_fp64 {value: 53000, tolerance: 0.25, derived: true, source: "the H100's, by BF16's ratio"}
      gemm_bf16: &gh200_bf16 {value: 675000, tolerance: 0.25, source: "705, where an H100 gives 730 [fryer]"}
      gemm_tf32: &gh200_tf32 {value: 350000, tolerance: 0.28, source: "363 [fryer]"}
      linpack: &gh200_linpack {value: 47000, tolerance: 0.25, derived: true, source: "0.9 of gemm_fp64"}
      all_reduce: {value: 337, tolerance: 0.15, source: "337 at 1 GiB [simllm]"}
      host_to_device: &gh200_in {value: 400, tolerance: 0.35, source: "420 at 256 MiB [simllm]"}
      device_to_host: &gh200_out {value: 170, tolerance: 0.25, source: "170 at 256 MiB [simllm]"}

  - name: GH200 144GB
    match: [GH200 144G]
    pci_ids: ["10de:2348"]
    chip_to_chip: true
    sms: 132
    links: *grace_hopper_links
    source: "[ml-eng]"
    figures:
      memory_bandwidth: {value: 4200, tolerance: 0.15, derived: true, source: "the H200's, which it equals in [dcgm]"}
      gemm_fp64: *gh200_fp64
      gemm_bf16: *gh200_bf16
      gemm_tf32: *gh200_tf32
      linpack: *gh200_linpack
      host_to_device: *gh200_in
      device_to_host: *gh200_out

  # Blackwell
  - name: B200
    match: [B200]
    pci_ids: ["10de:2901"]
    sms: 148
    memory_clock_mhz: 3996
    power_watts: 1000
    pcie: *gen5
    links: &nvlink5 {count: 18, rate: 50}
    boards: [hgx8]
    source: "[captures] [aicr]; subsystem 20da has 850 W [dcgm]"
    figures:
      memory_bandwidth: {value: 6500, tolerance: 0.15, source: "6360 for a driver's copy [clouds], 7090 for STREAM [aicr]"}
      gemm_fp64: {value: 35500, tolerance: 0.15, derived: true, source: "between HPL's 34.6 [aicr] and the peak, 37.2"}
      gemm_bf16: {value: 1430000, tolerance: 0.18, source: "1492 on 232 GPUs [aicr], by a program 4% above our probe"}
      gemm_tf32: {value: 735000, tolerance: 0.20, source: "768 on 232 B200s [aicr]"}
      linpack: {value: 34000, tolerance: 0.18, source: "272 on each of 31 hosts of 8, by NVIDIA's HPL [aicr]"}
      all_reduce: &blackwell_ring {value: 680, tolerance: 0.15, source: "682 on B200s [ml-eng], 680 on GB200s [azure]"}

  - name: B300
    match: [B300]
    pci_ids: ["10de:3182"]
    sms: 148
    power_watts: 1000
    pcie: *gen5
    links: *nvlink5
    boards: [hgx8]
    slow_fp64: true
    source: "[opencl] [oci]; 1000 W [ml-eng] or 1100 W [dcgm]; it can do PCIe 6 [aic], which a host need not"
    figures:
      memory_bandwidth: {value: 6500, tolerance: 0.15, source: "6543 read, 6887 written [opencl]"}
      gemm_fp64: &b300_fp64 {value: 1100, tolerance: 0.35, derived: true, source: "a B300's plain FMAs give 1.18 [opencl]"}
      gemm_bf16: {value: 1450000, tolerance: 0.20, source: "1573 to 1598, where a B200 gives 1492 to 1580 [aic]"}
      gemm_tf32: {value: 735000, tolerance: 0.25, derived: true, source: "the B200's, whose peak it has"}
      gemm_int8: &b300_int8 {value: 150000, tolerance: 0.80, derived: true, source: "Blackwell Ultra keeps about a thirtieth of the B200's INT8"}
      linpack: &b300_linpack {value: 1000, tolerance: 0.40, derived: true, source: "0.9 of gemm_fp64"}
      all_reduce: *blackwell_ring

  - name: GB200
    match: [GB200]
    pci_ids: ["10de:2941"]
    chip_to_chip: true
    sms: 148
    memory_clock_mhz: 3996
    power_watts: 1200
    links: &nvl72 {count: 18, rate: 50, multi_node: true}
    boards: [nvl72-tray]
    source: "[captures] [oci]; the B200's SMs are a floor"
    figures:
      memory_bandwidth: &tray_memory {value: 6600, tolerance: 0.18, derived: true, source: "the B200's memory clock"}
      gemm_fp64: {value: 37000, tolerance: 0.22, derived: true, source: "the B200's, by 2062 of 1965 MHz"}
      gemm_bf16: {value: 1490000, tolerance: 0.22, source: "1550 [fryer]; 1407 and 1591 [aic]"}
      gemm_tf32: {value: 760000, tolerance: 0.22, source: "790 [fryer]"}
      linpack: {value: 35500, tolerance: 0.25, derived: true, source: "the B200's, by 2062 of 1965 MHz"}
      all_reduce: *blackwell_ring
      host_to_device: {value: 200, tolerance: 0.30, source: "201 [azure]"}
      device_to_host: {value: 190, tolerance: 0.30, source: "193 [azure]"}

  - name: GB300
    match: [GB300]
    pci_ids: ["10de:31c2"]
    chip_to_chip: true
    sms: 148
    memory_clock_mhz: 3996
    power_watts: 1400
    links: *nvl72
    boards: [nvl72-tray]
    slow_fp64: true
    source: "[captures] [oci]; the B300's SMs are a floor; subsystem 20e5 has 1300 W [dcgm]"
    figures:
      memory_bandwidth: *tray_memory
      gemm_fp64: *b300_fp64
      gemm_int8: *b300_int8
      gemm_bf16: {value: 1680000, tolerance: 0.20, source: "1860, by a program 11% above our probe on an H100 [aic]"}
      gemm_tf32: {value: 850000, tolerance: 0.28, derived: true, source: "0.51 of gemm_bf16, as on a B200"}
      linpack: *b300_linpack
      all_reduce: *blackwell_ring
      host_to_device: {value: 200, tolerance: 0.35, derived: true, source: "the GB200's"}
      device_to_host: {value: 190, tolerance: 0.35, derived: true, source: "the GB200's"}

  # Cards for graphics and inference. Their FP64 is not judged.
  - name: L40S
    match: [L40S]
    pci_ids: ["10de:26b9"]
    sms: 142
    memory_clock_mhz: 9001
    power_watts: 350
    pcie: *gen4
    slow_fp64: true
    source: "[captures] [clouds]; SMs from its peak [fluid]"
    figures:
      memory_bandwidth: {value: 660, tolerance: 0.22, source: "700 [dcgm], 585 in a solver [fluid]"}
      gemm_bf16: {value: 195000, tolerance: 0.25, source: "198 sustained [aicr], 210 to 223 [aic]"}
      gemm_tf32: {value: 96000, tolerance: 0.28, source: "98 sustained [aicr]"}

  - name: RTX PRO 6000 Server
    match: [RTX PRO 6000 Blackwell Server]
    pci_ids: ["10de:2bb5"]
    sms: 188
    memory_clock_mhz: 12481
    power_watts: 600
    pcie: *gen5
    slow_fp64: true
    source: "[clouds] [aicr]"
    figures:
      memory_bandwidth: {value: 1460, tolerance: 0.12, source: "1470 for STREAM [aicr], 1457 for a driver's copy [clouds]"}
      gemm_bf16: {value: 405000, tolerance: 0.20, source: "419 on 128 GPUs [aicr], 408 to 422 [aic]"}
      gemm_tf32: {value: 198000, tolerance: 0.22, source: "205 on 128 GPUs [aicr]"}

  - name: RTX PRO 6000 Workstation
    match: [RTX PRO 6000 Blackwell Workstation]
    pci_ids: ["10de:2bb1"]
    power_watts: 600
    pcie: *gen5
    slow_fp64: true
    source: "[ml-eng]"
    figures:
      memory_bandwidth: &pro_memory {value: 1500, tolerance: 0.18, source: "1530 on a Max-Q [dcgm]"}
      gemm_bf16: {value: 400000, tolerance: 0.25, source: "418 [torch]"}
      gemm_tf32: {value: 198000, tolerance: 0.28, derived: true, source: "the Server Edition's, at the same power"}

  - name: RTX PRO 6000 Max-Q
    match: [RTX PRO 6000 Blackwell Max-Q]
    pci_ids: ["10de:2bb4"]
    power_watts: 300
    pcie: *gen5
    slow_fp64: true
    source: "[dcgm]"
    figures:
      memory_bandwidth: *pro_memory
      gemm_bf16: {value: 270000, tolerance: 0.35, derived: true, source: "the Server Edition's, by 52 of 77 in FP32 [dcgm]"}
      gemm_tf32: {value: 133000, tolerance: 0.38, derived: true, source: "the Server Edition's, by 52 of 77 in FP32 [dcgm]"}

  - name: RTX 4090
    match: [RTX 4090]
    pci_ids: ["10de:2684"]
    sms: 128
    pcie: *gen4
    slow_fp64: true
    source: "SMs from its peak [fluid]"
    figures:
      memory_bandwidth: {value: 900, tolerance: 0.18, source: "919 for a driver's copy, 843 for a kernel [desktop]"}
      gemm_bf16: {value: 163000, tolerance: 0.18, source: "160 to 173 on nine cards [torch], 175 [desktop]"}
      gemm_tf32: {value: 85000, tolerance: 0.22, source: "85.7 [torch], 89.9 [desktop]"}

  - name: RTX 5090
    match: [RTX 5090]
    pci_ids: ["10de:2b85"]
    sms: 170
    pcie: *gen5
    slow_fp64: true
    source: "SMs from its peak [fluid]"
    figures:
      memory_bandwidth: {value: 1500, tolerance: 0.18, source: "1529 for a driver's copy, 1341 for a kernel [desktop]"}
      gemm_bf16: {value: 220000, tolerance: 0.22, source: "222 to 242 on four cards [torch], 235 [desktop]"}
      gemm_tf32: {value: 112000, tolerance: 0.25, source: "122 [torch], 116 [desktop]"}

  # Instinct. The GEMMs' tolerances allow for rocBLAS, whose rate varies with the release and the type of the result.
  - name: MI250 or MI250X
    match: [MI250, MI250X/MI250, MI250X / MI250]
    pci_ids: ["1002:740c"]
    sms: 104
    pcie: *gen4
    boards: [mi250x4, mi250x8]
    source: "[rocm] one die; the MI250X, with 110 compute units, can have the same id"
    figures: &mi250
      memory_bandwidth: {value: 1300, tolerance: 0.22, source: "the threshold is 1200 [rocm]; an MI210 gives 1362 [rrze]"}
      gemm_fp64: {value: 28000, tolerance: 0.35, derived: true, source: "an MI210's threshold of 30, for one die [rvs]"}
      gemm_bf16: {value: 110000, tolerance: 0.40, derived: true, source: "0.6 of a die's peak, as on an MI325X [ml-eng]"}
      linpack: {value: 22000, tolerance: 0.40, derived: true, source: "0.8 of gemm_fp64"}
      all_reduce: {value: 130, tolerance: 0.25, source: "the threshold is 125 [rocm]"}

  # With this id the host's link may be Infinity Fabric, as on Frontier.
  - name: MI250X
    match: [MI250X]
    pci_ids: ["1002:7408"]
    chip_to_chip: true
    sms: 110
    boards: [mi250x4, mi250x8]
    source: "[rocm] one die"
    figures: *mi250

  - name: MI300X
    match: [MI300X]
    pci_ids: ["1002:74a1", "1002:74b5"]
    sms: 304
    power_watts: 750
    pcie: *gen5
    links: &xgmi {count: 7, rate: 64}
    boards: [ubb8]
    source: "[rocm] [ml-eng]"
    figures:
      memory_bandwidth: {value: 4000, tolerance: 0.20, source: "4110 [azure], 3997 [rrze]"}
      gemm_fp64: &mi300_fp64 {value: 78000, tolerance: 0.30, derived: true, source: "10% above the threshold of 70 [rvs]"}
      gemm_bf16: {value: 580000, tolerance: 0.38, source: "thresholds of 552 and 581 [rvs]; at best 668 [ml-eng]"}
      linpack: &mi300_linpack {value: 60000, tolerance: 0.42, derived: true, source: "0.77 of gemm_fp64"}
      all_reduce: {value: 316, tolerance: 0.12, source: "317 [azure], 316 [instinct]; the threshold is 304 [rocm]"}

  - name: MI325X
    match: [MI325X]
    pci_ids: ["1002:74a5", "1002:74b9"]
    sms: 304
    power_watts: 1000
    pcie: *gen5
    links: *xgmi
    boards: [ubb8]
    source: "[rocm] [ml-eng]"
    figures:
      memory_bandwidth: {value: 4400, tolerance: 0.25, derived: true, source: "the MI300X's share of 6 TB/s, less 3%"}
      gemm_fp64: *mi300_fp64
      gemm_bf16: {value: 640000, tolerance: 0.40, source: "thresholds of 554 and 669 [rvs]; at best 785 [ml-eng]"}
      linpack: *mi300_linpack
      all_reduce: {value: 318, tolerance: 0.12, source: "319 [instinct]; the threshold is 304 [rocm]"}

  - name: MI355X
    match: [MI355X]
    pci_ids: ["1002:75a3", "1002:75b3"]
    sms: 256
    power_watts: 1400
    pcie: *gen5
    links: {count: 7, rate: 76.5}
    boards: [ubb8]
    source: "[rocm] [ml-eng] [opencl] [amdgpu]"
    figures:
      memory_bandwidth: {value: 5400, tolerance: 0.25, source: "4903 read, 5439 written [opencl]"}
      gemm_fp64: {value: 58000, tolerance: 0.35, derived: true, source: "plain FMAs give 62.9 [opencl]"}
      gemm_bf16: {value: 1250000, tolerance: 0.38, source: "between the threshold of 956 [rvs] and the best, 1565 [ml-eng]"}
      linpack: {value: 48000, tolerance: 0.42, derived: true, source: "0.83 of gemm_fp64"}
      all_reduce: {value: 361, tolerance: 0.15, source: "361 on an MI350X; the threshold is 350 [rocm]"}

  # Look-alikes
  - {name: H800 PCIe, match: [H800 PCIe], pci_ids: ["10de:2322"], slow_fp64: true}
  - {name: H800 NVL, match: [H800 NVL, H800L], pci_ids: ["10de:233a"], slow_fp64: true}
  - {name: H100 of another memory, match: [H100 SXM5 64GB, H100 SXM5 9], pci_ids: ["10de:2337", "10de:2338", "10de:2339"]}
  - {name: H20 NVL16, match: [H20 NVL16], pci_ids: ["10de:230c", "10de:230e"], slow_fp64: true}
  - {name: H20B, match: [H20B], pci_ids: ["10de:2328"], slow_fp64: true}
  - {name: GH200, match: [GH200], chip_to_chip: true}
  - {name: B200 168GB, match: [B200 168GB], pci_ids: ["10de:2909"]}
  - {name: GB300 Max-Q, match: [GB300 MaxQ], pci_ids: ["10de:31a1"], slow_fp64: true}
  - {name: RTX 4090 D, match: [RTX 4090 D, RTX 4090D], pci_ids: ["10de:2685"], slow_fp64: true}
  - {name: RTX 4090 Laptop, match: [RTX 4090 Laptop], pci_ids: ["10de:2717", "10de:2757"], slow_fp64: true}
  - {name: RTX 5090 D, match: [RTX 5090 D, RTX 5090D], pci_ids: ["10de:2b87", "10de:2b8c"], slow_fp64: true}
  - {name: RTX 5090 Laptop, match: [RTX 5090 Laptop], pci_ids: ["10de:2c18", "10de:2c58"], slow_fp64: true}
  - {name: MI300X HF, match: [MI300X HF], pci_ids: ["1002:74a9", "1002:74bd"]}

# One id covers cards of many rates. "Chosen" marks a floor that is set low for want of a published one.
nics:
  - {name: ConnectX-5, pci_ids: ["15b3:1017", "15b3:1018", "15b3:1019", "15b3:101a"], min_gigabits: 25, source: "[ids]; chosen"}
  - {name: ConnectX-6, pci_ids: ["15b3:101b", "15b3:101c"], min_gigabits: 100, source: "200 [sichek]; chosen for split ports"}
  - {name: ConnectX-6 Dx, pci_ids: ["15b3:101d"], min_gigabits: 25, source: "[ids]; chosen"}
  - {name: ConnectX-7, pci_ids: ["15b3:1021"], min_gigabits: 100, source: "100, 200 and 400 [sichek]"}
  - {name: ConnectX-8, pci_ids: ["15b3:1023"], min_gigabits: 200, source: "200 [sichek]; up to 800 [ml-eng]"}
  - {name: ConnectX virtual function, pci_ids: ["15b3:101e"], min_gigabits: 25, source: "[ids] names no model; chosen"}
  - {name: BlueField-3, pci_ids: ["15b3:a2dc"], min_gigabits: 100, source: "as the ConnectX-7 that it holds [ids]"}
  - name: EFA
    pci_ids: ["1d0f:efa0", "1d0f:efa1", "1d0f:efa2", "1d0f:efa3", "1d0f:efa4"]
    min_gigabits: 100
    source: "100, 200 or 400 by generation [ml-eng]"
  - name: Broadcom Thor
    pci_ids: ["14e4:1750", "14e4:1751", "14e4:1806", "14e4:1807", "14e4:1808", "14e4:1809"]
    min_gigabits: 25
    source: "10 to 200 [ids]; chosen"
  - {name: Broadcom Thor 2, pci_ids: ["14e4:1760", "14e4:1819"], min_gigabits: 100, source: "400 [rocm]; chosen for split ports"}
  - {name: AMD Pollara, pci_ids: ["1dd8:1002", "1dd8:1003"], min_gigabits: 100, source: "400 [rocm]; older cards share the id"}

# `network` is the most that an instance can have; its owner may attach fewer adapters.
platforms:
  - name: AWS p4d
    match: [p4d.24xlarge, p4de.24xlarge]
    network: 4x100G
    source: "[clouds] [ml-eng]; its switches hang on PCIe 3 x16 [ofi]"
    figures:
      host_to_device: {value: 12.3, tolerance: 0.30, derived: true, source: "as Google's A2, with A100s [clouds]"}
      device_to_host: {value: 13.2, tolerance: 0.30, derived: true, source: "as Google's A2, with A100s [clouds]"}
      rail: {value: 10, tolerance: 0.44, derived: true, source: "a quarter of all_reduce's algbw on two hosts [aws]"}

  - name: AWS p5
    match: [p5.48xlarge]
    network: 32x100G
    source: "[ml-eng] [ofi]; its switches hang on PCIe 4 x8 [smol]"
    figures: &p5
      host_to_device: {value: 14.2, tolerance: 0.25, source: "14.2 on a p5 [smol]"}
      device_to_host: {value: 13.2, tolerance: 0.30, derived: true, source: "as a g6e, on PCIe 4 x8 [clouds]"}
      rail: {value: 42, tolerance: 0.30, source: "42.6 at 256 MiB on a p5 [smol]"}

  - {name: AWS p5e, match: [p5e.48xlarge], network: 32x100G, source: "[ml-eng]; a p5 to [ofi]", figures: *p5}

  - name: AWS p5en
    match: [p5en.48xlarge]
    network: 16x200G
    source: "[ml-eng] [ofi]"

  - {name: AWS p6-b200, match: [p6-b200.48xlarge], network: 8x400G, source: "[ofi]; all_reduce gives 382 on 4 hosts [ml-eng]"}
  - {name: AWS p6-b300, match: [p6-b300.48xlarge], network: 16x400G, source: "[ofi]; all_gather gives 754 on 2 [b300-efa]"}

  - name: AWS g6e
    match: [g6e.]
    source: "[clouds] [captures] the GPU has 8 lanes"
    figures:
      host_to_device: {value: 13.5, tolerance: 0.25, source: "[clouds]"}
      device_to_host: {value: 13.2, tolerance: 0.25, source: "[clouds]"}

# per_minute: how fast a counter may rise under load; a job of under ten minutes is allowed ten minutes' worth.
# high: above this before any load, it warns. bits: a counter of this width stays full once it is, which warns.
counters:
  - {name: any, per_minute: 10, source: "chosen: healthy hardware corrects errors, but not by the hundred"}
  - {name: ecc_corrected, per_minute: 10, high: 10000, source: "chosen"}
  - {name: edac_corrected, per_minute: 10, high: 10000, source: "chosen"}
  - {name: aer_corrected, per_minute: 10, high: 10000, source: "chosen"}
  - {name: pcie_replays, per_minute: 8, high: 10000, source: "DCGM's rate; healthy H100s show up to 174 [captures]"}
  - {name: nvlink_errors, per_minute: 6000, high: 1000000, source: "DCGM's rate of 100 a second"}
  - {name: nvlink_recoveries, per_minute: 0, high: 10, source: "DCGM allows none under load"}
  - {name: remapped_rows, per_minute: 0, high: 10, source: "83% of hosts with more were slow (SuperBench, ATC 2024)"}
  - {name: remap_pending, per_minute: 0}
  - {name: remap_failures, per_minute: 0}
  - {name: ecc_uncorrected, per_minute: 0}
  - {name: edac_uncorrected, per_minute: 0}
  - {name: aer_uncorrected, per_minute: 0}
  - {name: xid, per_minute: 0}
  - {name: sxid, per_minute: 0}
  - {name: fell_off_the_bus, per_minute: 0}
  # A port's, by the kernel's names and widths.
  - {name: link_downed, per_minute: 0, high: 100, bits: 8}
  - {name: link_error_recovery, per_minute: 0, high: 100, bits: 8}
  - {name: local_link_integrity_errors, per_minute: 1, bits: 4}
  - {name: excessive_buffer_overrun_errors, per_minute: 1, bits: 4}
  - {name: symbol_error, per_minute: 10, high: 10000, bits: 16}
  - {name: port_rcv_errors, per_minute: 10, high: 10000, bits: 16}
  - {name: port_rcv_remote_physical_errors, per_minute: 10, high: 10000, bits: 16}
