// The whole host API. Device code includes epicycle/block_fft.cuh.
#pragma once

#include "epicycle/cleaning.hpp"
#include "epicycle/elementwise.hpp"
#include "epicycle/false_alarm.hpp"
#include "epicycle/fft.hpp"
#include "epicycle/fourier.hpp"
#include "epicycle/imaging.hpp"
#include "epicycle/nufft.hpp"
#include "epicycle/scope.hpp"
#include "epicycle/search.hpp"
#include "epicycle/windows.hpp"
