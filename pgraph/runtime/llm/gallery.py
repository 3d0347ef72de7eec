"""The images of one episode, which join each request whose text names them."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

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
        request = self.with_images(role, request)
        self.require_sight(role, request)
        return await self._ask(role, request)

    def with_images(self, role: Role, request: Request) -> Request:
        return replace(request, messages=[self._shown(each, role) for each in request.messages])

    def require_sight(self, role: Role, request: Request) -> None:
        contents = [content for each in request.messages if isinstance(content := each.get("content"), list)]
        if any("image_url" in part for parts in contents for part in parts) and not self._models[role].takes_images:
            raise InputError(
                f"Task {self._episode.task_id!r} has an image in its input or in a tool's result, and the {role} model "
                f"{self._models[role].name!r} takes none. Choose another, or if it does take them, give --set "
                f"{setting_of(role)}.takes_images=true, or `takes_images = True` in its class."
            )

    def _shown(self, message: Message, role: Role) -> Message:
        content = message.get("content")
        if message["role"] not in ("user", "tool") or not content:
            return message
        if isinstance(content, str):
            return {**message, "content": self._content(content, role)}
        parts: list[dict[str, Any]] = []
        for part in content:
            shown = self._content(part["text"], role) if isinstance(part.get("text"), str) else None
            parts += shown if isinstance(shown, list) else [part]
        return {**message, "content": parts}

    def _content(self, text: str, role: Role) -> str | list[dict[str, Any]]:
        text = labelled(text, self._images)
        # The guide speaks of the procedure, and leaves looking to the solver.
        return as_parts(text, self._images) if self._images and role != "guide" else text
