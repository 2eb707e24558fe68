"""Moving a build on: planning, launching, following and cancelling runs and scripts."""
