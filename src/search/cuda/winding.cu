// Phase winding on tensor cores, for searching short curves.
//
// A row is 64 neighbouring trials. A point's phasor at one of them is its phasor at the row's
// centre times its phasor at the offset from there. So the sums for 8 rows are a matrix product:
// (weighted phasors at the centres) × (phasors at the offsets), over the points. Offsets pair up as
// ±, so the four real products for one give the trials on both sides.
#include <cuda_fp16.h>

#include <numbers>

#include "search/cuda/sinks.cuh"
#include "search/phase.hpp"

namespace epicycle::periods::gpu {
namespace {

constexpr int kWarps = kWindingWarps;
constexpr int kRowTrials = 64;
constexpr int kOffsetGroups = kRowTrials / 2 / 8;  // A product takes 8 offsets...
constexpr int kStep = 16;  // ...over this many points, for the real and imaginary parts of 8 rows.
static_assert(kWindingTrials == 8 * kRowTrials);

enum Sums : std::uint8_t { kValues, kWeights, kDoubled, kSums };

/// Half precision rounds a centre's phasor by 2^-11 of its size, and each part of an offset's by
/// 2^-12. The rest allows for weights in its subnormal range, and for float32 phasors and sums.
constexpr float kSumError = 0x1p-11F + std::numbers::sqrt2_v<float> * 0x1p-12F + 4e-5F;

/// A point, with its phases in 32 bits from the block's first row.
struct alignas(16) RowPoint {
  std::uint32_t centre;
  std::uint32_t stride;
  float weight;
  float weighted_value;
};

/// Four points' cosines, then their sines, at one offset: a thread's part of the right-hand matrix.
using OffsetFragment = uint4;
constexpr int kFragmentsPerStep = kOffsetGroups * 2 * kWarp;  // At the frequency and at twice it.

constexpr std::size_t kBytesPerStep =
    kFragmentsPerStep * sizeof(OffsetFragment) + kStep * sizeof(RowPoint);
constexpr std::size_t kStageBytes = kWarps * kWindingTrials * sizeof(Estimate<float>);

struct WindingPoint {
  Turns start;
  Turns step;
  float weight;
  float weighted_value;
};

__host__ __device__ int steps_for(int points) { return (points + kStep - 1) / kStep; }

__global__ void points_kernel(const DeviceTask* tasks) {
  const DeviceTask& task = tasks[blockIdx.x];
  const Curve& curve = task.curve;
  for (int i = threadIdx.x; i < steps_for(curve.size) * kStep; i += blockDim.x) {
    WindingPoint point{};
    if (i < curve.size) {
      const PhaseRamp ramp = PhaseRamp::from(curve.time[i], task.axis, task.first, 0);
      const double weight = curve.weight[i];
      point = {ramp.start, ramp.step, static_cast<float>(weight),
               static_cast<float>(weight * curve.value[i])};
    }
    static_cast<WindingPoint*>(task.points)[i] = point;
  }
}

__device__ std::uint32_t pack(float low, float high) {
  return bit_cast<std::uint32_t>(__floats2half2_rn(low, high));
}

/// product += left × right, for 16 × 16 by 16 × 8, in the PTX ISA's fragment layouts.
// NOLINTBEGIN(misc-unused-parameters): they are unused only where there is no such instruction.
__device__ void multiply(float (&product)[4], const std::uint32_t (&left)[4], std::uint32_t right0,
                         std::uint32_t right1) {
#if __CUDA_ARCH__ >= 800
  asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, "
      "{%0,%1,%2,%3};"
      : "+f"(product[0]), "+f"(product[1]), "+f"(product[2]), "+f"(product[3])
      : "r"(left[0]), "r"(left[1]), "r"(left[2]), "r"(left[3]), "r"(right0), "r"(right1));
#else
  __trap();  // most_winding_points() keeps the planner away.
#endif
}
// NOLINTEND(misc-unused-parameters)

/// In a fragment, a thread has one of 8 rows or offsets, and a quarter of what goes with it.
__device__ int fragment_line() { return threadIdx.x % kWarp / 4; }
__device__ int fragment_quarter() { return threadIdx.x % 4; }

/// The block's view of its curve, in shared memory.
struct Operands {
  OffsetFragment* offsets;  ///< [step][offset group][harmonic][lane]
  RowPoint* points;  ///< Point 4q + e of a step is at 4e + q, so a warp's reads do not collide.
  int steps;

