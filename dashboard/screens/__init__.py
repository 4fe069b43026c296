"""One module per screen. Each asks, calls the library and shows; none computes."""
