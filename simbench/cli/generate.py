"""`simbench generate`."""

import contextlib
from pathlib import Path
from typing import Annotated, Literal

import typer

from simbench.cli.agents import run_agent
from simbench.cli.options import SelectOption, SuiteOption, chosen
from simbench.cli.prompts import ControlOption, FilesOption, InstancesArgument, LevelOption, TasksOption, say
from simbench.core.model import InputError


def generate(
    model: Annotated[str, typer.Option(help="The model's name at OPENAI_BASE_URL.")] = "",
    agent: Annotated[
        str,
        typer.Option(metavar="COMMAND", help="Instead: run this in a work tree, with the task as its input."),
    ] = "",
    instance_ids: InstancesArgument = None,
    out: Annotated[Path, typer.Option(help="The predictions file to add to.")] = Path("predictions.jsonl"),
    name: Annotated[str, typer.Option(help="The model's name in results.", show_default="--model")] = "",
    suite: SuiteOption = None,
    tasks: TasksOption = None,
    control: ControlOption = False,
    files: FilesOption = "changed",
    level: LevelOption = "report",
    methods: Annotated[
        list[str] | None,
        typer.Option(
            "--method",
            help="plain, step-by-step, review-then-fix, promptv, rtlrewriter, verilogreader, correctbench, "
            "or a template's path. Repeatable.",
            show_default="plain",
        ),
    ] = None,
    samples: Annotated[int, typer.Option("--samples", "-n", min=1, help="Replies for each prompt.")] = 1,
    repair: Annotated[
        Literal["compile", "simulate"] | None,
        typer.Option(
            case_sensitive=False, help="Feed back compiler errors, or failed tests too. Not closed-book."
        ),
    ] = None,
    rounds: Annotated[int, typer.Option(min=1, help="The most repair rounds for a sample.")] = 3,
    temperature: Annotated[float | None, typer.Option(min=0, show_default="the endpoint's")] = None,
    max_tokens: Annotated[int | None, typer.Option(min=1, show_default="the endpoint's")] = None,
    params: Annotated[
        list[str] | None,
        typer.Option("--param", metavar="KEY=VALUE", help="Another field of the request. Repeatable."),
    ] = None,
    jobs: Annotated[int, typer.Option(min=1, help="How many samples are under way at once.")] = 4,
    timeout: Annotated[
        float, typer.Option(min=0.01, help="Seconds to wait for one answer, or for an agent.")
    ] = 600,
    retries: Annotated[int, typer.Option(min=0, help="Retries of a request that fails.")] = 4,
    select: SelectOption = None,
) -> None:
    """Ask an OpenAI-compatible endpoint, or an agent, for predictions. Run it again to resume."""
    if bool(model) == bool(agent):
        raise InputError("give either --model NAME or --agent COMMAND")
    from simbench.suite import load_suite

    names = chosen(loaded := load_suite(suite), instance_ids, select, level)
    if agent:
        if any((tasks, control, methods, repair, params, max_tokens, temperature is not None)):
            raise InputError(
                "an agent gets Task 2 as it is; drop the options that shape a prompt or a request"
            )
        run_agent(agent, name, names, suite, out, level, samples, jobs, timeout)
        return
    from simbench.core.settings import load_settings
    from simbench.llm.client import ChatClient
    from simbench.llm.generate import Generation, plan, request_parameters
    from simbench.llm.methods import Method
    from simbench.llm.output import Output
    from simbench.llm.repair import Repair
    from simbench.llm.tasks import questions
    from simbench.scoring.evaluate import Evaluator

    parameters = request_parameters(params or [], temperature=temperature, max_tokens=max_tokens)
    client = ChatClient(model, parameters, timeout=timeout, retries=retries)
    wanted = [Method(each) for each in dict.fromkeys(methods or ["plain"])]
    asked = questions(
        loaded,
        names,
        tasks or [2],
        control=control,
        files=files,
        level=level,
        say=say,
    )
    with contextlib.ExitStack() as stack:
        loop = None
        if repair:
            settings = load_settings(prove="never" if repair == "compile" else None)
            loop = Repair(repair, rounds, stack.enter_context(Evaluator(settings)))
        planned = plan(list(asked), wanted, name or model, samples, loop)
        output = stack.enter_context(Output(out.expanduser()))
        tally = Generation(client, planned, output).run(jobs)
    typer.echo("\n".join(tally.lines(output)))
    if not tally.complete:
        raise typer.Exit(1)
