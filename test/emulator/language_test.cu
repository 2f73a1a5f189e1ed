// Ordinary C++ in kernels. Most tests run one function on both sides, and compare.
#include <cmath>
#include <cstdio>
#include <cstring>
#include <limits>

#include "support.hpp"

#define BOTH __host__ __device__

namespace hmr::test {
namespace {

using U64 = unsigned long;
using U128 = unsigned __int128;

template <class T, T kFunction(T, T)>
__global__ void apply_to_pairs(const T* inputs, T* results) {
  results[blockIdx.x * blockDim.x + threadIdx.x] =
      kFunction(inputs[blockIdx.x], inputs[threadIdx.x]);
}

template <U64 kFunction(U64, U64)>
void expect_the_hosts_results() {
  const std::vector<U64> inputs = {0,         1,          2,          7,         255,
                                   0x8000,    0x7fffffff, 0x80000000, 1UL << 32, 0x123456789abcdef,
                                   ~0UL >> 1, 1UL << 63,  ~0UL - 999, ~0UL};
  const std::size_t n = inputs.size();
  std::vector<U64> expected;
  for (const U64 a : inputs) {
    for (const U64 b : inputs) expected.push_back(kFunction(a, b));
  }
  U64* results = allocate<U64>(n * n);
  apply_to_pairs<U64, kFunction><<<n, n>>>(upload(inputs), results);
  EXPECT_EQ(download(results, n * n), expected);
}

BOTH U64 mix(U64 hash, U64 value) { return (hash ^ value ^ hash >> 29) * 0x9e3779b97f4a7c15; }

template <class T>
BOTH U64 arithmetic_in(U64 first, U64 second) {
  const T a = static_cast<T>(first);
  const T b = static_cast<T>(second);
  U64 hash = mix(a < b ? a : b, a >> (second % (8 * sizeof(T))));
  if (b != 0 && b != static_cast<T>(-1)) hash = mix(mix(hash, a / b), a % b);
  hash = mix(mix(hash, a / 7), a % 10);
  return mix(mix(hash, static_cast<long>(static_cast<float>(a) / 4)),
             static_cast<long>(static_cast<double>(b) / 4));
}

BOTH U64 arithmetic(U64 a, U64 b) {
  return arithmetic_in<signed char>(a, b) + arithmetic_in<unsigned char>(a, b) +
         arithmetic_in<short>(a, b) + arithmetic_in<unsigned short>(a, b) +
         arithmetic_in<int>(a, b) + arithmetic_in<unsigned>(a, b) + arithmetic_in<long>(a, b) +
         arithmetic_in<U64>(a, b);
}

TEST(Language, IntegersOfEveryWidth) { expect_the_hosts_results<arithmetic>(); }

BOTH U64 wide_arithmetic(U64 a, U64 b) {
  const U128 big = (U128{a} * b + (U128{a} << 70)) >> 1;
  const U128 divisor = (U128{b} << (a % 60)) + 1;
  const U128 quotient = big / divisor;
  const __int128 negative = -static_cast<__int128>(big) % static_cast<__int128>(divisor);
  return mix(mix(mix(quotient, quotient >> 64), negative), negative >> 64);
}

TEST(Language, IntegersOf128Bits) { expect_the_hosts_results<wide_arithmetic>(); }

struct Record {
  char tag;
  short parts[9];
  double weight;
};

BOTH __noinline__ Record shifted(Record record, unsigned by) {
  if (by == 0) return record;
  record.parts[by % 9] += record.tag++;
  Record result = shifted(record, by - 1);
  result.weight += record.parts[(by + 1) % 9];
  return result;
}

BOTH __noinline__ void add_into(U64* total, U64 value) { *total = mix(*total, value); }

BOTH U64 recursion(U64 a, U64 b) {
  const Record record = shifted({static_cast<char>(a % 50), {1, 2, 3}, 0.5}, b % 40);
  U64 total = static_cast<U64>(record.weight);
  for (const short part : record.parts) add_into(&total, part);
  return total;
}

TEST(Language, RecursionWithStructsAndPointersToLocals) { expect_the_hosts_results<recursion>(); }

struct Shape {
  BOTH virtual U64 area(U64 side) const { return side * side; }
};
struct Triangle : Shape {
  BOTH U64 area(U64 side) const override { return side * side / 2; }
};

BOTH __noinline__ U64 area_of(const Shape& shape, U64 side) { return shape.area(side); }

BOTH U64 dispatch(U64 a, U64 b) {
  switch (a % 7) {
    case 0: return area_of(Shape{}, b);
    case 1: return area_of(Triangle{}, b);
    case 2: return "a string literal"[b % 16];
    case 3: return (b % 2 == 0 ? recursion : wide_arithmetic)(a, b);
    case 4: return b << 9 | b >> 55;
    default: return a;
  }
}

TEST(Language, SwitchesVirtualCallsAndFunctionPointers) { expect_the_hosts_results<dispatch>(); }

// clang-format off
#define UNARY_FUNCTIONS(X)                                                                       \
  X(sin) X(cos) X(tan) X(asin) X(acos) X(atan) X(sinh) X(cosh) X(tanh) X(asinh) X(acosh)         \
  X(atanh) X(exp) X(exp2) X(expm1) X(log) X(log2) X(log10) X(log1p) X(logb) X(sqrt) X(cbrt)      \
  X(erf) X(erfc) X(tgamma) X(lgamma) X(floor) X(ceil) X(trunc) X(round) X(rint)
// clang-format on
#define BINARY_FUNCTIONS(X) X(pow) X(fmod) X(remainder) X(atan2) X(hypot) X(fdim) X(nextafter)
#define CALL_UNARY(name) *out++ = std::name(a);
#define CALL_BINARY(name) *out++ = std::name(a, b);
#define NAME_OF(name) #name,

constexpr const char* kFunctionNames[] = {UNARY_FUNCTIONS(NAME_OF) BINARY_FUNCTIONS(NAME_OF)};
constexpr int kFunctions = std::size(kFunctionNames);

template <class T>
BOTH void call_all(T a, T b, T* out) {
  UNARY_FUNCTIONS(CALL_UNARY)
  BINARY_FUNCTIONS(CALL_BINARY)
}

template <class T>
__global__ void call_all_on_pairs(const T* inputs, T* results) {
  call_all(inputs[blockIdx.x], inputs[threadIdx.x],
           results + (blockIdx.x * blockDim.x + threadIdx.x) * kFunctions);
}

// CUDA's functions are not correctly rounded, and nor are the host's.
template <class T>
void expect_close_to_the_hosts_library() {
  using Limits = std::numeric_limits<T>;
  const std::vector<T> inputs = {0,
                                 1e-5,
                                 0.3,
                                 -0.75,
                                 1,
                                 2.5,
                                 -7.25,
                                 30.5,
                                 -80,
                                 1e6,
                                 1e22,
                                 -1e30,
                                 Limits::max() / 4,
                                 Limits::min() / 8,
                                 Limits::infinity(),
                                 Limits::quiet_NaN()};
  const std::size_t n = inputs.size();
  T* device = allocate<T>(n * n * kFunctions);
  call_all_on_pairs<<<n, n>>>(upload(inputs), device);
  const std::vector<T> results = download(device, n * n * kFunctions);
  for (std::size_t pair = 0; pair < n * n; ++pair) {
    T expected[kFunctions];
    call_all(inputs[pair / n], inputs[pair % n], expected);
    for (int f = 0; f < kFunctions; ++f) {
      const T actual = results[pair * kFunctions + f];
      const T slack = 8 * (std::abs(expected[f]) * Limits::epsilon() + Limits::denorm_min());
      const bool close = std::isfinite(expected[f]) && std::abs(actual - expected[f]) <= slack;
      ASSERT_TRUE(close || actual == expected[f] || (std::isnan(actual) && std::isnan(expected[f])))
          << kFunctionNames[f] << " of " << inputs[pair / n] << " and " << inputs[pair % n]
          << " is " << actual << ", not " << expected[f];
    }
  }
}

TEST(Language, MathOfFloats) { expect_close_to_the_hosts_library<float>(); }
TEST(Language, MathOfDoubles) { expect_close_to_the_hosts_library<double>(); }

struct __attribute__((packed)) Tagged {
  char tag;
  const char* text;
};

__device__ const char* words[] = {"zero", "done" + 1};
__device__ Tagged tagged = {'!', "packed"};
__device__ int launches;
__constant__ float weights[3] = {0.5F, 1.5F, 2.5F};

__global__ void read_variables(int index, int* out) {
  out[0] = words[index][0];
  out[1] = tagged.text[index];
  out[2] = static_cast<int>(2 * weights[index]);
  out[3] = ++launches;
}

TEST(Language, VariablesAreInitializedOnEachDevice) {
  for (const int device : {0, 1}) {
    ASSERT_CUDA(cudaSetDevice(device));
    int* out = allocate<int>(4);
    read_variables<<<1, 1>>>(1, out);
    EXPECT_EQ(download(out, 4), (std::vector<int>{'o', 'a', 3, 1}));
    const float weight = 21;
    ASSERT_CUDA(cudaMemcpyToSymbol(weights, &weight, sizeof weight));
    read_variables<<<1, 1>>>(0, out);
    EXPECT_EQ(download(out, 4), (std::vector<int>{'z', 'p', 42, 2}));
    int count = 0;
    ASSERT_CUDA(cudaMemcpyFromSymbol(&count, launches, sizeof count));
    EXPECT_EQ(count, 2);
  }
}

struct Largest {
  int values[(32764 - sizeof(int*)) / sizeof(int)];
};

__device__ __noinline__ int last_of(const Largest& largest) {
  return largest.values[sizeof largest / sizeof(int) - 1];
}

__global__ void read_parameters(int* out, const __grid_constant__ Largest largest) {
  out[threadIdx.x] = largest.values[threadIdx.x] + last_of(largest);
}

TEST(Language, TheLargestParametersAreCopiedAtTheLaunch) {
  Largest largest{{1, 2}};
  std::end(largest.values)[-1] = 40;
  int* out = allocate<int>(2);
  read_parameters<<<1, 2>>>(out, largest);
  largest = {};
  EXPECT_EQ(download(out, 2), (std::vector{41, 42}));
}

__global__ void print(int number) {
  printf("%d|%5.2f|%lx|%c|%*d|%.2s|%s|100%%\n", number, 2.5F, 1UL << 40, 'c', 3, 7, "text", "end");
}

TEST(Language, Printf) {
  testing::internal::CaptureStdout();
  print<<<1, 1>>>(-1);
  cudaDeviceSynchronize();
  EXPECT_EQ(testing::internal::GetCapturedStdout(), "-1| 2.50|10000000000|c|  7|te|end|100%\n");
}

}  // namespace
}  // namespace hmr::test
