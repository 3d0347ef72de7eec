"""The images of one episode, which join each request whose text names them."""

from collections.abc import Mapping
from dataclasses import replace

from pgraph.core.chat.images import as_parts, has_label, images_in, labelled
from pgraph.core.episode import Episode
from pgraph.core.model import Ask, Message, Model, Reply, Request, Role, setting_of
from pgraph.core.task import Task
from pgraph.core.text import compact_json
from pgraph.errors import InputError


class Gallery:
    def __init__(self, task: Task, episode: Episode, models: Mapping[Role, Model], ask: Ask) -> None:
        self._episode, self._models, self._ask = episode, models, ask
        self._images = dict(task.images)
        self._steps_read = 0

    async def ask(self, role: Role, request: Request) -> Reply:
        for step in self._episode.steps[self._steps_read :]:
            if has_label(step.observation):
                self._images |= images_in(compact_json(step.facts))
        self._steps_read = len(self._episode.steps)
        return await self._ask(role, replace(request, messages=[self._shown(each, role) for each in request.messages]))

    def _shown(self, message: Message, role: Role) -> Message:
        text = message.get("content")
        if message["role"] not in ("user", "tool") or not isinstance(text, str):
            return message
        text = labelled(text, self._images)
        # The guide speaks of the procedure, and leaves looking to the solver.
        content = as_parts(text, self._images) if self._images and role != "guide" else text
        if not isinstance(content, str) and not self._models[role].takes_images:
            raise InputError(
                f"Task {self._episode.task_id!r} has an image in its input or in a tool's result, and the {role} model "
                f"{self._models[role].name!r} takes none. Choose another, or if it does take them, give --set "
                f"{setting_of(role)}.takes_images=true, or `takes_images = True` in its class."
            )
        return {**message, "content": content}
