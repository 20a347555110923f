"""One request's way to the database: its session, and the stores that share it."""

from __future__ import annotations

from collections.abc import Callable

from swamp_core.run.record import Run
from swamp_shell.datastore import Datastore
from swamp_shell.postgres.automatic_models import AutomaticModelTable
from swamp_shell.postgres.data import DataTables, FileCopies
from swamp_shell.postgres.deliveries import Deliveries
from swamp_shell.postgres.queue import Tickets
from swamp_shell.postgres.runs import RunTables
from swamp_shell.postgres.sealing import Sealer
from swamp_shell.postgres.sensitive_fields import SensitiveFieldTable
from swamp_shell.postgres.session import Session
from swamp_shell.secret_keeper import SecretKeeper
from swamp_shell.store.layout import Layout


class Database:
    def __init__(
        self, datastore: Datastore, session: Session | None = None, delivery: str | None = None
    ) -> None:
        """A worker lends its `session` to each call, and fences its writes by its `delivery`."""
        self._is_lent = session is not None
        self._delivery = delivery
        self.session = session or Session(datastore)
        self.sealer = Sealer(datastore.key)
        self.deliveries = Deliveries(self.session, self.sealer)
        self.tickets = Tickets(self.session)
        self.fields = SensitiveFieldTable(self.session, self.sealer, delivery)
        self.automatic_models = AutomaticModelTable(self.session, delivery)
        self.file_copies = FileCopies()

    def runs(self, fit_to_show: Callable[[Run], Run]) -> RunTables:
        return RunTables(self.session, self.sealer, self.deliveries, fit_to_show)

    def data(self, layout: Layout, secrets: SecretKeeper) -> DataTables:
        return DataTables(
            self.session, self.sealer, layout, secrets, self.file_copies, self._delivery
        )

    def close(self) -> None:
        self.file_copies.remove()
        if not self._is_lent:
            self.session.close()
