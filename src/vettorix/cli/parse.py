"""`vettorix parse`."""

from typing import Any

import click

from vettorix.assistant import Model, parse_english
from vettorix.assistant.budget import CALLS_PER_CLIENT, DEFAULT_DOLLARS, Budget
from vettorix.assistant.model import DEFAULT_MODEL
from vettorix.cli.options import F, VariableOption, json_option, read_symbols, symbols_option
from vettorix.cli.output import print_json, say
from vettorix.errors import LimitError, ModelError
from vettorix.protocol.terms import DEFAULT_SYMBOLS


def model_options(command: F) -> F:
    """Add --model, --model-url and --model-budget, for `open_model`."""
    name = click.option(
        "--model", metavar="NAME", help=f"The language model. By default, {DEFAULT_MODEL}."
    )
    url = click.option(
        "--model-url", metavar="URL", help="An OpenAI-compatible server, in place of OpenRouter."
    )
    budget = click.option(
        "--model-budget",
        metavar="USD",
        default=DEFAULT_DOLLARS,
        cls=VariableOption,
        envvar="VETTORIX_MODEL_BUDGET",
        show_default=True,
        help="What the model may cost in a day.",
    )
    return name(url(budget(command)))


def open_model(flags: dict[str, Any]) -> Model:
    """Build the model, and take its options out of `flags`, --sentences-per-client too."""
    allowance = flags.pop("sentences_per_client", CALLS_PER_CLIENT)
    budget = Budget(flags.pop("model_budget"), calls_per_client=allowance)
    return Model.from_environment(flags.pop("model"), url=flags.pop("model_url"), budget=budget)


# So that "-1%" is a word of the sentence.
@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("sentence", nargs=-1, required=True)
@symbols_option
@model_options
@json_option
def parse(sentence: tuple[str, ...], symbols: tuple[str, ...], as_json: bool, **flags: Any) -> None:
    """Turn a SENTENCE in English into the nearest rules, and say what was dropped.

    The rules alone go to standard output, so they can be saved or piped to `practice -`. The key
    is taken from OPENROUTER_API_KEY, or VETTORIX_MODEL_KEY.
    """
    for word in (each for each in sentence if each.startswith("--")):
        raise click.NoSuchOption(word)
    model = open_model(flags)
    listed = read_symbols(symbols) or DEFAULT_SYMBOLS
    try:
        reading = parse_english(" ".join(sentence), model, symbols=listed)
    except (LimitError, ModelError) as error:
        raise ModelError(
            f"{error}\nRules need no model: use the form of `vettorix serve`, "
            "or write the JSON that `vettorix schema` describes."
        ) from None
    if as_json:
        print_json(reading.to_dict())
        return
    say(str(reading.rules))
    for label, notes in (("Dropped", reading.dropped), ("Assumed", reading.assumed)):
        for note in notes:
            say(f"{label}: {note}")
    print_json(reading.rules.to_dict())