  __device__ Operands(const DeviceTask& task, std::byte* memory, unsigned first_trial)
      : offsets(reinterpret_cast<OffsetFragment*>(memory)), steps(steps_for(task.curve.size)) {
    points = reinterpret_cast<RowPoint*>(offsets + steps * kFragmentsPerStep);
    const auto* source = static_cast<const WindingPoint*>(task.points);
    for (int i = threadIdx.x; i < steps * kFragmentsPerStep; i += blockDim.x) {
      const int offset = i / (2 * kWarp) % kOffsetGroups * 8 + fragment_line();
      const unsigned half_steps = (2 * offset + 1) << (i / kWarp % 2);
      Complex<float> z[4];
      for (int e = 0; e < 4; ++e) {
        const Turns step = source[i / kFragmentsPerStep * kStep + 4 * fragment_quarter() + e].step;
        z[e] = fixed_point_phasor<float>(leading_bits<float>(step / 2 * half_steps));
      }
      offsets[i] = {pack(z[0].re, z[1].re), pack(z[2].re, z[3].re), pack(z[0].im, z[1].im),
                    pack(z[2].im, z[3].im)};
    }
    for (int i = threadIdx.x; i < steps * kStep; i += blockDim.x) {
      const WindingPoint point = source[i];
      const Turns centre =
          point.start + point.step * first_trial + point.step / 2 * (kRowTrials - 1);
      points[i / kStep * kStep + i % 4 * 4 + i / 4 % 4] = {
          leading_bits<float>(centre), leading_bits<float>(point.step * kRowTrials + (1U << 31)),
          point.weight, point.weighted_value};
    }
    __syncthreads();
  }
};

/// A warp's sums for 8 rows.
class Products {
 public:
  __device__ __forceinline__ Products(const Operands& operands, unsigned first_row) {
    add_step(operands, 0,
             first_row);  // Apart from the loop, it starts from zeros that cost nothing.
#pragma unroll 1
    for (int step = 1; step < operands.steps; ++step) add_step(operands, step, first_row);
  }

  /// Which of the trials a thread's item i is.
  struct Order {
    __device__ int operator()(int i) const {
      const int offset = 8 * (i / 4) + 2 * fragment_quarter() + i / 2 % 2;
      return fragment_line() * kRowTrials +
             (i % 2 == 1 ? kRowTrials / 2 + offset : kRowTrials / 2 - 1 - offset);
    }
  };

  __device__ __forceinline__ Complex<float> at(int i, int sum) const {
    const float (&cosine)[4] = by_cosine_[i / 4][sum];
    const float (&sine)[4] = by_sine_[i / 4][sum];
    const int re = i / 2 % 2;
    const int im = 2 + re;
    if (i % 2 == 1) return {cosine[re] - sine[im], cosine[im] + sine[re]};
    return {cosine[re] + sine[im], cosine[im] - sine[re]};
  }

 private:
  __device__ __forceinline__ void add_step(const Operands& operands, int step, unsigned first_row) {
    std::uint32_t left[kSums][4];
    wind_centres(operands.points + step * kStep, first_row + fragment_line(), left);
    const OffsetFragment* offsets =
        operands.offsets + step * kFragmentsPerStep + threadIdx.x % kWarp;
#pragma unroll
    for (int group = 0; group < kOffsetGroups; ++group) {
#pragma unroll
      for (int sum = 0; sum < kSums; ++sum) {
        const OffsetFragment right = offsets[(2 * group + (sum == kDoubled ? 1 : 0)) * kWarp];
        multiply(by_cosine_[group][sum], left[sum], right.x, right.y);
        multiply(by_sine_[group][sum], left[sum], right.z, right.w);
      }
    }
  }

