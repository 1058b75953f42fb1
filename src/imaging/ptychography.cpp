#include <algorithm>

#include "epicycle/imaging.hpp"
#include "fft/grid_fft.hpp"
#include "imaging/windows.hpp"
#include "runtime/require.hpp"

namespace epicycle::imaging {
namespace {

constexpr double kSecondsPerPixel = 1e-9;
constexpr int kLongestSide = 1 << 29;
constexpr int kWidestPatch = 1 << 15;

Frame frame_of(const char* caller, const Scan& scan) {
  const std::int64_t numbers = std::visit([](auto view) { return view.size; }, scan.positions);
  require(scan.height >= 1 && scan.width >= 1 && std::max(scan.height, scan.width) <= kLongestSide,
          caller, ": an image's sides must be from 1 to 2^29, not ", scan.height, " and ",
          scan.width);
  require(scan.patch_width >= 1 &&
              (scan.padded_width == 0 || scan.padded_width >= scan.patch_width) &&
              std::max(scan.patch_width, scan.padded_width) <= kWidestPatch,
          caller, ": a window of ", scan.patch_width, " must be at least 1, and fit its patch of ",
          scan.padded_width, ", which may be up to 2^15");
  require(scan.repeats >= 1, caller, ": there must be at least one repeat or mode, not ",
          scan.repeats);
  require(scan.images >= 0 && (scan.images == 0 ? numbers : numbers % (2 * scan.images)) == 0,
          caller, ": ", numbers, " coordinates are not as many pairs for each of ", scan.images,
          " images");
  require(static_cast<double>(numbers) / 2 * scan.repeats < 0x1p31, caller,
          ": there must be under 2^31 patches");
  const auto count = static_cast<unsigned>(scan.images == 0 ? 0 : numbers / 2 / scan.images);
  return {scan.images, scan.height, scan.width, scan.patch_width, scan.repeats, count};
}

template <class T>
void sort_anchors(Call& call, const Positions& positions, std::span<Anchor<T>> sorted) {
  if constexpr (kWithCuda) {
    if (call.on_gpu()) return sort_on_gpu(call, positions, sorted.data());
  }
  for (unsigned i = 0; i < sorted.size(); ++i) sorted[i] = positions.anchor<T>(i);
  std::ranges::sort(sorted, {}, [bands = Bands{positions.frame}](const Anchor<T>& anchor) {
    return std::pair(bands.key(anchor), anchor.position);
  });
}

/// One call on a scan, which checks each array as it is taken.
template <class T>
class Work {
 public:
  Work(const char* caller, const Scan& scan, std::initializer_list<int> arrays,
       const Execution& execution)
      : frame(frame_of(caller, scan)),
        side(std::max(scan.padded_width, scan.patch_width)),
        call(caller, gpu_among(caller, scan, arrays, execution), execution,
             kSecondsPerPixel * squares() * side * side),
        not_finite_(call.flag()),
        sorted_(call.allocate<Anchor<T>>(frame.positions())) {
    std::visit(
        [&]<class Real>(View<const Real> given) {
          sort_anchors<T>(call,
                          {frame, call.in(given), sizeof(Real) == sizeof(float), not_finite_.get()},
                          std::span(sorted_.get(), frame.positions()));
        },
        scan.positions);
    // A GPU is asked only at the end, so that it does not stand idle in between.
    if (!call.on_gpu()) require_finite();
  }

  [[nodiscard]] Anchors<T> anchors() const { return {sorted_.get()}; }

  void require_finite() {
    call.wait();
    require(!*not_finite_, call.caller(), ": a position is NaN or infinite");
  }

  void finish() {
    require_finite();
    call.copy_back();
  }

  [[nodiscard]] std::int64_t squares() const { return frame.positions() * frame.repeats; }

  void check_images(std::int64_t size) const {
    require(size == frame.images * frame.pixels(), call.caller(), ": there must be ", frame.images,
            " images of ", frame.height, " × ", frame.width, ", not ", size, " pixels");
  }

