"""The settings of a run, and the layers of configuration that they are merged from."""

from genvsdisc.config.layers import Layer, file_layers, load, read_file, resolve

__all__ = ["Layer", "file_layers", "load", "read_file", "resolve"]
