"""Running simulations, and judging them by their logs."""