  const Complex<T>* images(In<T> given) {
    check_images(given.size);
    return call.in(given);
  }

  enum class Count : std::uint8_t { every, every_or_one, any_divisor };

  /// Squares of `of_side`, without their data.
  Stack<T> stack(const char* name, std::int64_t size, int of_side, Count allowed) const {
    const std::int64_t every = std::int64_t{frame.count} * frame.repeats;
    const std::int64_t unit = frame.images * of_side * of_side;
    const std::int64_t each = unit == 0 ? every : size / unit;
    const bool fewer = allowed == Count::any_divisor
                           ? each > 0 && each % frame.repeats == 0 && every % each == 0
                           : allowed == Count::every_or_one && each == frame.repeats;
    require(size == each * unit && (each == every || fewer), call.caller(), ": ", size,
            " pixels of ", name, " do not suit ", frame.images, " images with ", frame.count,
            " positions of ", frame.repeats, " × ", of_side, "² each");
    return {nullptr, of_side, static_cast<unsigned>(each)};
  }

  Stack<T> read(const char* name, In<T> given, int of_side, Count allowed) {
    Stack<T> squares = stack(name, given.size, of_side, allowed);
    squares.data = const_cast<Complex<T>*>(call.in(given));
    return squares;
  }

  Stack<T> written(const char* name, Out<T> given, int of_side, bool read_too = false) {
    Stack<T> squares = stack(name, given.size, of_side, Count::every);
    squares.data = call.out(given, read_too);
    return squares;
  }

  /// The waves in the near plane, which are `scale` times too large.
  Stack<T> near_waves(Plane plane, In<T> waves, T& scale) {
    Stack<T> given = read("waves", waves, side, Count::every);
    if (plane == Plane::near || squares() == 0) return given;
    scale = T{1} / static_cast<T>(side);
    temporary_ = call.allocate<Complex<T>>(waves.size);
    if constexpr (kWithCuda) {
      if (call.on_gpu() &&
          crop_from_far_on_gpu(call, given.data, side, squares(), frame.window, temporary_.get())) {
        return {temporary_.get(), frame.window, given.per_image};
      }
    }
    call.copy(temporary_.get(), given.data, waves.size * sizeof(Complex<T>), false);
    fft::transform_squares(call, temporary_.get(), side, squares(), Direction::inverse);
    return {temporary_.get(), side, given.per_image};
  }

  template <class Job>
  void run(const Job& job) {
    if constexpr (kWithCuda) {
      if (call.on_gpu()) return run_on_gpu(call, job);
    }
    EPICYCLE_FOR_HOST_ISA(exported_run(call, job));
  }

  void deposit(Stack<T> in, Stack<T> factor, T scale, Out<T> images, Rest rest) {
    check_images(images.size);
    const bool adds = rest == Rest::kept;
    run(Deposition<T>{frame, anchors(), in, factor, call.out(images, adds), adds, scale});
    finish();
  }

  Frame frame;
  int side;
  Call call;

 private:
  static int gpu_among(const char* caller, const Scan& scan, std::initializer_list<int> arrays,
                       const Execution& execution) {
    const int of_data = gpu_for(caller, execution.device, arrays);
    return gpu_for(caller, execution.device,
                   {of_data, std::visit([](auto view) { return view.gpu; }, scan.positions)});
  }