  /// This thread's part of the left-hand matrices, whose upper rows are real and lower imaginary.
  static __device__ __forceinline__ void wind_centres(const RowPoint* points, unsigned row,
                                                      std::uint32_t (&left)[kSums][4]) {
#pragma unroll
    for (int pair = 0; pair < 2; ++pair) {
      Complex<float> z[kSums][2];
#pragma unroll
      for (int e = 0; e < 2; ++e) {
        const RowPoint point = points[4 * (2 * pair + e) + fragment_quarter()];
        const auto phasor = fixed_point_phasor<float>(point.centre + row * point.stride);
        z[kValues][e] = scaled(phasor, point.weighted_value);
        z[kWeights][e] = scaled(phasor, point.weight);
        z[kDoubled][e] = z[kWeights][e] * phasor;
      }
#pragma unroll
      for (int sum = 0; sum < kSums; ++sum) {
        left[sum][2 * pair] = pack(z[sum][0].re, z[sum][1].re);
        left[sum][2 * pair + 1] = pack(z[sum][0].im, z[sum][1].im);
      }
    }
  }

  float by_cosine_[kOffsetGroups][kSums][4] = {};
  float by_sine_[kOffsetGroups][kSums][4] = {};
};

__global__ __launch_bounds__(kWarps* kWarp, 2) void winding_kernel(Items items) {
  constexpr int kEach = kWindingTrials / kWarp;
  extern __shared__ uint4 dynamic[];
  __shared__ Estimate<float> stage[kWarps][kWindingTrials];
  const DeviceTask& task = shared_task(items.task(blockIdx.x));
  const int first_part = items.part(blockIdx.x) * kWarps;
  if (first_part >= task.parts()) return;
  const int origin = first_part * task.scan.part_trials;
  const Operands operands(task, reinterpret_cast<std::byte*>(dynamic), origin);
  const int warp = threadIdx.x / kWarp;
  const int part = first_part + warp;
  if (part >= task.parts()) return;

  // Each row's stride is rounded, and that adds up along the block's rows.
  const float drift = float{kTau * 0x1p-32 * kWarps / kRowTrials} * task.scan.part_trials;
  const float epsilon = kSumError + drift + static_cast<float>(task.scan.extra_error);
  const int end = task.part_end(part);
  PeakSink<float, kWarp> sink(task);
  for (int first = part * task.scan.part_trials; first < end; first += kWindingTrials) {
    const Products products(operands, (first - origin) / kRowTrials);
    Estimate<float> mine[kEach];
#pragma unroll
    for (int i = 0; i < kEach; ++i) {
      auto covariance = Covariance<float>::from_double_phase(products.at(i, kDoubled));
      covariance.remove_offset(products.at(i, kWeights), 1);
      mine[i] = lomb_scargle_estimate(covariance, products.at(i, kValues), epsilon);
    }
    sink.take(mine, first, min(kWindingTrials, end - first), stage[warp], Products::Order{});
  }
  sink.finish(part, WarpTeam());
}

int most_dynamic_bytes() {
  constexpr int kOtherStaticBytes = 1024;
  return cuda::attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin) - static_cast<int>(kStageBytes) -
         kOtherStaticBytes;
}

}  // namespace

int most_winding_points() {
  // With more, only one block would fit an H100's SM, and the tiled NUFFT has caught up.
  constexpr int kMostSteps = 20;
  constexpr int kFirstWithTheInstruction = 80;
  if (cuda::architecture_of(winding_kernel) < kFirstWithTheInstruction) return 0;
  cuda::check(cudaFuncSetAttribute(winding_kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                   most_dynamic_bytes()),
              "loading a kernel");
  return kStep * std::min<int>(kMostSteps, most_dynamic_bytes() / kBytesPerStep);
}

std::size_t winding_point_bytes(const Task& task) {
  return steps_for(task.curve.size) * kStep * sizeof(WindingPoint);
}

void scan_winding(const Launch& launch) {
  const int steps = launch.most([](const Task& task) { return steps_for(task.curve.size); });
  const Items items = launch.items(static_cast<int>(ceil_div(launch.parts().each, kWarps)));
  points_kernel<<<launch.count(), kWarps * kWarp, 0, launch.stream>>>(launch.tasks);
  winding_kernel<<<items.size(), kWarps * kWarp, steps * kBytesPerStep, launch.stream>>>(items);
}

}  // namespace epicycle::periods::gpu
