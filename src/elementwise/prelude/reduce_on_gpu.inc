    // A block takes one part of several outputs, with a power of two of threads for each.
    __shared__ __align__(16) char _bytes[256 * sizeof(_type_reduce)];
    _type_reduce* const _sums = reinterpret_cast<_type_reduce*>(_bytes);
    const unsigned _sharers = 256 / unsigned(_together);
    const unsigned _sharer = _by_outputs ? threadIdx.x / _together : threadIdx.x % _sharers;
    const unsigned _apart = _by_outputs ? _together : 1;
    const _count _groups = (_outputs + _together - 1) / _together;
    const _count _i = blockIdx.x % _groups * _together + (_by_outputs ? threadIdx.x % _together : threadIdx.x / _sharers);
    const _count _part = blockIdx.x / _groups;
    const _count _stop = _i < _outputs ? min(_terms, (_part + 1) * _length) : 0;

    _type_reduce _own = _identity();
    _count _J = _part * _length + _sharer;
    for (; _J + (_lanes - 1) * _sharers < _stop; _J += _lanes * _sharers) {
      const auto _two = [&](int _k) { return _reduce(_term_of(_i, _J + _k * _sharers), _term_of(_i, _J + (_k + 1) * _sharers)); };
      _own = _reduce(_own, _reduce(_reduce(_two(0), _two(2)), _reduce(_two(4), _two(6))));
    }
    for (; _J < _stop; _J += _sharers) _own = _reduce(_own, _term_of(_i, _J));

    for (unsigned _half = _sharers / 2; _half > 0; _half /= 2) {
      if (_sharer >= _half && _sharer < 2 * _half) _sums[threadIdx.x] = _own;
      __syncthreads();
      if (_sharer < _half) _own = _reduce(_own, _sums[threadIdx.x + _half * _apart]);
    }
    if (_sharer > 0 || _i >= _outputs) return;
    if (_parts > 1) _partial(_i, _part) = _own;
    else _post(_i, _own);