  std::shared_ptr<bool> not_finite_;
  Memory<Anchor<T>> sorted_;
  Memory<Complex<T>> temporary_;
};

const char* name_of(Plane plane) { return plane == Plane::near ? "Convolution" : "FarField"; }

}  // namespace

template <class T>
void extract_patches(const Scan& scan, In<T> images, Out<T> patches, Rest rest,
                     const Execution& execution) {
  require_apart("Patch", images, patches);
  Work<T> work("Patch", scan, {images.gpu, patches.gpu}, execution);
  work.run(Extraction<T>{work.frame,
                         work.anchors(),
                         work.images(images),
                         {},
                         work.written("patches", patches, work.side, rest == Rest::kept),
                         rest == Rest::cleared});
  work.finish();
}

template <class T>
void deposit_patches(const Scan& scan, In<T> patches, Out<T> images, Rest rest,
                     const Execution& execution) {
  require_apart("Patch", patches, images);
  Work<T> work("Patch", scan, {patches.gpu, images.gpu}, execution);
  work.deposit(work.read("patches", patches, work.side, Work<T>::Count::any_divisor), {}, 1, images,
               rest);
}

template <class T>
void illuminate(const Scan& scan, Plane plane, In<T> images, In<T> probe, Out<T> waves,
                const Execution& execution) {
  for (const In<T> input : {images, probe}) require_apart(name_of(plane), input, waves);
  Work<T> work(name_of(plane), scan, {images.gpu, probe.gpu, waves.gpu}, execution);
  const Extraction<T> job{work.frame,
                          work.anchors(),
                          work.images(images),
                          work.read("probe", probe, scan.patch_width, Work<T>::Count::every_or_one),
                          work.written("waves", waves, work.side),
                          true,
                          plane == Plane::far ? T{1} / static_cast<T>(work.side) : 1};
  bool done = work.squares() == 0;
  if constexpr (kWithCuda) {
    done =
        done || (plane == Plane::far && work.call.on_gpu() && extract_far_on_gpu(work.call, job));
  }
  if (!done) work.run(job);
  if (!done && plane == Plane::far) {
    work.require_finite();
    fft::transform_squares(work.call, job.out.data, work.side, work.squares(), Direction::forward);
  }
  work.finish();
}

template <class T>
void illuminate_adjoint(const Scan& scan, Plane plane, In<T> waves, In<T> probe, Out<T> images,
                        Rest rest, const Execution& execution) {
  for (const In<T> input : {waves, probe}) require_apart(name_of(plane), input, images);
  Work<T> work(name_of(plane), scan, {waves.gpu, probe.gpu, images.gpu}, execution);
  T scale = 1;
  const Stack<T> near = work.near_waves(plane, waves, scale);
  work.deposit(near, work.read("probe", probe, scan.patch_width, Work<T>::Count::every_or_one),
               scale, images, rest);
}

template <class T>
void illuminate_probe_adjoint(const Scan& scan, Plane plane, In<T> waves, In<T> images,
                              Out<T> probes, const Execution& execution) {
  for (const In<T> input : {waves, images}) require_apart(name_of(plane), input, probes);
  Work<T> work(name_of(plane), scan, {waves.gpu, images.gpu, probes.gpu}, execution);
  T scale = 1;
  const Stack<T> near = work.near_waves(plane, waves, scale);
  work.run(Extraction<T>{work.frame, work.anchors(), work.images(images), near,
                         work.written("probes", probes, scan.patch_width), false, scale, true});
  work.finish();
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define EPICYCLE_INSTANTIATE(T)                                                            \
  template void extract_patches<T>(const Scan&, In<T>, Out<T>, Rest, const Execution&);    \
  template void deposit_patches<T>(const Scan&, In<T>, Out<T>, Rest, const Execution&);    \
  template void illuminate<T>(const Scan&, Plane, In<T>, In<T>, Out<T>, const Execution&); \
  template void illuminate_adjoint<T>(const Scan&, Plane, In<T>, In<T>, Out<T>, Rest,      \
                                      const Execution&);                                   \
  template void illuminate_probe_adjoint<T>(const Scan&, Plane, In<T>, In<T>, Out<T>,      \
                                            const Execution&);
// NOLINTEND(bugprone-macro-parentheses)
EPICYCLE_INSTANTIATE(float)
EPICYCLE_INSTANTIATE(double)

}  // namespace epicycle::imaging
