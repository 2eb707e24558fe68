"""Pure parsers for Vivado's logs and reports. None means "not all there", never zero."""
