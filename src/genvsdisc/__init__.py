"""What it costs a text classifier to model its inputs."""

__version__ = "0.1.0"
