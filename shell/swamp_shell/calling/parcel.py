"""What passes between an owner and a worker."""

from __future__ import annotations

import msgspec

from swamp_core.data.stored import DataKey
from swamp_core.data.writes import Provenance
from swamp_core.definition.placement import Placement
from swamp_core.definition.selection import Selection, Skips
from swamp_core.definition.workflow import StepKey
from swamp_core.execution.signals import MethodCall
from swamp_core.secrecy.kinds import Secret
from swamp_core.values import Value
from swamp_shell.calling.site import Site
from swamp_shell.calling.step_call import StepResult
from swamp_shell.data.ephemeral import HeldVersion
from swamp_shell.encoding import json_bytes
from swamp_shell.workspace import Workspace


class Parcel(Value):
    step: StepKey
    call: MethodCall
    placement: Placement
    type_version: str
    provenance: Provenance
    skips: Skips
    workflow_reports: Selection
    secrets: list[Secret]
    ephemeral: list[HeldVersion]
    """Of the call's model."""
    files: dict[str, tuple[DataKey, int]]
    """The data that the call names by a path on the owner's host."""


class Receipt(Value):
    result: StepResult
    secrets: list[Secret] = []
    ephemeral: list[HeldVersion] = []


def parcel_for(key: StepKey, call: MethodCall, placement: Placement, site: Site) -> Parcel:
    workspace, encoded = site.workspace, json_bytes(call)
    assert workspace.database, "a run with a placement is refused without one"
    copies, held = (
        list(workspace.database.file_copies.versions.items()),
        workspace.data.held(call.model.id),
    )
    return Parcel(
        key,
        call,
        placement,
        workspace.types.model_type(call.model.type).unwrap().version,
        site.provenance,
        Skips(**{name: getattr(site.skips, name) for name in Skips.__struct_fields__}),
        site.workflow_reports,
        workspace.secrets.known.to_send_with(b"".join([encoded, *(v.content for v in held)])),
        held,
        {path: version for path, version in copies if _in_json(path) in encoded},
    )


def unpacked(parcel: Parcel, workspace: Workspace) -> MethodCall:
    """The call as this host makes it. The workspace learns what came with it."""
    workspace.secrets.learn_all(parcel.secrets)
    workspace.data.hold(parcel.ephemeral)
    encoded = json_bytes(parcel.call) if parcel.files else b""
    for path, version in parcel.files.items():
        encoded = encoded.replace(_in_json(path), _in_json(workspace.data.path(*version)))
    return msgspec.json.decode(encoded, type=MethodCall) if encoded else parcel.call


def receipt_for(parcel: Parcel, result: StepResult, workspace: Workspace) -> Receipt:
    held = [each for each in workspace.data.held() if each not in parcel.ephemeral]
    secrets = workspace.secrets.known.to_send_with(b"".join(each.content for each in held))
    return Receipt(result, secrets, held)


def _in_json(text: str) -> bytes:
    return json_bytes(text)[1:-1]
