"""A model type that takes the digest of a file in the repository."""

import hashlib
from typing import Literal

import msgspec

from swamp_shell import MethodContext, MethodFailed, ModelType, Output, method


class Arguments(msgspec.Struct):
    path: str
    algorithm: Literal["sha256", "sha512"] = "sha256"


class Digest(msgspec.Struct):
    hex: str
    size: int


def compute(arguments: Arguments, context: MethodContext) -> Output:
    file = context.root / arguments.path
    if not file.is_file():
        raise MethodFailed(f"There is no file {arguments.path}")
    content = file.read_bytes()
    digest = Digest(hashlib.new(arguments.algorithm, content).hexdigest(), len(content))
    context.log(f"{digest.hex}  {arguments.path}")
    return Output(resources={"digest": digest})


CHECKSUM = ModelType("example/checksum", {"compute": method(Arguments, compute)})
