// What make and install.sh hand to CMake. CI builds through them as well.

#include <gmock/gmock.h>

#include "base/format.hpp"
#include "packaging/shell.hpp"

namespace shakedown::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

/// A copy of the entry points, with a cmake that only prints its arguments, each in brackets.
class EntryPoints : public testing::Test {
 protected:
  void SetUp() override {
    if (in_copy("type make g++").status != 0) GTEST_SKIP() << "needs make and g++";
    write_script(folder_, "bin/cmake", R"(printf '[%s]' "$@"; echo
      while [ $# -gt 0 ] && [ "$1" != -B ]; do shift; done
      [ $# = 0 ] || { mkdir -p "$2"; echo CMAKE_PROJECT_NAME:STATIC=shakedown >"$2/CMakeCache.txt"; })");
    write_script(folder_, "bin/ctest", "echo ran the tests");
    write_script(folder_, "cuda/bin/nvcc", "");
    ASSERT_EQ(in_copy(R"(cp "$SOURCE"/{CMakeLists.txt,Makefile,install.sh} .; mkdir rocm rccl mpi)").status,
              0);
  }

  Outcome in_copy(const std::string& line) { return shell(folder_, line); }

  std::string calls_of(const std::string& line) {
    const Outcome outcome = in_copy(line);
    EXPECT_EQ(outcome.status, 0) << line << '\n' << outcome;
    return outcome.out;
  }

  void expect_failure(const std::string& line, int status, const std::string& cause) {
    const Outcome outcome = in_copy(line);
    EXPECT_EQ(outcome.status, status) << line;
    EXPECT_THAT(outcome.err, HasSubstr(cause)) << line;
    EXPECT_EQ(outcome.out, "") << line;
  }

  static auto sets(const std::string& setting) { return HasSubstr(text("[-D{}]", setting)); }
  [[nodiscard]] auto sets_path(const std::string& name, const std::string& path) const {
    return sets(text("{}={}", name, (canonical(folder_.path()) / path).string()));
  }

 private:
  TempFolder folder_;
};

TEST_F(EntryPoints, MakeTakesTheLineOfALiveCd) {
  EXPECT_THAT(
      calls_of("make -j3 MPI=0 NVCC=cuda/bin/nvcc CUDA_HOME=/useless NCCL_HOME=\"it's here\" BUILDDIR=./out "
               "NVCC_GENCODE='-gencode=arch=compute_70,code=sm_70 -arch=sm_90'"),
      AllOf(sets("SHAKEDOWN_CUDA=ON"), sets("SHAKEDOWN_MPI=OFF"), sets("CMAKE_BUILD_TYPE=Release"),
            sets_path("CMAKE_CUDA_COMPILER", "cuda/bin/nvcc"), sets_path("NCCL_HOME", "it's here"),
            sets("NVCC_GENCODE=-gencode=arch=compute_70,code=sm_70 -arch=sm_90"), Not(HasSubstr("useless")),
            HasSubstr("[--build][./out][--parallel][3]\n")));
}

TEST_F(EntryPoints, MakeTakesTheOtherVariablesOfNcclTests) {
  EXPECT_THAT(
      calls_of("make CUDA_HOME=cuda CUDA_LIB=lib CUDARTLIB=cudart MPI=1 MPI_HOME=mpi DEBUG=1 VERBOSE=1"),
      AllOf(sets_path("CMAKE_CUDA_COMPILER", "cuda/bin/nvcc"), sets_path("CMAKE_LIBRARY_PATH", "lib"),
            sets("SHAKEDOWN_CUDA_RUNTIME=Shared"), sets("SHAKEDOWN_MPI=ON"), sets_path("MPI_HOME", "mpi"),
            sets("CMAKE_BUILD_TYPE=Debug"), HasSubstr("[--verbose]")));
  EXPECT_THAT(calls_of("make NVCC='ccache cuda/bin/nvcc -O2'"),
              AllOf(sets("CMAKE_CUDA_COMPILER_LAUNCHER=ccache"),
                    sets_path("CMAKE_CUDA_COMPILER", "cuda/bin/nvcc"), sets("CMAKE_CUDA_FLAGS=-O2")));
  EXPECT_THAT(in_copy("make CXXSTD=-std=c++17 DSO=1").err, AllOf(HasSubstr("CXXSTD"), HasSubstr("DSO")));
}

TEST_F(EntryPoints, MakeTakesTheVariablesOfRcclTests) {
  EXPECT_THAT(
      calls_of("CUDA_HOME=cuda make HIP_HOME=rocm NCCL_HOME=rccl CUSTOM_RCCL_LIB=rccl/librccl.so HIPCC=hipcc "
               "GPU_TARGETS=gfx90a:xnack-,gfx942 MPICH=1"),
      AllOf(sets("SHAKEDOWN_HIP=ON"), sets("SHAKEDOWN_CUDA=OFF"), sets_path("ROCM_PATH", "rocm"),
            sets_path("RCCL_HOME", "rccl"), sets_path("SHAKEDOWN_RCCL_LIBRARY", "rccl/librccl.so"),
            sets("CMAKE_HIP_COMPILER=hipcc"), sets("GPU_TARGETS=gfx90a:xnack-,gfx942"),
            sets("SHAKEDOWN_MPI=ON")));
}

TEST_F(EntryPoints, MakeConfiguresAfreshOnlyWhenTheSettingsChange) {
  const auto afresh = sets("SHAKEDOWN_BENCHMARKS=OFF");
  EXPECT_THAT(calls_of("make"), afresh);
  // A package may have been installed since.
  EXPECT_THAT(calls_of("make -j2 VERBOSE=1"), HasSubstr("[-S][.][-B][build][-DSHAKEDOWN_TESTS=OFF]\n"));
  for (const char* line : {"make MPI=1", "CXXFLAGS=-g make MPI=1", "make RCCL_HOME=a", "make RCCL_HOME=b"}) {
    EXPECT_THAT(calls_of(text("touch build/{{rochpl,shakedown-coll-hip}}; {}; test ! -e build/rochpl; "
                              "test ! -e build/shakedown-coll-hip",
                              line)),
                afresh)
        << line;
  }
}

TEST_F(EntryPoints, MakeInstallsAndTestsTheBuildThatIsThere) {
  const auto afresh = sets("SHAKEDOWN_BENCHMARKS=OFF");
  EXPECT_THAT(calls_of("make MPI=1"), afresh);
  EXPECT_THAT(calls_of("make install PREFIX='a b'"), AllOf(Not(afresh), HasSubstr("[--install]")));
  EXPECT_THAT(calls_of("make test"), AllOf(Not(afresh), sets("SHAKEDOWN_TESTS=ON")));
  EXPECT_THAT(calls_of("make MPI=1"), AllOf(Not(afresh), sets("SHAKEDOWN_TESTS=OFF")));
  EXPECT_THAT(calls_of("MPI=0 make install"), afresh);
  EXPECT_THAT(calls_of("make MPI=1"), afresh);
  EXPECT_THAT(calls_of("make install MPI=no"), AllOf(afresh, sets("SHAKEDOWN_MPI=OFF")));
}

TEST_F(EntryPoints, MakeNeverSettlesForTheCpuWhereAGpuIsWanted) {
  EXPECT_THAT(calls_of("ROCM_PATH=rocm CUDA_HOME=cuda make NCCL_HOME=rccl"),
              AllOf(sets("SHAKEDOWN_REQUIRE_GPU=ON"), sets_path("RCCL_HOME", "rccl")));
  const Outcome outcome = in_copy(R"(CXX=$COMPILER "$CMAKE" -S "$SOURCE" -B out \
    -DSHAKEDOWN_{CUDA,MPI,TESTS}=OFF -DROCM_PATH=$PWD/rocm -DSHAKEDOWN_REQUIRE_GPU=ON)");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("leaving out the HIP back end"), HasSubstr("/rocm")));
  EXPECT_THAT(outcome.err, HasSubstr("cannot build any GPU back end"));
}

TEST_F(EntryPoints, TheRcclThatIsNamedWinsOrIsMissed) {
  const std::string configure = R"(CXX=$COMPILER CMAKE_PREFIX_PATH=$PWD/other "$CMAKE" -S "$SOURCE" -B out \
    -DSHAKEDOWN_{CUDA,MPI,TESTS}=OFF -DSHAKEDOWN_HIP=ON -DCMAKE_HIP_COMPILER=none -DROCM_PATH=$PWD/rocm -DRCCL_HOME=$PWD/rccl)";
  calls_of(
      "mkdir -p {rocm,other}/{include/hip,include/rccl,lib}; "
      "touch {rocm,other}/{include/hip/hip_runtime.h,include/rccl/rccl.h,lib/libamdhip64.so,lib/librccl.so}");
  EXPECT_THAT(in_copy(configure).err, HasSubstr("include/rccl/rccl.h"));
  EXPECT_THAT(in_copy("cp -R rocm/* rccl; " + configure).err, HasSubstr("compiler"));
  EXPECT_THAT(calls_of("cat out/CMakeCache.txt"),
              AllOf(HasSubstr("/rccl/lib/librccl.so"), HasSubstr("/rocm/lib/libamdhip64.so"),
                    Not(HasSubstr("/other"))));
}

TEST_F(EntryPoints, ProgramsWithASuffixStandBesideTheOthers) {
  calls_of(
      "mkdir -p build/tree_mpi/gin; echo plain >build/reduce_perf; cd build/tree_mpi; "
      "echo mpi | tee reduce_perf gin/put_perf; cd ../..; make MPI=1 NAME_SUFFIX=_mpi");
  EXPECT_EQ(calls_of("cd build; cat reduce_perf reduce_perf_mpi gin/put_perf_mpi"), "plain\nmpi\nmpi\n");
}

TEST_F(EntryPoints, MakeLeavesAFolderThatIsNamedLikeAProgram) {
  calls_of("mkdir -p hpc/rochpl; touch hpc/rochpl/HPL.dat; make BUILDDIR=hpc; make BUILDDIR=hpc MPI=1");
  EXPECT_EQ(calls_of("ls hpc/rochpl"), "HPL.dat\n");
}

TEST_F(EntryPoints, MakeCleanRemovesOnlyABuildFolder) {
  calls_of("make; make BUILDDIR=.; for folder in build . cuda absent; do make clean BUILDDIR=$folder; done");
  EXPECT_EQ(calls_of("ls -d Makefile cuda; test ! -e build"), "Makefile\ncuda\n");
}

TEST_F(EntryPoints, MakeNamesWhatIsMissing) {
  expect_failure("make NVCC=no/nvcc", 2, "no/nvcc");
  expect_failure("make BACKEND=opencl", 2, "'opencl'");
  expect_failure("rm bin/cmake; ln -s $(type -P make g++ realpath nproc) bin; PATH=$PWD/bin make", 2,
                 "apt-get install cmake g++ libcli11-dev libfmt-dev nlohmann-json3-dev");
}

TEST_F(EntryPoints, InstallShEmptiesTheBuildFolderAndPassesItsFlagsOn) {
  EXPECT_THAT(
      calls_of("mkdir build; touch build/stale; cd mpi; ../install.sh -mt --mpi_home . --rocm_home=../rocm "
               "--rccl_home ../rccl --hip_compiler ../cuda/bin/nvcc --gpu_targets gfx942,gfx928; "
               "test ! -e ../build/stale"),
      AllOf(sets("SHAKEDOWN_HIP=ON"), sets_path("MPI_HOME", "mpi"), sets_path("ROCM_PATH", "rocm"),
            sets_path("RCCL_HOME", "rccl"), sets_path("CMAKE_HIP_COMPILER", "cuda/bin/nvcc"),
            sets("GPU_TARGETS=gfx942,gfx928"), sets("SHAKEDOWN_TESTS=ON"), HasSubstr("ran the tests")));
}

TEST_F(EntryPoints, InstallShFallsBackFromACompilerThatIsNotThere) {
  EXPECT_THAT(calls_of("ROCM_PATH=rocm ./install.sh --hip_compiler /no/clang++ 2>&1"),
              AllOf(HasSubstr("'/no/clang++'"), Not(HasSubstr("CMAKE_HIP_COMPILER")),
                    sets_path("ROCM_PATH", "rocm"), sets("SHAKEDOWN_MPI=OFF")));
}

TEST_F(EntryPoints, InstallShRefusesBeforeItRemovesAnything) {
  calls_of("mkdir build");
  expect_failure("./install.sh --mpi", 1, "--mpi_home");
  expect_failure("./install.sh --frobnicate", 1, "--frobnicate");
  expect_failure("./install.sh gfx942", 1, "'gfx942'");
  for (const char* flag : {"--rocm_home", "--rccl_home", "--mpi_home"})
    expect_failure(text("./install.sh {} /no/such", flag), 1,
                   text("{}: there is no folder '/no/such'", flag));
  EXPECT_THAT(calls_of("./install.sh -h; test -d build"), HasSubstr("--gpu_targets"));
}

Outcome gencode_flags(const std::string& words) {
  const TempFolder folder;
  folder.write("words", words);
  folder.write("try.cmake", R"(cmake_minimum_required(VERSION 3.25)
    include($ENV{SOURCE}/cmake/gencode.cmake)
    file(READ words words)
    shakedown_gencode_flags(flags "${words}" "sm_80\nsm_90\nsm_100\n")
    message(STATUS "${flags}"))");
  return shell(folder, "\"$CMAKE\" -P try.cmake");
}

TEST(Gencode, EverySpellingGivesTheSameFlags) {
  for (const char* words :
       {"-gencode=arch=compute_90,code=sm_90 \\\n\t-gencode=arch=compute_90,code=compute_90\r\n",
        "-gencode arch=compute_90,code=[sm_90,compute_90]",
        R"(--generate-code=arch=compute_90,code=\"sm_90,compute_90\")", "-arch=sm_90",
        "--gpu-architecture sm_90 -arch sm_90"}) {
    EXPECT_EQ(gencode_flags(words).out,
              "-- -gencode=arch=compute_90,code=sm_90 -gencode=arch=compute_90,code=compute_90\n")
        << words;
  }
}

TEST(Gencode, DropsWhatTheToolkitLacksAndRefusesTheRest) {
  const Outcome some =
      gencode_flags("-gencode=arch=compute_70,code=sm_70 -gencode=arch=compute_100a,code=sm_100a");
  EXPECT_EQ(some.out, "-- -gencode=arch=compute_100a,code=sm_100a\n");
  EXPECT_THAT(some.err, HasSubstr("dropping sm_70"));
  for (const char* words : {"-arch=sm_70", "sm_90", "-gencode=arch=compute_90,code=hopper"})
    EXPECT_EQ(gencode_flags(words).status, 1) << words;
}

TEST_F(EntryPoints, CMakePrintsOneCommandForAllMissingLibraries) {
  const Outcome outcome = in_copy(R"(CXX=$COMPILER "$CMAKE" -S "$SOURCE" -B out \
    -DCMAKE_DISABLE_FIND_PACKAGE_{fmt,CLI11}=ON -DSHAKEDOWN_HWLOC_LIBRARY=OFF)");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("apt-get install libfmt-dev libcli11-dev libhwloc-dev"));
}

}  // namespace
}  // namespace shakedown::test
