"""A task's images for the user's own agent, whose `task.input` has only their labels."""

from typing import Any

from pgraph.core.task import Task


class WatchedImages(dict[str, str]):
    """Stands for `task.images`. An agent that reads them shows them to its model itself."""

    were_read = False

    def __getitem__(self, label: str) -> str:
        self.were_read = True
        return super().__getitem__(label)

    def get(self, *arguments: Any) -> Any:
        self.were_read = True
        return super().get(*arguments)

    def values(self) -> Any:
        self.were_read = True
        return super().values()

    def items(self) -> Any:
        self.were_read = True
        return super().items()

    @property
    def are_missed(self) -> bool:
        return bool(self) and not self.were_read

    def given_with(self, task: Task) -> Task:
        return task.model_copy(update={"images": self}) if self else task
