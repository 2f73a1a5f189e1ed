// Where kernels come from: the objects that nvcc makes with various flags, and PTX text.
#include "object.hpp"
#include "support.hpp"

namespace hmr::test {
namespace {

TEST(Objects, MayHoldMachineCodeBesideThePtx) {
  int* value = zeros<int>(1);
  launch_beside_machine_code(value);
  EXPECT_EQ(download(value), 1);
}

TEST(Objects, MayShareAKernelAndHoldDebugInformation) {
  long* value = zeros<long>(1);
  launch_with_debug_information(value);
  launch_the_same_instance(value);
  EXPECT_EQ(download(value), 2);
}

TEST(Objects, WithoutReadablePtxSayHowToBuild) {
  launch_compressed(zeros<short>(1));
  EXPECT_TRUE(gives(cudaGetLastError(), cudaErrorNoKernelImageForDevice,
                    {"has compressed PTX", "--no-compress"}));
  launch_without_ptx(zeros<char>(1));
  EXPECT_TRUE(gives(cudaGetLastError(), cudaErrorNoKernelImageForDevice,
                    {"has no PTX", "code=compute_90"}));
}

TEST(Objects, TextIsCheckedAsItIsLoaded) {
  cudaLibrary_t library = nullptr;
  const auto load = [&](const char* text) {
    return cudaLibraryLoadData(&library, text, nullptr, nullptr, 0, nullptr, nullptr, 0);
  };
  EXPECT_TRUE(gives(load(""), cudaErrorInvalidPtx, {"expected '.version'"}));
  EXPECT_TRUE(gives(load("\177ELF"), cudaErrorNoKernelImageForDevice, {"cubin"}));
  EXPECT_TRUE(gives(load(".version 8.7 .target sm_100"), cudaErrorInvalidPtx, {"is sm_90"}));
  EXPECT_TRUE(gives(load(".version 8.0 .target sm_80 .address_size 64\n.entry k() {"),
                    cudaErrorInvalidPtx, {"never closed, at `.entry k() {`"}));
  ASSERT_CUDA(load(".version 8.0 .target sm_80 .address_size 64 .func f() { /* } */ }"));
  cudaKernel_t kernel = nullptr;
  EXPECT_TRUE(gives(cudaLibraryGetKernel(&kernel, library, "f"), cudaErrorSymbolNotFound, {"'f'"}));
  EXPECT_TRUE(gives(launch(kernel, 1, 1, nullptr), cudaErrorInvalidDeviceFunction));
}

}  // namespace
}  // namespace hmr::test
