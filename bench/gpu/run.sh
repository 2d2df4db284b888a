#!/bin/sh
# Usage: run [--seconds N] [--only STEP] [--max-items N]. Runs the benchmark and the CPU = GPU checks within that time.
here=$(cd "$(dirname "$0")" && pwd)
# Compute machines often have a card's Vulkan driver without the loader. The machine's own loader is preferred.
if ! /sbin/ldconfig -p | grep -q libvulkan.so.1; then
  export LD_LIBRARY_PATH="${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}$here/lib"
fi
if [ -x "$here/cub-sort-scan" ]; then export CURVECUT_CUB="$here/cub-sort-scan"; fi
# Shaders that an earlier step left in the driver's cache would hide what a first call costs.
export __GL_SHADER_DISK_CACHE=0 MESA_SHADER_CACHE_DISABLE=true
exec "$here/node" "$here/standalone.js" "$@"
