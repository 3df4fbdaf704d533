"""One self-contained page from a template. Every value is escaped."""

import base64
import time
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from genvsdisc import __version__


def embedded(png: Path) -> str:
    return "data:image/png;base64," + base64.b64encode(png.read_bytes()).decode()


def render(template: str, path: Path, **values: Any) -> None:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    date = time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime())
    path.write_text(
        environment.get_template(template).render(values, version=__version__, date=date), "utf-8"
    )
