// The whole host API. Device code includes epicycle/block_fft.cuh.
#pragma once

#include "epicycle/search.hpp"
