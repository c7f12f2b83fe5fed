"""The speed yardstick: catenc against the fastest formulations in other tools."""
