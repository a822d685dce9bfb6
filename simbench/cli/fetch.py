"""`simbench fetch`."""

from typing import get_args

import typer

from simbench.cli.options import SelectOption, SuiteOption, chosen
from simbench.cli.prompts import InstancesArgument


def fetch(
    instance_ids: InstancesArgument = None, suite: SuiteOption = None, select: SelectOption = None
) -> None:
    """Download the tools and the RTL now, for use with no network. The cache can then be copied."""
    from simbench.cli.progress import tracked
    from simbench.core.cache import cache_dir
    from simbench.core.model import Tool
    from simbench.core.settings import load_settings
    from simbench.run.executor import MachineExecutor
    from simbench.suite import load_suite
    from simbench.suite.downloads import download

    loaded, settings = load_suite(suite), load_settings()
    instances = [loaded[name] for name in chosen(loaded, instance_ids, select) or loaded]
    for _ in tracked(download(instances), len(instances), "instances"):
        pass
    for tool in get_args(Tool) if settings.toolchain == "pinned" else ():
        MachineExecutor("local", "pinned", settings.limits).prepare(tool)
    typer.echo(f"{cache_dir()}: has all that {len(instances)} instances need")
