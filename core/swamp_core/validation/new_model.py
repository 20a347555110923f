"""The global arguments that `model create` stores."""

from __future__ import annotations

from returns.result import Failure, Result, Success

from swamp_core.definition.problem import Problem
from swamp_core.definition.signature import Parameters
from swamp_core.expression.template import templates_in
from swamp_core.schemas import coerce
from swamp_core.validation.arguments import global_problems, literal_secrets
from swamp_core.validation.expressions import template_problems
from swamp_core.values import Document, mapping_at
from swamp_core.world import World


def new_globals(
    given: Document, model_type: str, parameters: Parameters | None, world: World
) -> Result[Document, str]:
    """Given only literals, the required ones are enforced and the defaults filled in."""
    templates = [text for _, text in templates_in(given)]
    at = Problem("", "globalArguments", "")
    errors = [
        str(each) for text in templates for each in template_problems(text, at, "value", (), world)
    ]
    if errors or parameters is None or not given:
        return Failure("\n".join(errors)) if errors else Success(given)
    errors += map(str, global_problems(given, model_type, parameters, "", "globalArguments"))
    errors += literal_secrets(given, parameters).values()
    values = coerce(parameters.schema, given, deeply=False)
    if not templates:
        missing = sorted(parameters.required - given.keys())
        errors += (f'{model_type} needs the global argument "{name}"' for name in missing)
        properties = mapping_at(parameters.schema, "properties")
        declared = (
            (name, mapping_at(properties, name)) for name in properties if name not in given
        )
        values |= {name: field["default"] for name, field in declared if "default" in field}
    return Failure("\n".join(errors)) if errors else Success(values)
