"""Whether a routed design has earned a bitstream. What is unknown never passes."""
