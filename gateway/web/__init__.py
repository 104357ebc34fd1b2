"""The HTTP listener: its routes, who may use them, and the probes."""
