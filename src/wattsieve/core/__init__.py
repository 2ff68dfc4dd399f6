"""What every layer needs: errors, threads, compiled kernels, progress and safe writes."""
