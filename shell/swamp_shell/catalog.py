"""The core's Catalog, over a repository's files."""

from msgspec.structs import replace
from returns.result import Result, Success

from swamp_core.definition.model import Model
from swamp_core.definition.signature import Signature
from swamp_core.definition.workflow import Draft
from swamp_core.refusals import Refusal
from swamp_shell.methods.model_type import ModelType
from swamp_shell.methods.registry import Registry
from swamp_shell.store.layout import Layout
from swamp_shell.store.model_files import ModelFiles
from swamp_shell.store.workflow_files import WorkflowFiles


class FileCatalog:
    def __init__(self, layout: Layout, types: Registry) -> None:
        self.workflow_files = WorkflowFiles(layout)
        self.model_files = ModelFiles(layout, types.type_name)
        self._types = types

    def draft(self, name_or_id: str) -> Result[Draft, Refusal]:
        return self.workflow_files.draft(name_or_id)

    def model(self, name_or_id: str) -> Result[Model, str]:
        return self.model_files.find(name_or_id)

    def known_model(self, name_or_id: str) -> Result[Model | None, str]:
        return self.model_files.known(name_or_id)

    def filed_model(self, model_type: str, name: str) -> Result[Model | None, str]:
        return self.model_files.filed_as(model_type, name)

    def direct_model(self, model_type: str, name: str) -> Result[Model, str]:
        return self.filed_model(model_type, name).bind(
            lambda filed: Success(filed) if filed else self.model_files.automatic(model_type, name)
        )

    def models(self) -> list[Model]:
        return self.model_files.filed()

    def model_names(self) -> list[str]:
        return [model.name for model in self.model_files.everything()]

    def upgraded(self, model: Model) -> Result[Model, str]:
        def upgrade(model_type: ModelType) -> Result[Model, str]:
            is_new = not (model.file or model.type_version or model.global_arguments)
            if is_new or model_type.upgrade is None:
                return Success(model)
            return model_type.upgrade(model).map(
                lambda values: (
                    model
                    if values is None
                    else replace(
                        model,
                        global_arguments=values,
                        type_version=model_type.version,
                        is_upgraded=True,
                    )
                )
            )

        return self._types.model_type(model.type).bind(upgrade)

    def signature(self, model_type: str, method: str) -> Result[Signature, str]:
        return self._types.with_method(model_type, method).map(
            lambda found: Signature(
                found.methods[method].arguments, found.global_arguments, found.specs, found.warnings
            )
        )
