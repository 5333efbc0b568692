// Does nothing. Launched just before a frame is due, it spares the frame's first kernel the wait for an idle GPU.
#pragma once

#include "warp.cuh"

KERNEL(WARP) wake_up(const u32) {}
