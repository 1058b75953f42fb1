// Complex numbers as Thrust spells them, which kernels written for CuPy expect.
namespace thrust {

#ifdef __CUDACC_RTC__
#define _COMPLEX_ALIGNMENT(T) 2 * sizeof(T)
#else
#define _COMPLEX_ALIGNMENT(T) sizeof(T)
#endif

template <class T>
class alignas(_COMPLEX_ALIGNMENT(T)) complex {
 public:
  typedef T value_type;

  complex() = default;
  _inline complex(T re, T im = 0) : re_(re), im_(im) {}
  template <class U, class = decltype(static_cast<T>(*(U*)0))> _inline complex(U re) : re_(re), im_(0) {}
  template <class U> _inline complex(const complex<U>& z) : re_(z.real()), im_(z.imag()) {}

  _inline T real() const { return re_; }
  _inline T imag() const { return im_; }
  _inline void real(T re) { re_ = re; }
  _inline void imag(T im) { im_ = im; }

  template <class U> _inline complex& operator+=(U x) { return *this = *this + x; }
  template <class U> _inline complex& operator-=(U x) { return *this = *this - x; }
  template <class U> _inline complex& operator*=(U x) { return *this = *this * x; }
  template <class U> _inline complex& operator/=(U x) { return *this = *this / x; }

  // Friends, so that a real operand of any type converts to T.
  friend _inline complex operator+(complex z) { return z; }
  friend _inline complex operator-(complex z) { return {-z.re_, -z.im_}; }
  friend _inline complex operator+(complex z, T x) { return {z.re_ + x, z.im_}; }
  friend _inline complex operator+(T x, complex z) { return z + x; }
  friend _inline complex operator-(complex z, T x) { return {z.re_ - x, z.im_}; }
  friend _inline complex operator-(T x, complex z) { return {x - z.re_, -z.im_}; }
  friend _inline complex operator*(complex z, T x) { return {z.re_ * x, z.im_ * x}; }
  friend _inline complex operator*(T x, complex z) { return z * x; }
  friend _inline complex operator/(complex z, T x) { return {z.re_ / x, z.im_ / x}; }
  friend _inline complex operator/(T x, complex z) { return complex(x) / z; }
  friend _inline bool operator==(complex z, T x) { return z.re_ == x && z.im_ == 0; }
  friend _inline bool operator!=(complex z, T x) { return !(z == x); }

 private:
  T re_, im_;
};

#define _BINARY(op) \
  template <class A, class B, class T = decltype(A() + B())> _inline auto op(complex<A> a, complex<B> b)
_BINARY(operator+) { return complex<T>(a.real() + b.real(), a.imag() + b.imag()); }
_BINARY(operator-) { return complex<T>(a.real() - b.real(), a.imag() - b.imag()); }
_BINARY(operator*) {
  return complex<T>(a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real());
}
_BINARY(operator/) {  // Scaled first, so that the divisor's square cannot overflow.
  const T scale = ::fmax(::fabs(b.real()), ::fabs(b.imag()));
  const T re = b.real() / scale, im = b.imag() / scale;
  return complex<T>(a) / scale * complex<T>(re, -im) / (re * re + im * im);
}
_BINARY(operator==) { return a.real() == b.real() && a.imag() == b.imag(); }
_BINARY(operator!=) { return !(a == b); }
_BINARY(operator<) { return a.real() < b.real() || (a.real() == b.real() && a.imag() < b.imag()); }
_BINARY(operator>) { return b < a; }
_BINARY(operator<=) { return a < b || a == b; }
_BINARY(operator>=) { return b <= a; }

#define _UNARY(name) template <class T> _inline auto name(complex<T> z)
_UNARY(real) { return z.real(); }
_UNARY(imag) { return z.imag(); }
_UNARY(conj) { return complex<T>(z.real(), -z.imag()); }
_UNARY(norm) { return z.real() * z.real() + z.imag() * z.imag(); }
_UNARY(abs) { return T(::hypot(z.real(), z.imag())); }
_UNARY(arg) { return T(::atan2(z.imag(), z.real())); }
_UNARY(_times_i) { return complex<T>(-z.imag(), z.real()); }

template <class T> _inline complex<T> polar(T size, T angle = 0) {
  return {size * ::cos(angle), angle == 0 ? angle : size * ::sin(angle)};
}

_UNARY(exp) { return polar<T>(::exp(z.real()), z.imag()); }
_UNARY(log) { return complex<T>(::log(abs(z)), arg(z)); }
_UNARY(log10) { return log(z) / T(2.30258509299404568402); }
_UNARY(sqrt) {
  const T large = ::sqrt(abs(z) / 2 + ::fabs(z.real()) / 2);
  const T small = large == 0 ? 0 : ::fabs(z.imag()) / (2 * large);
  return z.real() >= 0 ? complex<T>(large, ::copysign(small, z.imag())) : complex<T>(small, ::copysign(large, z.imag()));
}
_UNARY(sinh) { return complex<T>(::sinh(z.real()) * ::cos(z.imag()), ::cosh(z.real()) * ::sin(z.imag())); }
_UNARY(cosh) { return complex<T>(::cosh(z.real()) * ::cos(z.imag()), ::sinh(z.real()) * ::sin(z.imag())); }
_UNARY(tanh) {
  const T x = ::tanh(z.real()), y = ::tan(z.imag());
  return complex<T>(x, y) / complex<T>(1, x * y);
}
_UNARY(sin) { return -_times_i(sinh(_times_i(z))); }
_UNARY(cos) { return cosh(_times_i(z)); }
_UNARY(tan) { return -_times_i(tanh(_times_i(z))); }

// The inverses in Kahan's forms, which do not cancel.
_UNARY(asin) {
  const complex<T> a = sqrt(1 - z), b = sqrt(1 + z);
  return complex<T>(::atan2(z.real(), real(a * b)), ::asinh(imag(conj(a) * b)));
}
_UNARY(acos) {
  const complex<T> a = sqrt(1 - z), b = sqrt(1 + z);
  return complex<T>(2 * ::atan2(a.real(), b.real()), ::asinh(imag(conj(b) * a)));
}
_UNARY(acosh) {
  const complex<T> a = sqrt(z - 1), b = sqrt(z + 1);
  return complex<T>(::asinh(real(conj(a) * b)), 2 * ::atan2(a.imag(), b.real()));
}
_UNARY(asinh) { return -_times_i(asin(_times_i(z))); }
_UNARY(atanh) {
  return complex<T>(::log1p(4 * z.real() / norm(1 - z)) / 4, ::atan2(2 * z.imag(), 1 - norm(z)) / 2);
}
_UNARY(atan) { return -_times_i(atanh(_times_i(z))); }
_UNARY(isnan) { return z != z; }
_UNARY(isinf) { return bool(::isinf(z.real()) || ::isinf(z.imag())); }
_UNARY(isfinite) { return !isnan(z) && !isinf(z); }

_BINARY(pow) { return b == 0 ? complex<T>(1) : a == 0 ? complex<T>(0) : exp(log(complex<T>(a)) * b); }
template <class T> _inline auto pow(complex<T> z, typename complex<T>::value_type x) { return pow(z, complex<T>(x)); }
template <class T> _inline auto pow(typename complex<T>::value_type x, complex<T> z) { return pow(complex<T>(x), z); }
#undef _UNARY
#undef _BINARY

}  // namespace thrust

using thrust::complex;
using thrust::polar;
