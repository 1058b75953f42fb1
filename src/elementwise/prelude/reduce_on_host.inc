    // The lanes are neighbouring outputs or neighbouring terms, whichever are neighbours in memory.
    const _count _groups = (_outputs + _together - 1) / _together;
    union _Lanes {
      _Lanes() {}
      _type_reduce at[_lanes];
    } _own;
    for (_count _item = _begin; _item < _count(_end); ++_item) {
      const _count _i = _item % _groups * _together, _part = _item / _groups;
      const _count _stop = min(_terms, (_part + 1) * _length);
      _count _J = _part * _length;
      const int _used = _by_outputs ? min(_together, _outputs - _i) : _stop - _J >= _lanes ? _lanes : 1;
      for (int _k = 0; _k < _used; ++_k) _own.at[_k] = _identity();
      if (_by_outputs) {
        for (; _J < _stop; ++_J) {
          for (int _k = 0; _k < _used; ++_k) _own.at[_k] = _reduce(_own.at[_k], _term_of(_i + _k, _J));
        }
      } else {
        for (; _J + _lanes <= _stop; _J += _lanes) {
          for (int _k = 0; _k < _lanes; ++_k) _own.at[_k] = _reduce(_own.at[_k], _term_of(_i, _J + _k));
        }
        for (int _k = 1; _k < _used; ++_k) _own.at[0] = _reduce(_own.at[0], _own.at[_k]);
        for (; _J < _stop; ++_J) _own.at[0] = _reduce(_own.at[0], _term_of(_i, _J));
      }
      for (int _k = 0; _k < (_by_outputs ? _used : 1); ++_k) {
        if (_parts > 1) _partial(_i + _k, _part) = _own.at[_k];
        else _post(_i + _k, _own.at[_k]);
      }
    }
