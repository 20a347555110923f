"""The core's Catalog, over a repository's files."""

from returns.result import Result, Success

from swamp_core.definition.model import Model, Signature
from swamp_core.definition.workflow import Draft
from swamp_core.refusals import Refusal
from swamp_shell.methods.registry import Registry
from swamp_shell.store.layout import Layout
from swamp_shell.store.model_files import ModelFiles
from swamp_shell.store.workflow_files import WorkflowFiles


class FileCatalog:
    def __init__(self, layout: Layout, types: Registry) -> None:
        self.workflow_files = WorkflowFiles(layout)
        self.model_files = ModelFiles(layout)
        self._types = types

    def draft(self, name_or_id: str) -> Result[Draft, Refusal]:
        return self.workflow_files.draft(name_or_id)

    def model(self, name_or_id: str) -> Result[Model, str]:
        return self.model_files.find(name_or_id)

    def filed_model(self, model_type: str, name: str) -> Result[Model | None, str]:
        return self.model_files.filed_as(model_type, name)

    def direct_model(self, model_type: str, name: str) -> Result[Model, str]:
        return self.filed_model(model_type, name).bind(
            lambda filed: Success(filed) if filed else self.model_files.automatic(model_type, name)
        )

    def models(self) -> list[Model]:
        return self.model_files.filed()

    def signature(self, model_type: str, method: str) -> Result[Signature, str]:
        return self._types.method(model_type, method).map(lambda found: found.signature)
